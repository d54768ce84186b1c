from contextlib import closing
from typing import ClassVar

from tests.servers.trino import QUICK_START, connect, trino_server
from tests.stores.base import Store

SMALL_TABLES = {"task.concurrency": 1, "task.max-worker-threads": 8}


class Trino(Store):
    slow = True
    lacks: ClassVar = {
        "infinity": "it has no such time",
        "awkward names": "it keeps column names in lower case",
    }
    types: ClassVar = {
        **Store.types,
        "instant": "TIMESTAMP(6) WITH TIME ZONE",
        "wall": "TIMESTAMP(6)",
        "nocase": "VARCHAR",
    }

    def __init__(self, request, cleanup):
        self.source = cleanup.enter_context(trino_server(java_options=QUICK_START, settings=SMALL_TABLES))
        self.connection = cleanup.enter_context(closing(connect(self.source)))

    def create(self, name, columns, rows):
        return self.create_from(name, self.select(columns, rows))

    def literal(self, value, kind):
        return super().literal(
            {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}.get(repr(value), value), kind
        )

    def execute(self, *statements):
        for statement in statements:
            self.connection.cursor().execute(statement).fetchall()
