"""Cut a table, wide or long, into records: the regions that were imaged together."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from identiflow.arrays import Array, Indices
from identiflow.config.data import MAX_CURVES, MAX_POINTS
from identiflow.errors import InputError
from identiflow.frap.curves.clocks import (
    Clock,
    column_clock,
    frame_columns,
    outside_clock,
    time_columns,
)
from identiflow.frap.curves.quality import MIN_POINTS
from identiflow.frap.curves.settings import FrapData
from identiflow.tables.sources import Source
from identiflow.tables.table import Table
from identiflow.tables.vocabulary import kind, names_curves, words

ROLES = ("signal", "reference", "background")
_LABELS = ("group", "day", "radius")


@dataclass(frozen=True, eq=False)
class Trace:
    """One region's intensity in each row, in order of time, with NaN for gaps."""

    name: str
    column: int
    clock: Clock
    values: Array
    fault: str | None = None
    """Why it cannot be read, which matters only if it is used."""

    @property
    def readable(self) -> bool:
        return self.fault is None and len(self.series()[0]) >= MIN_POINTS

    def series(self) -> tuple[Array, Array]:
        """Times and values, without gaps."""
        present = ~np.isnan(self.values)
        return self.clock.seconds[present], self.values[present]


@dataclass(frozen=True)
class Record:
    name: str
    """Its label in a long table."""
    source: Source
    """Its file, with the group, day and radius that the table gives it."""
    traces: list[Trace]
    found: tuple[str, ...] = ()


def read_records(table: Table, source: Source, settings: FrapData) -> list[Record]:
    times, frames = time_columns(table, settings), frame_columns(table)
    chosen = {table.position(column) for role in ROLES for column in settings.given(role)}
    times = [j for j in times if j not in chosen]
    keys = [words(name).removesuffix(" um").removesuffix(" µm") for name in table.names]
    labels = {key: j for j, key in enumerate(keys, 1) if key in _LABELS}
    ids = _id_columns(table, times[:1] or frames[:1], chosen, settings)
    taken = {*times, *frames, *ids, *labels.values()}
    columns = range(1, len(table.names) + 1)
    measured = [j for j in columns if j in chosen or (j not in taken and table.is_numeric(j))]
    if not measured:
        raise InputError(f"{table.source} has no column of intensities")
    _refuse_rows_as_cells(table, measured, times)
    groups = _group_rows(table, ids)
    if len(groups) > MAX_CURVES or len(measured) > 10 * MAX_CURVES:
        raise InputError(f"{table.source} passes the limit of {MAX_CURVES:,} curves; split it")
    if max(map(len, groups.values())) > MAX_POINTS:
        raise InputError(f"{table.source} passes the limit of {MAX_POINTS:,} rows for a curve")
    if ids:  # A column that is constant within each curve describes the curve.
        measured = [j for j in measured if j in chosen or _varies(table, j, groups)] or measured

    own_times = times and settings.frame_interval is None and settings.time_file is None
    clocks = _pair_clocks(table, times, measured, settings) if own_times else {}
    values = {j: table.numbers_and_faults(j) for j in measured}
    found: tuple[str, ...] = (f"Curves are told apart by {_quoted(table, ids)}.",) if ids else ()
    if times and not own_times:
        found += (f"The times in {_quoted(table, times)} are not used.",)
    records = []
    for name, rows in groups.items():
        outside = None if own_times else outside_clock(table, rows, source.time_file, settings)
        traces = []
        for j in measured:
            clock = outside or replace(clocks[j], seconds=clocks[j].seconds[rows])
            numbers, faults = values[j]
            fault = next((faults[row] for row in rows if row in faults), None) if faults else None
            trace = Trace(table.name(j), j, clock, numbers[rows], fault)
            traces.append(_in_order(table, rows, trace))
        records.append(Record(name, _described(source, table, labels, rows), traces, found))
    all_curves = chosen or not ids or any(words(table.name(j)) == "curve" for j in ids)
    return records if all_curves else _join_regions(records)


