"""Column types that hold the same values on SQLite, PostgreSQL and MySQL."""

import json
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import mysql

_MYSQL = ("mysql", "mariadb")


class Instant(sa.TypeDecorator[datetime]):
    """Stored as UTC with no offset, so that no server's or session's zone can move it."""

    impl = sa.DateTime
    cache_ok = True

    def load_dialect_impl(self, dialect: Any) -> Any:
        return mysql.DATETIME(fsp=6) if dialect.name in _MYSQL else sa.DateTime()

    def process_bind_param(self, value: datetime | None, dialect: Any) -> datetime | None:
        if value is None:
            return None
        # Rebuilt as a plain datetime: drivers do not know pendulum's subclass.
        utc = value.astimezone(UTC)
        return datetime.combine(utc.date(), utc.time())

    def process_result_value(self, value: datetime | None, dialect: Any) -> datetime | None:
        return None if value is None else value.replace(tzinfo=UTC)


class Text(sa.TypeDecorator[str]):
    """Any text. NUL and lone surrogates, which databases refuse, are stored as escapes."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Any) -> str | None:
        if value is None:
            return None
        return value.replace("\0", "\\x00").encode(errors="backslashreplace").decode()


class Json(sa.TypeDecorator[Any]):
    """JSON in a text column. MySQL's own JSON type would round a number beyond 64 bits."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Any) -> str | None:
        return None if value is None else json.dumps(value, separators=(",", ":"))

    def process_result_value(self, value: str | None, dialect: Any) -> Any:
        return None if value is None else json.loads(value)
