"""Where a study keeps its files, and how any of them is written."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

FORMAT = 1
"""The version of every file that identiflow writes."""

RESULTS = Path("results")
CACHE = Path(".snakemake/identiflow")
"""What the main process works out before any job starts. It can always be worked out again."""

FINISHED = "finished\n"
"""The last line of the log of a job that succeeded."""

REPORT_FILES = ("summary.json", "report.html", "figures", "curves.csv", "curves.nc", "curves")

# HDF5's locks fail on some network file systems, and no file here has two writers.
os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")


def plan_name(stage: str, key: str) -> str:
    """Within a study's folder. The plan of `prepare` is the prepared study itself."""
    return f"plan/{stage}-{key}.{'pkl' if stage == 'prepare' else 'json'}"


def dataset_name(stage: str, step: str, last: bool) -> str:
    """Within a study's folder. A stage's last step gives the stage's own dataset."""
    return f"{stage}.nc" if last else f"steps/{stage}/{step}.nc"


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
