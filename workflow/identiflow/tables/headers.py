"""Tell a grid's data from the titles, column names, units and footers around them."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import zip_longest

from identiflow.tables.grids import Grid, Row, spread
from identiflow.tables.numerals import is_number, is_word

_TIME_UNIT = re.compile(r"[\[(]?([mµμu]?s|m?secs?|(milli)?seconds?|mins?|minutes?|h|hours?)[\])]?")
_UNIT = re.compile(r"[\[(].*[\])]|a\.? ?u\.?|%|counts|[mµμunk]?[mgl]", re.IGNORECASE)
_DATE = re.compile(r"\d{1,4}([-/. ])\w{1,9}\1\d{1,4}\b")
_SUMMARY = frozenset({"mean", "average", "sd", "stdev", "sem", "min", "max", "total", "sum"})


@dataclass(frozen=True)
class Block:
    """One table of a grid."""

    title: str
    header: list[str]
    """Empty if there is none. A row of units is joined to it, as in `Time [s]`."""
    rows: list[Row]
    has_numbers: bool = True


def find_blocks(grid: Grid, landmarks: Collection[str] = ()) -> list[Block]:
    """The grid's table, or several if its header comes again further down.

    A row that holds one of the `landmarks` is the header, and all below it but comments is data.
    """
    rows = grid.rows
    for top, row in enumerate(rows if landmarks else []):
        if any(cell.lower() in landmarks for cell in row.cells):
            body = [row for row in rows[top + 1 :] if not row.cells[0].startswith("# ")]
            return [Block(grid.title, row.cells, body)]
    numeric = _numeric_columns(rows)
    if not numeric:
        return [Block(grid.title, rows[0].cells, rows[1:], has_numbers=False)]

    top, start = _find_header(rows, numeric)
    if top == start:
        return [Block(grid.title, [], _body(rows[start:], numeric))]
    header = _join_header(rows[top:start], grid.separator)
    tops = [i for i in range(top, len(rows)) if rows[i].cells == rows[top].cells]
    blocks = []
    for first, last in zip(tops, [*tops[1:], len(rows)], strict=True):
        titled = len(tops) > 1 and first > 0 and not _is_data(rows[first - 1], numeric)
        title = " ".join(_filled(rows[first - 1])) if titled else grid.title
        blocks.append(Block(title, header, _body(rows[first + start - top : last], numeric)))
    return blocks


def _filled(row: Row) -> list[str]:
    return [cell for cell in row.cells if cell]


def _numeric_columns(rows: list[Row]) -> list[int]:
    """Columns that hold numbers in the rows that are richest in them."""
    sample = [rows[i].cells for i in {*spread(len(rows), 12), len(rows) - 1}]
    numbers = [[j for j, cell in enumerate(cells) if is_number(cell)] for cells in sample]
    most = max(map(len, numbers))
    votes: Counter[int] = Counter()
    for cells, columns in zip(sample, numbers, strict=True):
        if len(columns) > most / 2:
            votes.update(columns)
            votes.subtract(j for j in {*range(len(cells))} - {*columns} if is_word(cells[j]))
    return sorted(j for j, vote in votes.items() if vote > 0)


def _at(row: Row, columns: list[int]) -> list[str]:
    return [row.cells[j] if j < len(row.cells) else "" for j in columns]


def _is_data(row: Row, numeric: list[int]) -> bool:
    """A stray word does not disqualify a row: it is reported when its column is read."""
    cells = _at(row, numeric)
    numbers = sum(map(is_number, cells))
    return numbers > 0 and not is_word(cells[0]) and numbers >= sum(map(is_word, cells))


def _is_header(row: Row, numeric: list[int]) -> bool:
    cells = _at(row, numeric)
    if any(map(is_word, cells)):
        # ImageJ and pandas leave the name of their row counter blank.
        named = 1 + sum(map(bool, cells[1:]))
        return named > len(cells) / 2 and (is_word(cells[0]) or not any(map(is_number, cells)))
    labels = _filled(row)  # pandas numbers the columns that have no names.
    return len(labels) > 2 and labels in (
        [str(first + j) for j in range(len(labels))] for first in (0, 1)
    )


def _find_header(rows: list[Row], numeric: list[int]) -> tuple[int, int]:
    """Where the header starts and where the data start: the same place if there is no header."""
    headers: list[int] = []
    data: list[int] = []
    full: list[int] = []
    for i, row in enumerate(rows):
        cells = _at(row, numeric)
        if _is_header(row, numeric) and (not data or not is_number(cells[0])):
            headers.append(i)
        elif _is_data(row, numeric):
            data.append(i)
            full += [i] * (sum(map(is_number, cells)) > len(numeric) / 2)
            if len(full) == 3:
                break
    # Notes such as "Frames, 100" may pass for data, but never as three full rows.
    last = full[-1] if full else len(rows)
    headers = [i for i in headers if i < last]
    start = min(full or data or [0])
    if headers == [0] and _is_mistyped(rows[0], numeric):
        return 0, 0
    if not headers:
        # Too few names are still a header, and the mismatch is reported.
        above = _filled(rows[start - 1]) if start else []
        return start - (len(above) > 1 and all(map(is_word, above))), start
    width = len(_filled(rows[min(last, len(rows) - 1)]))

    def merit(i: int) -> tuple[bool, bool, int, int]:
        """Names like "time, 1, 2" come second, since a faulty row of data looks the same."""
        words_only = not any(map(is_number, _at(rows[i], numeric)))
        units = i - 1 in headers and _is_units(rows[i])
        return words_only, not units, min(len(_filled(rows[i])), width - 1), i

    top = max(headers, key=merit)
    start = top + 1
    while start < last and not any(map(_is_value, rows[start].cells)):
        start += 1
    return top, start


def _is_value(cell: str) -> bool:
    return is_number(cell) or bool(_DATE.match(cell))


def _is_mistyped(row: Row, numeric: list[int]) -> bool:
    """Like "0..1, 5.2", which would otherwise pass for a header."""
    first, *rest = _at(row, numeric)
    return (
        any(map(str.isdigit, first)) and bool(rest) and all(map(is_number, rest)) and is_word(first)
    )


def _is_units(row: Row) -> bool:
    cells = _filled(row)
    units = sum(bool(_UNIT.fullmatch(cell)) for cell in cells)
    return units > len(cells) / 2 or any(map(_TIME_UNIT.fullmatch, cells))


def _join_header(rows: list[Row], separator: str | None) -> list[str]:
    names = [" ".join(name.split()) for name in rows[0].cells]
    if separator == " ":
        # "# Time [s] y" is two names. A comment sign starts the headers that NumPy writes.
        names = re.findall(r"\S+(?: [\[(][^\])]*[\])])?", " ".join(names).lstrip("#%"))
    names[0] = re.sub(r"^# ?(?=[^\W\d])", "", names[0])
    for row in filter(_is_units, rows[1:]):
        units = [unit.strip("[]()") for unit in row.cells]
        names = [
            f"{name} [{unit}]".strip() if unit else name
            for name, unit in zip_longest(names, units, fillvalue="")
        ]
    return names


def _body(rows: list[Row], numeric: list[int]) -> list[Row]:
    """Without comments, closing notes and the summary rows that ImageJ and people add."""
    rows = [row for row in rows if not row.cells[0].startswith("#") or _is_data(row, numeric)]
    end = len(rows)
    while end and not _is_data(rows[end - 1], numeric):
        end -= 1
    if 0 < end < len(rows) and rows[end].line > rows[end - 1].line + 1:
        del rows[end:]  # Whatever follows an empty line is a footer.
    while rows and (_is_summary(rows) or not any(map(is_number, rows[-1].cells))):
        rows.pop()
    return rows


def _is_summary(rows: list[Row]) -> bool:
    """A word such as "max" that other rows also hold is a label."""
    words = [cell for cell in rows[-1].cells if cell.lower().rstrip(":") in _SUMMARY]
    return bool(words) and not any(words[0] in row.cells for row in rows[-50:-1])
