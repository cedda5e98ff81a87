"""Makes a PEtab problem's model anew, for other outputs, times and conditions."""

import math
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import casadi as ca

from identiflow.errors import InputError
from identiflow.models.formula.scope import Scope
from identiflow.models.formula.settings import FormulaCondition
from identiflow.models.ode.equations import BUILT_IN
from identiflow.models.ode.symbols import symbol
from identiflow.models.sbml.equations import refuse_unsettable
from identiflow.models.sbml.network import substitute
from identiflow.petab.contents import LOG_OF_BASE, Overrides, Period, Protocol
from identiflow.petab.observables import Observables
from identiflow.petab.study import read_contents
from identiflow.petab.systems import Systems, read_network
from identiflow.problem.experiment import Experiment
from identiflow.problem.noise import Noise
from identiflow.problem.noise.families import family_named
from identiflow.problem.rebuild import Condition, Outputs, Rebuilder, unobserved
from identiflow.problem.study import Study


class PetabRebuilder(Rebuilder):
    """Observables are given before any transformation, as their measurements are."""

    quick_proposals = 0

    def __init__(self, study: Study, path: Path) -> None:
        super().__init__(study)
        contents = self._contents = read_contents(path)
        self._network, self._free = read_network(contents), study.problems["data"].names
        self._systems = Systems(contents, self._network, self._free)
        self._observables = Observables(contents, self._network)
        self._protocols = {protocol.name: protocol for protocol in contents.protocols}
        self._set = {name for changes in contents.conditions for name in changes}
        names = (*self._network.elements, *contents.parameters, *self._set)
        self._scope = Scope(BUILT_IN | {name: symbol(name) for name in names}, {})
        self.origin = max(_start(protocol).time for protocol in contents.protocols)

    def predicted(self, curve: str, outputs: Outputs, condition: Condition) -> Experiment:
        condition.check(list(self._protocols))
        if condition.like is None and len(self._protocols) > 1:
            raise InputError("say which of the problem's conditions it is `like`")
        protocol = self._protocols[condition.like or next(iter(self._protocols))]
        system, setting = self._systems.of(self._periods(protocol, condition))
        means, spreads, noises = [], [], {}
        row = sum(len(times) for _, times in outputs)
        for place, (text, times) in enumerate(outputs):
            if not (observable := self._contents.observables.get(text)):
                written = self._scope.parse(text, f"'{text}'")
                means.append((setting.bind(substitute([written], self._network.value))[0], times))
                continue
            mean, spread = setting.bind(self._observables.formulas(self._overrides(text, protocol)))
            means.append((mean, times))
            unit = LOG_OF_BASE.get(observable.transformation)
            if unit and observable.distribution != "normal":
                continue  # no family is Laplace's in the logarithm
            family = family_named("lognormal" if unit else observable.distribution)
            noises[place] = Noise(slice(row, row := row + len(times)), family=family)
            spreads.append((spread * ca.SX(unit or 1.0), times))
        new = unobserved(system.model([*means, *spreads], self._free), outputs)
        series = (replace(s, noise=noises.get(i, s.noise)) for i, s in enumerate(new.series))
        return self.check(curve, replace(new, series=tuple(series)))

    def _periods(self, protocol: Protocol, condition: Condition) -> tuple[Period, ...]:
        """The changes take effect at the start, after any pre-equilibration."""
        texts, start = condition.read(FormulaCondition).parameters, _start(protocol)
        refuse_unsettable(self._network, texts.keys() - self._set, "parameters")
        changes = {n: self._scope.parse(text, f"the value of {n}") for n, text in texts.items()}
        changed = Period(start.time, {**start.changes, **changes})
        return tuple(changed if period is start else period for period in protocol.periods)

    def proposals(self, curve: str) -> dict[str, dict[str, Any]]:
        """Each species, under the condition that was measured most."""
        most = max(self._contents.protocols, key=lambda protocol: len(protocol.measurements)).name
        under = f" under {most}" * (len(self._protocols) > 1)
        return {
            f"measuring {name}{under}": {"outputs": [name], "condition": most}
            for name in self._network.states.values()
        }

    def _overrides(self, name: str, protocol: Protocol) -> Overrides:
        """What most of this observable's measurements put in its placeholders."""
        for protocols in ([protocol], self._contents.protocols):
            every = (m.overrides for one in protocols for m in one.measurements)
            if counts := Counter(own for own in every if own.observable == name):
                return counts.most_common(1)[0][0]
        if self._contents.observables[name].placeholders:
            raise InputError(f"no measurement fills the placeholders of {name}")
        return Overrides(name, ())


def _start(protocol: Protocol) -> Period:
    return next(period for period in protocol.periods if period.time > -math.inf)
