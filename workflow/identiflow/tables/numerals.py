"""Numbers as people write them, with either decimal mark and with or without grouped thousands."""

import math
import re
from collections.abc import Iterable

GAPS = frozenset(
    {"", "-", "--", "–", "—", ".", "?", "na", "n/a", "n.a.", "nan", "nd", "n.d.", "null", "none"}
    | {"#n/a", "#nv", "#div/0!", "#value!", "#num!"}
)
"""What is written, in lower case, where a value is missing."""

_PLAIN = str.maketrans({"−": "-", "\u202f": " ", "\u2009": " ", "’": "'", "．": ".", "－": "-"})
_WRITTEN = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{grouping} ']\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][-+]?\d+)?(?: ?%)?",
    )
    for mark, grouping in (".,", ",.")
}


def is_gap(cell: str) -> bool:
    return cell.lower() in GAPS


def split_limit(cell: str) -> tuple[str, str]:
    """The sign of a censored value, such as `<0.3`, and the rest: <, >, ≤, ≥ or no sign."""
    if not cell.startswith(("<", ">", "≤", "≥")):
        return "", cell
    length = 2 if cell[1:2] == "=" else 1
    return {"<=": "≤", ">=": "≥"}.get(cell[:length], cell[0]), cell[length:].strip()


def is_number(cell: str, marks: str = ".,") -> bool:
    """Whether the cell is a number, or a limit on one, with one of these decimal marks."""
    cell = split_limit(cell)[1]
    if not cell.isascii():
        cell = cell.translate(_PLAIN)
    return any(_WRITTEN[mark].fullmatch(cell) for mark in marks)


def is_word(cell: str) -> bool:
    return not is_gap(cell) and not is_number(cell)


def evident_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark of the first number that can be read only one way, unlike 1,234 or 12."""
    for cell in cells:
        if "." in cell or "," in cell:
            point, comma = is_number(cell, "."), is_number(cell, ",")
            if point != comma:
                return "." if point else ","
    return None


def to_number(cell: str, mark: str) -> float:
    """NaN for a gap; ValueError for anything else that is not a finite number with this mark."""
    if is_gap(cell):
        return math.nan
    if not is_number(cell, mark) or split_limit(cell)[0]:
        raise ValueError(cell)
    digits = re.sub(rf"[^-+\deE{mark}]", "", cell.translate(_PLAIN)).replace(",", ".")
    number = float(digits) / (100 if cell.endswith("%") else 1)
    if math.isinf(number):
        raise ValueError(cell)
    return number
