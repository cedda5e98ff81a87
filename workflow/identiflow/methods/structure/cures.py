"""The least that must be added to make every parameter identifiable."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from identiflow.methods.structure.field import SEARCH
from identiflow.methods.structure.kernels import Residues

MOST_LISTED = 8
MOST_TRIED = 3000
"""Sets of one size. Past this the set is built greedily, and a smaller one may exist."""


@dataclass(frozen=True)
class Cure:
    observe: tuple[str, ...]
    """States to measure as further outputs."""
    know: tuple[str, ...]
    """Parameters to learn some other way."""
    smallest: bool = True


def known_values(null: Residues, names: Sequence[str]) -> list[Cure]:
    """Each set has one parameter for each null direction, and no fewer can do."""
    found = [tuple(SEARCH.pivots(null))]
    for chosen in found:
        for out, into in itertools.product(chosen, range(len(names))):
            other = tuple(sorted({*chosen, into} - {out}))
            room = len(found) < MOST_LISTED and len(other) == len(null) and other not in found
            if room and SEARCH.rank(null[:, list(other)]) == len(null):
                found.append(other)
    return [Cure((), tuple(names[i] for i in chosen)) for chosen in found]


def further_outputs(
    null: Residues, shown: Mapping[str, Residues], names: Sequence[str]
) -> list[Cure]:
    """The fewest states that show all that any states can, and the values still to be known.

    `shown` holds each state's change along the null directions: (row, direction).
    """
    spans = {name: SEARCH.null(SEARCH.null(rows)) for name, rows in shown.items() if rows.any()}
    if not spans:
        return []

    def rank(states: Sequence[str]) -> int:
        return SEARCH.rank(np.vstack([spans[state] for state in states]))

    def cure(states: Sequence[str], smallest: bool) -> Cure:
        left = SEARCH.product(SEARCH.null(np.vstack([spans[state] for state in states])), null)
        return Cure(tuple(states), tuple(names[i] for i in SEARCH.pivots(left)), smallest)

    most = rank(list(spans))
    needed = [s for s in spans if len(spans) == 1 or rank([o for o in spans if o != s]) < most]
    others = [state for state in spans if state not in needed]
    for size in range(0 if needed else 1, len(others) + 1):
        if math.comb(len(others), size) > MOST_TRIED:
            break
        sets = ([*needed, *more] for more in itertools.combinations(others, size))
        if found := list(itertools.islice((s for s in sets if rank(s) == most), MOST_LISTED)):
            return [cure(states, True) for states in found]
    chosen = list(needed)
    while not chosen or rank(chosen) < most:
        chosen.append(max(others, key=lambda state: rank([*chosen, state])))
    return [cure(chosen, len(chosen) == len(needed) + size)]
