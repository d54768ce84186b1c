"""One read-only transaction on MySQL or MariaDB."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

from airflow_dq_provider.core.basics.times import MICROSECOND, from_micros
from airflow_dq_provider.core.basics.zones import clock_changes, is_fixed
from airflow_dq_provider.core.engines.driver import NO_ROWS, Row, Rowless
from airflow_dq_provider.core.engines.mysql.catalogue import MySQLCatalogue
from airflow_dq_provider.core.engines.mysql.dialect import MariaDBDialect, MySQLDialect
from airflow_dq_provider.core.engines.mysql.driver import MySQLDriver
from airflow_dq_provider.core.engines.mysql.zone_use import uses_session_zone
from airflow_dq_provider.core.engines.session import NOT_GRANTED, Session
from airflow_dq_provider.core.errors import CheckError, SourceError
from airflow_dq_provider.core.sql.columns import Column, ColumnType, Kind, Relation
from airflow_dq_provider.core.sql.fragments import Fragment
from airflow_dq_provider.core.sql.value import Sql, shared

_TYPE_OF_CODE = {
    1: "tinyint", 2: "smallint", 9: "mediumint", 3: "int", 8: "bigint", 13: "year", 16: "bit",
    0: "decimal", 246: "decimal", 4: "float", 5: "double", 245: "json", 255: "geometry",
    7: "timestamp", 12: "datetime", 10: "date", 14: "date", 11: "time", 6: "text",
}  # fmt: skip
# These say how to read a filter. Of the others, some would change the meaning of the checks' own SQL.
_KEPT_MODES = {
    *("ANSI_QUOTES", "HIGH_NOT_PRECEDENCE", "IGNORE_SPACE", "NO_BACKSLASH_ESCAPES", "ONLY_FULL_GROUP_BY"),
    *("NO_UNSIGNED_SUBTRACTION", "PAD_CHAR_TO_FULL_LENGTH", "PIPES_AS_CONCAT", "REAL_AS_FLOAT"),
}
_MISLEADING_MODES = {"ORACLE", "EMPTY_STRING_IS_NULL"}
_MARIADB_SETTINGS = {"default_regex_flags": "", "max_error_count": 65535}
_LOCK_PATIENCE_SECONDS = 300


class MySQLSession(MySQLDriver, Session):
    dialect: MySQLDialect = MySQLDialect()
    catalogue_class = MySQLCatalogue
    has_indexes = True

    def start(self, cleanup: ExitStack) -> None:
        self._identify()
        self._zone_is_relied_on = False
        with self.guarded(NO_ROWS):
            if (charset := self.connection.character_set_name()) != "utf8mb4":
                self.connection.set_character_set("utf8mb4")
                cleanup.callback(self.quietly, self.connection.set_character_set, charset)
        self.holds_callers_work = self._is_in_transaction()
        self._configure(cleanup)
        if self.holds_callers_work:
            # An open transaction cannot be made read-only, but whatever a filter's function writes is undone.
            self.execute(Rowless("SAVEPOINT dq_start"))
            cleanup.callback(self.undo, "RELEASE SAVEPOINT dq_start")
            cleanup.callback(self.undo, "ROLLBACK TO SAVEPOINT dq_start")
        else:
            self.execute(Rowless("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"))
            self.execute(Rowless("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"))
            cleanup.callback(self.undo, "ROLLBACK")

    def _configure(self, cleanup: ExitStack) -> None:
        wanted: dict[str, object] = {
            "sql_select_limit": 2**64 - 1,
            **(_MARIADB_SETTINGS if self._is_mariadb else {}),
        }
        names = [*wanted, "sql_mode", "time_zone", "lock_wait_timeout"]
        probe = f"CONVERT_TZ('1970-01-01', '+00:00', {self.dialect.literal(self.zone.key)}) IS NOT NULL"
        [(knows_zone, *values)] = self.fetch(Rowless(f"SELECT {probe}, @@{', @@'.join(names)}"))
        before = dict(zip(names, values, strict=True))
        modes = _KEPT_MODES.intersection(before["sql_mode"].split(","))
        if self._is_mariadb:
            modes.discard("ONLY_FULL_GROUP_BY")  # There it refuses sound queries that group by expressions.
        # Without time-zone tables, today's offset is the nearest that the server can come to the zone.
        today = datetime.now(self.zone).utcoffset() or timedelta()
        offset = min(today, timedelta(hours=13 if self._is_mariadb else 14))
        self._offset = datetime.now(timezone(offset)).isoformat()[-6:]
        # No TIMESTAMP is older than 1970.
        is_steady = is_fixed(self.zone) or all(change < 0 for change in clock_changes(self.zone))
        self._offset_is_exact = is_steady and offset == today
        self._by_name = bool(knows_zone) and not self._offset_is_exact
        dialect = MariaDBDialect if self._is_mariadb else MySQLDialect
        self.dialect = dialect(frozenset(modes), offset // MICROSECOND, self._by_name)
        wanted |= {
            "sql_mode": ",".join(modes),
            "time_zone": self.zone.key if self._by_name else self._offset,
            "lock_wait_timeout": min(before["lock_wait_timeout"], _LOCK_PATIENCE_SECONDS),
        }
        # A plain client gets the server's own modes, of which these would change what our SQL means.
        misleads = before.get("default_regex_flags") or _MISLEADING_MODES & set(before["sql_mode"].split(","))
        self._plain: dict[str, object] = {
            name: wanted[name] for name in ("sql_mode", "default_regex_flags") if misleads and name in wanted
        }
        self._has_instants = False
        cleanup.callback(self.undo, self._assignment(before))
        self.execute(self._assignment(wanted))

    def _assignment(self, settings: dict[str, Any]) -> Rowless:
        assignments = (f"@@{name} = {self.dialect.literal(value)}" for name, value in settings.items())
        return Rowless(f"SET {', '.join(assignments)}")

    def plain_settings(self, *, zone_matters: bool) -> list[str]:
        settings = dict(self._plain)
        # The server compares a TIMESTAMP by the session's clock, so for that the zone always matters.
        if zone_matters or self._has_instants:
            settings["time_zone"] = self.zone.key if self._by_name else self._offset
        return [self._assignment(settings)] if settings else []

    def relation(
        self, name: str, source: Sql, bare_name: str, types: Sequence[ColumnType] | None = None
    ) -> Relation:
        relation = super().relation(name, source, bare_name, types)
        self._has_instants |= any(column.kind is Kind.INSTANT for column in relation.columns)
        return relation

    def admit(self, fragment: Fragment, columns: Collection[Column] | None) -> None:
        if self._offset_is_exact:
            return
        if columns is None:
            instants = self._timestamps_of([word.text for word in fragment.words])
        else:
            instants = [column.name for column in columns if column.kind is Kind.INSTANT]
        named = {word.text for word in fragment.words}
        aware = {name: _instants(value) for name, value in self.parameters.items() if name in named}
        aware = {name: moments for name, moments in aware.items() if moments}
        for name, moments in aware.items():
            if self._by_name and any(map(self._is_repeated, moments)):
                raise CheckError(
                    f"The parameter {name} lies in an hour that {self.zone.key} repeats, where the server"
                    " cannot tell the two apart. Use window_field or timezone='UTC'"
                )
        if uses_session_zone(fragment, instants, aware):
            if not self._by_name:
                raise self._inexact_zone()
            self._zone_is_relied_on = True

    def _is_repeated(self, moment: datetime) -> bool:
        local = moment.astimezone(UTC).astimezone(self.zone)
        return local.replace(fold=0).utcoffset() != local.replace(fold=1).utcoffset()

    def _timestamps_of(self, tables: Sequence[str]) -> list[str]:
        rows = self.fetch(
            Rowless(
                "SELECT column_name FROM information_schema.columns"
                f" WHERE data_type = 'timestamp' AND table_name IN {self.dialect.literal(tables or [''])}"
            )
        )
        return [name for (name,) in rows]

    def _inexact_zone(self) -> CheckError:
        if self.dialect.zone_changes:
            cause = "MySQL cannot use that zone where a TIMESTAMP comes from a view, a query or an expression"
        else:
            cause = "the server has no time-zone tables for it"
        return CheckError(
            f"The SQL needs the clock changes of {self.zone.key}, and {cause}. Compare a TIMESTAMP only with"
            " a parameter that has a zone, or use window_field or timezone='UTC'"
        )

    def now(self) -> datetime:
        return from_micros(self.fetch(f"SELECT {self.dialect.epoch_micros(Sql('UTC_TIMESTAMP(6)'))}")[0][0])

    def describe(self, source: Sql) -> list[ColumnType]:
        empty = f"SELECT * FROM {source} LIMIT 0"
        with self.executing(empty) as cursor:
            types = {name: _type_name(code, size) for name, code, _, size, *_ in cursor.description}
        # The drivers do not say whether a string holds text or bytes.
        if strings := [name for name, type_name in types.items() if type_name is None]:
            asked = ", ".join(f"CHARSET(MIN({self.dialect.quote(name)}))" for name in strings)
            [charsets] = self.fetch(f"SELECT {asked} FROM ({empty}) AS no_rows")
            for name, charset in zip(strings, charsets, strict=True):
                types[name] = "blob" if charset == "binary" else "text"
        columns = [self.dialect.typed(name, str(type_name)) for name, type_name in types.items()]
        if self._loses_repeated_hour(columns):
            self._leave_named_zone()
        return columns

    def _table_relation(self, name: str, parts: Sequence[str]) -> Relation:
        rows = self.fetch(Rowless(f"SHOW COLUMNS FROM {self.dialect.quote(*parts)}"))
        rows = [row for row in rows if "INVISIBLE" not in str(row[5])]
        key = [column for column, _, _, index, *_ in rows if index == "PRI"]
        schema = self.dialect.literal(parts[0]) if len(parts) > 1 else "DATABASE()"
        is_named = f"table_schema = {schema} AND table_name = {self.dialect.literal(parts[-1])}"
        types = {column: type_name for column, type_name, *_ in rows}
        if self._is_mariadb and "longtext" in types.values():
            checked = self._checked_as_json(schema, parts[-1])
            types |= {column: "json" for column in checked if types.get(column) == "longtext"}
        columns = [self.dialect.typed(*each) for each in types.items()]
        is_table = bool(self.fetch(f"{self.tables_query} WHERE {is_named} AND table_type = 'BASE TABLE'"))
        relation = self.relation(name, self.dialect.quote(*parts), parts[-1], columns)
        relation = replace(relation, key=key, counts_rows_apart=is_table)
        if not self._may_select("*", relation.sql):
            relation, is_table = self._granted_part(relation), False
        if self._loses_repeated_hour(columns):
            if is_table:
                return replace(relation, columns=[self._with_instant(each) for each in relation.columns])
            self._leave_named_zone()
        return relation

    def _checked_as_json(self, schema: str, table: str) -> list[str]:
        """MariaDB's JSON is long text, with a constraint that is named after the column."""
        rows = self.fetch(
            Rowless(
                "SELECT constraint_name FROM information_schema.check_constraints"
                f" WHERE constraint_schema = {schema} AND table_name = {self.dialect.literal(table)}"
                " AND check_clause LIKE 'json_valid(%)'"
            )
        )
        return [name for (name,) in rows]

    def _granted_part(self, relation: Relation) -> Relation:
        """The server lists the columns on which the role has any privilege, and hides the others."""
        names = [column.name for column in relation.columns]
        denied = [name for name in names if not self._may_select(self.dialect.quote(name), relation.sql)]
        if denied == names:
            raise SourceError(f"The table '{relation.name}' cannot be read: SELECT is denied on every column")
        return self.without(relation, denied, NOT_GRANTED)

    def _loses_repeated_hour(self, columns: Sequence[ColumnType]) -> bool:
        """Through a view or a subquery, MySQL hands on a TIMESTAMP as a wall-clock time. MariaDB does not."""
        return self._by_name and not self._is_mariadb and any(each.kind is Kind.INSTANT for each in columns)

    def _with_instant(self, column: Column) -> Column:
        """Read a TIMESTAMP's instant from the table itself, below any subquery."""
        if column.kind is not Kind.INSTANT:
            return column
        [reading] = self.dialect.readings(column, self.zone)
        return replace(column, readings=(replace(reading, sql=shared(reading.sql)),))

    def _leave_named_zone(self) -> None:
        if self._zone_is_relied_on:
            raise self._inexact_zone()
        self.execute(self._assignment({"time_zone": self._offset}))
        self._by_name = False

    def tables(self, wanted: Sequence[str]) -> Sequence[Row]:
        here = " WHERE table_schema = DATABASE()" if len(wanted) == 1 else ""
        return self.fetch(Rowless(self.tables_query + here))


def _instants(parameter: object) -> list[datetime]:
    values = parameter if isinstance(parameter, list | tuple) else [parameter]
    return [value for value in values if isinstance(value, datetime) and value.tzinfo]


def _type_name(code: int, size: int) -> str | None:
    """None for a string."""
    name = _TYPE_OF_CODE.get(code)
    return f"{name}(1)" if size == 1 and name in ("tinyint", "bit") else name
