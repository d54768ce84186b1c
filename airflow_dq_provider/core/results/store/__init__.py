"""The results store: every run and incident, in a SQLite, PostgreSQL or MySQL database."""

from typing import TYPE_CHECKING

from airflow_dq_provider.core.results.store.errors import StoreError

if TYPE_CHECKING:
    from airflow_dq_provider.core.results.store.store import ResultsStore
else:

    def __getattr__(name):
        """SQLAlchemy is slow to load, and the errors and views of this package do without it."""
        if name != "ResultsStore":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from airflow_dq_provider.core.results.store.store import ResultsStore

        return ResultsStore


__all__ = ["ResultsStore", "StoreError"]
