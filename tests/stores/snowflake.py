import re
from typing import ClassVar
from unittest.mock import patch

import pytest

from airflow_dq_provider.core import Connector
from tests.stores.base import Store, allow_deep_parsing, typed


class Snowflake(Store):
    """fakesnow, which translates Snowflake's SQL and runs it on DuckDB. There, column names ignore case."""

    slow = True
    lacks: ClassVar = {
        "infinity": "it has no such time",
        "wide integers": "fakesnow keeps them in 64 bits",
        "lookaround": "POSIX expressions have none",
    }
    types: ClassVar = {
        **Store.types,
        "instant": "TIMESTAMP_TZ",
        "wall": "TIMESTAMP_NTZ",
        "nocase": "VARCHAR",
        "float": "FLOAT",
        "single": "FLOAT",
    }

    def __init__(self, request, cleanup):
        account = pytest.importorskip("fakesnow.instance").FakeSnow()
        cleanup.callback(account.duck_conn.close)
        # fakesnow would add up every column as floats, in case it holds text.
        cleanup.enter_context(patch("fakesnow.transforms.numeric_agg_implicit_cast", lambda node: node))
        allow_deep_parsing(cleanup)
        self.connection = account.connect(database="DQ", schema="PUBLIC")
        self.running = []
        self.source = Connector("snowflake", lambda: _session(account, self.running))

    def literal(self, value, kind):
        if value is None:
            return "NULL"
        text = str(typed(value, kind)).replace("\\", "\\\\").replace("'", "''")
        return f"CAST('{text}' AS {self.types[kind]})"

    def execute(self, *statements):
        for statement in statements:
            self.connection.cursor().execute(statement)


def _session(account, running):
    """Adds what fakesnow lacks: a session zone, cancelling, and table names whose case matters."""
    from snowflake.connector import ProgrammingError

    connection = account.connect(database="DQ", schema="PUBLIC")
    connection.session_id = 7
    new_cursor, duckdb = connection.cursor, connection._duck_conn

    def cursor():
        made = new_cursor()
        translate = made.execute

        def execute(sql):
            if sql.startswith("ALTER SESSION SET TIMEZONE"):
                return duckdb.execute(sql.removeprefix("ALTER SESSION "))
            if table := re.fullmatch(r'DESCRIBE SELECT \* FROM ("\w+"\.)*"(\w+)"', sql):
                stored = duckdb.execute("SELECT table_name FROM duckdb_tables()").fetchall()
                if (table[2],) not in stored:
                    raise ProgrammingError(f"SQL compilation error:\nObject '{table[2]}' does not exist")
            if sql == "SELECT SYSTEM$CANCEL_ALL_QUERIES(7)":
                return duckdb.interrupt()
            running.append(sql)
            try:
                return translate(sql)
            finally:
                running.remove(sql)

        made.execute = execute
        return made

    connection.cursor = cursor
    return connection
