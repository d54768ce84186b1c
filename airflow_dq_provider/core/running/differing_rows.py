"""A diff's rows as Record Anomalies, for the summary and for the export."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from airflow_dq_provider.core.engines.driver import BATCH_ROWS
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.rules.support.differences import Difference, Differences
from airflow_dq_provider.core.rules.support.findings import Finding
from airflow_dq_provider.core.running.run import Run

_MOST_SAMPLED = 5000  # More than this would only be dropped again, to fit the summary.


@dataclass(frozen=True)
class DifferingRows:
    name: str
    differences: Differences
    finding: Finding
    suffix: str

    def message(self, difference: Difference) -> str:
        return difference.message(self.differences.reference_name) + self.suffix

    def fetch_sample(self, run: Run) -> None:
        """Fill in ``finding.records``."""
        if not (limit := min(run.options.max_record_anomalies, _MOST_SAMPLED)):
            return
        run.progress(f"Fetching the rows of {self.name}")
        table, listing = self.differences.table, self.differences.listing(cut=True)
        try:
            rows = table.session.fetch(table.dialect.limit(listing.sql, limit))
        except CheckError as error:
            self.finding.note = f"The differing rows could not be fetched: {error}"
            return
        found = islice((each for row in rows for each in listing.read(row)), limit)
        self.finding.records = [self._record(each, run.source_columns) for each in found]

    def stream(self) -> Iterator[Sequence[Difference]]:
        listing = self.differences.listing(cut=False)
        batches = self.differences.table.session.stream(listing.sql)
        found = (each for rows in batches for row in rows for each in listing.read(row))
        while batch := list(islice(found, BATCH_ROWS)):
            yield batch

    def _record(self, difference: Difference, source_columns: Sequence[str]) -> dict[str, Any]:
        """A changed row keeps the fields that differ, and any other row all of them."""
        here, there = difference.here, difference.there
        if difference.fields:
            here = {name: here[name] for name in (*difference.fields, *source_columns) if name in here}
            there = {name: there[name] for name in difference.fields}
        return {
            "message": self.message(difference),
            "fields": list(difference.fields),
            "row": difference.key | here,
            "change": difference.change,
            "reference": dict(there),
        }
