"""Notices when states that have decayed out of sight can multiply again, as a tumour does after
treatment. Their errors then matter after all, and the solve has to follow them all the way down."""

from identiflow.models.ode.collocation import REAL, STAGES
from identiflow.models.ode.interpreter import helper
from identiflow.models.ode.lanes import load, store
from identiflow.models.ode.linear import factorise
from identiflow.models.ode.pattern import DIAGONAL, END, FIRST, Pattern
from identiflow.models.ode.space import DECAYED, DEEPEST, DEPTH, PEAK, Space

OUT_OF_SIGHT = 1e-2
"""This far below its depth, a state is less accurate than the solver promises."""


@helper
def can_regrow(pattern: Pattern, space: Space, duration: float) -> bool:
    """Whether the decayed states grow within that time. If so, their depth becomes `DEEPEST`.

    Among themselves they are linear. Where they only feed each other, they grow faster than r just
    if r − J has a pivot that is not positive, since it is then no M-matrix.
    """
    rows, entries, x, scales = pattern.rows, pattern.entries, space.states, space.scales
    decayed, lost = space.notes, False
    for i in range(len(x)):
        sight = OUT_OF_SIGHT * scales[PEAK, i]
        decayed[i] = 0 < abs(x[i]) < DECAYED * sight
        lost |= 0 < abs(x[i]) < scales[DEPTH, i] * sight and scales[DEPTH, i] > DEEPEST
    if not lost:
        return False
    for i in range(len(x)):
        for entry in range(rows[i, FIRST], rows[i, END]):
            within = decayed[i] * decayed[entries[entry, 0]]
            slope = space.memory[entries[entry, 1], STAGES] if within else 0.0
            store(space.lu, entry, load(REAL, 0) * -slope)
    factorise(rows, entries, load(REAL, 0) * (1 / duration), space.lu, space.work)
    grows = False
    for i in range(len(x)):
        grows |= space.lu[rows[i, DIAGONAL], 0] < 0
    for i in range(len(x)):
        if grows and decayed[i]:
            scales[DEPTH, i] = DEEPEST
    return grows
