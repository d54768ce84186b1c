"""DuckDB: its own databases, and the engine behind files and data frames."""

from pathlib import Path
from typing import Any

from airflow_dq_provider.core.engines.descriptor import DatabaseFile, Engine, Hook, require_file

CONFIG: dict[str, Any] = {"autoinstall_known_extensions": False}


def _open(path: Path, writes: bool) -> Any:
    import duckdb

    return duckdb.connect(path, read_only=not writes, config=CONFIG)


def _connect(hook: Any) -> Any:
    if not (database := hook.get_database()).startswith("md:") and "://" not in database:
        require_file(database)
    return hook.get_conn()


ENGINE = Engine(
    "duckdb",
    f"{__name__}.session:DuckDBSession",
    library="duckdb",
    file=DatabaseFile(lambda head: head[8:12] == b"DUCK", _open),
    hooks={
        "duckdb": Hook(
            "airflow.providers.duckdb.hooks.duckdb:DuckDBHook", "duckdb", _connect, params={"read_only": True}
        )
    },
    writer=f"{__name__}.writer:DuckDBWriter",
)
