"""Writing a file so that it appears whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from airflow_dq_provider.core.basics.reasons import first_line
from airflow_dq_provider.core.errors import DataQualityError, ExportError
from airflow_dq_provider.core.files.locations import Location


@contextmanager
def staged(target: Location) -> Iterator[Path]:
    """A local file to write, which takes the target's place only if nothing goes wrong."""
    if target.file_system is None:
        if Path(target.path).is_dir():  # Said now, before another file has taken its place.
            raise IsADirectoryError("it is a folder")
        folder = Path(target.path).parent
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder, prefix=".dq-") as scratch:
            yield (partial := Path(scratch, "partial"))
            os.replace(partial, target.path)
    else:
        with TemporaryDirectory(prefix="dq-") as scratch:
            yield (partial := Path(scratch, "partial"))
            target.file_system.put_file(str(partial), target.path)


@contextmanager
def writing(address: str, what: str = "The rows") -> Iterator[None]:
    """Each file system has errors of its own, and inside they become ours."""
    try:
        yield
    except DataQualityError:
        raise
    except Exception as error:
        raise ExportError(f"{what} could not be written to {address}: {first_line(error)}") from None
