"""The arrays that one solve works in. Compiled code allocates nothing."""

from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from identiflow.arrays import Array, Indices
from identiflow.models.ode.pattern import Pattern
from identiflow.models.ode.tape import COLUMNS, LANES, POINTS, Tape

NEGLIGIBLE = 1e-12
"""A state that starts at 0 has no size of its own yet, and borrows this much of the largest."""
SLIGHT = 1e-3
"""A sensitivity's errors no longer shrink with it below this relative change in the state, for one
in the parameter."""

DECAYED, OBSERVED, DEEPEST = 1e-8, 1e-50, 1e-250
"""Depths: the fraction of its own peak below which a state's errors no longer shrink with it. The
first is the usual one. The second is for a state with which an output decays, since that may be
fitted on a log scale. The last is for one that grows again."""

PEAK, FLOOR, DEPTH, SIZE, NOISE, WORST = range(6)
"""For each state: its largest magnitude so far; a size that does not matter, or 0 to borrow one;
its depth; what its errors are measured against; its rounding noise; and its largest error yet."""

NOW, STOP, WANTED, SHORTEST, BUDGET, SETTLE = range(6)
"""The time; the next stop to record; the length of the next step, and the least that makes sense;
how many more steps may be tried; and the time from which to look for a steady state."""


def _rows(count: int) -> Array:
    """A block of zeros, each of whose rows fills one line of the cache."""
    numbers = np.zeros((count + 1) * LANES)
    skip = -numbers.ctypes.data % (LANES * numbers.itemsize)
    return np.ndarray((count, LANES), float, numbers, skip)


class Space(NamedTuple):
    clock: Array
    states: Array
    """At the start of the step."""
    scales: Array
    solved: Array
    """The start and the length of the step that `change` belongs to. No length means no step."""
    notes: Array
    """Room for one number about each formula."""
    dependent: Indices
    """For each conservation law, the state whose rate follows from the others'."""
    shares: Array
    """The laws, solved for those states."""
    memory: Array
    gross: Array
    """Like `memory`: what each register's rounding error is relative to."""
    lu: Array
    weights: Array
    change: Array
    work: Array

    @classmethod
    def of(cls, tape: Tape, pattern: Pattern, states: Array) -> "Space":
        n, registers = len(states), len(tape.registers)
        ends = [*accumulate((0, registers, registers, len(pattern.entries), POINTS, n, n))]
        rows = _rows(ends[-1])
        blocks = [rows[start:end] for start, end in pairwise(ends)]
        clock, scales = np.zeros(SETTLE + 1), np.zeros((WORST + 1, n))
        notes, shares = np.zeros(len(tape.values)), np.zeros(pattern.laws.shape)
        dependent = np.zeros(len(shares), dtype=np.intp)
        return cls(clock, states.copy(), scales, np.zeros(2), notes, dependent, shares, *blocks)


class Sensitivities(NamedTuple):
    """The parameters are padded with idle ones, to make whole groups of `COLUMNS`."""

    values: Array
    """(state, parameter), at the start of the step."""
    slight: Array
    """For each parameter, a sensitivity that does not matter, relative to the state."""
    shifts: Array
    """(event, parameter): the derivatives of the time at which its trigger last changed. The last
    row is that of the latest switch."""
    solved: Array
    size: Array
    change: Array
    """(group, state, column, lane). The groups take turns in the other blocks."""
    at: Array
    work: Array

    @classmethod
    def of(cls, slopes: Array, events: int) -> "Sensitivities":
        n, width = slopes.shape
        if not width:
            return _NONE
        groups = -(-width // COLUMNS)
        values, slight = np.zeros((n, groups * COLUMNS)), np.zeros(groups * COLUMNS)
        values[:, :width] = slopes
        blocks = _rows((groups + 2) * n * COLUMNS).reshape(groups + 2, n, COLUMNS, LANES)
        shifts, size = np.zeros((events + 1, len(slight))), np.zeros((n, COLUMNS))
        return cls(values, slight, shifts, np.zeros(2), size, blocks[2:], blocks[0], blocks[1])


_NONE = Sensitivities(*(np.zeros((0,) * ndim) for ndim in (2, 1, 2, 1, 2, 4, 3, 3)))._replace(
    solved=np.zeros(2)
)
