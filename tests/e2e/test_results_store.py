"""A month's backfill under a real scheduler, with planted incidents and a PostgreSQL store that goes down."""

import json
from datetime import UTC, datetime, timedelta

import psycopg
import pytest

from airflow_dq_provider.core.results.store import ResultsStore
from tests.airflow_support import wait_until

pytestmark = pytest.mark.slow

NULLS, VOLUME, WEIGHT = "notNull:amount", "rowCount", "weight"
NULLS_BY_DAY = {5: 5, 6: 6, 7: 80, 23: 3, 24: 3, 25: 3}
ROWS_BY_DAY = {14: 40, 15: 40, 28: 200, 29: 200, 30: 200}
OUTAGE = (13, 14, 15)
TABLE_IS_GONE = 20


def noon_before(day):
    """Each day's run checks the day that has just ended."""
    return datetime(2025, 3, 30, 12, tzinfo=UTC) + timedelta(days=day)


class Month:
    def __init__(self, airflow, warehouse, url):
        self.airflow, self.warehouse, self.url = airflow, warehouse, url

    def backfill(self, first, last):
        """Run these days, and again those of them that failed."""
        dates = {"from_date": f"2025-04-{first:02}T00:00:00Z", "to_date": f"2025-04-{last:02}T00:00:00Z"}
        body = {"dag_id": "month", "max_active_runs": 1, "reprocess_behavior": "failed", **dates}
        backfill = self.airflow.api("POST", "/backfills", json=body)
        self.airflow.wait_for_run("month", self.run_id(last))
        # Airflow itself takes half a minute to see that it is over, and allows no other until then.
        self.airflow.api("PUT", f"/backfills/{backfill['id']}/cancel")

    def run_id(self, day):
        def found():
            runs = self.airflow.runs("month")
            return [run["dag_run_id"] for run in runs if run["logical_date"].startswith(f"2025-04-{day:02}")]

        return wait_until(found, f"the run of day {day}")[0]

    def summary(self, day):
        return self.airflow.xcom("month", self.run_id(day), "check")

    def allow_store(self, is_allowed):
        self.warehouse.execute(f"ALTER DATABASE scheduled_results ALLOW_CONNECTIONS {is_allowed}")

    def act(self, action, *arguments, reason):
        with ResultsStore(self.url.replace("://", "+psycopg://", 1)) as store:
            [incident] = store.incidents()
            getattr(store, action)(incident.id, *arguments, by="ana", reason=reason)

    def query(self, sql):
        with psycopg.connect(self.url) as connection:
            return connection.execute(sql).fetchall()

    def alerts(self, kind):
        lines = (self.airflow.home.folder / f"alerts_of_{kind}.jsonl").read_text().splitlines()
        return [tuple(json.loads(line)) for line in lines]


@pytest.fixture(scope="module")
def month(airflow, warehouse, warehouse_url):
    warehouse.execute("CREATE TABLE april (at timestamptz, amount int, partner int, weight int)")
    for day in range(-27, 31):  # Limits are learned from the four weeks before.
        warehouse.execute(
            "INSERT INTO april SELECT %s, CASE WHEN n > %s THEN n END, mod(n, 2), (n <= 40)::int"
            " FROM generate_series(1, %s::int) AS n",
            [noon_before(day), NULLS_BY_DAY.get(day, 0), ROWS_BY_DAY.get(day, 100)],
        )
    warehouse.execute("UPDATE april SET weight = 0 WHERE partner = 1 AND at = %s", [noon_before(OUTAGE[0])])
    month = Month(airflow, warehouse, f"{warehouse_url}_results")
    airflow.wait_for_dag("month")
    month.backfill(1, 12)
    month.allow_store(False)
    month.backfill(OUTAGE[0], OUTAGE[-1])
    month.allow_store(True)
    month.backfill(16, 23)
    month.act("mute", "1d", reason="the feed is being mended")
    month.backfill(24, 28)
    month.act("accept", reason="a new partner")
    month.backfill(29, 30)
    warehouse.execute("UPDATE april SET amount = 0 WHERE at = %s", [noon_before(5)])
    month.backfill(5, 5)
    return month


def test_each_day_has_one_run_with_its_verdict(month):
    runs = month.query("SELECT extract(day FROM run_time)::int, status, try_number FROM dq_runs ORDER BY 1")
    statuses = dict.fromkeys([6, 7, 13, 14, 15, 23, 28], "failed") | {
        TABLE_IS_GONE: "error",
        24: "warned",
        25: "warned",
    }
    assert runs == [(day, statuses.get(day, "passed"), 2 if day == 5 else 1) for day in range(1, 31)]
    [(error,)] = month.query("SELECT error FROM dq_runs WHERE error IS NOT NULL")
    assert "gone" in error


def test_each_check_has_one_result_a_day(month):
    results = month.query(
        "SELECT extract(day FROM run_time)::int, check_name, source,"
        " COALESCE(violations, groups_failed, observed) FROM dq_results ORDER BY 1, 2"
    )
    nulls = {**NULLS_BY_DAY, 5: 0}
    assert results == [
        (day, name, "april", figure)
        for day in range(1, 31)
        if day != TABLE_IS_GONE
        for name, figure in [
            (NULLS, nulls.get(day, 0)),
            (VOLUME, ROWS_BY_DAY.get(day, 100)),
            (WEIGHT, int(day == OUTAGE[0])),
        ]
    ]


def test_the_outage_changed_no_verdict_and_is_on_record(month):
    summaries = [month.summary(day) for day in OUTAGE]
    assert [each["status"] for each in summaries] == ["failed"] * 3
    assert all(each["store_error"] and each["checks"][1]["baseline"] == 100 for each in summaries)
    assert month.summary(16)["store_error"] is None


def test_the_incidents_are_the_planted_ones(month):
    incidents = month.query(
        "SELECT check_name, extract(day FROM opened_at)::int, failed_runs, resolution"
        " FROM dq_incidents ORDER BY opened_at"
    )
    assert incidents == [
        (NULLS, 6, 2, "passed"),
        (WEIGHT, 13, 1, "passed"),
        (VOLUME, 14, 2, "passed"),
        (NULLS, 23, 3, "passed"),
        (VOLUME, 28, 1, "accepted"),
    ]
    assert "the feed is being mended" in month.summary(24)["checks"][0]["note"]


@pytest.mark.parametrize("kind", ["task", "dag"])
def test_each_change_is_told_once_and_links_to_its_incident(month, kind):
    first, _, second, third, fourth = (
        id for (id,) in month.query("SELECT incident_id FROM dq_incidents ORDER BY opened_at")
    )
    wait_until(lambda: month.alerts(kind)[-1][0] >= 29, "the last callback", timeout=60)
    assert month.alerts(kind) == [
        (5, NULLS, "new", first),
        (7, NULLS, "worse", first),
        (8, NULLS, "recovered", first),
        (13, WEIGHT, "new", None),  # The store was down.
        (14, VOLUME, "new", None),
        (14, WEIGHT, "recovered", None),
        (16, VOLUME, "recovered", second),
        (TABLE_IS_GONE, None, "new", None),
        (23, NULLS, "new", third),
        (26, NULLS, "recovered", third),
        (28, VOLUME, "new", fourth),
        (29, VOLUME, "recovered", fourth),
    ]
