import math
import sqlite3
from contextlib import closing
from typing import ClassVar

import duckdb

from tests.stores.base import Store, typed


class SQLite(Store):
    lacks: ClassVar = {
        "infinity": "it keeps times as text, where 'infinity' is merely unreadable",
        "a limit on digits": "Python settles its close calls",
        "nan": "it stores NaN as NULL",
        "wide decimals": "it keeps decimals as floats",
        "runtime errors": "a bad cast gives zero, not an error",
    }
    types: ClassVar = {**Store.types, "nocase": "TEXT COLLATE NOCASE"}

    def __init__(self, request, cleanup):
        self.source = request.getfixturevalue("tmp_path_factory").mktemp("sqlite") / "store.db"

    def literal(self, value, kind):
        if value is None or isinstance(value, bool):
            return {None: "NULL", True: "1", False: "0"}[value]
        if value in (math.inf, -math.inf):
            return "9e999" if value > 0 else "-9e999"
        return "'" + str(typed(value, kind)).replace("'", "''") + "'"

    def execute(self, *statements):
        with closing(sqlite3.connect(self.source)) as connection:
            connection.executescript(";".join(["PRAGMA synchronous = OFF", *statements]))


class DuckDB(Store):
    lacks: ClassVar = {"lookaround": "RE2 has none"}
    types: ClassVar = {**Store.types, "nocase": "VARCHAR COLLATE NOCASE"}

    def __init__(self, request, cleanup):
        self.source = cleanup.enter_context(duckdb.connect())
        self.source.execute("SET TimeZone = 'Pacific/Chatham'")

    def execute(self, *statements):
        self.source.execute(";".join(statements))


class Parquet(DuckDB):
    def __init__(self, request, cleanup):
        super().__init__(request, cleanup)
        self.folder = request.getfixturevalue("tmp_path_factory").mktemp("parquet")

    def create(self, name, columns, rows):
        path = self.folder / f"{super().create(name, columns, rows)}.parquet"
        self.execute(f"COPY {name} TO '{path}'", f"DROP TABLE {name}")
        return str(path)

    def locate(self, table):
        return table, {}
