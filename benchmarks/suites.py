"""The headline benchmarks. Each takes the number of rows, and its docstring heads its table."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.races import (
    AIRFLOW_SQL,
    CONNECTING,
    DQCHECK,
    EVALUATE,
    FLAT,
    GX,
    IMPORT_OPERATORS,
    IMPORT_SDK,
    POINTBLANK,
    SODA,
    SODA_CLI,
    SQL,
    STREAMING,
    Race,
    Rival,
    Work,
)
from benchmarks.stores import ENGINES
from benchmarks.tables import Table
from benchmarks.workloads import FORTY, FRESH, SHIPPED_AFTER, TWELVE, check, one_per_column

MAIN_ENGINES = ("postgresql", "parquet")
SMALL = 1000
Races = Iterator[Race]


def ourselves(label: str, work: Work, within: float) -> list[Rival]:
    return [Rival(EVALUATE, within=within, work=work, label=label)]


def resized(work: Work, rows: int) -> Work:
    return replace(work, table=replace(work.table, rows=rows))


def twelve(rows: int) -> Races:
    """Twelve checks against the peers"""
    for engine, kind, rivals in [
        ("postgresql", "clean", [Rival(SODA, 2), Rival(GX, 8), Rival(AIRFLOW_SQL, 8), Rival(POINTBLANK, 1)]),
        *(("postgresql", kind, [Rival(SODA, 1.5)]) for kind in ("bad_start", "bad_newest", "dirty")),
        ("parquet", "clean", [Rival(SODA, 5), Rival(POINTBLANK, 1)]),
        ("parquet", "dirty", [Rival(SODA, 5), Rival(POINTBLANK, 1)]),
        ("parquet", "rare", [Rival(SODA, 5)]),
        ("parquet", "rare_shuffled", [Rival(SODA, 2)]),
        ("trino", "dirty", [Rival(SODA, 1)]),
    ]:
        yield Race(kind.replace("_", ", "), Work(engine, Table(kind, rows), TWELVE), rivals)


def forty(rows: int) -> Races:
    """Forty mixed checks on TPC-H's lineitem"""
    for engine, kind, faster in [
        ("postgresql", "lineitem", 1.2),
        ("postgresql", "lineitem_keyed", 2),
        ("parquet", "lineitem", 2),
    ]:
        yield Race(kind.replace("_", ", "), Work(engine, Table(kind, rows), FORTY), [Rival(SODA, faster)])


def keys(rows: int) -> Races:
    """What declared keys prove"""
    key = ["l_orderkey", "l_linenumber"]
    work = Work(
        "postgresql",
        Table("lineitem_keyed", rows),
        [check("unique", fields=key), check("notNull", fields=key)],
    )
    yield Race(
        "unique and notNull",
        work,
        ourselves("a row count", replace(work, checks=[check("rowCount", min=1)]), 1.3),
    )


def engines(rows: int) -> Races:
    """Twelve checks against one hand-written query, which fetches no rows"""
    for engine in ENGINES:
        size = rows // 10 if engine in ("sqlite", "mariadb") else rows  # They scan on one core.
        within = 1.5 if engine == "csv" else 1.3  # We validate each value that it merely casts.
        for kind in ("clean", "dirty"):
            yield Race(kind, Work(engine, Table(kind, size), TWELVE), [Rival(SQL, within=within)])


