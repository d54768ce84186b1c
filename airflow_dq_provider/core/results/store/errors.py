"""What can go wrong with the results store."""

from airflow_dq_provider.core.errors import DataQualityError


class StoreError(DataQualityError):
    """The results store could not be opened, read or written."""
