"""Reads the text of a model of `type: ode` into symbols. It needs no data."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

import casadi as ca
import numpy as np

from identiflow.errors import InputError, suggestion
from identiflow.models.formula.scope import Scope, refuse_clashes
from identiflow.models.ode.dose_table import ListedDose, listed_doses
from identiflow.models.ode.doses import with_doses
from identiflow.models.ode.jumps import Event
from identiflow.models.ode.settings import (
    ConditionSettings,
    EventSettings,
    InputTable,
    OdeSettings,
)
from identiflow.models.ode.symbols import TIME, names_in, symbol
from identiflow.models.ode.system import System, TabulatedInput
from identiflow.problem.columns import UNCONDITIONED, stated_unit
from identiflow.problem.observations import Subject
from identiflow.tables.table import read_table

BUILT_IN = {"t": TIME, "time": TIME, "pi": ca.SX(np.pi), "π": ca.SX(np.pi)}


@dataclass(frozen=True)
class Equations:
    """A model under one condition. `system.model` makes it solvable, for any outputs and times."""

    system: System
    """If the subjects have doses of their own, that of one who has the most."""
    outputs: Mapping[str, ca.SX]
    dosed: Mapping[str, System]
    """The system of each subject that a table of doses names."""
    dose_units: frozenset[str]
    """The units of time that the tables of doses state."""

    @classmethod
    def of(
        cls,
        undosed: System,
        outputs: Mapping[str, ca.SX],
        doses: Sequence[ListedDose],
        condition: str,
        read: Callable[[str, str], ca.SX],
    ) -> "Equations":
        """Takes those doses that belong to the condition. `read` is for their formulas."""
        own: dict[str | None, list[ListedDose]] = defaultdict(list)
        for entry in doses:
            own[entry.subject] += [entry] if entry.condition in (None, condition) else []
        common = own.pop(None, [])
        dosed = {str(name): with_doses(undosed, common + own[name], read) for name in own}
        systems = [*dosed.values()] or [with_doses(undosed, common, read)]
        units = frozenset(unit for entry in doses for unit in entry.time_units)
        return cls(max(systems, key=lambda system: len(system.doses)), outputs, dosed, units)

    @property
    def formulas(self) -> list[ca.SX]:
        """All that the states of any subject depend on."""
        return [f for system in (self.system, *self.dosed.values()) for f in system.formulas]

    def system_for(self, subject: str, time_unit: str) -> System:
        """That of a subject in the data, whose times are in this unit if they state one."""
        if time_unit and (others := self.dose_units - {stated_unit(time_unit) or time_unit}):
            raise InputError(
                f"the doses' times are in {min(others)}, but the data's are in {time_unit}; "
                "convert them all to the model's unit"
            )
        if not self.dosed or (subject == Subject().name and len(self.dosed) == 1):
            return self.system
        # A subject of one among several files is called `file:label`.
        labels = [subject] if subject in self.dosed else subject.split(":")
        found = [label for label in labels if label in self.dosed] or [
            label for label in self.dosed if _whole(label) in map(_whole, labels)
        ]
        if len(found) == 1:
            return self.dosed[found[0]]
        if subject == Subject().name:
            raise InputError(
                "the table of doses tells subjects apart, so name their column as `curve` under "
                "`data`"
            )
        raise InputError(
            f"the table of doses has no subject '{subject}' (for one who got none, list an amount "
            f"of 0); {suggestion(subject, list(self.dosed))}"
        )


def _whole(label: str) -> str:
    """Programs write the subject 7 as 007 or as 7.0."""
    return re.sub(r"^0*(\d+)(\.0+)?$", r"\1", label)


def read_equations(
    ode: OdeSettings,
    conditions: Mapping[str, ConditionSettings],
    parameters: Collection[str],
    covariates: Collection[str] = (),
) -> dict[str, Equations]:
    """The equations of each condition. The `parameters` and `covariates` stay symbols."""
    _refuse_clashes(ode, conditions, parameters, covariates)
    equations, asked, names = {}, set(), list(conditions)
    common = listed_doses(ode.doses, names)
    for name, condition in (conditions or {UNCONDITIONED: ConditionSettings()}).items():
        try:
            scope = _Scope(ode, condition, [*parameters, *covariates])
            own = common if condition.doses is None else listed_doses(condition.doses, names)
            equations[name] = scope.equations(name, own)
        except InputError as error:
            raise InputError(f"{error} (condition '{name}')" if conditions else error) from None
        asked |= scope.asked
    for name, condition in conditions.items():
        for key in (*condition.parameters, *condition.inputs):
            if key not in asked:
                hint = suggestion(key, sorted(asked))
                raise InputError(f"condition '{name}' sets '{key}', which no formula uses; {hint}")
    return equations


def _refuse_clashes(
    ode: OdeSettings,
    conditions: Mapping[str, ConditionSettings],
    parameters: Collection[str],
    covariates: Collection[str],
) -> None:
    kinds = refuse_clashes(
        {
            "the time": ["t"],
            "a state": ode.equations,
            "an expression": ode.expressions,
            "an input": ode.inputs,
            "a parameter": parameters,
            "a covariate": covariates,
        }
    )
    for name, condition in conditions.items():
        for key in (*condition.parameters, *condition.inputs):
            if key in ode.equations or key == "t":
                raise InputError(
                    f"condition '{name}' sets '{key}', which is {kinds[key]}; a state's starting "
                    "value goes under `initial`"
                )


class _Scope(Scope):
    """What each name means under one condition."""

    def __init__(
        self, ode: OdeSettings, condition: ConditionSettings, parameters: list[str]
    ) -> None:
        self._ode, self._condition = ode, condition
        symbols = {name: symbol(name) for name in (*ode.equations, *parameters)}
        outputs = {name: text for name, text in ode.outputs.items() if name not in symbols}
        given = outputs | ode.expressions | ode.inputs | condition.inputs | condition.parameters
        tables = {n: read_input(n, one) for n, one in given.items() if isinstance(one, InputTable)}
        self._tables = list(tables.values())
        super().__init__(
            BUILT_IN | symbols | {name: table.formula for name, table in tables.items()},
            {name: text for name, text in given.items() if isinstance(text, str)},
        )

    def equations(self, name: str, doses: Sequence[ListedDose]) -> Equations:
        """`name` is the condition's."""
        undosed = self._undosed()
        outputs = {n: self.parse(text, f"output {n}") for n, text in self._ode.outputs.items()}
        return Equations.of(undosed, outputs, doses, name, self.parse)

    def _undosed(self) -> System:
        for name in (*self._ode.expressions, *self._ode.inputs):
            self._meaning(name, "")
        rates = {
            state: self.parse(text, f"the equation of {state}")
            for state, text in self._ode.equations.items()
        }
        listed = self._ode.events if self._condition.events is None else self._condition.events
        events = [self._event(event, f"event {i}") for i, event in enumerate(listed, 1)]
        return System(rates, self._initial(), self._tables, start=self._ode.start, events=events)

    def _event(self, event: EventSettings, where: str) -> Event:
        states = list(self._ode.equations)
        for name in event.set:
            if name not in states:
                raise InputError(
                    f"{where} sets '{name}', which is no state (for a value that only events "
                    f"change, add the equation `{name}: 0`); {suggestion(name, states)}"
                )
        return written_event(event, where, self.parse, states)

    def _initial(self) -> dict[str, ca.SX]:
        """A state within a starting value stands for its own starting value."""
        texts, states = self._ode.initial | self._condition.initial, list(self._ode.equations)
        for name in texts.keys() - states:
            raise InputError(f"initial: there is no state '{name}'; {suggestion(name, states)}")
        if missing := [state for state in states if state not in texts]:
            raise InputError(f"initial: give a starting value for {', '.join(missing)}")
        initial = ca.vertcat(*(self.parse(texts[s], f"the initial value of {s}") for s in states))
        symbols, given = ca.vertcat(*map(symbol, states)), initial
        for _ in states:
            if not (circular := set(names_in([initial])) & set(states)):
                return dict(zip(states, ca.vertsplit(initial), strict=True))
            initial = ca.substitute(initial, symbols, given)
        raise InputError(f"the initial value of {min(circular)} depends on itself")


def written_event(
    event: EventSettings, where: str, read: Callable[[str, str], ca.SX], states: Collection[str]
) -> Event:
    """An event of the config. `read` takes a formula, and the start of any message."""
    trigger = read(event.when, f"the condition of {where}")
    values = {name: read(text, f"{where}, {name}") for name, text in event.set.items()}
    # `t >= 0` is meant to fire, but a state that starts past its threshold has not crossed it.
    return Event(trigger, values, initial_value=not set(states).isdisjoint(names_in([trigger])))


def read_input(name: str, given: InputTable) -> TabulatedInput:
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
