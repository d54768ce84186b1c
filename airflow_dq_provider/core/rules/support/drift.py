"""What a measurement was in earlier runs."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any

from airflow_dq_provider.core.basics.numbers import read_number
from airflow_dq_provider.core.config.arguments import attempt


def earlier_values(
    history: Iterable[Mapping[str, Any]], name: str, now: datetime, since: datetime | None
) -> list[Decimal]:
    """What the check of this name observed, newest first, in the runs before now in which it held."""
    found = []
    for summary in history:
        # A scheduler knows which of its runs came first. Without one, the time of evaluation decides.
        scheduled = "run" in summary
        run_time = datetime.fromisoformat(summary["run"]["time"] if scheduled else summary["evaluated_at"])
        if (run_time >= now and not scheduled) or (since and run_time < since):
            continue
        for check in summary["checks"]:
            value = attempt(read_number, check["observed"]) if check["name"] == name else None
            if value is not None and check["status"] == "passed":
                found.append((run_time, value))
    return [value for _, value in sorted(found, key=lambda each: each[0], reverse=True)]
