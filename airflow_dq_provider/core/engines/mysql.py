"""MySQL 8 and MariaDB, through mysqlclient or PyMySQL."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from importlib import import_module
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.basics.times import MICROSECOND, from_micros, to_micros
from airflow_dq_provider.core.basics.zones import DAY, EARLIEST, LATEST, clock_changes, is_fixed, offset_at
from airflow_dq_provider.core.engines.arithmetic import ArithmeticEngine
from airflow_dq_provider.core.engines.base import Row
from airflow_dq_provider.core.engines.dialect import ASCII_BOUNDARY, BACKSLASH_ESCAPES, Share, two_part_sum
from airflow_dq_provider.core.errors import CancelledError, CheckError, ConfigurationError
from airflow_dq_provider.core.sql.columns import TIME_KINDS, Column, Kind, Reading, Relation
from airflow_dq_provider.core.sql.conditions import all_of

_TYPE_OF_CODE = {
    1: "tinyint", 2: "smallint", 9: "mediumint", 3: "int", 8: "bigint", 13: "year", 16: "bit",
    0: "decimal", 246: "decimal", 4: "float", 5: "double", 245: "json", 255: "geometry",
    7: "timestamp", 12: "datetime", 10: "date", 14: "date", 11: "time", 6: "text",
}  # fmt: skip
_ERROR_ON_REGEX_LIMIT = 1139
_TROUBLE = {
    *(0, 1053, 1317, 1927, 4031, *range(1152, 1162), *range(2000, 3000)),  # The connection, or a kill.
    *(1021, 1030, 1037, 1038, 1041, 1114, 1135, 1226),  # Disk, memory and quotas.
    *(1205, 1213, 1412, 1969, 3024),  # Locks, a table replaced since the snapshot, and time limits.
}
# These say how to read a filter. Of the others, some would change the meaning of the checks' own SQL.
_KEPT_MODES = {
    *("ANSI_QUOTES", "HIGH_NOT_PRECEDENCE", "IGNORE_SPACE", "NO_BACKSLASH_ESCAPES", "ONLY_FULL_GROUP_BY"),
    *("NO_UNSIGNED_SUBTRACTION", "PAD_CHAR_TO_FULL_LENGTH", "PIPES_AS_CONCAT", "REAL_AS_FLOAT"),
}
_MARIADB_SETTINGS = {"default_regex_flags": "", "max_error_count": 65535}
_LOCK_PATIENCE_SECONDS = 300
_UNIX_TIMES = range(2**31 * 1_000_000)
_EPOCH = "TIMESTAMP '1970-01-01 00:00:00'"
_SECONDS_BEFORE_1970 = 62_167_219_200


class MySQL(ArithmeticEngine):
    name = "mysql"
    sqlglot_dialect = "mysql"
    has_indexes = True
    kinds: ClassVar = {
        r"(tinyint|bit)\(1\)": Kind.BOOLEAN,
        "(tiny|small|medium|big)?int|year": Kind.INTEGER,
        "decimal": Kind.DECIMAL,
        "double": Kind.FLOAT,
        "float": Kind.SINGLE,
        "timestamp": Kind.INSTANT,
        "datetime": Kind.WALL_CLOCK,
        "date": Kind.DATE,
        "(var)?char|(tiny|medium|long)?text|enum|set|uuid": Kind.TEXT,
    }
    conversions: ClassVar = {
        "float": "({0} * 1e0)",  # The server would send six digits.
        "bit": "({0} + 0)",
        r"(var)?binary|\w*blob|geom\w+|(multi)?(point|linestring|polygon)|vector": "HEX({0})",
    }

    float_sum = two_part_sum("CAST({0} AS DECIMAL(38, 9))", "({0} + 0e0)")
    is_null = "({0} IS NULL AND {0} <=> NULL)"  # In WHERE, the quicker IS NULL finds zero dates too.
    same = "{0} <=> {1}"
    as_integer = as_small_integer = "CAST({0} AS SIGNED)"
    divide_whole = "({0} DIV {1})"
    is_nan = None
    parse_number = "({0} + 0e0)"
    as_text = "CAST({0} AS CHAR)"
    length = "CHAR_LENGTH({0})"
    concat = "CONCAT({0}, {1})"
    regex_search = "({0} REGEXP {1})"
    regex_boundary = ASCII_BOUNDARY
    parse_wall_clock = "CAST({0} AS DATETIME(6))"
    date_to_wall_clock = "{0}"
    epoch_micros = f"TIMESTAMPDIFF(MICROSECOND, {_EPOCH}, {{0}})"
    instant_epoch_micros = "CAST(NULLIF(UNIX_TIMESTAMP({0}), 0) * 1000000 AS SIGNED)"
    time_as_text: ClassVar = {
        Kind.INSTANT: f"COALESCE(CONCAT(TIMESTAMPADD(MICROSECOND, {instant_epoch_micros}, {_EPOCH}), 'Z'),"
        " CAST({0} AS CHAR))"
    }

    def start(self, cleanup: ExitStack) -> None:
        driver = type(self.connection).__module__.partition(".")[0]
        if driver not in ("MySQLdb", "pymysql"):
            raise ConfigurationError(f"MySQL needs the driver mysqlclient or PyMySQL, not {driver}")
        self._unbuffered_cursor = import_module(f"{driver}.cursors").SSCursor
        self._timestamps: dict[str, str] = {}
        self._thread_id = self.connection.thread_id()  # mysqlclient will not tell while a query runs.
        self._is_mariadb = "MariaDB" in self.connection.get_server_info()
        if self._is_mariadb:
            self.exact_text = "CONVERT({0} USING utf8mb4) COLLATE utf8mb4_nopad_bin"
        else:
            self.exact_text, self.regex_group = "CONVERT({0} USING utf8mb4) COLLATE utf8mb4_0900_bin", "$"
        with self.guarded():
            self.connection.rollback()
            if (charset := self.connection.character_set_name()) != "utf8mb4":
                self.connection.set_character_set("utf8mb4")
                cleanup.callback(self.quietly, self.connection.set_character_set, charset)
        self._configure(cleanup)
        self.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        self.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY")
        cleanup.callback(self.undo, "ROLLBACK")

    def _configure(self, cleanup: ExitStack) -> None:
        wanted: dict[str, object] = {
            "sql_select_limit": 2**64 - 1,
            **(_MARIADB_SETTINGS if self._is_mariadb else {}),
        }
        names = [*wanted, "sql_mode", "time_zone", "lock_wait_timeout"]
        probe = f"CONVERT_TZ({_EPOCH}, '+00:00', {self.literal(self.zone.key)}) IS NOT NULL"
        [(knows_zone, *values)] = self.fetch(f"SELECT {probe}, {', '.join(f'@@{name}' for name in names)}")
        before = dict(zip(names, values, strict=True))
        modes = _KEPT_MODES.intersection(before["sql_mode"].split(","))
        if self._is_mariadb:
            modes.discard("ONLY_FULL_GROUP_BY")  # There it refuses sound queries that group by expressions.
        if "NO_BACKSLASH_ESCAPES" in modes:
            self.sqlglot_dialect, self.text_escapes = "sqlite", {"'": "''"}  # Its strings are read alike.
        else:
            self.text_escapes = {**BACKSLASH_ESCAPES, "\0": r"\0"}
        wanted |= {
            "sql_mode": ",".join(modes),
            "time_zone": self._choose_zone(known=bool(knows_zone)),
            "lock_wait_timeout": min(before["lock_wait_timeout"], _LOCK_PATIENCE_SECONDS),
        }
        cleanup.callback(self.undo, self._assignment(before))
        self.execute(self._assignment(wanted))

    def _assignment(self, settings: dict[str, Any]) -> str:
        return "SET " + ", ".join(f"@@{name} = {self.literal(value)}" for name, value in settings.items())

    def _choose_zone(self, *, known: bool) -> str:
        """Without time-zone tables, today's offset is the nearest that the server can come to the zone."""
        offset = datetime.now(self.zone).utcoffset() or timedelta()
        offset = min(offset, timedelta(hours=13 if self._is_mariadb else 14))
        self._by_name = known and not is_fixed(self.zone)
        self._offset_micros = offset // MICROSECOND
        beyond_range = f"TIMESTAMPADD(MICROSECOND, {{0}} + {self._offset_micros}, {_EPOCH})"
        self.instant_from_micros = f"COALESCE(FROM_UNIXTIME({{0}} * 0.000001), {beyond_range})"
        self._offset = datetime.now(timezone(offset)).isoformat()[-6:]
        return self.zone.key if self._by_name else self._offset

    def now(self) -> datetime:
        return from_micros(self.fetch(f"SELECT {self.epoch_micros.format('UTC_TIMESTAMP(6)')}")[0][0])

    def interrupt(self) -> None:
        with self.second_connection() as other:
            other.cursor().execute(f"KILL QUERY {self._thread_id}")

    def is_trouble(self, error: Exception) -> bool:
        code = next(iter(error.args), None)
        return code in _TROUBLE if isinstance(code, int) else super().is_trouble(error)

    def reason(self, error: Exception) -> str:
        has_code = len(error.args) == 2 and isinstance(error.args[0], int) and error.args[1]
        return super().reason(Exception(error.args[1]) if has_code else error)

    def cursor(self) -> Any:
        return self.connection.cursor(self._unbuffered_cursor)

    @contextmanager
    def executing(self, sql: str) -> Iterator[Any]:
        with super().executing(sql) as cursor:
            try:
                yield cursor
            except (GeneratorExit, CancelledError):
                # Closing the cursor would read all the rows that are still to come.
                self.quietly(self.interrupt)
                self.quietly(cursor.close)
                cursor.connection = None
                raise
        if self._is_mariadb and " REGEXP " in sql:
            # When a pattern takes too many steps, MariaDB answers "no match" and only warns.
            for _, code, message in self.fetch("SHOW WARNINGS"):
                if code == _ERROR_ON_REGEX_LIMIT:
                    raise CheckError(message)

    def describe(self, source: str) -> list[Column]:
        empty = f"SELECT * FROM {source} LIMIT 0"
        with self.executing(empty) as cursor:
            types = {name: _type_name(code, size) for name, code, _, size, *_ in cursor.description}
        # The drivers do not say whether a string holds text or bytes.
        if strings := [name for name, type_name in types.items() if type_name is None]:
            asked = ", ".join(f"CHARSET(MIN({self.quote(name)}))" for name in strings)
            [charsets] = self.fetch(f"SELECT {asked} FROM ({empty}) AS no_rows")
            for name, charset in zip(strings, charsets, strict=True):
                types[name] = "blob" if charset == "binary" else "text"
        columns = [self.typed_column(name, str(type_name)) for name, type_name in types.items()]
        if self._loses_repeated_hour(columns):
            self._leave_named_zone()
        return columns

    def _table_relation(self, name: str, parts: Sequence[str]) -> Relation:
        rows = self.fetch(f"SHOW COLUMNS FROM {self.quote(*parts)}")
        rows = [row for row in rows if "INVISIBLE" not in str(row[5])]
        columns = [self.typed_column(column, type_name) for column, type_name, *_ in rows]
        key = [column for column, _, _, index, *_ in rows if index == "PRI"]
        schema = self.literal(parts[0]) if len(parts) > 1 else "DATABASE()"
        is_named = f"table_schema = {schema} AND table_name = {self.literal(parts[-1])}"
        is_table = bool(self.fetch(f"{self.tables_query} WHERE {is_named} AND table_type = 'BASE TABLE'"))
        relation = Relation(name, self.quote(*parts), self.quote(parts[-1]), columns, key, screens=is_table)
        if self._loses_repeated_hour(columns):
            if is_table:
                return self._with_instants(relation)
            self._leave_named_zone()
        return relation

    def _loses_repeated_hour(self, columns: Sequence[Column]) -> bool:
        """Through a view or a subquery, MySQL hands on a TIMESTAMP as a wall-clock time. MariaDB does not."""
        return self._by_name and not self._is_mariadb and any(each.kind is Kind.INSTANT for each in columns)

    def _with_instants(self, table: Relation) -> Relation:
        """Read each TIMESTAMP's instant from the table itself, below any subquery."""
        outputs, columns = [f"{table.alias}.*"], list(table.columns)
        for position, column in enumerate(columns):
            if column.kind is Kind.INSTANT:
                micros = f"_dq_micros{len(self._timestamps)}"
                outputs.append(f"{self.micros(column.sql, Kind.INSTANT)} AS {micros}")
                columns[position] = replace(column, readings=self._read_as_number(column, micros))
        sql = f"(SELECT {', '.join(outputs)} FROM {table.sql}) AS {table.alias}"
        return replace(table, sql=sql, columns=columns)

    def _leave_named_zone(self) -> None:
        self.execute(self._assignment({"time_zone": self._offset}))
        self._by_name = False

    def tables(self, wanted: Sequence[str]) -> Sequence[Row]:
        return self.fetch(self.tables_query + " WHERE table_schema = DATABASE()" * (len(wanted) == 1))

    def column(self, name: str, kind: Kind, type_name: str, sql: str | None = None) -> Column:
        column = super().column(name, kind, type_name, sql)
        if kind not in TIME_KINDS:
            return column
        # TO_DAYS gives NULL for a date whose month or day is zero.
        return replace(column, unreadable=f"(TO_DAYS({column.sql}) IS NULL AND {column.sql} IS NOT NULL)")

    def join_key(self, key: str) -> str:
        # MariaDB neither indexes nor hashes long text for a join, and would compare every pair of rows.
        return f"UNHEX(SHA2({key}, 256))" if key.endswith("utf8mb4_nopad_bin") else key

    def readings(self, column: Column, zone: ZoneInfo, share: Share) -> tuple[Reading, ...]:
        if column.kind is not Kind.INSTANT or not self._by_name:
            return super().readings(column, zone, share)
        return self._read_as_number(column, self.micros(column.sql, Kind.INSTANT))

    def _read_as_number(self, column: Column, micros: str) -> tuple[Reading, ...]:
        """The server compares a TIMESTAMP by the session's wall clock, on which an hour repeats."""
        self._timestamps[micros] = column.sql
        return (Reading(micros, Kind.EPOCH, self.zone),)

    def compare_time(self, reading: Reading, operator: str, micros: int) -> str:
        exact = super().compare_time(reading, operator, micros)
        if reading.sql not in self._timestamps:
            return exact
        # A looser bound on the bare column lets an index or a partition do most of the work.
        bare = replace(reading, sql=self._timestamps[reading.sql], kind=Kind.INSTANT)
        slack = DAY // 8 * (-1 if operator[0] == ">" else 1)
        return all_of(super().compare_time(bare, operator, micros + slack), exact)

    def time_literal(self, moment: datetime, kind: Kind) -> str:
        if kind is not Kind.INSTANT:
            return super().time_literal(moment, kind)
        micros = to_micros(moment)
        if micros in _UNIX_TIMES:
            return f"FROM_UNIXTIME({self.literal(Decimal(micros).scaleb(-6))})"
        local = min(max(micros + self._offset_micros, EARLIEST), LATEST)
        return super().time_literal(from_micros(local), Kind.WALL_CLOCK)

    def wall_clock_micros(self, wall_clock: str, zone: ZoneInfo | str) -> str:
        if isinstance(zone, str):
            return super().wall_clock_micros(wall_clock, zone)
        # CONVERT_TZ needs time-zone tables, and leaves times before 1970 or after 2038 as they are.
        changes = [EARLIEST, *clock_changes(zone)]
        starts = ", ".join(str(change // 1_000_000 + _SECONDS_BEFORE_1970) for change in changes[1:])
        offsets = ", ".join(str(offset_at(change, zone) // 1_000_000) for change in changes)
        seconds = f"ELT(INTERVAL(TO_SECONDS({wall_clock}), 0{', ' * bool(starts)}{starts}), {offsets})"
        return f"({self.epoch_micros.format(wall_clock)} - CAST({seconds} AS SIGNED) * 1000000)"


def _type_name(code: int, size: int) -> str | None:
    """None for a string."""
    name = _TYPE_OF_CODE.get(code)
    return f"{name}(1)" if size == 1 and name in ("tinyint", "bit") else name
