"""Statements and errors on MySQL and MariaDB, through mysqlclient or PyMySQL."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from importlib import import_module
from typing import Any

from airflow_dq_provider.core.engines.driver import Driver, Row, Rowless, StatementError
from airflow_dq_provider.core.errors import CancelledError, CheckError, ConfigurationError

_ERROR_ON_REGEX_LIMIT = 1139
_NOT_JSON = range(4035, 4041)
_TROUBLE = {
    *(0, 1053, 1317, 1927, 4031, *range(1152, 1162), *range(2000, 3000)),  # The connection, or a kill.
    *(1021, 1030, 1037, 1038, 1041, 1114, 1135, 1226),  # Disk, memory and quotas.
    *(1205, 1213, 1412, 1969, 3024),  # Locks, a table replaced since the snapshot, and time limits.
}
_DENIED = {1044, 1142, 1143, 1227, 1370}
_READ_ONLY, _IN_TRANSACTION = 1792, 1568
_NO_SUCH_TABLE_OR_SCHEMA = {1146, 1049}


class MySQLDriver(Driver):
    any_thread = True

    def _identify(self) -> None:
        """Learn which driver and which server this is."""
        driver = type(self.connection).__module__.partition(".")[0]
        if driver not in ("MySQLdb", "pymysql"):
            raise ConfigurationError(f"MySQL needs the driver mysqlclient or PyMySQL, not {driver}")
        self._unbuffered_cursor = import_module(f"{driver}.cursors").SSCursor
        self._thread_id = self.connection.thread_id()  # mysqlclient will not tell while a query runs.
        self._is_mariadb = "MariaDB" in self.connection.get_server_info()

    def _is_in_transaction(self) -> bool:
        """mysqlclient does not tell, but the server refuses this statement inside one."""
        try:
            self.execute(Rowless("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"))
        except StatementError as error:
            if error.code != _code(_IN_TRANSACTION):
                raise
            return True
        return False

    def _may_select(self, outputs: str, source: str) -> bool:
        try:
            self.fetch(f"SELECT {outputs} FROM {source} LIMIT 0")
        except StatementError as error:
            if error.code not in map(_code, _DENIED):
                raise
            return False
        return True

    def interrupt(self) -> None:
        with self.second_connection() as other:
            other.cursor().execute(f"KILL QUERY {self._thread_id}")

    def is_trouble(self, error: Exception) -> bool:
        number = _number(error)
        return super().is_trouble(error) if number is None else number in _TROUBLE

    def quotes_no_cell(self, error: Exception) -> bool:
        return _number(error) in {*_TROUBLE, *_DENIED, _READ_ONLY} or super().quotes_no_cell(error)

    def code(self, error: Exception) -> str:
        number = _number(error)
        return super().code(error) if number is None else _code(number)

    def is_missing(self, failure: StatementError) -> bool:
        return failure.code in map(_code, _NO_SUCH_TABLE_OR_SCHEMA)

    def compile(self, sql: str) -> None:
        # EXPLAIN would read the rows that a key picks out.
        with closing(self.cursor()) as cursor:
            cursor.execute(f"PREPARE dq_compiled FROM {self.dialect.literal(str(sql))}")
            cursor.execute("DEALLOCATE PREPARE dq_compiled")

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
            warned = self._is_mariadb and self._warning_count(cursor)
        if warned:
            # MariaDB only warns, and answers "no match" or NULL, where MySQL gives an error.
            for _, code, message in self._warnings():
                if code == _ERROR_ON_REGEX_LIMIT:
                    raise CheckError(message)
                if code in _NOT_JSON:
                    raise CheckError("A value that is read as JSON is not JSON")

    def _warning_count(self, cursor: Any) -> int:
        return int(
            cursor.warning_count if hasattr(cursor, "warning_count") else self.connection.warning_count()
        )

    def _warnings(self) -> Sequence[Row]:
        with super().executing("SHOW WARNINGS") as cursor:
            return list(cursor.fetchall())


def _number(error: Exception) -> int | None:
    first = next(iter(error.args), None)
    return first if isinstance(first, int) else None


def _code(number: int) -> str:
    return f"error {number}"
