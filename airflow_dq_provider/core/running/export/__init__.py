"""Streaming every Record Anomaly to a file, which appears whole or not at all."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from airflow_dq_provider.core.errors import CheckError, ConfigurationError, ExportError
from airflow_dq_provider.core.files.locations import Location, without_secrets
from airflow_dq_provider.core.files.staging import staged, writing
from airflow_dq_provider.core.running.differing_rows import DifferingRows
from airflow_dq_provider.core.running.export.batches import layout_of, stream_batches
from airflow_dq_provider.core.running.records import Offenders
from airflow_dq_provider.core.running.run import Run


def export_anomalies(run: Run, checks: Sequence[Offenders], diffs: Sequence[DifferingRows], path: Any) -> str:
    """Write the file, with no rows if there are none, and give its address."""
    from airflow_dq_provider.core.running.export.formats import WRITERS  # Arrow is slow to import.

    checks = [check for check in checks if check.rule.wants_records]
    address = without_secrets(str(path))
    write = WRITERS[Path(address).suffix.lower()]
    try:
        with writing(address, "The anomalies"):
            destination = Location.of(path)
        if any(each.reads(destination.file_system, destination.path) for each in run.sources.sessions):
            raise ConfigurationError(f"anomalies_path would overwrite {address}, which the checks read")
        with (
            writing(address, "The anomalies"),
            staged(destination) as partial,
            closing(stream_batches(run, checks, diffs)) as batches,
        ):
            write(partial, layout_of(run, checks, diffs), batches)
    except CheckError as error:
        raise ExportError(f"The anomalies for {address} could not be fetched: {error}") from None
    return address
