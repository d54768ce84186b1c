"""One day of a long history, beside that day's folder alone: python -m benchmarks.partitions [DAYS] [ROWS]"""

import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import duckdb

from airflow_dq_provider.core import evaluate

CHECKS = [
    {"rule": "notNull", "field": "id"},
    {"rule": "unique", "field": "id"},
    {"rule": "notNegative", "field": "amount"},
]
DAY, NEXT_DAY = "2023-01-02", "2023-01-03"
ROUNDS = 31


def write(folder: Path, days: int, rows_a_day: int) -> None:
    from deltalake import write_deltalake
    from pyiceberg.catalog.sql import SqlCatalog

    rows = duckdb.sql(
        f"SELECT DATE '2023-01-01' + (n // {rows_a_day})::INT AS day, n AS id, n % 100 AS amount"
        f" FROM range({days * rows_a_day}) AS numbers(n)"
    )
    for format in ("parquet", "csv"):
        rows.query("orders", f"COPY orders TO '{folder / format}' (FORMAT {format}, PARTITION_BY day)")
    table = rows.to_arrow_table()
    write_deltalake(folder / "delta", table, partition_by=["day"])
    catalog = SqlCatalog("bench", uri="sqlite://", warehouse=folder.as_uri())
    catalog.create_namespace("shop")
    iceberg = catalog.create_table("shop.orders", table.schema, location=(folder / "iceberg").as_uri())
    iceberg.update_spec().add_identity("day").commit()
    iceberg.append(table)


def main(days: int = 1000, rows_a_day: int = 1000) -> None:
    with TemporaryDirectory() as scratch:
        write(folder := Path(scratch), days, rows_a_day)
        for format in ("parquet", "csv", "delta", "iceberg"):
            runs = {
                "alone": (folder / ("csv" if format == "csv" else "parquet") / f"day={DAY}", {}),
                "window": (folder / format, {"window_field": "day", "window": (DAY, NEXT_DAY)}),
                "filter": (folder / format, {"filter": f"day = '{DAY}'"}),
            }
            seconds: dict[str, list[float]] = {name: [] for name in runs}
            for _ in range(ROUNDS):
                for name, (source, options) in runs.items():
                    start = perf_counter()
                    report = evaluate(source, CHECKS, **options)
                    seconds[name].append(perf_counter() - start)
                    assert [check.evaluated for check in report.checks] == [rows_a_day] * len(CHECKS)
            times = {name: median(each) for name, each in seconds.items()}
            shown = (
                f"{name} {each * 1000:.1f} ms ({each / times['alone']:.2f}x)" for name, each in times.items()
            )
            print(f"{format:8}", *shown, sep="  ")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
