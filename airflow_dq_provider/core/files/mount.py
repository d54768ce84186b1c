"""Remote files as DuckDB sees them."""

from datetime import UTC, datetime
from glob import escape
from typing import IO, Any

from fsspec import AbstractFileSystem

from airflow_dq_provider.core.files.locations import File


class Mount(AbstractFileSystem):  # type: ignore[misc]
    """The files of one protocol, each through its own file system and login.

    All that DuckDB asks about a file but its bytes is answered from the listing. That spares requests,
    and asks of a file system no more than ``open``.
    """

    cachable = False

    def __init__(self, protocol: str) -> None:
        super().__init__()
        self.protocol = protocol
        self._files: dict[str, File] = {}

    def add(self, file: File) -> None:
        self._files[file.address] = self._files[escape(file.address)] = file

    def _file(self, address: str) -> File:
        if address not in self._files:
            raise FileNotFoundError(address)
        return self._files[address]

    def unstrip_protocol(self, name: str) -> str:
        return name

    def glob(self, path: str, **_: Any) -> list[str]:
        return [self._file(path).address]

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        return {"name": path, "type": "file", "size": self._file(path).size}

    def modified(self, path: str) -> datetime:
        """DuckDB asks in order to know if its cache is stale, and that lasts one run only."""
        return datetime.fromtimestamp(0, UTC)

    def open(self, path: str, mode: str = "rb", **_: Any) -> IO[bytes]:
        file = self._file(path)
        stream: IO[bytes] = file.file_system.open(file.path, "rb")
        return stream
