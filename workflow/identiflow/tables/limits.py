"""Measurements of which some are only limits, such as `<0.3`."""

from dataclasses import replace

import numpy as np

from identiflow.arrays import Array
from identiflow.errors import InputError
from identiflow.tables.numerals import is_gap, split_limit
from identiflow.tables.table import Table

_NAMELESS = ("blq", "bql", "bloq", "blod", "bdl", "loq", "lloq", "uloq", "lod", "aloq")
"""What is written for a censored value without its limit."""


def measurements(table: Table, column: str | int) -> tuple[Array, Array]:
    """The column's numbers, and for each −1 if the value is under it, +1 if over it, and else 0."""
    cells = table.texts(column)
    signs, numbers = zip(*map(split_limit, cells), strict=True)
    for row, cell in enumerate(cells):
        if numbers[row].lower() in _NAMELESS or (signs[row] and is_gap(numbers[row])):
            raise InputError(
                f"{table.where(row, column)}: '{cell}' does not say what the limit is; write it "
                "as in '<0.3'"
            )
    if not any(signs):
        return table.numbers(column), np.zeros(len(cells))
    columns = list(table.columns)
    columns[table.position(column) - 1] = numbers
    values = replace(table, columns=columns, _numbers={}).numbers(column)
    sides = np.array([{"<": -1.0, "≤": -1.0, "": 0.0}.get(sign, 1.0) for sign in signs])
    # A limit that includes its own value lies just past it, which matters for counts.
    inclusive = np.isin(signs, ["≤", "≥"]) & (values == np.round(values))
    return np.where(inclusive, values - sides * 1e-9 * np.maximum(np.abs(values), 1), values), sides
