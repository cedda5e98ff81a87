"""A study's measured FRAP curves, from its files as they were saved."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from identiflow.config.base import suggestion
from identiflow.config.data import MAX_CURVES
from identiflow.errors import InputError
from identiflow.frap.curves.bleach import find_bleach
from identiflow.frap.curves.clocks import frame_columns, listed_times
from identiflow.frap.curves.curve import Curve
from identiflow.frap.curves.names import unique_names
from identiflow.frap.curves.normalise import normalise
from identiflow.frap.curves.quality import check
from identiflow.frap.curves.records import read_records
from identiflow.frap.curves.roles import Regions, as_settings, assign_roles
from identiflow.frap.curves.settings import FrapData
from identiflow.problem.study import SetAside
from identiflow.tables.sources import Source, find_sources, matcher
from identiflow.tables.table import Table, choose_table, read_tables


@dataclass(frozen=True)
class Curves:
    curves: tuple[Curve, ...]
    set_aside: tuple[SetAside, ...]
    columns: dict[str, object]
    """Settings that say what each column was taken to be, where all tables agree on that."""


@dataclass(frozen=True)
class _Cell:
    """A curve, or the reason why there is none, before it has its final name."""

    source: Source
    label: str
    """What tells it from the file's other cells; empty if the file says nothing."""
    outcome: Curve | str
    column: int | None = None
    roles: dict[str, object] | None = None
    """What its table's columns were taken to be; None if there is no table."""


def read_curves(settings: FrapData) -> Curves:
    """Every usable curve, and every cell that is not with its reason; InputError if none is."""
    if isinstance(settings.signal, dict) or settings.condition is not None:
        raise InputError(
            "a FRAP study has no named outputs or conditions; give signal as a column or a list "
            "of them, and compare groups with a sample sheet (samples)"
        )
    cells = _read_cells(settings)
    names = unique_names([(cell.source.path, cell.label) for cell in cells])
    excluded = _excluded(cells, names, settings.exclude)
    usable = [cell.outcome for cell in cells if isinstance(cell.outcome, Curve)]
    most_show_bleach = sum(len(curve.prebleach) > 0 for curve in usable) >= len(usable) / 2
    curves, set_aside = [], []
    originals: dict[bytes, tuple[str, Path]] = {}
    for index, (cell, name) in enumerate(zip(cells, names, strict=True)):
        group, day = cell.source.group, cell.source.day
        outcome = "it is listed under exclude" if index in excluded else cell.outcome
        if isinstance(outcome, Curve):
            try:
                warnings = check(outcome, most_show_bleach or outcome.referenced)
                key = outcome.intensity.astype("float32").tobytes()
                original = originals.setdefault(key, (name, cell.source.path))
                warnings += _check_copy(name, cell.source.path, *original)
            except InputError as error:
                outcome = str(error)
        if isinstance(outcome, str):
            set_aside.append(SetAside(name, outcome, group, day))
            continue
        curves.append(
            replace(
                outcome,
                name=name,
                group=group,
                day=day,
                radius=cell.source.radius,
                source=str(cell.source.path),
                warnings=(*outcome.warnings, *warnings),
            )
        )
    if not curves:
        raise InputError(_no_curves(cells, set_aside))
    return Curves(tuple(curves), tuple(set_aside), _agreed(cells))


def _agreed(cells: list[_Cell]) -> dict[str, object]:
    first, *others = [cell.roles for cell in cells if cell.roles is not None]
    return first if all(other == first for other in others) else {}


def _check_copy(name: str, path: Path, original: str, original_path: Path) -> list[str]:
    """One cell counted twice would narrow every interval."""
    if name == original:
        return []
    if path != original_path and path.with_suffix("") == original_path.with_suffix(""):
        raise InputError(f"it is {original_path.name} again, in another format")
    return [f"It has the same values as '{original}'; exclude it if it is a copy."]


def _read_cells(settings: FrapData) -> list[_Cell]:
    @lru_cache(maxsize=64)  # A sample sheet may list one wide table hundreds of times.
    def read(path: Path, time_file: Path | None, holds_times: bool) -> list[_Cell]:
        source = Source(path, time_file=time_file, holds_times=holds_times)
        try:
            return list(_file_cells(source, settings))
        except InputError as error:
            return [_Cell(source, "", str(error))]

    cells = []
    for source in find_sources(settings):
        for cell in _select(read(source.path, source.time_file, source.holds_times), source):
            own = cell.source  # What the table itself says yields to the sample sheet.
            group, day = source.group or own.group, source.day or own.day
            merged = replace(own, group=group, day=day, radius=source.radius or own.radius)
            cells.append(replace(cell, source=merged))
        if len(cells) > MAX_CURVES:
            raise InputError(f"the study passes the limit of {MAX_CURVES:,} curves; split it")
    return cells


