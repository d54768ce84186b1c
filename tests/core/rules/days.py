"""A table with so many rows a day from each partner, and a task that checks it daily."""

from datetime import date, timedelta

import duckdb

from airflow_dq_provider.core import evaluate
from airflow_dq_provider.core.results.store import ResultsStore

FIRST_MONDAY = date(2025, 1, 6)


class Days:
    def __init__(self, rows_by_partner, results=None):
        self.history, self.results = [], results
        self.connection = duckdb.connect(config={"threads": 1})
        self.connection.execute(
            "CREATE TABLE orders AS SELECT partner, day, unnest(range(n)) AS id, 1 AS amount"
            " FROM (SELECT unnest(?) AS partner, unnest(?) AS day, unnest(?) AS n)",
            list(map(list, zip(*self._cells(rows_by_partner), strict=True))),
        )

    def _cells(self, rows_by_partner):
        for partner, counts in rows_by_partner.items():
            yield from ((partner, self.start(day), count) for day, count in enumerate(counts))

    def start(self, day):
        return FIRST_MONDAY + timedelta(day)

    def run(self, day, check, *, window=True, **options):
        """With no window, the day is picked by a filter. Either way the run's time is the day's end."""
        if window:
            options |= {"window_field": "day", "window": (self.start(day), self.start(day + 1))}
        else:
            options |= {"filter": f"day = '{self.start(day)}'", "now": self.start(day + 1)}
        options |= {"results": self.results} if self.results else {"history": self.history}
        report = evaluate(self.connection, [check], table="orders", **options)
        self.history.append(report)
        return report.checks[0]

    def accept(self):
        with ResultsStore(self.results) as store:
            [incident] = store.incidents()
            store.accept(incident.id, by="ana", reason="as planned")
