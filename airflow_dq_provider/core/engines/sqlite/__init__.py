"""SQLite."""

import sqlite3
from pathlib import Path
from typing import Any

from airflow_dq_provider.core.engines.descriptor import DatabaseFile, Engine, Hook, require_file


def _open(path: Path, writes: bool) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.resolve().as_uri()}?mode={'rw' if writes else 'ro'}", uri=True)


def _connect(hook: Any) -> Any:
    require_file(hook.get_uri().removeprefix("sqlite:///").partition("?")[0])
    return hook.get_conn()


ENGINE = Engine(
    "sqlite",
    f"{__name__}.session:SQLiteSession",
    library="sqlite3",
    file=DatabaseFile(lambda head: head.startswith(b"SQLite format 3"), _open),
    hooks={"sqlite": Hook("airflow.providers.sqlite.hooks.sqlite:SqliteHook", connect=_connect)},
    writer=f"{__name__}.writer:SQLiteWriter",
)
