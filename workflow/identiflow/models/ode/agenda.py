"""Carries out doses, changes and events, between which the integrator runs.

A jump from x to a(x, τ, p), at a time τ that depends on the parameters, takes the sensitivities to
S⁺ = ∂a/∂x·(S + f⁻·dτ/dp) + ∂a/∂τ·dτ/dp + ∂a/∂p − f⁺·dτ/dp (Galán, Feehery and Barton 1999).
Here dτ/dp is called the jump's shift.
"""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from identiflow.arrays import Array, Indices, Mask
from identiflow.models.ode.space import BUDGET, NOW
from identiflow.models.ode.tape import Tape
from identiflow.models.ode.trajectory import FIRST_ROW, Solution, SolverFailure, Trajectory

SIMULTANEOUS = 1e-12
"""Times this close, relative to their size, differ by rounding alone: 3 × 0.1 is 0.3."""
LONGEST_CASCADE = 1000
"""Executions at one instant, beyond which the events are taken to trigger each other forever."""


@dataclass(frozen=True, eq=False)
class Assignment:
    """New values. The tape takes the time, and then any captured values, as further states."""

    targets: Indices
    tape: Tape


@dataclass(frozen=True, eq=False)
class RecordedEvent:
    assignment: Assignment
    capture: Tape | None
    """The delay, and the captured values."""
    priority: Tape | None
    initial_value: bool
    persistent: bool


@dataclass(frozen=True, eq=False)
class Jumps:
    """All that makes the states of one condition jump."""

    dosed: Indices
    """The state of each dose."""
    doses: Tape
    """Their times, and then their amounts. It takes no states."""
    changes: tuple[tuple[float, Assignment], ...]
    events: tuple[RecordedEvent, ...]
    triggers: Tape

    @property
    def movable(self) -> bool:
        """Whether the free parameters can move any of them in time."""
        return bool(self.events) or bool((self.doses.slopes[:, 0] < len(self.dosed)).any())


@dataclass(frozen=True, eq=False)
class _Pending:
    """An event that has been triggered."""

    event: int
    time: float
    shift: Array
    captured: Array
    captured_slopes: Array


