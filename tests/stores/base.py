"""A place where a test can put a table and run checks on it."""

import sys
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import count
from typing import ClassVar

from airflow_dq_provider.core import evaluate

_PARSERS = {
    "instant": lambda text: datetime.fromisoformat(text).astimezone(UTC),
    "wall": datetime.fromisoformat,
    "date": date.fromisoformat,
    **dict.fromkeys(["decimal", "whole", "cents", "fine"], Decimal),
}
_numbers = count(1)


class Store:
    """Column types are the keys of ``types``, and nocase, which is text whose collation ignores case."""

    slow = False
    lacks: ClassVar[dict[str, str]] = {}
    """What the engine cannot hold or do, with the reason. Tests that need it are left out, and listed."""
    types: ClassVar[dict[str, str]] = {
        "instant": "TIMESTAMP WITH TIME ZONE",
        "wall": "TIMESTAMP",
        "date": "DATE",
        "text": "VARCHAR",
        "int": "BIGINT",
        "float": "DOUBLE PRECISION",
        "single": "REAL",
        "decimal": "DECIMAL(30, 6)",
        "whole": "DECIMAL(38, 0)",
        "cents": "DECIMAL(10, 2)",
        "fine": "DECIMAL(38, 30)",
        "bool": "BOOLEAN",
    }

    def __init__(self, request, cleanup):
        """``request`` gives session fixtures. ``cleanup`` is an ExitStack that ends with the session."""

    def table(self, columns, rows):
        """Make a table with a first column ``id`` that numbers the rows from 1, and give its name."""
        name = f"t{next(_numbers)}"
        rows = [row if isinstance(row, tuple) else (row,) for row in rows]
        numbered = [(number, *row) for number, row in enumerate(rows, 1)]
        return self.create(name, {"id": "int", **columns}, numbered)

    def create(self, name, columns, rows):
        declared = ", ".join(f"{self.quote(column)} {self.types[kind]}" for column, kind in columns.items())
        statements = [f"CREATE TABLE {name} ({declared})"]
        if rows:
            values = (", ".join(map(self.literal, row, columns.values())) for row in rows)
            statements.append(f"INSERT INTO {name} VALUES ({'), ('.join(values)})")
        self.execute(*statements)
        return name

    def create_from(self, name, query):
        """Make a table of a query in the engine's own SQL, and give its name."""
        self.execute(f"CREATE TABLE {name} AS {query}")
        return name

    def select(self, columns, rows):
        """The rows as one query, for engines on which each statement takes long."""
        values = (
            ", ".join(map(self.literal, row, columns.values())) for row in rows or [[None] * len(columns)]
        )
        names = [self.quote(column) for column in columns]
        typed_names = (
            f"CAST({name} AS {self.types[kind]}) AS {name}"
            for name, kind in zip(names, columns.values(), strict=True)
        )
        source = f"(VALUES ({'), ('.join(values)})) AS given ({', '.join(names)})"
        return f"SELECT {', '.join(typed_names)} FROM {source}" + ("" if rows else " LIMIT 0")

    def quote(self, name):
        return '"' + name.replace('"', '""') + '"'

    def literal(self, value, kind):
        if value is None:
            return "NULL"
        text = "'" + str(typed(value, kind)).replace("'", "''") + "'"
        return f"CAST({text} AS {self.types['text' if kind == 'nocase' else kind]})"

    def execute(self, *statements):
        raise NotImplementedError

    def locate(self, table):
        """The source, and the options that name the table in it."""
        return self.source, {"table": table}

    def evaluate(self, table, checks, **options):
        source, where = self.locate(table)
        return evaluate(source, checks, **{"key_columns": ["id"], **where, **options})


def allow_deep_parsing(cleanup):
    """For stores that translate SQL: sqlglot takes some twenty calls for each level of brackets."""
    cleanup.callback(sys.setrecursionlimit, sys.getrecursionlimit())
    sys.setrecursionlimit(5000)


def typed(value, kind):
    """Tests write times and decimals as text. What Python cannot hold, such as infinity, stays text."""
    try:
        return _PARSERS[kind](value) if kind in _PARSERS and isinstance(value, str) else value
    except ValueError:
        return value
