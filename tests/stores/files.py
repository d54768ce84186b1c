"""Files of text, whose types are inferred, and data frames."""

import json
from typing import ClassVar

from tests.stores.base import Store, typed
from tests.stores.embedded import DuckDB, Parquet


class Csv(Store):
    slow = True
    suffix = "csv"
    lacks: ClassVar = {
        **DuckDB.lacks,
        "infinity": "in a file of text, 'infinity' is merely unreadable",
        "typed keys": "between two files of text, keys match as the text that they are",
    }
    told: ClassVar = {
        **dict.fromkeys(["text", "nocase"], "text"),
        **dict.fromkeys(["float", "single"], "float"),
        **dict.fromkeys(["whole", "cents"], "number"),
        "int": "integer",
    }
    """Nothing in the file tells a code from a number, or gives a type to no values."""

    def __init__(self, request, cleanup):
        self.folder = request.getfixturevalue("tmp_path_factory").mktemp(self.suffix)
        self.declared = {}

    def create(self, name, columns, rows):
        path = self.folder / f"{name}.{self.suffix}"
        values = [list(map(typed, row, columns.values())) for row in rows]
        path.write_text("".join(f"{line}\n" for line in self.lines(list(columns), values)), newline="")
        self.declared[str(path)] = {
            name: self.told[kind] for name, kind in columns.items() if kind in self.told and name != "id"
        }
        return str(path)

    def lines(self, names, rows):
        def cell(value):
            text = "" if value is None else "NaN" if value != value else str(value)
            return self.quote(text) if value == "" or set(text) & set(',"\r\n') else text

        return [",".join(map(cell, row)) for row in [names, *rows]]

    def locate(self, table):
        return table, {"file_options": {"types": self.declared[table]}}


class JsonLines(Csv):
    suffix = "jsonl"
    told: ClassVar = {
        **Csv.told,
        "decimal": "number",
        "date": "date",
        "wall": "timestamp",
        "instant": "timestamp",
    }
    """These are written as strings, which are text until something says otherwise."""

    def lines(self, names, rows):
        return [json.dumps(dict(zip(names, row, strict=True)), default=str) for row in rows]


class Arrow(Parquet):
    """A second table stays a Parquet file, since a data frame has no neighbours."""

    slow = True

    def locate(self, table):
        import pyarrow.parquet

        return self.convert(pyarrow.parquet.read_table(table)), {}

    def convert(self, table):
        return table


class Polars(Arrow):
    def convert(self, table):
        import polars

        return polars.from_arrow(table)


class Pandas(Arrow):
    lacks: ClassVar = {**Arrow.lacks, "nan": "NaN is its mark for a missing value"}

    def convert(self, table):
        import pandas
        import pyarrow

        nullable = {pyarrow.int64(): pandas.Int64Dtype(), pyarrow.bool_(): pandas.BooleanDtype()}
        return table.to_pandas(types_mapper=nullable.get)
