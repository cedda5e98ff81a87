"""ODEs in symbols, and the models made from them. A config and a PEtab problem both end here."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import casadi as ca
import numpy as np

from identiflow.arrays import Array
from identiflow.errors import InputError
from identiflow.models.ode.jumps import Change, Dose, Event, check_trigger
from identiflow.models.ode.laws import conservation_laws
from identiflow.models.ode.model import InitialValueProblem, OdeModel
from identiflow.models.ode.pattern import Pattern, eliminate
from identiflow.models.ode.recorder import Recorder
from identiflow.models.ode.reduction import constant_states, upstream
from identiflow.models.ode.source import Source
from identiflow.models.ode.space import DECAYED, OBSERVED
from identiflow.models.ode.symbols import TIME, column, insert, names_in, symbol
from identiflow.models.ode.trajectory import Dynamics

__all__ = ["TIME", "System", "TabulatedInput", "names_in", "symbol"]

MAX_STATES = 5000
"""The pattern of the solver's factors is worked out in a full square."""
FOREVER = 1e150
"""Where the search for a steady state ends. A longer step's square would overflow."""
FEW = 3
"""An output of at most this many states can decay with them, so they are followed further down."""
HIDDEN_LEEWAY = 100.0
"""An error estimate is that of the way through a step, and far above the error at its end. So a
tiny state that no output shows is not solved again, on its own scale, for a smaller excess."""

