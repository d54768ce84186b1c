"""What ``suggest --schema`` proposes for nycflights13, tried on each day: ``python -m benchmarks.suggest``.

The data is credited in ``benchmarks/limits/series.py``. The days are those that the proposals were fitted to.
"""

from collections import Counter
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import pandas as pd

from airflow_dq_provider.core import evaluate
from airflow_dq_provider.core.checks.suites import read_suite
from airflow_dq_provider.core.suggest import suggest_schema
from benchmarks.limits.series import installed

DAYS = [date(2013, 1, 1) + timedelta(number) for number in range(365)]


def main() -> None:
    database = duckdb.connect()
    for file in (installed() / "nycflights13/data").glob("*.csv*"):
        frame = pd.read_csv(file)
        if "time_hour" in frame:
            frame["time_hour"] = pd.to_datetime(frame["time_hour"])
        database.from_df(frame).create(file.name.partition(".")[0])
    text, _ = suggest_schema(database, "main", timezone="America/New_York")
    print(text, flush=True)
    with TemporaryDirectory() as folder:
        Path(folder, "suite.yml").write_text(text)
        tables = read_suite(folder).tables
    for table in (each for each in tables if "window_field" in each.options):
        # The other checks hold on every row, and so on every day.
        limits = [check for check in table.checks if "coverage" in check or "limits" in check]
        options = {**table.options, "max_record_anomalies": 0}
        alarms: Counter[str] = Counter()
        for day in DAYS:
            report = evaluate(database, limits, window=(day, day + timedelta(1)), **options)
            rules = {check.rule for check in report.checks if check.is_anomalous}
            alarms.update({*rules, "any"} if rules else ())
        print(f"# {table.name}: days of {len(DAYS)} with an alarm: {dict(alarms)}", flush=True)


if __name__ == "__main__":
    main()
