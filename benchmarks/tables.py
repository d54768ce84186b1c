"""The data. DuckDB writes each table once as Parquet, and the other stores are loaded from that file."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import duckdb

from benchmarks import CACHE
from benchmarks.environments import program

DATA = CACHE / "data"
YEAR_START, YEAR_SECONDS = 1_735_689_600, 365 * 86_400  # 2025
LINEITEMS_AT_SCALE_ONE = 5_990_000
TEXT_TIME = "'%Y-%m-%dT%H:%M:%SZ'"


@dataclass(frozen=True)
class Orders:
    """A year of orders. Of row `i` of `n`, `early` says if it shipped years ago and `anonymous` if it has
    no customer."""

    early: str = "i % 333 = 7"
    anonymous: str = "i % 67 = 3"
    time: str = "{}"
    order: str = "i"
    more_columns: int = 0

    def select(self, rows: int) -> str:
        created = f"to_timestamp({YEAR_START} + i * {YEAR_SECONDS} // n)"
        shipped = f"if({self.early}, to_timestamp({YEAR_START // 2}), {created} + INTERVAL 1 HOUR)"
        more = "".join(f", (hash(i, {k}) % 1000)::INTEGER AS c{k}" for k in range(self.more_columns))
        return f"""
            SELECT i AS id,
                {self.time.format(created)} AS created_at,
                {self.time.format(shipped)} AS shipped_at,
                DATE '2025-01-01' + (i * 365 // n)::INTEGER AS order_date,
                (hash(i) % 100000)::DOUBLE / 100 AS amount,
                if({self.anonymous}, NULL, (i % 1000003)::INTEGER) AS customer_id,
                ['new', 'paid', 'shipped'][1 + i % 3] AS status {more}
            FROM (SELECT range AS i, {rows}::BIGINT AS n FROM range({rows})) ORDER BY {self.order}"""


ORDERS = {
    "clean": Orders(early="false", anonymous="false"),
    "dirty": Orders(),
    "clean_shuffled": Orders(early="false", anonymous="false", order="hash(i)"),
    "dirty_shuffled": Orders(order="hash(i)"),
    "bad_end": Orders(early="i >= n * 0.997", anonymous="false"),
    "bad_start": Orders(early="i < n * 0.003", anonymous="i < n * 0.003"),
    "bad_newest": Orders(early="i >= n * 0.997", anonymous="i >= n * 0.997"),
    "rare": Orders(early="i % 200003 = 7", anonymous="i % 300007 = 150000"),
    "rare_shuffled": Orders(early="i % 200003 = 7", anonymous="i % 300007 = 150000", order="hash(i)"),
    "bad_half": Orders(early="i % 2 = 0", anonymous="false"),
    "text_times": Orders(time=f"strftime({{}}, {TEXT_TIME})"),
    "naive_times": Orders(time="({})::TIMESTAMP"),
    "indexed": Orders(),
    "columns_20": Orders(more_columns=13),
    "columns_200": Orders(more_columns=193),
}


@dataclass(frozen=True)
class Table:
    """`kind` is a key of ORDERS or the name of a TPC-H table. With `_keyed` its keys are declared."""

    kind: str
    rows: int

    @property
    def name(self) -> str:
        return f"{self.kind}_{self.rows}"

    def parquet(self) -> Path:
        if self.kind.endswith("_keyed"):
            return Table(self.kind.removesuffix("_keyed"), self.rows).parquet()
        path = DATA / f"{self.name}.parquet"
        if not path.exists():
            select = ORDERS[self.kind].select(self.rows) if self.kind in ORDERS else self._tpch()
            _write(select, path, "FORMAT parquet")
        return path

    def csv(self) -> Path:
        path = DATA / f"{self.name}.csv"
        if not path.exists():
            _write(f"FROM '{self.parquet()}'", path, "FORMAT csv")
        return path

    def _tpch(self) -> str:
        scale = 2 * max(1, -(-self.rows // (2 * LINEITEMS_AT_SCALE_ONE)))
        folder = DATA / f"tpch_{scale}"
        arguments = ["parquet", "--quiet", f"-s{scale}", f"--tables={self.kind}", f"--output-dir={folder}"]
        subprocess.run([program("tpch", "tpchgen-cli"), *arguments], check=True)  # It keeps what is there.
        return f"FROM '{folder / self.kind}.parquet' LIMIT {self.rows}"


def connect(database: Path | str = ":memory:") -> duckdb.DuckDBPyConnection:
    return duckdb.connect(database).execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")


def _write(select: str, path: Path, options: str) -> None:
    DATA.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    connect().execute(f"COPY ({select}) TO '{partial}' ({options})")
    partial.rename(path)
