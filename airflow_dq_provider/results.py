"""The results store that Airflow's configuration names."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from airflow.providers.common.compat.sdk import AirflowNotFoundException, BaseHook, conf

from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.results.store.errors import StoreError

if TYPE_CHECKING:
    from airflow_dq_provider.core.results.store import ResultsStore


def results_conn_id() -> str | None:
    return conf.get("data_quality", "results_conn_id", fallback=None) or None


def open_store(connection: Any = None) -> ResultsStore | None:
    """The store of `[data_quality] results_conn_id`, or None where that is not set.

    Whatever is wrong with the connection is a `StoreError`: to a task, it is one more kind of outage.

    :param connection: That connection, for a process in which the task SDK cannot look it up.
    """
    if (conn_id := results_conn_id()) is None:
        return None
    from airflow_dq_provider.core.results.store import ResultsStore

    try:
        return ResultsStore(_url_of(connection or BaseHook.get_connection(conn_id)))
    except AirflowNotFoundException:
        reason = "there is no such connection"
    except (ConfigurationError, ImportError) as error:
        reason = str(error)
    except Exception as error:  # A hook's or a secrets backend's own words might quote the password.
        reason = f"it could not be read ({type(error).__name__})"
    raise StoreError(f"The results store's connection '{conn_id}' cannot be used: {reason}")


def _url_of(connection: Any) -> Any:
    match connection.conn_type:
        case "sqlite":
            return connection.get_hook().get_uri()
        case "postgres":
            return connection.get_hook().sqlalchemy_url
        case "mysql":
            return connection.get_hook().get_uri()
    raise ConfigurationError(f"its type is '{connection.conn_type}', and must be sqlite, postgres or mysql")
