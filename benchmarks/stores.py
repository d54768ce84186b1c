"""Puts a table into an engine, once, and says where it is. Servers start on first use."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from benchmarks import CACHE, tables
from benchmarks.contestants.drivers import connect_to
from benchmarks.servers import SERVERS
from benchmarks.tables import Table

ENGINES = ("parquet", "csv", "duckdb", "sqlite", "postgresql", "mariadb", "spark", "trino")
INSTANT = "TIMESTAMP WITH TIME ZONE"

# DuckDB's type names, where an engine spells them differently.
TYPES = {
    "postgresql": {"DOUBLE": "double precision"},
    "mariadb": {INSTANT: "datetime(6)", "VARCHAR": "varchar(64)"},
    "sqlite": {INSTANT: "TIMESTAMP"},
    "trino": {INSTANT: "timestamp"},
}


class Stores(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self._servers: dict[str, str] = {}

    def locate(self, engine: str, table: Table) -> str:
        """The URL or path at which the engine has the table."""
        parquet = table.parquet()
        if engine in ("parquet", "csv"):
            return str(table.csv() if engine == "csv" else parquet)
        url = self._url(engine)
        receipt = CACHE / engine / f"{table.name}.loaded"
        if not receipt.exists():
            LOADERS[engine](url, table)
            receipt.touch()
        return url

    def _url(self, engine: str) -> str:
        folder = CACHE / engine
        folder.mkdir(parents=True, exist_ok=True)
        if engine in ("sqlite", "duckdb"):
            return f"{engine}:///{folder}/bench.db"
        if engine not in self._servers:
            self._servers[engine] = self.enter_context(SERVERS[engine](folder))
        return self._servers[engine]


def _load_duckdb(url: str, table: Table) -> None:
    with tables.connect(url.removeprefix("duckdb:///")) as connection:
        connection.execute(f"CREATE OR REPLACE TABLE {table.name} AS FROM '{table.parquet()}'")


def _load_sqlite(url: str, table: Table) -> None:
    rows = tables.connect().execute(_as_text(table))
    with _new_table("sqlite", url, table) as cursor:
        while batch := rows.fetchmany(100_000):
            cursor.executemany(f"INSERT INTO {table.name} VALUES ({','.join('?' * len(batch[0]))})", batch)


def _load_postgresql(url: str, table: Table) -> None:
    with _new_table("postgresql", url, table) as cursor, _dump(table) as dump:
        cursor.execute("SET TimeZone = 'UTC'")
        with cursor.copy(f"COPY {table.name} FROM STDIN (FREEZE)") as copy, dump.open("rb") as file:
            while block := file.read(1 << 20):
                copy.write(block)
        if table.kind == "indexed":
            cursor.execute(f"CREATE INDEX ON {table.name} (created_at)")
        if table.kind == "lineitem_keyed":  # As the TPC-H specification declares it.
            required = "".join(f"ALTER {name} SET NOT NULL, " for name, _ in _columns(table))
            cursor.execute(f"ALTER TABLE {table.name} {required} ADD PRIMARY KEY (l_orderkey, l_linenumber)")
        cursor.execute(f"ANALYZE {table.name}")


def _load_mariadb(url: str, table: Table) -> None:
    with _new_table("mariadb", url, table) as cursor, _dump(table) as dump:
        cursor.execute(f"LOAD DATA LOCAL INFILE '{dump}' INTO TABLE {table.name}")
        cursor.execute(f"ANALYZE TABLE {table.name}")  # Without statistics, NOT IN is run for each row.


def _load_spark(url: str, table: Table) -> None:
    with closing(connect_to("spark", url)) as connection:
        connection.execute(f"CREATE TABLE {table.name} USING parquet LOCATION '{table.parquet()}'")


def _load_trino(url: str, table: Table) -> None:
    """Hive reads the Parquet file where it lies, but wants it alone in a folder."""
    folder = CACHE / "trino" / "tables" / table.name
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "rows.parquet").unlink(missing_ok=True)
    (folder / "rows.parquet").hardlink_to(table.parquet())
    with _new_table(
        "trino", url, table, f"WITH (format = 'PARQUET', external_location = '{folder.as_uri()}')"
    ):
        pass


LOADERS = {
    "duckdb": _load_duckdb,
    "sqlite": _load_sqlite,
    "postgresql": _load_postgresql,
    "mariadb": _load_mariadb,
    "spark": _load_spark,
    "trino": _load_trino,
}


@contextmanager
def _new_table(engine: str, url: str, table: Table, suffix: str = "") -> Iterator:
    columns = ", ".join(f"{name} {TYPES[engine].get(kind, kind)}" for name, kind in _columns(table))
    with closing(connect_to(engine, url)) as connection:
        cursor = connection.cursor()
        cursor.execute(f"DROP TABLE IF EXISTS {table.name}")
        cursor.execute(f"CREATE TABLE {table.name} ({columns}) {suffix}")
        yield cursor
        connection.commit()


def _columns(table: Table) -> list[tuple[str, str]]:
    return [row[:2] for row in tables.connect().execute(f"DESCRIBE FROM '{table.parquet()}'").fetchall()]


def _as_text(table: Table) -> str:
    """Instants lose their offset, which is zero, because not every engine reads one."""
    cells = (f"{name}{'::TIMESTAMP' * (kind == INSTANT)}::VARCHAR" for name, kind in _columns(table))
    return f"SELECT {', '.join(cells)} FROM '{table.parquet()}'"


@contextmanager
def _dump(table: Table) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        path = Path(folder, "rows.tsv")
        tables.connect().execute(f"COPY ({_as_text(table)}) TO '{path}' (HEADER false, SEP '\t', NULL '\\N')")
        yield path
