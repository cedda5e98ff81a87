"""A shard holds the records of one job's tasks, until they are gathered.

It is a zip file: that is ten times quicker to open than NetCDF, and its checksums show damage.
"""

import json
import pickle
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from identiflow.engine import files
from identiflow.errors import InputError


@dataclass
class Header:
    key: str
    step: str
    first: int
    stop: int
    sizes: dict[str, int] = field(default_factory=dict)
    """The longest record along each dimension."""
    failures: dict[str, int] = field(default_factory=dict)
    """How many calls of the model failed, for each reason."""
    working: float = 0.0
    """Seconds spent on tasks."""
    starting: float = 0.0
    """CPU seconds spent before the first task."""
    format: int = files.FORMAT


class Damaged(InputError):
    """A shard is cut short, or is not the one that its name says."""


def add(archive: zipfile.ZipFile, task: int, record: object) -> None:
    archive.writestr(str(task), pickle.dumps(record))


def seal(archive: zipfile.ZipFile, header: Header) -> None:
    archive.writestr("header.json", json.dumps(asdict(header)))


@contextmanager
def _opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, Header]]:
    """The folder of a shard is named `<step>-<key>`, and the shard `<first>-<stop>.zip`."""
    try:
        with zipfile.ZipFile(path) as archive:
            header = Header(**json.loads(archive.read("header.json")))
            claimed = (
                f"{header.step}-{header.key}",
                f"{header.first}-{header.stop}",
                header.format,
            )
            if claimed != (path.parent.name, path.stem, files.FORMAT):
                raise ValueError("it was made for another job")
            yield archive, header
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError, EOFError) as error:
        raise Damaged(f"the shard {path} is damaged ({error}); run again to redo it") from None


def header(path: Path, thorough: bool = False) -> Header:
    """`thorough` checks every record's checksum too."""
    with _opened(path) as (archive, found):
        if thorough and archive.testzip():
            raise ValueError("a checksum is wrong")
        return found


def records(path: Path) -> Iterator[tuple[int, Any]]:
    with _opened(path) as (archive, found):
        for task in range(found.first, found.stop):
            yield task, pickle.loads(archive.read(str(task)))


def discard_damaged(folder: Path) -> None:
    """Removes a study's damaged shards, so that their jobs run again."""
    for path in folder.glob("shards/*/*/*.zip"):
        try:
            header(path, thorough=True)
        except Damaged:
            path.unlink()
