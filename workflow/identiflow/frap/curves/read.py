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
from identiflow.frap.curves.clocks import holds_only_times
from identiflow.frap.curves.curve import Curve
from identiflow.frap.curves.names import unique_names
from identiflow.frap.curves.normalise import normalise
from identiflow.frap.curves.quality import check
from identiflow.frap.curves.records import Record, read_records
from identiflow.frap.curves.roles import Regions, as_settings, assign_roles
from identiflow.frap.curves.settings import FrapData
from identiflow.problem.study import SetAside
from identiflow.tables.sources import Source, excluded, find_sources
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
    aliases = {
        name: [cell.label, cell.source.path.name, cell.source.path.stem, str(cell.source.path)]
        for name, cell in zip(names, cells, strict=True)
    }
    unwanted = excluded(settings.exclude, aliases)
    usable = [cell.outcome for cell in cells if isinstance(cell.outcome, Curve)]
    most_show_bleach = sum(len(curve.prebleach) > 0 for curve in usable) >= len(usable) / 2
    curves, set_aside, originals = [], [], dict[bytes, Curve]()
    for cell, name in zip(cells, names, strict=True):
        source, curve = cell.source, cell.outcome
        try:
            if name in unwanted or isinstance(curve, str):
                raise InputError("it is listed under exclude" if name in unwanted else curve)
            curve = replace(curve, name=name, source=str(source.path), radius=source.radius)
            warnings = [*curve.warnings, *check(curve, most_show_bleach or curve.referenced)]
            original = originals.setdefault(curve.intensity.astype("float32").tobytes(), curve)
            warnings += [] if original is curve else [_as_copy(curve, original)]
            curves.append(replace(curve, group=source.group, day=source.day, warnings=(*warnings,)))
        except InputError as error:
            set_aside.append(SetAside(name, str(error), source.group, source.day))
    if not curves:
        raise InputError(_no_curves(cells, set_aside))
    roles, *others = [cell.roles for cell in cells if cell.roles is not None]
    agreed = all(other == roles for other in others)
    return Curves(tuple(curves), tuple(set_aside), roles if agreed else {})


def _as_copy(curve: Curve, original: Curve) -> str:
    """One cell counted twice would narrow every interval."""
    path, first = Path(curve.source), Path(original.source)
    if path != first and path.with_suffix("") == first.with_suffix(""):
        raise InputError(f"it is {first.name} again, in another format")
    return f"It has the same values as '{original.name}'; exclude it if it is a copy."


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
    if source.holds_times and holds_only_times(tables[0]):
        return
    if settings.sheet != "all":
        tables = [choose_table(tables, settings.sheet)]
    for number, table in enumerate(tables, 1):
        sheet = (table.title or str(number)) if len(tables) > 1 else ""
        try:
            records = read_records(table, source, settings)
            yield from [c for one in records for c in _record_cells(table, sheet, one, settings)]
        except InputError as error:
            yield _Cell(source, sheet, str(error))


def _record_cells(table: Table, sheet: str, record: Record, settings: FrapData) -> Iterator[_Cell]:
    def label(column: str = "") -> str:
        return ":".join(filter(None, [sheet, record.name, column]))

    try:
        cells = assign_roles(table, record.traces, settings)
    except InputError as error:
        yield _Cell(record.source, label(), str(error), roles={})
        return
    if len(cells) > MAX_CURVES:
        raise InputError(f"{table.source} passes the limit of {MAX_CURVES:,} curves; split it")
    hint, roles = _shared_bleach_time(cells), as_settings(table, cells)
    for regions in cells:
        signal, regions = regions.signal, replace(regions, found=record.found + regions.found)
        try:
            outcome: Curve | str = normalise(regions, settings.prebleach_frames, hint)
        except InputError as error:
            outcome = str(error)
        name = label(signal.name if len(cells) > 1 else "")
        yield _Cell(record.source, name, outcome, signal.column, roles)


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
    whole_file = len(cells) == 1 and (isinstance(cells[0].outcome, str) or not cells[0].label)
    if source.curve is None or whole_file:
        return cells
    chosen = [cell for cell in cells if cell.label == source.curve]
    chosen = chosen or [cell for cell in cells if str(cell.column) == source.curve]
    if len(chosen) != 1:
        hint = suggestion(source.curve, [cell.label for cell in cells])
        raise InputError(f"{source.path} has no one curve '{source.curve}'; {hint}")
    return chosen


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