def _quoted(table: Table, columns: list[int]) -> str:
    return " and ".join(f"'{table.name(j)}'" for j in columns)


def _varies(table: Table, column: int, groups: dict[str, Indices]) -> bool:
    cells = table.columns[column - 1]
    return kind(table.name(column)) in ("reference", "background") or any(
        len({cells[row] for row in rows} - {""}) > 1 for rows in groups.values()
    )


def _filled_down(table: Table, column: int) -> list[str]:
    """A label that is written once, or in merged cells, holds for the rows below it."""
    texts = table.texts(column)
    for row in range(1, len(texts)):
        texts[row] = texts[row] or texts[row - 1]
    return texts


def _group_rows(table: Table, ids: list[int]) -> dict[str, Indices]:
    if not ids:
        return {"": np.arange(len(table))}
    rows: dict[str, list[int]] = {}
    for row, parts in enumerate(zip(*(_filled_down(table, j) for j in ids), strict=True)):
        rows.setdefault(":".join(parts), []).append(row)
    return {name: np.array(members) for name, members in rows.items()}


def _id_columns(table: Table, clock: list[int], chosen: set[int], settings: FrapData) -> list[int]:
    """The fewest columns within whose values no time comes twice."""
    if settings.curve is not None:
        return [table.position(column) for column in settings.curve]
    ticks = table.texts(clock[0]) if clock else []
    timed = [row for row, tick in enumerate(ticks) if tick]
    restarts = clock and table.is_numeric(clock[0]) and any(np.diff(table.numbers(clock[0])) < 0)
    repeats = restarts or len({ticks[row] for row in timed}) < len(timed)
    labels = {}
    for j, name in enumerate(table.names, 1):
        if j in clock or j in chosen or not (repeats or names_curves(name)):
            continue
        if kind(name) in ("other", "region") or not table.is_numeric(j):
            texts = _filled_down(table, j)
            distinct = set(texts)
            whole = not table.is_numeric(j) or all(map(str.isdecimal, distinct))
            if whole and all(texts) and len(distinct) <= len(table) / 3:
                labels[j] = texts
    ranked = sorted(labels, key=lambda j: (not names_curves(table.name(j)), table.is_numeric(j)))
    if not repeats:
        several = [j for j in ranked if len(set(labels[j])) > 1 and _in_runs(labels[j])]
        return several[:1] or [j for j in ranked if words(table.name(j)) == "curve"]
    ranked = [j for j in ranked if len(set(labels[j])) > 1][:10]
    for size in (1, 2, 3):
        for columns in combinations(ranked, size):
            keys = list(zip(*(labels[j] for j in columns), strict=True))
            pairs = {(keys[row], ticks[row]) for row in timed}
            # One doubled row is a fault of one curve, and is reported as that.
            if len(pairs) >= len(timed) - 1 and _run_forward(table, clock[0], keys):
                return sorted(columns)
    return []


def _in_runs(texts: list[str]) -> bool:
    return 1 + sum(map(str.__ne__, texts, texts[1:])) == len(set(texts))


def _run_forward(table: Table, clock: int, keys: list[tuple[str, ...]]) -> bool:
    """False if two cells with slightly different times hide under one label."""
    if not table.is_numeric(clock):
        return True
    codes: dict[tuple[str, ...], int] = {}
    labels = np.array([codes.setdefault(key, len(codes)) for key in keys])
    order = np.argsort(labels, kind="stable")
    steps = np.diff(table.numbers(clock)[order])[np.diff(labels[order]) == 0]
    return not _is_stacked(steps)


def _is_stacked(steps: Array) -> bool:
    """Time that now and then goes back is several curves; shuffled or reversed rows are one."""
    return bool(0 < np.sum(steps < 0) < len(steps) / 5)


