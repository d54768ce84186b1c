"""What a measurement was in earlier runs."""

from datetime import datetime
from decimal import Decimal
from itertools import islice

from airflow_dq_provider.core.basics.numbers import read_number
from airflow_dq_provider.core.config.arguments import attempt
from airflow_dq_provider.core.table.past import Past


def earlier_values(past: Past, since: datetime | None, wanted: int) -> list[Decimal]:
    """What the check observed, newest first, in the runs before this one in which it held."""
    values = (
        attempt(read_number, point.observed) for point in past.points(since) if point.status == "passed"
    )
    return list(islice((value for value in values if value is not None), wanted))
