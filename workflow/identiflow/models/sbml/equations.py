"""Joins an SBML network to what a config adds: outputs, conditions, inputs, doses and events."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import casadi as ca

from identiflow.errors import InputError, suggestion
from identiflow.models.formula.scope import Scope
from identiflow.models.ode.dose_table import ListedDose, listed_doses
from identiflow.models.ode.equations import BUILT_IN, Equations, read_input, written_event
from identiflow.models.ode.jumps import Event
from identiflow.models.ode.settings import (
    ConditionSettings,
    EventSettings,
    InputTable,
)
from identiflow.models.ode.symbols import TIME, names_in, symbol
from identiflow.models.sbml.events import bind_event, read_events
from identiflow.models.sbml.network import Network, state_name, substitute
from identiflow.models.sbml.setting import Setting
from identiflow.models.sbml.settings import SbmlSettings
from identiflow.problem.columns import UNCONDITIONED


class Reading(NamedTuple):
    equations: dict[str, Equations]
    """Of each condition."""
    asked: set[str]
    """The names that the config's formulas use."""
    dosed: set[str]
    """The names that get a dose under some condition."""


def read_equations(
    network: Network,
    model: SbmlSettings,
    conditions: Mapping[str, ConditionSettings],
    symbols: Collection[str],
) -> Reading:
    """The `symbols` are the study's parameters and covariates."""
    equations, asked, dosed = {}, set[str](), set[str]()
    for name, condition in (conditions or {UNCONDITIONED: ConditionSettings()}).items():
        try:
            listed = model.doses if condition.doses is None else condition.doses
            doses = listed_doses(listed, list(conditions))
            events = model.events if condition.events is None else condition.events
            reader = _Reader(_with_jumps(network, doses, events), model, condition, symbols)
            equations[name] = reader.equations(name, doses, events)
        except InputError as error:
            raise InputError(f"{error} (condition '{name}')" if conditions else error) from None
        asked |= reader.scope.asked
        dosed.update(entry.dose.state for entry in doses)
    set_names = [name for c in conditions.values() for name in (*c.parameters, *c.inputs)]
    for name in (*model.inputs, *set_names):
        if name not in asked and name not in network.elements:
            raise InputError(
                f"the config sets '{name}', which is not in the SBML, and which no formula uses; "
                + suggestion(name, [*network.elements, *sorted(asked)])
            )
    return Reading(equations, asked, dosed)


def refuse_unsettable(network: Network, names: Iterable[str], where: str) -> None:
    for name in names:
        if name not in network.elements:
            hint = suggestion(name, list(network.elements))
            raise InputError(f"{where}: the SBML has no '{name}'; {hint}")
        if network.is_derived(name):
            raise InputError(f"{where}: the SBML computes '{name}' by a rule or a kinetic law")


def _with_jumps(
    network: Network, doses: Sequence[ListedDose], events: Sequence[EventSettings]
) -> Network:
    """The network in which all that these doses and events change is a state."""
    for entry in doses:
        refuse_unsettable(network, [entry.dose.state], entry.name)
    for number, event in enumerate(events, 1):
        refuse_unsettable(network, event.set, f"event {number}")
    changed = [*(entry.dose.state for entry in doses), *(n for e in events for n in e.set)]
    if all(state_name(name) in network.states for name in changed):
        return network
    return Network(network.document, changed, network.renamed)


class _Reader:
    """Reads the config's formulas under one condition."""

    def __init__(
        self,
        network: Network,
        model: SbmlSettings,
        condition: ConditionSettings,
        symbols: Collection[str],
    ) -> None:
        self._network, self._model = network, model
        # A condition may give an input or an expression a value, as it may a constant.
        named = model.expressions | model.inputs | condition.inputs
        named |= {name: text for name, text in condition.parameters.items() if name in named}
        constants = {n: text for n, text in condition.parameters.items() if n not in named}
        tables = {n: read_input(n, one) for n, one in named.items() if isinstance(one, InputTable)}
        self._tables = list(tables.values())

        plain = {name: symbol(name) for name in (*network.elements, *symbols, *constants)}
        outputs = {name: text for name, text in model.outputs.items() if name not in plain}
        self.scope = Scope(
            BUILT_IN
            | {name: own for name, own in plain.items() if name not in named}
            | {name: table.formula for name, table in tables.items()},
            {name: text for name, text in (outputs | named).items() if isinstance(text, str)},
        )
        for name, text in model.expressions.items():
            self.scope.parse(text, f"the formula of {name}")

        inputs = {n: self.scope.parse(n, f"input {n}") for n in named if n in network.elements}
        values = {n: self.scope.parse(text, f"the value of {n}") for n, text in constants.items()}
        terms = names_in(term for table in self._tables for term in table.symbols)
        self._check(inputs, values, terms)
        starts = model.initial | condition.initial
        refuse_unsettable(network, starts, "initial")
        values |= {n: self.scope.parse(t, f"the initial value of {n}") for n, t in starts.items()}
        later = {name: self._in_states(formula) for name, formula in inputs.items()}
        self._setting = Setting(network, {*symbols, *terms}, values | inputs, model.start, later)

    def equations(
        self, condition: str, doses: Sequence[ListedDose], events: Sequence[EventSettings]
    ) -> Equations:
        system = self._setting.system(read_events(self._network))
        added = [self._event(event, f"event {number}") for number, event in enumerate(events, 1)]
        system = replace(system, tables=self._tables, events=[*system.events, *added])
        into_states = []
        for entry in doses:
            where, dose = entry.name, entry.dose
            if self._network.holds_amount(dose.state):
                raise InputError(
                    f"{where}: {dose.state} is a concentration in a compartment whose size "
                    "changes; write the dose as an event"
                )
            renamed = dose.model_copy(update={"state": state_name(dose.state)})
            into_states.append(replace(entry, dose=renamed))
        outputs = {n: self._bound(text, f"output {n}") for n, text in self._model.outputs.items()}
        return Equations.of(system, outputs, into_states, condition, self._bound)

    def _check(
        self, inputs: Mapping[str, ca.SX], values: Mapping[str, ca.SX], terms: list[str]
    ) -> None:
        """Refuses an input that is not known in advance, and a constant that would not stay so."""
        network = self._network
        refuse_unsettable(network, inputs, "inputs")
        refuse_unsettable(network, values.keys() & network.elements.keys(), "parameters")
        moving = {*network.states, *inputs}
        for name, formula in inputs.items():
            if state_name(name) in network.states:
                raise InputError(f"'{name}' cannot be an input, since the model itself changes it")
            if moving.intersection(names_in([self._in_states(formula)])):
                raise InputError(f"input {name} may depend only on the time and on parameters")
        for name, formula in values.items():
            if {*moving, *terms, TIME.name()}.intersection(names_in([self._in_states(formula)])):
                raise InputError(
                    f"the value of {name} changes over time; a function of time goes under "
                    "`inputs`, and a starting value under `initial`"
                )

    def _event(self, given: EventSettings, where: str) -> Event:
        def read(text: str, what: str) -> ca.SX:
            return self._in_states(self.scope.parse(text, what))

        event = written_event(given, where, read, self._network.states)
        jump = self._network.jump(event.assignments, keep_amounts=True)
        return bind_event(replace(event, assignments=jump), self._setting.bind)

    def _in_states(self, formula: ca.SX) -> ca.SX:
        return substitute([formula], self._network.value)[0]

    def _bound(self, text: str, where: str) -> ca.SX:
        return self._setting.bind([self._in_states(self.scope.parse(text, where))])[0]
