import json
from typing import ClassVar

import pytest

from airflow_dq_provider.core import Connector
from tests.stores.base import Store, typed


class BigQuery(Store):
    """Google's client, with each query run by GoogleSQL's own implementation.

    For a table with other types, or a primary key, give a query to ``service.create_table``.
    """

    slow = True
    lacks: ClassVar = {"infinity": "it has no such time", "lookaround": "RE2 has none"}
    types: ClassVar = {
        "instant": "TIMESTAMP",
        "wall": "DATETIME",
        "date": "DATE",
        "text": "STRING",
        "nocase": "STRING",
        "int": "INT64",
        "float": "FLOAT64",
        "single": "FLOAT64",
        "decimal": "NUMERIC",
        "whole": "BIGNUMERIC",
        "cents": "NUMERIC",
        "fine": "BIGNUMERIC",
        "bool": "BOOL",
    }

    def __init__(self, request, cleanup):
        pytest.importorskip("google.cloud.bigquery")
        pytest.importorskip("zetasql")
        from tests.servers.bigquery.service import Service

        self.service = Service()
        self.source = Connector("bigquery", self.service.client)

    def create(self, name, columns, rows):
        ignore_case = [column for column, kind in columns.items() if kind == "nocase"]
        self.service.create_table(name, self.select(columns, rows), ignore_case=ignore_case)
        return name

    def create_from(self, name, query):
        self.service.create_table(name, query)
        return name

    def select(self, columns, rows):
        fields = ", ".join(f"{self.quote(column)} {self.types[kind]}" for column, kind in columns.items())
        structs = ", ".join(f"STRUCT({', '.join(map(self.literal, row, columns.values()))})" for row in rows)
        return f"SELECT * FROM UNNEST(ARRAY<STRUCT<{fields}>>[{structs}])"

    def quote(self, name):
        return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"

    def literal(self, value, kind):
        text = "NULL" if value is None else json.dumps(str(typed(value, kind)), ensure_ascii=False)
        return f"CAST({text} AS {self.types[kind]})"