def csv(rows: int) -> Races:
    """A CSV file against DuckDB's own scan of it"""
    for kind, passes in [("clean", 1), ("dirty", 2)]:
        work = Work("csv", Table(kind, rows), TWELVE)
        yield Race(
            f"bytes read, {kind}", work, [Rival(SQL, within=round(passes * FLAT, 2))], meter="bytes_read"
        )
    for size in (rows // 10, rows):
        yield Race("process memory", resized(work, size), [Rival(SQL, within=FLAT)], meter="process_memory")


def indexed(rows: int) -> Races:
    """Reading less: Freshness on an index, and one day out of a year"""
    work = Work("postgresql", Table("indexed", rows), FRESH)
    yield Race("Freshness", work, ourselves("a hundredth of the rows", resized(work, rows // 100), 2))
    scan = Rival(SQL, within=0.01, work=replace(work, checks=SHIPPED_AFTER), label="a table scan")
    yield Race("Freshness, rows read", work, [scan], meter="rows_read")
    day = {"window_field": "created_at", "window": ["2025-06-10T00:00:00Z", "2025-06-11T00:00:00Z"]}
    for engine, kind in [("postgresql", "indexed"), ("parquet", "dirty")]:
        year = Work(engine, Table(kind, rows), TWELVE)
        rivals = ourselves("the whole year", year, 0.05)
        yield Race("one day, less connecting", replace(year, options=day), rivals, fixed_cost=CONNECTING)


def memory(rows: int) -> Races:
    """Python's peak memory, rounded up to a whole MiB"""
    all_fail = [check("beforeDateTime", "created_at", cutoff="2024-01-01T00:00:00Z")]
    for engine in MAIN_ENGINES:
        table = Table("dirty", rows)
        thousand_fail = [check("minValue", "id", value=1000)]
        every_row_fails = [check("minValue", "id", value=rows)]
        groups = [{**all_fail[0], "group_by": ["customer_id"]}]
        for title, work, label, smaller in [
            ("every row fails", every_row_fails, "1,000 fail", Work(engine, table, thousand_fail)),
            ("12 checks", TWELVE, "a tenth of the rows", Work(engine, Table("dirty", rows // 10), TWELVE)),
            ("up to a million groups", groups, "1,000 groups", Work(engine, Table("dirty", SMALL), groups)),
        ]:
            yield Race(
                title, Work(engine, table, work), ourselves(label, smaller, FLAT), meter="python_memory"
            )


def export(rows: int) -> Races:
    """Exporting every Record Anomaly, where every row fails"""
    all_fail = [check("afterDateTime", "shipped_at", cutoff="2030-01-01T00:00:00Z")]
    for suffix in ("csv", "jsonl", "parquet"):
        options = {"key_columns": ["id"], "anomalies_path": f"anomalies.{suffix}"}
        work = Work("postgresql", Table("clean", rows // 10), all_fail, options)
        yield Race(f"to {suffix}", work, [Rival(STREAMING, within=2)])
    rivals = ourselves("a tenth of the rows", work, FLAT)
    yield Race("process memory", resized(work, rows), rivals, meter="process_memory")


def overhead(rows: int) -> Races:
    """Fixed costs"""
    for engine in MAIN_ENGINES:
        work = Work(engine, Table("dirty", SMALL), SHIPPED_AFTER)
        yield Race("one check, warm process", work, [Rival(SODA, 3)])
    yield Race("dqcheck, whole process", replace(work, checks=TWELVE), [Rival(SODA_CLI, within=0.6)], DQCHECK)
    yield Race("importing the operators", work, [Rival(IMPORT_SDK, within=1.1)], IMPORT_OPERATORS)


def scaling(rows: int) -> Races:
    """Ten times the work"""
    for engine in MAIN_ENGINES:
        full = Work(engine, Table("dirty", rows), TWELVE)
        yield Race("rows", full, ourselves("a tenth of the rows", resized(full, rows // 10), 11))
        checks = [check("maxValue", "amount", value=940 + k / 2, name=f"limit_{k}") for k in range(120)]
        many = Work(engine, Table("dirty", rows // 10), checks)
        yield Race("120 checks", many, ourselves("12 checks", replace(many, checks=checks[:12]), 11))
        wide = Work(engine, Table("columns_200", rows // 10), one_per_column(130))
        narrow = Work(engine, Table("columns_20", rows // 10), one_per_column(13))
        yield Race("200 columns, 130 checks", wide, ourselves("20 columns, 13 checks", narrow, 11))


HEADLINES = [twelve, forty, keys, overhead, indexed, engines, csv, export, memory, scaling]
