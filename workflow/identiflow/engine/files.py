"""Where a study keeps its files, and how any of them is written."""

import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

FORMAT = 1
"""The version of every file that identiflow writes."""

RESULTS = Path("results")
RUNS = Path(".snakemake/identiflow")
PREVIOUS = "previous"
FAULT = "error: "
"""Begins the last line of a job's log if its fault is one that no retry can cure."""

# HDF5's locks fail on some network file systems, and no file here has two writers.
os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")


def user_cache() -> Path:
    """For what can always be worked out again, and must be the user's own."""
    from platformdirs import user_cache_path

    return user_cache_path("identiflow")


def check_room(folder: Path) -> None:
    """Raises the system's own error if nothing more can be written there."""
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            for _ in range(4):
                file.write(bytes(65_536))
            os.fsync(file.fileno())
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(folder)) from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a name to write to, which becomes `path` only once it is whole and on the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}.part")
    try:
        yield partial
        with partial.open("rb") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    except (OSError, RuntimeError):
        check_room(path.parent)  # NetCDF calls a full disk an "HDF error"
        raise
    finally:
        partial.unlink(missing_ok=True)


def write(path: Path, content: bytes | str) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