class Agenda:
    """`triggers` are those that held before the start, if an earlier solve says so."""

    def __init__(self, jumps: Jumps, trajectory: Trajectory, triggers: Mask | None) -> None:
        self._jumps, self._trajectory, self._width = jumps, trajectory, trajectory.width
        self._states = trajectory.space.states
        self._slopes = trajectory.sens.values[:, : self._width]
        if not self._width:
            self._slopes = np.zeros((len(self._states), 0))
        self._now = float(trajectory.space.clock[NOW])
        self._no_shift = np.zeros(self._width)
        self._pending: list[_Pending] = []
        self._executed = 0
        self._changes = deque(jumps.changes)
        if triggers is None or len(triggers) != len(jumps.events):
            triggers = np.array([event.initial_value for event in jumps.events], dtype=bool)
        self._held = triggers

        values, slopes = self._evaluate(jumps.doses, self._states[:0], self._slopes[:0])
        count = len(jumps.dosed)
        if not (values[:count] >= self._now).all():
            raise SolverFailure("a dose falls before the start")
        doses = zip(
            values[:count].tolist(), slopes[:count], jumps.dosed, values[count:], slopes[count:],
            strict=True,
        )  # fmt: skip
        self._doses = deque(sorted(doses, key=lambda dose: dose[0]))
        self._allow_for(count + len(self._changes))

    def _allow_for(self, jumps: int) -> None:
        """The solver starts again after each jump, which takes steps."""
        self._trajectory.space.clock[BUDGET] += self._trajectory.tolerances.steps * jumps / 50

    def follow(self) -> Solution:
        """Solves to the end."""
        self._jump()
        while self._trajectory.advance(self._next_time()):
            self._now = float(self._trajectory.space.clock[NOW])
            self._jump()
        return self._trajectory.solution._replace(triggers=self._held)

    def _next_time(self) -> float:
        times = [queue[0][0] for queue in (self._doses, self._changes) if queue]
        time = min(times + [pending.time for pending in self._pending], default=math.inf)
        stops = self._trajectory.dynamics.stops
        if time > stops[-1] + SIMULTANEOUS * abs(stops[-1]):
            return math.inf
        # A stop that precedes a jump by a rounding error must still see it.
        stop = float(stops[stops.searchsorted(time - SIMULTANEOUS * abs(time))])
        return min(time, stop)

    def _is_due(self, time: float) -> bool:
        return time <= self._now + 2 * SIMULTANEOUS * abs(self._now)

    def _jump(self) -> None:
        """Carries out all that is due now."""
        arrived = self._triggers()
        shift = self._no_shift
        while self._changes and self._is_due(self._changes[0][0]):
            self._assign(self._changes.popleft()[1], shift)
        while self._doses and self._is_due(self._doses[0][0]):
            _, shift, state, amount, slopes = self._doses.popleft()
            self._follow_shift(shift)
            self._states[state] += amount
            self._slopes[state] += slopes
            self._follow_shift(-shift)
        if not self._jumps.events:
            return

        # A trigger that turned true on the way here has a shift of its own, and any other has that
        # of the jump which turned it.
        shifts = np.tile(shift, (len(arrived), 1))
        if self._width:
            crossed = arrived & ~self._held
            shifts[crossed] = self._trajectory.sens.shifts[:-1][crossed, : self._width]
            self._trajectory.sens.shifts[:] = 0
        self._lapse(arrived)
        for _ in range(LONGEST_CASCADE):
            self._notice(shifts)
            if not (due := [pending for pending in self._pending if self._is_due(pending.time)]):
                return
            first = max(due, key=self._priority)
            self._pending.remove(first)
            self._executed += 1
            if self._executed > (limit := self._trajectory.tolerances.events):
                raise SolverFailure(f"the ODE's events fire more than {limit:,} times")
            self._allow_for(1)
            self._assign(self._jumps.events[first.event].assignment, first.shift, first)
            shifts[:] = first.shift
        raise SolverFailure("the ODE's events trigger each other without end")

    def _triggers(self) -> Mask:
        if not self._jumps.events:
            return self._held
        return self._evaluate(self._jumps.triggers, self._states)[0] != 0

    def _lapse(self, triggers: Mask) -> None:
        """Takes note of the triggers that have turned false."""
        self._held = self._held & triggers
        events = self._jumps.events
        self._pending = [
            p for p in self._pending if triggers[p.event] or events[p.event].persistent
        ]

    def _notice(self, shifts: Array) -> None:
        """Puts the events whose triggers have turned true on the agenda."""
        triggers = self._triggers()
        self._lapse(triggers)
        for index in np.flatnonzero(triggers & ~self._held).tolist():
            shift, capture = shifts[index], self._jumps.events[index].capture
            values, slopes = np.zeros(1), np.zeros((1, self._width))
            if capture:
                moved = self._slopes + self._drift(shift)
                values, slopes = self._evaluate(
                    capture, np.append(self._states, self._now), np.vstack([moved, shift])
                )
            if not values[0] >= 0:
                raise SolverFailure("an event's delay is negative or undefined")
            time = self._now + values[0]
            self._pending.append(_Pending(index, time, shift + slopes[0], values[1:], slopes[1:]))
        self._held = triggers

    def _priority(self, pending: _Pending) -> float:
        tape = self._jumps.events[pending.event].priority
        return self._evaluate(tape, self._states)[0][0] if tape else -math.inf

    def _assign(self, assignment: Assignment, shift: Array, event: _Pending | None = None) -> None:
        self._follow_shift(shift)
        states, slopes = [self._states, np.array([self._now])], [self._slopes, shift]
        if event:
            states.append(event.captured)
            slopes.append(event.captured_slopes)
        found = self._evaluate(assignment.tape, np.concatenate(states), np.vstack(slopes))
        self._states[assignment.targets], self._slopes[assignment.targets] = found
        self._follow_shift(-shift)

    def _follow_shift(self, shift: Array) -> None:
        self._slopes += self._drift(shift)

    def _drift(self, shift: Array) -> Array | float:
        """f·dτ/dp: how the states at a moving time differ from those at a fixed one."""
        if not shift.any():
            return 0.0
        rates = self._evaluate(self._trajectory.dynamics.rates, self._states)[0]
        return rates[: len(self._states), None] * shift

    def _evaluate(
        self, tape: Tape, states: Array, slopes: Array | None = None
    ) -> tuple[Array, Array]:
        """A tape's formulas now, and their derivatives if those of the states are given."""
        trajectory = self._trajectory
        if slopes is None:
            slopes = np.zeros((len(states), 0))
        passed = trajectory.dynamics.stops.searchsorted(self._now, side="right")
        terms = trajectory.dynamics.terms[passed - 1 : passed]
        peaks = np.zeros(len(states))
        peaks[: len(self._states)] = trajectory.solution.peaks[: len(states)]
        inner = np.ascontiguousarray(slopes[None])
        now = Solution(np.array([self._now]), terms, states[None], inner, peaks)
        values, outer = now.evaluate(tape, trajectory.parameters, FIRST_ROW, slopes.shape[1])
        return values[0], outer[0]