def _file_cells(source: Source, settings: FrapData) -> Iterator[_Cell]:
    tables = read_tables(source.path, settings.decimal)
    if source.holds_times and _holds_only_times(tables[0]):
        return
    if settings.sheet != "all":
        tables = [choose_table(tables, settings.sheet)]
    for number, table in enumerate(tables, 1):
        sheet = (table.title or str(number)) if len(tables) > 1 else ""
        try:
            cells = list(_table_cells(table, source, settings))
        except InputError as error:
            cells = [_Cell(source, "", str(error))]
        for cell in cells:
            yield replace(cell, label=":".join(filter(None, [sheet, cell.label])))


def _holds_only_times(table: Table) -> bool:
    others = {*range(1, len(table.names) + 1)} - {listed_times(table)[0], *frame_columns(table)}
    return not any(map(table.is_numeric, others))


def _table_cells(table: Table, source: Source, settings: FrapData) -> Iterator[_Cell]:
    for record in read_records(table, source.time_file, settings):
        described = replace(source, group=record.group, day=record.day, radius=record.radius)
        try:
            cells = assign_roles(table, record.traces, settings)
        except InputError as error:
            yield _Cell(described, record.name or "", str(error), roles={})
            continue
        if len(cells) > MAX_CURVES:
            raise InputError(f"{table.source} passes the limit of {MAX_CURVES:,} curves; split it")
        hint, roles = _shared_bleach_time(cells), as_settings(table, cells)
        for regions in cells:
            column = regions.signal.name if len(cells) > 1 else None
            label = ":".join(filter(None, [record.name, column]))
            outcome: Curve | str
            try:
                regions = replace(regions, found=record.found + regions.found)
                outcome = normalise(label, regions, settings.prebleach_frames, hint)
            except InputError as error:
                outcome = str(error)
            yield _Cell(described, label, outcome, regions.signal.column, roles)


def _shared_bleach_time(cells: list[Regions]) -> float | None:
    """When most of a wide table's cells were bleached, from a sample of them."""
    sample = cells[:: max(1, len(cells) // 10)] if len(cells) > 1 else []
    votes: Counter[float] = Counter()
    for regions in sample:
        times, values = regions.signal.series()
        if regions.signal.readable:
            with suppress(InputError):
                if first := find_bleach(times, values).first:
                    votes[times[first]] += 1
    return next((time for time, count in votes.items() if 2 * count >= len(sample)), None)


def _select(cells: list[_Cell], source: Source) -> list[_Cell]:
    """The cell that a sample sheet's row names, by its label or its column's number."""
    if source.curve is None or (len(cells) == 1 and isinstance(cells[0].outcome, str)):
        return cells
    chosen = [cell for cell in cells if cell.label == source.curve] or [
        cell for cell in cells if str(cell.column) == source.curve
    ]
    if len(cells) == 1 and not cells[0].label:
        return cells
    if len(chosen) != 1:
        hint = suggestion(source.curve, [cell.label for cell in cells])
        raise InputError(f"{source.path} has no one curve '{source.curve}'; {hint}")
    return chosen


def _excluded(cells: list[_Cell], names: list[str], patterns: list[str]) -> set[int]:
    excluded = set()
    for pattern in patterns:
        matches = matcher(pattern)
        hits = {
            index
            for index, (cell, name) in enumerate(zip(cells, names, strict=True))
            for path in [cell.source.path]
            if any(map(matches, [name, cell.label, path.name, path.stem, str(path)]))
        }
        if not hits:
            raise InputError(
                f"exclude: no curve is called '{pattern}'; {suggestion(pattern, names)}"
            )
        excluded |= hits
    return excluded


def _no_curves(cells: list[_Cell], set_aside: list[SetAside]) -> str:
    """Each different reason once, since a folder's files mostly fail alike."""
    reasons: dict[str, list[str]] = {}
    for cell, aside in zip(cells, set_aside, strict=True):
        path = str(cell.source.path)
        where = f"{path}, '{cell.label}'" if cell.label else path
        message = aside.reason if aside.reason.startswith(path) else f"{where}: {aside.reason}"
        reasons.setdefault(aside.reason.replace(path, ""), []).append(message)
    lines = [
        messages[0] + (f" (and likewise {len(messages) - 1} more)" if len(messages) > 1 else "")
        for messages in reasons.values()
    ]
    if len(lines) == 1:
        return lines[0]
    return "\n  ".join(["no curve can be fitted:", *lines[:8], *["..."] * (len(lines) > 8)])
