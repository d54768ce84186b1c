"""Streaming every Record Anomaly to a file, which appears whole or not at all."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from airflow_dq_provider.core.basics.reasons import first_line
from airflow_dq_provider.core.errors import CheckError, ConfigurationError, DataQualityError, ExportError
from airflow_dq_provider.core.files.locations import Location, without_secrets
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
        destination = Location.of(path)
        if any(each.reads(destination.file_system, destination.path) for each in run.sources.sessions):
            raise ConfigurationError(f"anomalies_path would overwrite {address}, which the checks read")
        with _staged(destination) as staged, closing(stream_batches(run, checks, diffs)) as batches:
            write(staged, layout_of(run, checks, diffs), batches)
    except CheckError as error:
        raise ExportError(f"The anomalies for {address} could not be fetched: {error}") from None
    except DataQualityError:
        raise
    except Exception as error:  # Each file system has errors of its own.
        raise ExportError(f"The anomalies could not be written to {address}: {first_line(error)}") from None
    return address


@contextmanager
def _staged(target: Location) -> Iterator[Path]:
    """A local file to write, which takes the target's place only if nothing goes wrong."""
    if target.file_system is None:
        folder = Path(target.path).parent
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder, prefix=".dq-") as scratch:
            yield (staged := Path(scratch, "partial"))
            os.replace(staged, target.path)
    else:
        with TemporaryDirectory(prefix="dq-") as scratch:
            yield (staged := Path(scratch, "partial"))
            target.file_system.put_file(str(staged), target.path)
