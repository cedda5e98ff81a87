"""Where the Jacobian and its LU factors are not 0, worked out once for a model.

The solver's matrices are λ/h − J with complex λ, and it pivots on their diagonal, as KPP does for
chemical kinetics (Sandu et al. 1996). That fixes the pattern, and keeps rounding errors out of
states that are exactly 0. The factors only guide Newton's method: a poor pivot costs a shorter
step, which strengthens the diagonal, and costs no accuracy.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from identiflow.arrays import Array
from identiflow.models.ode.tape import Registers, Tape

FIRST, DIAGONAL, UPPER, END = range(4)


class Pattern(NamedTuple):
    """Sparse matrices by rows. An entry is its column and the register of J's value there."""

    rows: Registers
    """For each row of the factors: its FIRST, DIAGONAL and first UPPER entry, and its END."""
    entries: Registers
    jacobian_rows: Registers
    """Each row's first entry in `jacobian`, and the end."""
    jacobian: Registers
    laws: Array
    """(law, state): the conserved totals, if a steady state is sought."""

    @classmethod
    def of(cls, rates: Tape, filled: np.ndarray, laws: Array) -> "Pattern":
        n = len(filled)
        slopes = rates.slopes[(rates.slopes[:, 0] < n) & (rates.slopes[:, 1] > 0)]
        slopes = slopes[slopes[:, 1] <= n]
        row, source, register = slopes[np.argsort(slopes[:, 0], kind="stable")].T.astype(np.intp)
        places = np.flatnonzero(filled)
        entries = np.column_stack([places % n, np.full(len(places), len(rates.registers) - 1)])
        entries[np.searchsorted(places, row * n + source - 1), 1] = register
        marks = np.arange(n)[:, None] * [n, n + 1, n + 1, n] + [0, 0, 1, n]
        parts = (
            np.searchsorted(places, marks),
            entries,
            np.searchsorted(row, np.arange(n + 1)),
            np.column_stack([source - 1, register]),
        )
        return cls._make([*(np.ascontiguousarray(part, dtype=np.uint32) for part in parts), laws])


def eliminate(n: int, entries: Iterable[tuple[int, int]]) -> tuple[list[int], np.ndarray]:
    """An order of the states that keeps the factors sparse, and their pattern in that order.

    Each pivot is the one that can fill in the fewest entries (Markowitz 1957).
    """
    filled = np.eye(n, dtype=bool)
    for row, column in entries:
        filled[row, column] = True
    in_row, in_column = filled.sum(axis=1) - 1, filled.sum(axis=0) - 1
    left, order = np.ones(n, dtype=bool), []
    for _ in range(n):
        pivot = int(np.argmin(np.where(left, in_row * in_column, n * n)))
        order.append(pivot)
        left[pivot] = False
        below, right = np.flatnonzero(filled[:, pivot] & left), np.flatnonzero(filled[pivot] & left)
        new = ~filled[below[:, None], right]
        filled[below[:, None], right] = True
        in_row[below] += new.sum(axis=1) - 1
        in_column[right] += new.sum(axis=0) - 1
    return order, filled[order][:, order]
