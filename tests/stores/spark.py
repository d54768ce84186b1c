from typing import ClassVar

from airflow_dq_provider.core import Connector
from tests.servers.spark import SMALL_TABLES, spark_session
from tests.stores.base import Store, typed


class Spark(Store):
    """ANSI mode on. Each table is a temporary view."""

    slow = True
    ansi = "true"
    lacks: ClassVar = {"infinity": "it has no such time"}
    types: ClassVar = {
        **Store.types,
        "instant": "TIMESTAMP",
        "wall": "TIMESTAMP_NTZ",
        "text": "STRING",
        "nocase": "STRING COLLATE UTF8_LCASE",
        "float": "DOUBLE",
    }

    def __init__(self, request, cleanup):
        self.source = self.session = cleanup.enter_context(spark_session(SMALL_TABLES))
        self.session.conf.set("spark.sql.ansi.enabled", self.ansi)

    def create(self, name, columns, rows):
        return self.create_from(name, self.select(columns, rows))

    def create_from(self, name, query):
        self.execute(f"CREATE TEMP VIEW {name} AS {query}")
        return name

    def quote(self, name):
        return "`" + name.replace("`", "``") + "`"

    def literal(self, value, kind):
        text = "NULL" if value is None else f"CAST(X'{str(typed(value, kind)).encode().hex()}' AS STRING)"
        return f"CAST({text} AS {self.types[kind]})"

    def execute(self, *statements):
        for statement in statements:
            self.session.sql(statement)


class Databricks(Spark):
    """Its SQL, run by Spark behind a DB-API connection. This is also where ANSI mode is off."""

    ansi = "false"
    lacks: ClassVar = {**Spark.lacks, "runtime errors": "without ANSI mode a bad cast gives NULL"}

    def __init__(self, request, cleanup):
        super().__init__(request, cleanup)
        self.source = Connector("databricks", lambda: _Connection(self.session))


class _Connection:
    """It is its own cursor. Like Databricks' connector, it loses NaN unless pandas is switched off."""

    def __init__(self, session, disable_pandas=False):
        self._session = session
        self.disable_pandas = disable_pandas

    def cursor(self):
        return _Connection(self._session, self.disable_pandas)

    def execute(self, sql):
        self._rows = self._session.sql(sql).collect()
        if not self.disable_pandas:
            self._rows = [[value if value == value else None for value in row] for row in self._rows]

    def fetchall(self):
        return self.fetchmany(len(self._rows))

    def fetchmany(self, size):
        rows, self._rows = self._rows[:size], self._rows[size:]
        return rows

    def cancel(self):
        self._session.interruptAll()

    def close(self):
        pass
