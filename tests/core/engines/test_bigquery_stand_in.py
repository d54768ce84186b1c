"""What the tests of BigQuery rely on its stand-in for, seen through Google's client alone."""

from datetime import UTC, date, datetime, time
from decimal import Decimal

import pytest
from dateutil.relativedelta import relativedelta

pytestmark = pytest.mark.only("bigquery")


def rows(store, sql, configuration=None):
    job = store.service.client().query(sql, configuration, job_retry=None)
    return [row.values() for row in job.result(page_size=2, job_retry=None)]


def test_values_of_every_type_reach_the_client(store):
    values = {
        "-9223372036854775808": -(2**63),
        "CAST('-inf' AS FLOAT64)": float("-inf"),
        "NUMERIC '-100.000000001'": Decimal("-100.000000001"),
        "NUMERIC '0'": Decimal(0),
        f"BIGNUMERIC '{'9' * 38}.{'1' * 38}'": Decimal(f"{'9' * 38}.{'1' * 38}"),
        "FALSE": False,
        "''": "",
        r"b'\x00\xff'": b"\x00\xff",
        "DATE '0001-01-01'": date.min,
        "TIME '23:59:58.000001'": time(23, 59, 58, 1),
        "DATETIME '9999-12-31 23:59:59.999999'": datetime.max,
        "TIMESTAMP '1969-12-31 23:59:59.5Z'": datetime(1969, 12, 31, 23, 59, 59, 500_000, UTC),
        "INTERVAL '-1-2 3 -4:5:6' YEAR TO SECOND": relativedelta(months=-14, days=3, seconds=-14_706),
        """JSON '{"a": [1, null]}'""": {"a": [1, None]},
        "[STRUCT(1 AS a, ['x'] AS b), STRUCT(NULL, [])]": [{"a": 1, "b": ["x"]}, {"a": None, "b": []}],
        "CAST(NULL AS STRUCT<a INT64>)": None,
    }
    columns = ", ".join(f"{sql} AS c{number}" for number, sql in enumerate(values))
    store.service.create_table("every_type", f"SELECT {columns}")
    assert rows(store, "SELECT * FROM every_type") == [tuple(values.values())]


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("SELECT 1 = '1'", "No matching signature"),
        ("SELECT [1] = [1]", "Equality is not defined"),
        ("SELECT j FROM UNNEST([JSON '1']) AS j GROUP BY j", "JSON is not allowed"),
        ("SELECT 9223372036854775807 + 1", "overflow"),
        ("SELECT 1 AS _PARTITIONTIME", "Invalid field name"),
        ("SELECT * FROM elsewhere.t1", "Not found"),
        pytest.param("SELECT 1".ljust(1_024_001), "too large", id="too large"),
    ],
)
def test_what_bigquery_refuses_is_refused(store, sql, cause):
    with pytest.raises(Exception, match=cause):
        rows(store, sql)


def test_a_column_keeps_its_collation(store):
    table = store.table({"v": "nocase"}, ["a"])
    with pytest.raises(Exception, match="Collation is not allowed"):
        rows(store, f"SELECT REGEXP_CONTAINS(v, 'a') FROM {table}")


def test_qualified_names_are_found_and_text_that_looks_like_one_is_left(store):
    table = store.table({}, [()] * 5)
    for name in (f"sales.{table}", f"project-1.sales.{table}", f"`project-1`.`sales`.`{table}`"):
        found = rows(store, f"SELECT {table}.id, '{name}' FROM {name} ORDER BY 1")
        assert found == [(number, name) for number in range(1, 6)]


def test_a_pseudo_column_is_there_only_when_named(store):
    table = store.table({"_PARTITIONTIME": "instant"}, ["2025-03-01T00:00Z", "2025-03-02T00:00Z"])
    assert rows(store, f"SELECT * FROM {table} WHERE _PARTITIONTIME > '2025-03-01'") == [(2,)]
    described = store.service.client().get_table(f"sales.{table}")
    assert [field.name for field in described.schema] == ["id"]
    assert (described.time_partitioning.type_, described.time_partitioning.field) == ("DAY", None)


def test_a_job_runs_in_its_zone_and_its_configuration_is_recorded(store):
    from google.cloud.bigquery import ConnectionProperty, QueryJobConfig

    configuration = QueryJobConfig(
        connection_properties=[ConnectionProperty("time_zone", "Asia/Tokyo")],
        labels={"team": "sales"},
        priority="BATCH",
        maximum_bytes_billed=10,
    )
    assert rows(store, "SELECT DATE(TIMESTAMP '2025-03-01 15:00:00Z')", configuration) == [
        (date(2025, 3, 2),)
    ]
    sent = store.service.configurations[-1]
    assert sent["labels"] == {"team": "sales"}
    assert (sent["query"]["priority"], sent["query"]["maximumBytesBilled"]) == ("BATCH", "10")
