"""When each row of a FRAP table was recorded."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from identiflow.arrays import Array, Indices
from identiflow.errors import InputError
from identiflow.frap.curves.settings import FrapData
from identiflow.tables.dates import has_dates, read_dates
from identiflow.tables.numerals import is_gap
from identiflow.tables.table import Table, read_table
from identiflow.tables.vocabulary import SECONDS, kind, time_unit, words

# A workbook's duration of minus one second reads "-1 day, 23:59:59".
_CLOCK_TIME = re.compile(r"(?:(-?\d+) days?, )?(-?)(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)")


@dataclass(frozen=True)
class Clock:
    seconds: Array
    found: str
    warnings: tuple[str, ...] = ()
    column: int | None = None


def time_columns(table: Table, settings: FrapData) -> list[int]:
    """Usually one or none; several where each cell has its own."""
    if settings.time is not None:
        return [] if settings.time_file else [table.position(settings.time)]
    named = _named(table, "time")
    readable = [j for j in named if _has_clock_times(table, j) or _runs_like_time(table, j)]
    return readable or _unnamed_time_column(table) or named[:1]


def _runs_like_time(table: Table, column: int) -> bool:
    """Not a constant such as an exposure time, nor a cell that is called T1."""
    if not table.is_numeric(column):
        return False
    values = table.numbers_and_faults(column)[0]
    steps = np.diff(values[~np.isnan(values)])
    numbered = re.fullmatch(r"t \d+", words(table.name(column)))
    return bool(steps.any() and not (numbered and np.any(steps < 0)))


def frame_columns(table: Table) -> list[int]:
    """Columns that count frames, by their name or, at the left edge, by their values."""
    columns = [j for j in _named(table, "frame") if table.is_numeric(j)]
    if 1 not in columns and kind(table.names[0]) != "time" and table.is_numeric(1):
        steps = np.diff(table.numbers_and_faults(1)[0])
        if len(steps) and np.mean(steps == 1) > 0.8 and np.all(steps % 1 == 0):
            columns.append(1)
    return columns


def column_clock(table: Table, column: int, settings: FrapData) -> Clock:
    name = table.name(column)
    if _has_clock_times(table, column):
        return Clock(_clock_times(table, column, settings), f"Times are the clock's, in '{name}'.")
    unit = settings.time_unit or time_unit(name)
    times = table.numbers(column)
    if unit is not None:
        return Clock(times * SECONDS[unit], f"Times are in '{name}', in {unit}.")
    if re.search(r"\bframes?\b", name, re.IGNORECASE):
        raise InputError(
            f"{table.source}: '{name}' counts frames; give frame_interval (--frame-interval)"
        )
    if re.search(r"\b(m|d|days?)$", words(name)):
        raise InputError(
            f"{table.source}: the unit of '{name}' is not s, ms, min or h; "
            "give time_unit (--time-unit)"
        )
    steps = np.diff(np.unique(times[np.isfinite(times)]))
    warnings: tuple[str, ...] = ()
    if len(steps) and steps.min() >= 20:
        warnings = (
            f"'{name}' states no unit, and as seconds its frames are {steps.min():g} s or more "
            "apart; if it is in ms, give time_unit (--time-unit).",
        )
    return Clock(times, f"Times are in '{name}', taken as seconds.", warnings)


def outside_clock(table: Table, rows: Indices, time_file: Path | None, settings: FrapData) -> Clock:
    """The times of one curve's rows, from a frame interval or a second file."""
    counters = frame_columns(table)
    if settings.frame_interval is not None:
        interval = settings.frame_interval * SECONDS[settings.time_unit or "s"]
        frames = table.numbers(counters[0])[rows] if counters else np.zeros(len(rows))
        found = f"Frames are {interval:g} s apart, as given."
        if np.all(np.diff(frames) > 0):
            return Clock((frames - frames[0]) * interval, found)
        uneven = len(set(np.diff(np.asarray(table.lines)[rows]))) > 1
        warnings = ("Empty lines among the rows were not counted as frames.",) if uneven else ()
        return Clock(np.arange(len(rows), dtype=float) * interval, found, warnings)
    if (time_file := settings.time_file or time_file) is None:
        also = f", or time (--time {counters[0]}) if that column is the time" if counters else ""
        raise InputError(
            f"{table.source} has no times; give the seconds between frames as frame_interval "
            f"(--frame-interval), or a time_file (--time-file){also}"
        )
    times = read_table(time_file, decimal=settings.decimal)
    columns = [times.position(settings.time)] if settings.time else _listed_times(times)
    if len(columns) != 1:
        raise InputError(f"{time_file}: say which column holds the times with time (--time)")
    if len(times) != len(rows):
        raise InputError(
            f"{time_file} has {len(times)} times, but {table.source} has {len(rows)} rows for a "
            "curve; give the right time_file (--time-file), or frame_interval (--frame-interval)"
        )
    clock = column_clock(times, columns[0], settings)
    return Clock(clock.seconds, f"{clock.found[:-1]}, from {time_file.name}.", clock.warnings)


