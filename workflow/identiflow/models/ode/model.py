"""An ODE model under one condition, ready to be solved."""

from dataclasses import dataclass, field, replace

import numpy as np

from identiflow.arrays import Array, Indices
from identiflow.models import failures
from identiflow.models.ode.tape import Tape
from identiflow.models.ode.tolerances import FITTING, SHARP, Tolerances

NEGLIGIBLE = 1e-12
"""A state that starts at 0 has no size of its own yet, and borrows this much of the largest."""


class _SolverFailure(Exception):
    pass


@dataclass(frozen=True)
class Solution:
    states: Array
    """(stop, state)"""
    slopes: Array
    """(stop, state, parameter)"""
    peaks: Array


@dataclass(frozen=True, eq=False)
class InitialValueProblem:
    """The states over time under one condition."""

    parameters: tuple[str, ...]
    integrated: int
    """How many parameters, from the first, are free and reach the states."""
    initial: Tape
    """Its states are those in which the `earlier` problem ends."""
    rates: Tape
    stops: Array
    terms: Array
    """(term, stop): the lines that the input tables follow from each stop on."""
    settle: int
    """The stop from which to look for a steady state, where the solution then ends."""
    earlier: "InitialValueProblem | None" = None
    inherited: Indices = field(default_factory=lambda: np.zeros(0, dtype=np.intp))
    """Where the earlier problem's parameters are among these."""
    _latest: dict[tuple[bytes, bool, Tolerances], Solution | str] = field(default_factory=dict)

    def evaluate(
        self, tape: Tape, values: Array, at: Solution, stops: Indices, width: int
    ) -> tuple[Array, Array]:
        """A tape's formulas (stop, formula), and their derivatives by `width` parameters."""
        from identiflow.models.ode.interpreter import apply

        count, n = at.states.shape
        inputs = np.empty((count, 1 + n + len(values) + len(self.terms)))
        inputs[:, 0], inputs[:, 1 : 1 + n] = self.stops[stops], at.states
        inputs[:, 1 + n : 1 + n + len(values)] = values
        if len(self.terms):
            inputs[:, -len(self.terms) :] = self.terms[:, stops].T
        results = np.empty((count, len(tape.values)))
        slopes = np.empty((*results.shape, width))
        inner, outer = at.slopes.reshape(count, -1), slopes.reshape(count, -1)
        apply(tape, tape.registers.copy(), inputs, at.peaks, inner, results, outer)
        return results, slopes

    def solve(self, values: Array, sensitive: bool, tolerances: Tolerances) -> Solution:
        n, width = len(self.initial.values), self.integrated * sensitive
        start = Solution(np.zeros((1, n)), np.zeros((1, n, width)), np.zeros(n))
        if self.earlier:
            rest = self.earlier.remember(values[self.inherited], sensitive, tolerances)
            start.slopes[0][:, self.inherited[: rest.slopes.shape[2]]] = rest.slopes[-1]
            start = Solution(rest.states[-1:], start.slopes, rest.peaks)
        states, slopes = self.evaluate(self.initial, values, start, np.zeros(1, np.intp), width)
        start = Solution(states, slopes, np.abs(states[0]))
        if len(self.stops) == 1:
            return start
        solution = self._integrate(values, start, np.full(n, -NEGLIGIBLE), tolerances)
        peaks = solution.peaks
        if ((peaks > 0) & (peaks < 100 * NEGLIGIBLE * peaks.max())).any():
            # Some state is in far smaller units than the largest, and now its size is known.
            own = NEGLIGIBLE * np.where(peaks > 0, peaks, peaks.max())
            return self._integrate(values, start, own, tolerances)
        return solution

    def remember(self, values: Array, sensitive: bool, tolerances: Tolerances) -> Solution:
        """`solve`, done once for all the conditions that start from this one."""
        key = (values.tobytes(), sensitive, tolerances)
        if key not in self._latest:
            self._latest.clear()
            try:
                self._latest[key] = self.solve(values, sensitive, tolerances)
            except _SolverFailure as failure:
                self._latest[key] = str(failure)
        if isinstance(latest := self._latest[key], str):
            raise _SolverFailure(latest)
        return latest

    def _integrate(
        self, values: Array, start: Solution, negligible: Array, tolerances: Tolerances
    ) -> Solution:
        from identiflow.models.ode.radau import REASONS, integrate
        from identiflow.models.ode.step import Space

        _, n, width = start.slopes.shape
        path, slopes = np.empty((len(self.stops), n)), np.empty((len(self.stops), n, width))
        path[0], slopes[0] = start.states[0], start.slopes[0]
        space = Space.of(self.rates, values, negligible, width)
        flat = slopes.reshape(len(slopes), -1)
        last = integrate(
            self.rates,
            space,
            self.stops,
            self.terms,
            1 + n + len(values),
            self.settle,
            tolerances,
            path,
            flat,
        )
        if last < 0:
            raise _SolverFailure(REASONS[last])
        if self.settle < len(self.stops):
            path[-1], slopes[-1] = path[last], slopes[last]
        return Solution(path, slopes, space.peaks)


@dataclass(frozen=True, eq=False)
class OdeModel:
    """Formulas of the states, each at its own times. A fixed parameter's sensitivities are 0."""

    ivp: InitialValueProblem
    outputs: Tape
    stops: Indices
    """Those at which anything is observed."""
    picks: tuple[Indices, Indices]
    """For each output: which of these stops, and which formula."""
    tolerances: Tolerances = FITTING

    @property
    def parameters(self) -> tuple[str, ...]:
        return self.ivp.parameters

    @property
    def accuracy(self) -> float:
        return self.tolerances.accuracy

    def sharpened(self) -> "OdeModel":
        return replace(self, tolerances=SHARP)

    def simulate(self, values: Array) -> Array:
        if values.ndim == 1:
            return self._solve(values, sensitive=False)[0]
        return np.array([self.simulate(row) for row in values]).reshape(-1, len(self.picks[0]))

    def sensitivities(self, values: Array) -> tuple[Array, Array]:
        return self._solve(values, sensitive=True)

    def _solve(self, values: Array, sensitive: bool) -> tuple[Array, Array]:
        width, count = len(values) * sensitive, len(self.picks[0])
        try:
            whole = self.ivp.solve(values, sensitive, self.tolerances)
            seen = Solution(whole.states[self.stops], whole.slopes[self.stops], whole.peaks)
            outputs, slopes = self.ivp.evaluate(self.outputs, values, seen, self.stops, width)
            outputs, slopes = outputs[self.picks], slopes[self.picks]
            if np.isfinite(outputs).all() and np.isfinite(slopes).all():
                return outputs, slopes
            failures.record("an output of the ODE is infinite or undefined")
        except _SolverFailure as failure:
            failures.record(str(failure))
        return np.full(count, np.nan), np.full((count, width), np.nan)
