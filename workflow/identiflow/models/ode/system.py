"""ODEs in symbols, and the models made from them. A config and a PEtab problem both end here."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

import casadi as ca
import numpy as np

from identiflow.arrays import Array
from identiflow.errors import InputError
from identiflow.models.ode.model import InitialValueProblem, OdeModel
from identiflow.models.ode.record import record
from identiflow.models.ode.tape import Tape

MAX_STATES = 1000
"""The solver's matrices are dense."""
DECADES = 16
"""A steady state is sought at times up to this many decades past the last finite one."""

TIME = ca.SX.sym("(time)")


@cache
def symbol(name: str) -> ca.SX:
    """The one symbol of a state or parameter."""
    return ca.SX.sym(name)


def names_in(formulas: Iterable[ca.SX]) -> list[str]:
    return [s.name() for s in ca.symvar(_column(formulas))]


def _column(formulas: Iterable[ca.SX]) -> ca.SX:
    return ca.vertcat(ca.SX(0, 1), *formulas)


@dataclass(frozen=True, eq=False)
class TabulatedInput:
    """A known input, which keeps its first and last values beyond its times."""

    name: str
    times: Array
    values: Array
    linear: bool
    """Whether to join the values by lines, or to hold each until the next."""

    @property
    def symbols(self) -> list[ca.SX]:
        return [symbol(f"({self.name} {term})") for term in ("time", "value", "slope")]

    @property
    def formula(self) -> ca.SX:
        time, value, slope = self.symbols
        return value + slope * (TIME - time)

    def terms(self, stops: Array) -> Array:
        """The symbols' values from each stop on."""
        passed = np.searchsorted(self.times, stops, side="right")
        slopes = np.pad(np.diff(self.values) / np.diff(self.times), 1) * self.linear
        knot = np.maximum(passed - 1, 0)
        return np.array([self.times[knot], self.values[knot], slopes[passed]])


@dataclass(frozen=True, eq=False)
class System:
    """The equations under one condition. Any other symbol in them is a parameter."""

    rates: Mapping[str, ca.SX]
    initial: Mapping[str, ca.SX]
    """A state's symbol here stands for its value at the end of the `earlier` problem."""
    tables: Sequence[TabulatedInput] = field(default_factory=tuple)
    earlier: InitialValueProblem | None = None
    start: float = 0.0

    def equilibrium(self, free: Collection[str], horizon: float) -> InitialValueProblem:
        """The way to a steady state, which is sought from the time `horizon` on."""
        return self._ivp(np.array([np.inf]), [], free, horizon)

    def model(self, outputs: Sequence[tuple[ca.SX, Array]], free: Collection[str]) -> OdeModel:
        """The model that gives each formula at its times, where infinity is the steady state."""
        times = np.concatenate([own for _, own in outputs])
        formulas = {formula.element_hash(): formula for formula, _ in outputs}
        row = {key: i for i, key in enumerate(formulas)}
        rows = np.concatenate([np.full(len(own), row[f.element_hash()]) for f, own in outputs])
        horizon = times.max(where=np.isfinite(times), initial=self.start) - self.start
        ivp = self._ivp(times, list(formulas.values()), free, horizon)
        reached = np.minimum(np.searchsorted(ivp.stops, times), len(ivp.stops) - 1)
        stops, points = np.unique(reached, return_inverse=True)
        tape = self._record(formulas.values(), ivp.parameters, free)
        return OdeModel(ivp, tape, stops, (points, rows))

    def _ivp(
        self, times: Array, outputs: list[ca.SX], free: Collection[str], horizon: float
    ) -> InitialValueProblem:
        if len(self.rates) > MAX_STATES:
            raise InputError(f"the model has {len(self.rates):,} states; the limit is {MAX_STATES}")
        if times.min() < self.start:
            raise InputError(
                f"the data start at time {times.min():g}, before the model does at {self.start:g}"
            )
        initial = [self.initial[state] for state in self.rates]
        inherited = self.earlier.parameters if self.earlier else ()
        taken = {*self.rates, *names_in([TIME, *self._terms])}
        moving = [*inherited, *names_in([*self.rates.values(), *initial])]
        integrated = list(dict.fromkeys(n for n in moving if n in free and n not in taken))
        named = dict.fromkeys([*integrated, *moving, *names_in(outputs)])
        parameters = tuple(name for name in named if name not in taken)

        knots = np.concatenate([[self.start], times, *(table.times for table in self.tables)])
        stops = np.unique(
            knots[np.isfinite(knots) & (knots >= self.start) & (knots <= times.max())]
        )
        settle = len(stops)
        if np.isinf(times.max()):
            spans = (max(horizon, stops[-1] - self.start) or 1.0) * np.logspace(1, DECADES, DECADES)
            stops = np.concatenate([stops, self.start + spans])
        return InitialValueProblem(
            parameters,
            len(integrated),
            self._record(initial, parameters, integrated),
            self._record(self.rates.values(), parameters, integrated, rates=True),
            stops,
            np.concatenate([np.zeros((0, len(stops))), *(t.terms(stops) for t in self.tables)]),
            settle,
            self.earlier,
            np.array([parameters.index(name) for name in inherited], dtype=np.intp),
        )

    @property
    def _terms(self) -> list[ca.SX]:
        return [term for table in self.tables for term in table.symbols]

    def _record(
        self,
        formulas: Iterable[ca.SX],
        parameters: Sequence[str],
        free: Collection[str],
        rates: bool = False,
    ) -> Tape:
        n = len(self.rates)
        inputs = [TIME, *map(symbol, [*self.rates, *parameters]), *self._terms]
        varied = [*range(1, 1 + n), *(i for i, p in enumerate(parameters, 1 + n) if p in free)]
        return record(_column(formulas), inputs, varied, n if rates else None)
