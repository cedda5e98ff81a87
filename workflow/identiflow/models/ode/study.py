"""Builds the study of a model of `type: ode`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import casadi as ca
import numpy as np

from identiflow.errors import InputError, suggestion
from identiflow.models.model import Model
from identiflow.models.ode.formula import parse
from identiflow.models.ode.settings import (
    ConditionSettings,
    InputTable,
    OdeSettings,
    OdeStudySettings,
)
from identiflow.models.ode.system import TIME, System, TabulatedInput, names_in, symbol
from identiflow.problem.declare import declare
from identiflow.problem.observations import UNCONDITIONED, Observed, observations
from identiflow.problem.study import Study
from identiflow.problem.subjects import study_of
from identiflow.tables.table import read_table

BUILT_IN = {"t": TIME, "time": TIME, "pi": ca.SX(np.pi), "π": ca.SX(np.pi)}


def build(settings: OdeStudySettings, rng: np.random.Generator) -> Study:
    ode = settings.model
    _refuse_clashes(ode, settings)
    parameters = [declare(name, given) for name, given in settings.parameters.items()]
    free = {p.name for p in parameters if not p.fixed}
    observed = observations(
        settings.data, list(ode.outputs), list(settings.conditions), sd_columns=settings.sd_columns
    )
    systems, asked = {}, set()
    for name, condition in (settings.conditions or {UNCONDITIONED: ConditionSettings()}).items():
        scope = _Scope(ode, condition, [*settings.parameters, *settings.data.covariates])
        try:
            systems[name] = scope.system(), scope.outputs()
        except InputError as error:
            raise InputError(
                f"{error} (condition '{name}')" if settings.conditions else error
            ) from None
        asked |= scope.asked
    for name, condition in settings.conditions.items():
        for key in (*condition.parameters, *condition.inputs):
            if key not in asked:
                hint = suggestion(key, sorted(asked))
                raise InputError(f"condition '{name}' sets '{key}', which no formula uses; {hint}")

    def model_for(condition: str, own: Sequence[Observed]) -> Model:
        system, outputs = systems[condition]
        return system.model([(outputs[o.output], o.times) for o in own], free)

    count = len(ode.equations)
    description = f"An ODE model of {count} state{'s' * (count > 1)}"
    study = study_of(settings, parameters, observed, model_for, description, rng)
    unobserved = [
        f"output {name}" for name in ode.outputs if all(o.output != name for o in observed)
    ]
    seen = {o.condition for o in observed}
    unobserved += [f"condition {name}" for name in settings.conditions if name not in seen]
    notes = (f"The data hold nothing for {', '.join(unobserved)}.",) if unobserved else ()
    return replace(study, notes=study.notes + notes)


def _refuse_clashes(ode: OdeSettings, settings: OdeStudySettings) -> None:
    kinds = {"t": "the time"}
    sections: dict[str, Mapping[str, object]] = {
        "a state": ode.equations,
        "an expression": ode.expressions,
        "an input": ode.inputs,
        "a parameter": settings.parameters,
        "a covariate": settings.data.covariates,
    }
    for kind, names in sections.items():
        for name in names:
            if not name.isidentifier():
                raise InputError(f"'{name}' cannot name {kind}: use letters, digits and _")
            if name in kinds:
                raise InputError(f"'{name}' is both {kinds[name]} and {kind}")
            kinds[name] = kind
    for name, condition in settings.conditions.items():
        for key in (*condition.parameters, *condition.inputs):
            if key in ode.equations or key == "t":
                raise InputError(
                    f"condition '{name}' sets '{key}', which is {kinds[key]}; a state's starting "
                    "value goes under `initial`"
                )


class _Scope:
    """What each name means under one condition."""

    def __init__(
        self, ode: OdeSettings, condition: ConditionSettings, parameters: list[str]
    ) -> None:
        self._ode, self._condition, self._parameters = ode, condition, parameters
        symbols = [*ode.equations, *parameters]
        outputs = {name: text for name, text in ode.outputs.items() if name not in symbols}
        self._texts = outputs | ode.expressions | ode.inputs
        self._texts |= condition.inputs | condition.parameters
        self._known = BUILT_IN | {name: symbol(name) for name in symbols}
        self._read: dict[str, ca.SX] = {}
        self._open: list[str] = []
        self._tables: list[TabulatedInput] = []
        self.asked: set[str] = set()
        """The names that the formulas have used."""

    def system(self) -> System:
        for name in (*self._ode.expressions, *self._ode.inputs):
            self._meaning(name, "")
        rates = {
            state: self._parse(text, f"the equation of {state}")
            for state, text in self._ode.equations.items()
        }
        return System(rates, self._initial(), self._tables, start=self._ode.start)

    def outputs(self) -> dict[str, ca.SX]:
        return {
            name: self._parse(text, f"output {name}") for name, text in self._ode.outputs.items()
        }

    def _initial(self) -> dict[str, ca.SX]:
        """A state within a starting value stands for its own starting value."""
        texts, states = self._ode.initial | self._condition.initial, list(self._ode.equations)
        for name in texts.keys() - states:
            raise InputError(f"initial: there is no state '{name}'; {suggestion(name, states)}")
        if missing := [state for state in states if state not in texts]:
            raise InputError(f"initial: give a starting value for {', '.join(missing)}")
        initial = ca.vertcat(*(self._parse(texts[s], f"the initial value of {s}") for s in states))
        symbols, given = ca.vertcat(*map(symbol, states)), initial
        for _ in states:
            if not (circular := set(names_in([initial])) & set(states)):
                return dict(zip(states, ca.vertsplit(initial), strict=True))
            initial = ca.substitute(initial, symbols, given)
        raise InputError(f"the initial value of {min(circular)} depends on itself")

    def _parse(self, text: str, where: str) -> ca.SX:
        return parse(text, lambda name: self._meaning(name, where), where)

    def _meaning(self, name: str, where: str) -> ca.SX:
        self.asked.add(name)
        # In a condition's `k: 2*k`, the inner k is the study's parameter.
        if name not in self._texts or (name in self._parameters and self._open[-1:] == [name]):
            if name not in self._known:
                hint = suggestion(name, [*self._parameters, *self._ode.equations, *self._texts])
                raise InputError(f"{where} uses '{name}', which is not under `parameters`; {hint}")
            return self._known[name]
        if name in self._open:
            raise InputError(f"'{name}' depends on itself: {' → '.join([*self._open, name])}")
        if name not in self._read:
            given = self._texts[name]
            if isinstance(given, InputTable):
                self._tables.append(_table(name, given))
                self._read[name] = self._tables[-1].formula
            else:
                self._open.append(name)
                self._read[name] = self._parse(given, f"the formula of {name}")
                self._open.pop()
        return self._read[name]


def _table(name: str, given: InputTable) -> TabulatedInput:
    points = np.array([given.times or [], given.values or []], dtype=float)
    if given.file:
        table = read_table(given.file)
        other = 3 - table.position(given.time) if len(table.names) == 2 else name
        points = np.array([table.numbers(given.time), table.numbers(given.value or other)])
        points = points[:, ~np.isnan(points[1])]
    times, values = points
    if not len(times) or np.isnan(times).any() or (np.diff(times) <= 0).any():
        raise InputError(
            f"input '{name}' needs values at increasing times; for jumps, use `interpolation: step`"
        )
    return TabulatedInput(name, times, values, given.interpolation == "linear")
