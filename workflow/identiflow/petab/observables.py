"""From an experiment's measurements to the outputs that its model must give, and their series."""

import math
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby

import casadi as ca
import numpy as np

from identiflow.arrays import Array
from identiflow.errors import InputError, suggestion
from identiflow.models.ode.symbols import defined
from identiflow.models.ode.system import TIME, names_in
from identiflow.models.sbml.network import Network, substitute
from identiflow.models.sbml.setting import Setting
from identiflow.petab.contents import LOG_OF_BASE, Contents, Measurement, Overrides, Protocol
from identiflow.problem.experiment import Series
from identiflow.problem.noise import Noise
from identiflow.problem.noise.families import family_named

_BUILT_IN = {
    TIME.name(): TIME,
    "time": TIME,
    "t": TIME,
    "pi": ca.SX(math.pi),
    "true": ca.SX(1),
    "false": ca.SX(0),
}


@dataclass(frozen=True)
class Readout:
    """What one experiment measures."""

    outputs: list[tuple[ca.SX, Array]]
    """Formulas and their times: predictions, and any noise that is neither a number nor a name."""
    series: tuple[Series, ...]
    predictions: list[ca.SX]
    """Each distinct formula of a prediction, before any transformation."""
    spreads: list[ca.SX]
    """The formula of each one's noise."""


class Observables:
    """The observable table, in the network's formulas."""

    def __init__(self, contents: Contents, network: Network) -> None:
        self._observables, self._network = contents.observables, network
        self._parameters = contents.parameters
        targets = (name for changes in contents.conditions for name in changes)
        self._known = {*network.elements, *contents.parameters, *targets}
        self._filled: dict[Overrides, list[ca.SX]] = {}

    def readout(self, protocol: Protocol, setting: Setting) -> Readout:
        grouped: dict[str, list[Measurement]] = defaultdict(list)
        for measurement in protocol.measurements:
            grouped[measurement.overrides.observable].append(measurement)
        distinct = list(dict.fromkeys(m.overrides for m in protocol.measurements))
        bound = setting.bind([formula for each in distinct for formula in self.formulas(each)])
        means = dict(zip(distinct, bound[::2], strict=True))
        spreads = dict(zip(distinct, bound[1::2], strict=True))

        outputs: list[tuple[ca.SX, Array]] = []

        def add(own: list[Measurement], formulas: dict[Overrides, ca.SX]) -> slice:
            start = sum(len(times) for _, times in outputs)
            for overrides, run in groupby(own, key=lambda measurement: measurement.overrides):
                outputs.append((formulas[overrides], np.array([m.time for m in run])))
            return slice(start, start + len(own))

        series = []
        for name, observable in self._observables.items():
            if not (own := grouped.get(name)):
                continue
            times, observed = np.array([(m.time, m.value) for m in own]).T.copy()
            predicted, offset = {m.overrides: means[m.overrides] for m in own}, 0.0
            if unit := LOG_OF_BASE.get(observable.transformation):
                predicted = {key: ca.log(mean) / unit for key, mean in predicted.items()}
                offset, observed = float(np.log(observed * unit).sum()), np.log(observed) / unit
            what = f"observable {name}, on its scale in {protocol.name},"
            rows = add(own, {key: defined(mean, what) for key, mean in predicted.items()})
            sigma = _plain_noise(own, {key: spreads[key] for key in predicted}, self._parameters)
            if isinstance(sigma, np.ndarray) and not ((sigma > 0) & np.isfinite(sigma)).all():
                raise InputError(f"the noise of {name} in {protocol.name} must be positive")
            family = family_named(observable.distribution)
            noise = Noise(add(own, spreads) if sigma is None else sigma, family=family)
            series.append(Series(name, rows, times, observed, noise, offset))
        return Readout(outputs, tuple(series), list(means.values()), list(spreads.values()))

    def formulas(self, overrides: Overrides) -> list[ca.SX]:
        """The prediction and the noise, with these values in their placeholders."""
        if overrides not in self._filled:
            observable = self._observables[overrides.observable]
            values = dict(zip(observable.placeholders, overrides.values, strict=True))
            self._filled[overrides] = self._resolve(
                [observable.formula, observable.noise], values, overrides.observable, ()
            )
        return self._filled[overrides]

    def _resolve(
        self, formulas: list[ca.SX], values: dict[str, ca.SX], where: str, within: tuple[str, ...]
    ) -> list[ca.SX]:
        def meaning(name: str) -> ca.SX:
            if name in values:
                return self._resolve([values[name]], {}, where, within)[0]
            if name in self._known:
                return self._network.value(name)
            if name in self._observables and name not in within:
                inner = self._observables[name].formula
                return self._resolve([inner], values, where, (*within, name))[0]
            if name in _BUILT_IN:
                return _BUILT_IN[name]
            raise InputError(
                f"observable {where} uses '{name}', which neither the SBML nor a table defines; "
                + suggestion(name, sorted(self._known))
            )

        return substitute(formulas, meaning)


def _plain_noise(
    own: list[Measurement], spreads: dict[Overrides, ca.SX], parameters: Collection[str]
) -> Array | str | None:
    """The noise as numbers or as one parameter's name, if it is that simple."""
    if all(spread.is_constant() for spread in spreads.values()):
        numbers = {overrides: float(spread) for overrides, spread in spreads.items()}
        return np.array([numbers[measurement.overrides] for measurement in own])
    name, *others = names_in(spreads.values())
    bare = all(spread.is_symbolic() for spread in spreads.values())
    return name if bare and not others and name in parameters else None
