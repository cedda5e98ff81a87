"""One solve under way: the way from Python into the compiled code, which is imported late."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from identiflow.arrays import Array, Indices, Mask
from identiflow.models.ode.pattern import Pattern
from identiflow.models.ode.space import (
    BUDGET,
    DEPTH,
    FLOOR,
    NOW,
    PEAK,
    SETTLE,
    SHORTEST,
    WANTED,
    Sensitivities,
    Space,
)
from identiflow.models.ode.tape import LANES, Tape
from identiflow.models.ode.tolerances import Tolerances

FIRST_ROW = np.zeros(1, dtype=np.intp)


class SolverFailure(Exception):
    """Its text is the reason."""


class Regrowth(Exception):
    """The solve must begin again, with the depths that it has found to be needed."""


class Solution(NamedTuple):
    times: Array
    terms: Array
    """(time, term): the lines that the input tables follow from each time on."""
    states: Array
    """(time, state)"""
    slopes: Array
    """(time, state, parameter)"""
    peaks: Array
    triggers: Mask | None = None
    """Which events' triggers hold at the end."""
    dependent: Indices | None = None
    """For each conservation law, the state whose rate followed from the others' at the end."""

    def evaluate(
        self, tape: Tape, parameters: Array, rows: Indices, width: int
    ) -> tuple[Array, Array]:
        """A tape's formulas (row, formula), and their derivatives by `width` parameters."""
        from identiflow.models.ode.interpreter import apply

        values = np.empty((len(rows), len(tape.values)))
        slopes = np.zeros((*values.shape, width))
        memory = np.empty((len(tape.registers), LANES))
        apply(tape, memory, parameters, self.peaks, *self[:4], rows, values, slopes)
        return values, slopes


@dataclass(frozen=True, eq=False)
class Dynamics:
    """The rates of change, and the times over which they are solved."""

    rates: Tape
    """The events' triggers follow the rates."""
    pattern: Pattern
    stops: Array
    terms: Array
    settle: float
    """The time from which to look for a steady state, which then takes the last stop's place.
    Infinite if none is sought."""


class Trajectory:
    """Starts from `states` and their `slopes` (state, parameter), and fills `solution`."""

    def __init__(
        self,
        dynamics: Dynamics,
        parameters: Array,
        states: Array,
        slopes: Array,
        floors: Array | float,
        depths: Array,
        tolerances: Tolerances,
    ) -> None:
        self.dynamics, self.parameters, self.tolerances = dynamics, parameters, tolerances
        tape, stops, steady = dynamics.rates, dynamics.stops, dynamics.settle < np.inf
        events = len(tape.values) - len(states) - len(tape.switches)
        self.space = space = Space.of(tape, dynamics.pattern, states)
        self.sens = Sensitivities.of(slopes, events)
        self.width = slopes.shape[1]
        span = stops[1] - stops[0] if len(stops) > 1 + steady else 1.0
        clock = space.clock
        clock[NOW], clock[SETTLE] = stops[0], dynamics.settle
        clock[WANTED], clock[SHORTEST] = span / 100, 1e-25 * span
        clock[BUDGET] = tolerances.steps * (1 + len(stops) / 500)
        space.scales[FLOOR], space.scales[DEPTH] = floors, depths
        self.solution = Solution(
            stops,
            dynamics.terms,
            np.empty((len(stops), len(states))),
            np.empty((len(stops), *slopes.shape)),
            space.scales[PEAK],
            dependent=space.dependent,
        )

    def follow(self) -> Solution:
        """Solves to the end, where nothing jumps."""
        self.advance(np.inf)
        return self.solution

    def advance(self, until: float) -> bool:
        """Goes on to that time, or to where a trigger changes. Returns False at the end instead."""
        from identiflow.models.ode.radau import PAUSED, REASONS, REGROWING, integrate

        dynamics, solution = self.dynamics, self.solution
        outcome = integrate(
            dynamics.rates,
            dynamics.pattern,
            self.space,
            self.sens,
            self.parameters,
            dynamics.stops,
            dynamics.terms,
            until,
            self.tolerances,
            solution.states,
            solution.slopes,
        )
        if outcome == REGROWING:
            raise Regrowth
        if outcome in REASONS:
            raise SolverFailure(REASONS[outcome])
        return bool(outcome == PAUSED)