Outputs = Sequence[tuple[ca.SX, Array]]
"""Formulas, each with its times."""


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
    tables: Sequence[TabulatedInput] = ()
    earlier: InitialValueProblem | None = None
    """If it has the same events, their triggers keep the values that they had at its end."""
    start: float = 0.0
    doses: Sequence[Dose] = ()
    changes: Sequence[Change] = ()
    events: Sequence[Event] = ()

    def equilibrium(self, free: Collection[str], horizon: float) -> InitialValueProblem:
        """The way to a steady state. Rates that depend on time are followed well past `horizon`."""
        ivp = self._ivp(np.array([np.inf]), [*map(symbol, self.rates)], free, horizon)
        return ivp.shared()

    def model(self, outputs: Outputs, free: Collection[str]) -> OdeModel:
        """The model that gives each formula at its times, where infinity is the steady state."""
        return self.models([outputs], free)[0]

    def models(self, groups: Sequence[Outputs], free: Collection[str]) -> list[OdeModel]:
        """A `model` for each group of outputs. One solve serves them all."""
        times = np.concatenate([own for outputs in groups for _, own in outputs])
        formulas = {f.element_hash(): f for outputs in groups for f, _ in outputs}
        horizon = times.max(where=np.isfinite(times), initial=self.start) - self.start
        ivp = self._ivp(times, list(formulas.values()), free, horizon)
        if len(groups) > 1:
            ivp = ivp.shared()
        named = [*(self.earlier.parameters if self.earlier else ()), *names_in(self.formulas)]
        return [self._model(ivp, outputs, named, free) for outputs in groups]

    def _model(
        self, ivp: InitialValueProblem, outputs: Outputs, named: list[str], free: Collection[str]
    ) -> OdeModel:
        """`named` are kept among the parameters, even if they reach no output."""
        times = np.concatenate([own for _, own in outputs])
        formulas = {formula.element_hash(): formula for formula, _ in outputs}
        row = {key: i for i, key in enumerate(formulas)}
        rows = np.concatenate([np.full(len(own), row[f.element_hash()]) for f, own in outputs])
        reached = np.searchsorted(ivp.dynamics.stops, np.minimum(times, FOREVER))
        stops, points = np.unique(reached, return_inverse=True)
        parameters = self._parameters([*ivp.parameters, *named, *names_in(formulas.values())])
        recorder = Recorder(ivp.states, parameters, free, self._terms)
        tape = recorder.tape([insert(column(formulas.values()), ivp.constants)])
        source = ivp.source.with_formulas(outputs=formulas.values())
        return OdeModel(tuple(parameters), ivp, tape, stops, (points, rows), source)

    def _ivp(
        self, times: Array, outputs: list[ca.SX], free: Collection[str], horizon: float
    ) -> InitialValueProblem:
        self._check(times)
        solved, constants = self._without_constants()
        shown = names_in([insert(column(outputs), constants)])
        solved, filled = solved._for(shown)
        used = [solved.rates.keys() & names_in([output]) for output in outputs]
        watched = [state for own in used if len(own) <= FEW for state in own]

        earlier = self.earlier
        inherited = earlier.parameters if earlier else ()
        moving = self._parameters([*inherited, *names_in(solved.formulas)])
        integrated = [name for name in moving if name in free]
        moving = self._parameters([*integrated, *moving])

        recorder = Recorder(list(solved.rates), moving, integrated, self._terms)
        changing = [*solved.rates.values(), *(event.trigger for event in solved.events)]
        rates = recorder.tape(changing, switched=True)
        stops = self._stops(times)
        terms = np.concatenate([np.zeros((0, len(stops))), *(t.terms(stops) for t in self.tables)])
        settle = self.start if stops[-1] == FOREVER else np.inf
        if TIME.name() in names_in(changing):
            settle += 10 * (horizon or 1.0)
        laws = np.zeros((0, len(solved.rates)))
        if settle < np.inf:
            laws = conservation_laws(rates, len(solved.rates), len(recorder.inputs))
        jumps = None
        if solved.doses or solved.changes or solved.events:
            jumps = recorder.jumps(solved.doses, solved.changes, solved.events)
        return InitialValueProblem(
            tuple(moving),
            len(integrated),
            tuple(solved.rates),
            constants,
            np.where(np.isin(list(solved.rates), shown), 1.0, HIDDEN_LEEWAY),
            np.where(
                np.isin(list(solved.rates), watched) & np.isfinite(times).any(), OBSERVED, DECAYED
            ),
            replace(recorder, states=earlier.states if earlier else ()).tape(
                solved.initial.values()
            ),
            Dynamics(rates, Pattern.of(rates, filled, laws), stops, terms.T.copy(), settle),
            jumps,
            earlier,
            np.array([moving.index(name) for name in inherited], dtype=np.intp),
            Source.of(self),
        )

    def _check(self, times: Array) -> None:
        if len(self.rates) > MAX_STATES:
            raise InputError(
                f"the model has {len(self.rates):,} states; the limit is {MAX_STATES:,}"
            )
        if times.min() < self.start:
            raise InputError(
                f"the data start at time {times.min():g}, before the model does at {self.start:g}"
            )
        if self.events:
            flowing = [symbol(state) for state, rate in self.rates.items() if not rate.is_zero()]
            for event in self.events:
                check_trigger(event.trigger, column([TIME, *flowing]))

    def _stops(self, times: Array) -> Array:
        knots = np.concatenate([[self.start], times, *(table.times for table in self.tables)])
        return np.unique(np.minimum(knots[(knots >= self.start) & (knots <= times.max())], FOREVER))

    def _without_constants(self) -> tuple["System", dict[str, float]]:
        """The system with numbers in place of the states that never move, and those numbers."""
        before = self.earlier.constants if self.earlier else {}
        initial = _inserted({state: self.initial[state] for state in self.rates}, before)
        jumping = {dose.state for dose in self.doses}.union(
            *(j.assignments for j in self._assigning)
        )
        constants = constant_states(self.rates, initial, jumping)
        rates = {state: rate for state, rate in self.rates.items() if state not in constants}
        rewrite = partial(insert, numbers=constants)
        reduced = replace(
            self,
            rates=_inserted(rates, constants),
            initial=initial,
            changes=[change.rewritten(rewrite) for change in self.changes],
            events=[event.rewritten(rewrite) for event in self.events],
        )
        return reduced, constants

    def _for(self, names: list[str]) -> tuple["System", np.ndarray]:
        """The part that these names need, in the order of elimination, and its factors' pattern."""
        uses = {
            state: [name for name in names_in([rate]) if name in self.rates]
            for state, rate in self.rates.items()
        }
        for jump in self._assigning:
            names = [*names, *jump.assignments, *names_in(jump.formulas)]
        needed = upstream((name for name in names if name in self.rates), uses)
        states = [state for state in self.rates if state in needed]
        place = {state: i for i, state in enumerate(states)}
        order, filled = eliminate(
            len(states), ((place[state], place[used]) for state in states for used in uses[state])
        )
        states = [states[i] for i in order]
        part = replace(
            self,
            rates={state: self.rates[state] for state in states},
            initial={state: self.initial[state] for state in states},
            doses=[dose for dose in self.doses if dose.state in needed],
        )
        return part, filled

    def _parameters(self, names: Sequence[str]) -> list[str]:
        """Those of the names that are parameters, each once."""
        taken = {*self.rates, *names_in([TIME, *self._terms])}
        taken.update(*(event.captured for event in self.events))
        return [name for name in dict.fromkeys(names) if name not in taken]

    @property
    def _assigning(self) -> list[Change | Event]:
        return [*self.changes, *self.events]

    @property
    def formulas(self) -> list[ca.SX]:
        """All that the states depend on."""
        return [
            *self.rates.values(),
            *(self.initial[state] for state in self.rates),
            *(formula for dose in self.doses for formula in (dose.amount, dose.time)),
            *(formula for jump in self._assigning for formula in jump.formulas),
        ]

    @property
    def _terms(self) -> list[ca.SX]:
        return [term for table in self.tables for term in table.symbols]


def _inserted(formulas: Mapping[str, ca.SX], numbers: Mapping[str, float]) -> dict[str, ca.SX]:
    if not (formulas and numbers):
        return dict(formulas)
    found = ca.densify(insert(column(formulas.values()), numbers))
    return dict(zip(formulas, ca.vertsplit(found), strict=True))
