"""An SBML model under one condition: its constants' values, and where its states start."""

from collections.abc import Collection, Mapping, Sequence

import casadi as ca

from identiflow.models.ode.jumps import Event
from identiflow.models.ode.system import TIME, System, symbol
from identiflow.models.sbml.events import bind_event
from identiflow.models.sbml.network import Memo, Network, state_name, substitute, symbol_of


class Setting:
    """The network when it starts at `time`, with some of the file's values replaced.

    The study's `parameters` stay symbols. `changes` are formulas in plain names, which stand for
    their own starting values; in `k: 2*k`, the inner k is what k would otherwise be. Initial
    assignments follow both. `later` gives constants other values once the start is past, as
    formulas in the time and in the other constants.
    """

    def __init__(
        self,
        network: Network,
        parameters: Collection[str],
        changes: Mapping[str, ca.SX],
        time: float = 0.0,
        later: Mapping[str, ca.SX] = {},
    ) -> None:
        self.network, self.time = network, time
        self._parameters, self._changes, self._later = parameters, changes, later
        self._start = Memo(self._derive)

    def bind(self, formulas: list[ca.SX], unbound: Collection[str] = ()) -> list[ca.SX]:
        """The network's formulas in the time, the states and the study's parameters alone."""

        def meaning(name: str) -> ca.SX:
            if name in self.network.states or name in unbound or name == TIME.name():
                return symbol_of(name)
            if name in self._later:
                return substitute([self._later[name]], constant)[0]
            return self._start(name)

        def constant(name: str) -> ca.SX:
            return TIME if name == TIME.name() else self._start(name)

        return substitute(formulas, meaning)

    def start(self, name: str) -> ca.SX:
        """The starting value of what a name means."""
        return substitute([self.network.value(name)], self._start)[0]

    def system(self, events: Sequence[Event]) -> System:
        """The equations, with the network's `events`."""
        states = list(self.network.states)
        rates = self.bind([self.network.rates[state] for state in states])
        return System(
            dict(zip(states, rates, strict=True)),
            {state: self._start(state) for state in states},
            start=self.time,
            events=[bind_event(event, self.bind) for event in events],
        )

    def _derive(self, key: str) -> ca.SX:
        """The starting value of a symbol of the network."""
        if key == TIME.name():
            return ca.SX(self.time)
        name = self.network.states.get(key, key)
        if name in self._changes:
            (value,) = substitute(
                [self._changes[name]], lambda n: self._unchanged(n) if n == name else self.start(n)
            )
        else:
            value = self._unchanged(name)
        if key == state_name(name) and self.network.holds_amount(name):
            return value * self.start(self.network.diluted[name])
        return value

    def _unchanged(self, name: str) -> ca.SX:
        if name in self._parameters:
            return symbol(name)
        stated = self.network.stated(name)
        return stated if stated.is_constant() else substitute([stated], self._start)[0]