def _refuse_rows_as_cells(table: Table, measured: list[int], times: list[int]) -> None:
    if len(measured) > max(len(table), 10) and not times:
        first = [table.names[j - 1] for j in measured]
        rising = all(name[0].isdigit() or name[0] == "-" for name in first[1:])
        top = [table.numbers_and_faults(j)[0][0] for j in measured]
        if rising or np.all(np.diff(top) > 0):
            raise InputError(
                f"{table.source} seems to have a row for each cell and a column for each time; "
                "transpose it, so that time runs down the page"
            )


def _pair_clocks(
    table: Table, times: list[int], measured: list[int], settings: FrapData
) -> dict[int, Clock]:
    """Each measured column goes by the nearest time column on its left."""
    clocks = {j: replace(column_clock(table, j, settings), column=j) for j in times}
    paired = {}
    current, unused = times[0], True
    for j in sorted([*times, *measured]):
        if j not in clocks:
            paired[j], unused = clocks[current], False
        elif not unused:
            current, unused = j, True
        elif j != current:
            spans = [np.ptp(clocks[k].seconds[~np.isnan(clocks[k].seconds)]) for k in (current, j)]
            if abs(spans[0] - spans[1]) > 0.02 * spans[0]:
                raise InputError(
                    f"{table.source}: {_quoted(table, [current, j])} could both be the times; "
                    "say which with time (--time)"
                )
    return paired


def _in_order(table: Table, rows: Indices, trace: Trace) -> Trace:
    seconds = trace.clock.seconds
    if np.all(np.diff(seconds) > 0) or trace.fault:
        return trace
    timed = np.flatnonzero(~np.isnan(seconds))
    steps = np.diff(seconds[timed])
    order = timed[np.argsort(seconds[timed], kind="stable")]
    untimed = np.flatnonzero(np.isnan(seconds) & ~np.isnan(trace.values))
    twice = order[1:][np.diff(seconds[order]) == 0]
    if len(twice) or _is_stacked(steps):
        row = timed[1:][steps < 0][0] if _is_stacked(steps) else twice.min()
        fault = (
            f"{table.source}, line {table.lines[rows[row]]}: the time {seconds[row]:g} s repeats "
            "or goes back; if the table holds several curves, name the column that tells them "
            "apart with curve (--curve), and otherwise correct the time"
        )
        return replace(trace, fault=fault)
    warnings = trace.clock.warnings
    if len(untimed):
        line = table.lines[rows[untimed[0]]]
        warnings += (f"Rows without a time were left out, the first on line {line}.",)
    clock = replace(trace.clock, seconds=seconds[order], warnings=warnings)
    return replace(trace, clock=clock, values=trace.values[order])


def _described(source: Source, table: Table, labels: dict[str, int], rows: Indices) -> Source:
    """With each label that these rows agree on."""
    texts = {key: {table.columns[j - 1][row] for row in rows} - {""} for key, j in labels.items()}
    only = {key: own.pop() for key, own in texts.items() if len(own) == 1}
    size = np.fmax.reduce(table.numbers(labels["radius"])[rows]) if "radius" in only else 0
    radius = float(size) if size > 0 else None
    return replace(source, group=only.get("group"), day=only.get("day"), radius=radius)


def _join_regions(records: list[Record]) -> list[Record]:
    """A long table may give a cell's reference and background rows of their own."""
    cells: dict[str, list[Record]] = {}
    parts = [record.name.split(":") for record in records]
    for place in range(min(map(len, parts))):
        kinds = {kind(part[place]) for part in parts}
        named = kinds & {"reference", "background"} and kinds - {"reference", "background"}
        if named or (kinds == {"region"} and len({part[place] for part in parts}) in (2, 3)):
            break
    else:
        return records
    for record, part in zip(records, parts, strict=True):
        region = part.pop(place)
        usable = [trace for trace in record.traces if kind(trace.name) not in ("geometry", "sum")]
        if len(usable) != 1:
            return records
        renamed = replace(record, traces=[replace(usable[0], name=region)])
        cells.setdefault(":".join(part), []).append(renamed)
    return [
        replace(members[0], name=name, traces=[member.traces[0] for member in members])
        for name, members in cells.items()
    ]
