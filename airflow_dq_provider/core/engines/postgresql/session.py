"""One read-only, repeatable-read transaction on PostgreSQL."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import datetime
from typing import Any

from airflow_dq_provider.core.engines.driver import BATCH_ROWS, Row, Rowless, StatementError
from airflow_dq_provider.core.engines.postgresql.catalogue import PostgreSQLCatalogue
from airflow_dq_provider.core.engines.postgresql.dialect import PostgreSQLDialect
from airflow_dq_provider.core.engines.session import NOT_GRANTED, Session
from airflow_dq_provider.core.errors import ConfigurationError, SourceError
from airflow_dq_provider.core.sql.columns import ColumnType, Kind, Relation
from airflow_dq_provider.core.sql.value import Mark, Sql

_FIRST_WITH_DATE_BIN = 14_00_00
_REDSHIFTS_VERSION = 8_00_02
_IDLE, _IN_TRANSACTION = 0, 2  # As libpq numbers them.
_KINDS = {
    "timestamp with time zone": Kind.INSTANT,
    "timestamp without time zone": Kind.WALL_CLOCK,
    "date": Kind.DATE,
    **dict.fromkeys(["smallint", "integer", "bigint"], Kind.INTEGER),
    "numeric": Kind.DECIMAL,
    "double precision": Kind.FLOAT,
    "real": Kind.SINGLE,
    "boolean": Kind.BOOLEAN,
    "uuid": Kind.TEXT,
}
_STRINGS_AND_ENUMS = ("S", "E")
# Connection, rollback, resources, locks, operator, system and internal errors.
_TROUBLE = ("08", "40", "53", "55P03", "57", "58", "XX")
# Connection, read-only transaction, rollback, privileges, resources, locks and operator.
_ABOUT_THE_SESSION = ("08", "25", "40", "42501", "53", "55P03", "57")
_NO_SUCH_TABLE_OR_SCHEMA = ("42P01", "3F000")
_SETTINGS = """
SET LOCAL DateStyle = 'ISO';
SET LOCAL standard_conforming_strings = on;
SET LOCAL extra_float_digits = 1;
SET LOCAL jit = off;
SET LOCAL cursor_tuple_fraction = 1;
SELECT set_config('lock_timeout', '5min', true) WHERE current_setting('lock_timeout') = '0'
"""
# A table that was truncated or swapped in after the snapshot began looks empty to it.
_REPLACED_TABLES = """
SELECT 1 FROM pg_locks LEFT JOIN pg_class ON pg_class.oid = relation
WHERE pid = pg_backend_pid() AND locktype = 'relation'
AND (pg_class.oid IS NULL OR relfilenode NOT IN (0, pg_relation_filenode(relation)))
"""


class PostgreSQLSession(Session):
    dialect = PostgreSQLDialect()
    catalogue_class = PostgreSQLCatalogue
    any_thread = True
    has_indexes = has_snapshot = True
    tables_query = (
        "SELECT nspname, relname FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace"
        " WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname NOT IN ('pg_catalog', 'information_schema')"
    )

    def start(self, cleanup: ExitStack) -> None:
        self._driver = type(self.connection).__module__.partition(".")[0]
        if not hasattr(self.connection, "cancel"):
            raise ConfigurationError(f"PostgreSQL needs the driver psycopg or psycopg2, not {self._driver}")
        version = self.connection.info.server_version
        if version == _REDSHIFTS_VERSION:
            raise ConfigurationError("This server is Redshift, whose SQL is not supported")
        self.dialect = PostgreSQLDialect(version >= _FIRST_WITH_DATE_BIN)
        self._clock_was_read = False
        if hasattr(self.connection, "prepare_threshold"):
            # A prepared statement outlives its transaction, and a pooler hands it to the next client.
            self._set_on_connection("prepare_threshold", None, cleanup)
        self._owns_transaction = self.connection.info.transaction_status == _IDLE
        if self._owns_transaction:
            self._set_on_connection("autocommit", True, cleanup)
            cleanup.callback(self.undo, "ROLLBACK")
            self._begin()
        else:
            self._join_transaction(cleanup)

    def _set_on_connection(self, name: str, value: object, cleanup: ExitStack) -> None:
        cleanup.callback(self.quietly, setattr, self.connection, name, getattr(self.connection, name))
        setattr(self.connection, name, value)

    def _begin(self, opening: str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY") -> None:
        zone = f"SET LOCAL TimeZone = {self.dialect.literal(self.zone.key)}"
        self.execute(Rowless(f"{opening}; {zone}; {_SETTINGS}; SAVEPOINT dq"))

    def _join_transaction(self, cleanup: ExitStack) -> None:
        """Going back to a savepoint undoes the run's settings, errors and locks, and none of the caller's."""
        self.holds_callers_work = True
        if self.connection.info.transaction_status != _IN_TRANSACTION:
            raise SourceError("The connection is lost, busy or in a transaction that has failed")
        cleanup.callback(self.undo, "ROLLBACK TO SAVEPOINT dq_start; RELEASE SAVEPOINT dq_start")
        self._begin("SAVEPOINT dq_start; SET TRANSACTION READ ONLY")
        [(isolation, self.holds_callers_work)] = self.fetch(
            Rowless("SELECT current_setting('transaction_isolation'), txid_current_if_assigned() IS NOT NULL")
        )
        self.has_snapshot = isolation in ("repeatable read", "serializable")

    def now(self) -> datetime:
        self._clock_was_read = True
        return super().now()

    def interrupt(self) -> None:
        self.connection.cancel()

    def is_trouble(self, error: Exception) -> bool:
        state = _sqlstate(error)
        return state.startswith(_TROUBLE) if state else super().is_trouble(error)

    def quotes_no_cell(self, error: Exception) -> bool:
        state = _sqlstate(error)
        return state.startswith(_ABOUT_THE_SESSION) if state else super().is_trouble(error)

    def code(self, error: Exception) -> str:
        return _sqlstate(error) or super().code(error)

    def is_missing(self, failure: StatementError) -> bool:
        return failure.code in _NO_SUCH_TABLE_OR_SCHEMA

    def compile(self, sql: str) -> None:
        # EXPLAIN would also plan it, which calls functions and tries operators on the statistics' values.
        self.cursor().execute(f"PREPARE dq_compiled AS {sql}; DEALLOCATE dq_compiled")

    def recover(self) -> None:
        self.cursor().execute("ROLLBACK TO SAVEPOINT dq")

    def cursor(self) -> Any:
        # A connection may be set up to give rows as dicts.
        if hasattr(self.connection, "row_factory"):
            from psycopg.rows import tuple_row

            return self.connection.cursor(row_factory=tuple_row)
        from psycopg2.extensions import cursor

        return self.connection.cursor(cursor_factory=cursor)

    def fetch(self, sql: str) -> Sequence[Row]:
        with self._hashing_joins(sql):
            return super().fetch(sql)

    @contextmanager
    def _hashing_joins(self, sql: str) -> Iterator[None]:
        """A batch that is not yet analysed is taken for one row, and would be joined pair by pair."""
        if not (isinstance(sql, Sql) and Mark.JOINED in sql.needs):
            yield
            return
        self.execute(Rowless("SET LOCAL enable_nestloop = off"))
        yield  # After an error, going back to the savepoint undoes the setting.
        self.execute(Rowless("SET LOCAL enable_nestloop TO DEFAULT"))

    def fetch_measures(self, sql: Sql, count: int) -> Row:
        if Mark.FENCED in sql.needs:
            # The planner takes a pattern to be cheap, and would match all the rows in one process.
            self.execute("SET LOCAL parallel_tuple_cost = 0")
        # Optimised JIT code is a quarter faster than the default, but compiling grows faster than the
        # statement does and cannot be cancelled. Small tables stay under the threshold for JIT anyway.
        if count > 100 or len(sql) > 20_000:
            return super().fetch_measures(sql, count)
        self.execute("SET LOCAL jit TO DEFAULT; SET LOCAL jit_optimize_above_cost = 0")
        row = super().fetch_measures(sql, count)
        self.execute("SET LOCAL jit = off")
        return row

    def stream(self, sql: str) -> Iterator[Sequence[Row]]:
        with self._hashing_joins(sql), self.guarded(sql):
            self.cursor().execute(f"DECLARE dq_rows NO SCROLL CURSOR FOR {sql}")
        next_batch = f"FETCH {BATCH_ROWS} FROM dq_rows"
        # The server works on the next batch while the caller writes this one.
        with ThreadPoolExecutor(1) as reader:
            coming = reader.submit(self.fetch, next_batch)
            while batch := coming.result():
                coming = reader.submit(self.fetch, next_batch)
                yield batch
        self.execute("CLOSE dq_rows")

    def describe(self, source: Sql) -> list[ColumnType]:
        return self._typed(self._lock(f"SELECT * FROM {source} LIMIT 0"))

    def _table_relation(self, name: str, parts: Sequence[str]) -> Relation:
        """A role may have been granted only some of the columns, and then it cannot select ``*``."""
        table = self.dialect.quote(*parts)
        self._lock(f"SELECT FROM {table} LIMIT 0")
        columns = self.fetch(
            Rowless(
                "SELECT attname, atttypid, has_column_privilege(attrelid, attnum, 'SELECT') FROM pg_attribute"
                f" WHERE attrelid = {self.dialect.literal(table)}::regclass"
                " AND attnum > 0 AND NOT attisdropped ORDER BY attnum"
            )
        )
        granted = ", ".join(self.dialect.quote(column) for column, _, is_granted in columns if is_granted)
        # A result gives a domain's base type, where the catalogue gives the domain.
        codes = {column: code for column, code, _ in columns}
        codes.update(self._result_types(f"SELECT {granted} FROM {table} LIMIT 0"))
        types = self._typed(list(codes.items()))
        relation = replace(self.relation(name, table, parts[-1], types), key=self.primary_key(parts))
        denied = [column for column, _, is_granted in columns if not is_granted]
        return self.without(relation, denied, NOT_GRANTED) if denied else relation

    def _result_types(self, empty_query: str) -> list[tuple[str, int]]:
        with self.executing(Rowless(empty_query)) as cursor:
            return [(column.name, column.type_code) for column in cursor.description or ()]

    def _lock(self, empty_query: str) -> list[tuple[str, int]]:
        """Hold the query's tables as they are until the run ends, and give its columns' names and types."""
        described = self._result_types(empty_query)
        if self._owns_transaction and self.fetch(Rowless(_REPLACED_TABLES)):
            if self._clock_was_read:
                raise SourceError("A table was truncated or replaced just as the run began")
            self.execute("ROLLBACK")
            self._begin()
            return self._lock(empty_query)
        self.execute("SAVEPOINT dq")  # Rolling back to an earlier one would let go of the table's lock.
        return described

    def _typed(self, described: Sequence[tuple[str, int]]) -> list[ColumnType]:
        codes = self.dialect.literal([0, *{code for _, code in described}])
        types = {
            code: (_KINDS.get(name, Kind.TEXT if category in _STRINGS_AND_ENUMS else Kind.OTHER), name)
            for code, name, category in self.fetch(
                f"SELECT oid, format_type(oid, NULL), typcategory::text FROM pg_type WHERE oid IN {codes}"
            )
        }
        return [ColumnType(name, *types[code]) for name, code in described]

    def primary_key(self, parts: Sequence[str]) -> Sequence[str]:
        table = self.dialect.literal(self.dialect.quote(*parts))
        rows = self.fetch(
            "SELECT attname FROM pg_constraint"
            " JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY(conkey)"
            f" WHERE contype = 'p' AND conrelid = {table}::regclass"
            " ORDER BY array_position(conkey, attnum)"
        )
        return [name for (name,) in rows]


def _sqlstate(error: Exception) -> str | None:
    return getattr(error, "sqlstate", None) or getattr(error, "pgcode", None)
