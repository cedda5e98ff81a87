"""Dates as people and spreadsheets write them, with or without a time of day."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import numpy as np

from identiflow.arrays import Array
from identiflow.errors import InputError
from identiflow.tables.numerals import is_gap
from identiflow.tables.table import Table
from identiflow.tables.vocabulary import SECONDS, words

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
ISO = "iso"
"""2020-03-01, 2020-03-01 14:30:00, 20200301 and the week 2020-W10."""
SERIAL = "serial"
"""A spreadsheet's count of days, which is what a date becomes when its cell loses its format."""
SERIAL_EPOCH, SERIAL_RANGE = 25569, (20_000, 80_000)
"""The count on 1 January 1970, and those from 1954 to 2119. Less is a day of a study."""

_DAYS = (
    *("%Y/%m/%d", "%Y-%m-%d", "%Y.%m.%d", "%Y-%m", "%d.%m.%Y", "%d.%m.%y"),
    *(
        f"{order}{year}"
        for order in ("%d/%m/", "%m/%d/", "%d-%m-", "%m-%d-")
        for year in ("%Y", "%y")
    ),
    *(
        layout.replace("%b", month)
        for layout in ("%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d %Y", "%b %Y")
        for month in ("%b", "%B")
    ),
)
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")


def has_dates(table: Table, column: str | int) -> bool:
    """Whether the column starts with a date. 20200301 is one only under a name that says so."""
    first = next((cell for cell in table.texts(column) if not is_gap(cell)), "")
    if table.is_numeric(column) and "date" not in words(table.name(column)).split():
        return False
    return bool(_layouts(first))


def read_dates(table: Table, column: str | int) -> Array:
    """Each row's seconds since 1970, with NaN for gaps.

    The whole column settles whether 03/04/2020 starts with the day or the month.
    """
    cells = table.texts(column)
    rows = [row for row, cell in enumerate(cells) if not is_gap(cell)]
    readings: dict[str, list[float]] = {layout: [] for layout in _layouts(cells[rows[0]])}
    for row in rows:
        found = {layout: _seconds(cells[row], layout) for layout in readings}
        readings = {layout: readings[layout] for layout in found if found[layout] is not None}
        if not readings:
            raise InputError(
                f"{table.where(row, column)}: '{cells[row][:40]}' is not a date like those above "
                "it; write them all as 2020-03-01"
            )
        for layout, reading in readings.items():
            reading.append(found[layout] or 0.0)
    first, *others = readings.values()
    if any(other != first for other in others):
        raise InputError(
            f"{table.where(rows[0], column)}: dates such as '{cells[rows[0]]}' could start with "
            "the day or the month; write them as 2020-03-01"
        )
    seconds = np.full(len(cells), np.nan)
    seconds[rows] = first
    return seconds


def seconds_of(moment: datetime) -> float:
    """Since 1970. A moment without a time zone is taken as written, with no summer time."""
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH).total_seconds()


def written(seconds: float) -> str:
    """The inverse of `seconds_of`, as 2020-03-01 or 2020-03-01 14:30:00."""
    moment = (EPOCH + timedelta(seconds=seconds)).replace(tzinfo=None)
    return moment.isoformat(sep=" ").removesuffix(" 00:00:00")


def _layouts(cell: str) -> Sequence[str]:
    """The layouts in which the cell is a date. Where ISO 8601 fits, it is what was meant."""
    if _seconds(cell, ISO) is not None:
        return [ISO]
    if _seconds(cell, SERIAL) is not None:
        return [SERIAL]
    return [layout for layout in _DAYS if _seconds(cell, layout) is not None]


def _seconds(cell: str, layout: str) -> float | None:
    plain = re.sub(r",? +", " ", cell)
    for clock in _CLOCKS if ":" in cell and layout != ISO else [""]:
        try:
            if layout == ISO:
                return seconds_of(datetime.fromisoformat(cell))
            if layout == SERIAL:
                days = float(cell.replace(",", "."))
                usual = SERIAL_RANGE[0] < days < SERIAL_RANGE[1]
                return round((days - SERIAL_EPOCH) * SECONDS["d"], 3) if usual else None
            return seconds_of(datetime.strptime(plain, layout + clock))
        except ValueError:
            continue
    return None
