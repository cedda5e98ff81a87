"""A batch holds the records of a range of tasks until they are gathered. A shard is one on disk.

A shard is a zip file: that is ten times quicker to open than NetCDF, and its checksums show
damage. Each record in it is a line of JSON, followed by the bytes of its numbers.
"""

import json
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from identiflow.engine import files
from identiflow.errors import InputError

Arrays = dict[str, Any]
"""One task's NumPy array for each variable."""


@dataclass
class Header:
    key: str
    step: str
    first: int
    stop: int
    sizes: dict[str, int] = field(default_factory=dict)
    """The longest record along each dimension."""
    failures: dict[str, dict[str, int]] = field(default_factory=dict)
    """How many calls of the model failed, by the curve's place and the reason."""
    curves: list[str] = field(default_factory=list)
    """If it is kept for reuse, the digest of each of its curves."""
    working: float = 0.0
    """Seconds spent on tasks."""
    starting: float = 0.0
    """CPU seconds that a job of its own spent before the first task."""

    @property
    def tasks(self) -> range:
        return range(self.first, self.stop)


class Batch:
    def __init__(self, header: Header, records: list[Arrays]) -> None:
        self.header, self._records = header, records

    def records(self, tasks: Iterable[int]) -> Iterator[Arrays]:
        return (self._records[task - self.header.first] for task in tasks)


class Damaged(InputError):
    """A shard is cut short, or is not the one that its name says."""


class Shard(Batch):
    """Its folder is named `<step>-<key>`, and the file `<first>-<stop>.zip`."""

    def __init__(self, path: Path, thorough: bool = False) -> None:
        """`thorough` checks every record's checksum too."""
        self.path = path
        with self._opened() as archive:
            self.header = head = Header(**json.loads(archive.read("header.json")))
            if (f"{head.step}-{head.key}", f"{head.first}-{head.stop}") != (
                path.parent.name,
                path.stem,
            ):
                raise ValueError("it was made for another job")
            if thorough and archive.testzip():
                raise ValueError("a checksum is wrong")

    @classmethod
    def write(cls, path: Path, header: Header, records: Iterable[Arrays]) -> "Shard":
        with files.replacing(path) as partial, zipfile.ZipFile(partial, "w") as archive:
            for task, record in enumerate(records, header.first):
                if record:
                    archive.writestr(str(task), _encoded(record))
            archive.writestr("header.json", json.dumps(asdict(header)))
        return cls(path)

    def records(self, tasks: Iterable[int]) -> Iterator[Arrays]:
        with self._opened() as archive:
            filled = set(archive.namelist())
            for name in map(str, tasks):
                yield _decoded(archive.read(name)) if name in filled else {}

    @contextmanager
    def _opened(self) -> Iterator[zipfile.ZipFile]:
        try:
            with zipfile.ZipFile(self.path) as archive:
                yield archive
        except (zipfile.BadZipFile, KeyError, TypeError, ValueError, EOFError) as error:
            raise Damaged(
                f"the shard {self.path} is damaged ({error}); run again to redo it"
            ) from None


def _encoded(record: Arrays) -> bytes:
    described = {
        name: (array.dtype.char, array.tolist() if array.dtype == object else array.shape)
        for name, array in record.items()
    }
    numbers = (array.tobytes() for array in record.values() if array.dtype != object)
    return b"".join([json.dumps(described).encode(), b"\n", *numbers])


def _decoded(content: bytes) -> Arrays:
    import numpy as np

    record, offset = {}, content.index(b"\n") + 1
    for name, (kind, described) in json.loads(content[:offset]).items():
        if np.dtype(kind).hasobject:
            record[name] = np.array(described, object)
        else:
            record[name] = np.ndarray(described, kind, content, offset)
            offset += record[name].nbytes
    return record


def discard_damaged(folder: Path) -> None:
    """Removes a study's damaged shards, so that their jobs run again."""
    for path in (*folder.glob("shards/*/*/*.zip"), *folder.glob("reuse/*/*/*.zip")):
        try:
            Shard(path, thorough=True)
        except (Damaged, FileNotFoundError):
            path.unlink(missing_ok=True)
