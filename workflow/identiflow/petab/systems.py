"""The equations of each experiment of a PEtab problem.

The versions differ after a pre-equilibration. In version 1, the constants are those of the new
condition alone. In version 2, every change lasts until another undoes it.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace

import casadi as ca

from identiflow.models.ode.jumps import Change
from identiflow.models.ode.model import InitialValueProblem
from identiflow.models.ode.system import System, names_in, symbol
from identiflow.models.sbml.events import read_events
from identiflow.models.sbml.network import Network, state_name, substitute, symbol_of
from identiflow.models.sbml.setting import Setting
from identiflow.petab.contents import Contents, Period


class Systems:
    """Turns an experiment's periods into its equations. Equal pre-equilibrations are one object."""

    def __init__(self, contents: Contents, network: Network, free: Collection[str]) -> None:
        self._contents, self._network, self._free = contents, network, free
        self._events = read_events(network)
        self._equilibria: dict[object, InitialValueProblem] = {}
        times = (m.time for protocol in contents.protocols for m in protocol.measurements)
        self._horizon = max([0.0, *filter(math.isfinite, times)])

    def of(self, periods: tuple[Period, ...]) -> tuple[System, Setting]:
        first, *later = periods
        if first.time > -math.inf:
            setting = self._setting(first, first.time)
            return self._with_changes(setting.system(self._events), setting, later), setting

        before = self._setting(first, 0.0)
        if first.key() not in self._equilibria:
            resting = before.system(self._events)
            self._equilibria[first.key()] = resting.equilibrium(self._free, self._horizon)
        earlier = self._equilibria[first.key()]
        second, *rest = later
        if self._contents.version == 1:
            setting = self._setting(second, second.time)
            system = replace(setting.system(self._events), earlier=earlier)
            return replace(system, initial=self._carried(before, setting, second)), setting

        # What is no state is a constant, whose new value depends on the parameters alone.
        moving = {n: v for n, v in second.changes.items() if state_name(n) in self._network.states}
        constants = {n: v for n, v in second.changes.items() if n not in moving}
        setting = self._setting(first, 0.0, constants)
        initial = {state: symbol(state) for state in self._network.states}
        system = setting.system(self._events)
        system = replace(system, initial=initial, earlier=earlier, start=second.time)
        return self._with_changes(system, setting, [Period(second.time, moving), *rest]), setting

    def _setting(self, period: Period, time: float, later: Mapping[str, ca.SX] = {}) -> Setting:
        return Setting(self._network, self._contents.parameters, period.changes, time, later)

    def _with_changes(self, system: System, setting: Setting, periods: list[Period]) -> System:
        changes = []
        for period in periods:
            values = substitute(list(period.changes.values()), self._network.value)
            jump = self._network.jump(dict(zip(period.changes, values, strict=True)), False)
            if jump:
                bound = dict(zip(jump, setting.bind(list(jump.values())), strict=True))
                changes.append(Change(period.time, bound))
        return replace(system, changes=changes)

    def _carried(self, before: Setting, after: Setting, period: Period) -> dict[str, ca.SX]:
        """Where version 1 starts after a pre-equilibration: there, but for what is set anew."""
        network = self._network
        initial = {
            state: after.start(name) if name in period.changes else symbol(state)
            for state, name in network.states.items()
        }
        for name in filter(network.holds_amount, network.diluted):
            (kept,) = before.bind([network.value(name)])
            running = after.bind([network.value(network.diluted[name])])
            (size,) = substitute(running, lambda n: initial.get(n, symbol_of(n)))
            initial[state_name(name)] = (
                after.start(name) if name in period.changes else kept
            ) * size
        return initial


def read_network(contents: Contents) -> Network:
    """The model, in which whatever changes during an experiment is a state."""
    network = Network(contents.document, renamed=contents.renamed)
    periods = [period for protocol in contents.protocols for period in protocol.periods]
    varying: list[str] = []
    if any(period.time == -math.inf for period in periods):
        # Every species outlasts a pre-equilibration, even one that no reaction changes.
        varying += (species.getId() for species in network.model.species)
    if contents.version == 2:
        # Events and compartments must see a constant change, so there it has to be a state too.
        watched = network.model.getNumEvents() or network.diluted
        for protocol in contents.protocols:
            for previous, period in zip(protocol.periods, protocol.periods[1:], strict=False):
                plain = previous.time == -math.inf and not watched
                lasting = all(
                    set(names_in([value])) <= contents.parameters.keys()
                    for value in period.changes.values()
                )
                if not (plain and lasting):
                    varying += period.changes
    return Network(contents.document, varying, contents.renamed)
