"""Telling a file of anomalies from a user's data, where nothing else says which a file is."""

import re

from airflow_dq_provider.core.files.locations import Location

_START = re.compile(rb'"check","message"|{"check": ?"(?:[^"\\]|\\.)*", ?"message":')


def holds_other_data(location: Location) -> bool:
    """Whether there is a file, which is neither empty nor an export."""
    if not (entry := location.entry()) or not entry.size:
        return False
    with location.file(entry.size).open() as stream:
        if not (start := stream.read(1 << 16)).startswith(b"PAR1"):
            return not _START.match(start)
        import pyarrow.parquet

        return bool(pyarrow.parquet.read_schema(stream).names[:2] != ["check", "message"])
