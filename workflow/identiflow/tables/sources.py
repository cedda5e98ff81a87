"""Which files a study reads: those named, a folder's members, or a sample sheet's rows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from identiflow.config.data import MAX_CURVES, DataSettings
from identiflow.errors import InputError, suggestion

SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".xlsx", ".xlsm", ".xls", ".ods")
_TIME_FILE = re.compile(r"(.*?)[-_. ]*time[-_ ]?(s|stamps?|points?)?", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    """A file, with what a sample sheet says about it."""

    path: Path
    curve: str | None = None
    """The one column or curve of the file that is meant."""
    group: str | None = None
    day: str | None = None
    radius: float | None = None
    time_file: Path | None = None
    """A file beside it whose name says that it holds the times."""
    holds_times: bool = False
    """Whether, by its name, it is another source's time file."""


def source_files(settings: DataSettings) -> list[Path]:
    """Every file whose bytes affect the result. No table is opened, other than a sample sheet."""
    if settings.times is not None:
        return []
    files = [settings.samples, settings.time_file]
    for source in find_sources(settings):
        files += [source.path, source.time_file]
    return [file for file in dict.fromkeys(files) if file is not None]


def find_sources(settings: DataSettings) -> list[Source]:
    if settings.time_file is not None and not settings.time_file.is_file():
        raise InputError(f"there is no file {settings.time_file}")
    if settings.samples is not None:
        from identiflow.tables.samples import read_samples

        named = read_samples(settings.samples)
    else:
        named = [Source(path) for path in dict.fromkeys(settings.paths())]
    sources = [replace(source, path=path) for source in named for path in _members(source.path)]
    if len(sources) > MAX_CURVES:
        raise InputError(
            f"{len(sources):,} files pass the limit of {MAX_CURVES:,}; split the study"
        )
    if settings.time_file is not None:
        return [source for source in sources if not source.path.samefile(settings.time_file)]

    @cache
    def time_files(folder: Path) -> dict[str, Path]:
        matches = ((_TIME_FILE.fullmatch(path.stem), path) for path in files_in(folder))
        return {match[1]: path for match, path in matches if match}

    sources = [
        replace(source, time_file=_partner(source.path, time_files(source.path.parent)))
        for source in sources
    ]
    partners = {source.time_file for source in sources}
    return [replace(source, holds_times=source.path in partners) for source in sources]


def excluded(patterns: Sequence[str], aliases: Mapping[str, Sequence[str]]) -> set[str]:
    """The curves that `exclude` names, given what else each is called.

    Only * is special, since column names are full of brackets.
    """
    found = set[str]()
    for pattern in patterns:
        matches = re.compile(".*".join(map(re.escape, pattern.split("*")))).fullmatch
        if not (hits := {name for name in aliases if any(map(matches, [name, *aliases[name]]))}):
            hint = suggestion(pattern, list(aliases))
            raise InputError(f"exclude: no curve is called '{pattern}'; {hint}")
        found |= hits
    return found


def _members(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise InputError(f"there is no file or folder {path}")
    members = files_in(path)
    if not members:
        raise InputError(
            f"the folder {path} holds no tables ({', '.join(SUFFIXES)}); "
            "folders inside it are not searched, so name each of them"
        )
    return members


def files_in(folder: Path, suffixes: tuple[str, ...] = SUFFIXES) -> list[Path]:
    """In the order that people count, cell2 before cell10; without hidden and lock files."""
    try:
        paths = [
            path
            for path in folder.iterdir()
            if path.suffix.lower() in suffixes and not path.name.startswith((".", "~$"))
        ]
    except OSError as error:
        raise InputError(f"the folder {folder} cannot be read: {error.strerror}") from None
    return sorted(
        filter(Path.is_file, paths),
        key=lambda path: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name), path.name),
    )


def _partner(path: Path, time_files: dict[str, Path]) -> Path | None:
    """`cell1_times.csv` serves `cell1.csv` and `cell1_results.csv`, and `times.csv` serves all."""
    if not time_files or _TIME_FILE.fullmatch(path.stem):
        return None
    ends = [0, *(match.start() for match in re.finditer(r"[-_. ]|$", path.stem))]
    starts = (path.stem[:end] for end in reversed(ends))
    return next((time_files[start] for start in starts if start in time_files), None)
