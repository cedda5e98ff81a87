"""Where a study keeps its files, and how any of them is written."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

FORMAT = 1
"""The version of every file that identiflow writes."""

RESULTS = Path("results")
RUNS = Path(".snakemake/identiflow")
FINISHED = "finished\n"
"""The last line of the log of a job that succeeded."""

REPORT_FILES = ("summary.json", "report.html", "figures", "curves.csv", "curves.nc", "curves")

# HDF5's locks fail on some network file systems, and no file here has two writers.
os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")


def user_cache() -> Path:
    """For what can always be worked out again, and must be the user's own."""
    from platformdirs import user_cache_path

    return user_cache_path("identiflow")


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
    finally:
        partial.unlink(missing_ok=True)


def write(path: Path, content: bytes | str) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