def holds_only_times(table: Table) -> bool:
    others = {*range(1, len(table.names) + 1)} - {_listed_times(table)[0], *frame_columns(table)}
    return not any(map(table.is_numeric, others))


def _listed_times(table: Table) -> list[int]:
    """The columns of a time file that could be its times."""
    others = sorted({*range(1, len(table.names) + 1)} - {*frame_columns(table)})
    return _named(table, "time") or others or [1]


def _named(table: Table, what: str) -> list[int]:
    return [j for j, name in enumerate(table.names, 1) if kind(name) == what]


def _unnamed_time_column(table: Table) -> list[int]:
    """The first column of numbers, if it rises more steadily than a recovery could."""
    if _has_clock_times(table, 1) and len(set(table.columns[0][:3])) > 1:
        return [1]
    counters = frame_columns(table)
    columns = (j for j in range(1, len(table.names) + 1) if j not in counters)
    first = next((j for j in columns if table.is_numeric(j)), None)
    if first is None or first == len(table.names):
        return []
    if kind(table.name(first)) not in ("other", "region") and not time_unit(table.name(first)):
        return []
    times = table.numbers_and_faults(first)[0]
    times = times[np.isfinite(times)]
    steps = np.diff(times)
    if len(steps) < 2 or np.mean(steps > 0) < 0.9:
        return []
    even = np.median(np.abs(np.diff(steps))) < 0.02 * np.median(steps)
    slowing = np.median(steps[len(steps) // 2 :]) < 0.9 * np.median(steps[: len(steps) // 2])
    return [first] if not slowing and (even or np.all(steps > 0)) else []


def _has_clock_times(table: Table, column: int) -> bool:
    cells = table.columns[column - 1][:3]
    return any(map(_CLOCK_TIME.fullmatch, cells)) or (
        ":" in "".join(cells) and has_dates(table, column)
    )


def _clock_times(table: Table, column: int, settings: FrapData) -> Array:
    if has_dates(table, column):
        seconds = read_dates(table, column)
        return seconds - np.nanmin(seconds)
    seconds = np.full(len(table), np.nan)
    for row, cell in enumerate(table.texts(column)):
        if match := _CLOCK_TIME.fullmatch(cell):
            days, sign, hours, minutes, rest = match.groups("0")
            clock = 3600 * int(hours) + 60 * int(minutes) + float(rest.replace(",", "."))
            seconds[row] = SECONDS["d"] * int(days) + (-clock if sign else clock)
        elif not is_gap(cell):
            raise InputError(f"{table.where(row, column)}: '{cell[:40]}' is not a time")
    if all(re.fullmatch(r"(-?\d+:\d\d)?", cell) for cell in table.texts(column)):
        unit = settings.time_unit or time_unit(table.name(column).replace("mm:ss", "s"))
        if unit not in ("s", "min") or (unit == "min" and not settings.time_unit):
            raise InputError(
                f"{table.where(0, column)}: the times could be minutes:seconds or hours:minutes; "
                "give the unit of the last field as time_unit (--time-unit s or min)"
            )
        seconds *= SECONDS[unit]
    timed = ~np.isnan(seconds)
    midnights = np.diff(seconds[timed], prepend=0) < -SECONDS["d"] / 2
    seconds[timed] += SECONDS["d"] * np.cumsum(midnights)
    return seconds
