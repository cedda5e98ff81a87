"""Several curves' problems as one, with some parameters shared."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from identiflow.arrays import Array
from identiflow.errors import InputError
from identiflow.problem.experiment import Experiment
from identiflow.problem.linearisation import Linearisation
from identiflow.problem.parameters import Parameter
from identiflow.problem.problem import Problem
from identiflow.problem.ranges import with_bounds


class Tempered(Problem):
    """A problem whose objective is divided by `temperature`, which raises every threshold."""

    def __init__(self, problem: Problem, temperature: float) -> None:
        super().__init__(
            problem.parameters, problem.experiments, problem.quantities, twins=problem.twins
        )
        self.temperature = temperature
        if self._sparse:  # a rank would take a dense SVD of every cell's parameters
            self.accuracy = math.inf

    def objective(self, x: Array, outputs: Sequence[Array] = ()) -> Array:
        return super().objective(x, outputs) / self.temperature

    def linearise(self, x: Array) -> Linearisation:
        at, scale = super().linearise(x), 1 / self.temperature
        root = at.root
        scaled = (lambda: math.sqrt(scale) * root()) if root else None
        return Linearisation(scale * at.value, scale * at.gradient, scale * at.curvature, scaled)

    def fix(self, values: Mapping[str, float]) -> Problem:
        return Tempered(super().fix(values), self.temperature)

    def over(self, experiments: Sequence[Experiment]) -> Problem:
        return Tempered(super().over(experiments), self.temperature)

    def redeclared(self, parameters: Sequence[Parameter]) -> Problem:
        return Tempered(super().redeclared(parameters), self.temperature)

    def sharpened(self) -> Problem:
        return self if self._sparse else super().sharpened()


def own_name(parameter: str, curve: str) -> str:
    """What one curve's own copy of a parameter is called in a joint problem."""
    return f"{parameter}[{curve}]"


def shared_parameters(problems: Collection[Problem], shared: Collection[str]) -> list[Parameter]:
    """A search range spans those of all the curves. An apparatus's range must suit each of them."""
    parameters = []
    for name in shared:
        copies = [problem.free[problem.names.index(name)] for problem in problems]
        lows, highs = [p.lower for p in copies], [p.upper for p in copies]
        physical = copies[0].role == "nuisance"
        lower, upper = (max(lows), min(highs)) if physical else (min(lows), max(highs))
        if lower >= upper:
            raise InputError(f"shared: no value of '{name}' is in the range of every curve")
        value = min(max(copies[0].value, lower), upper)
        lowest = copies[lows.index(min(lows))]  # if any curve's may be negative, this one may
        parameters.append(replace(lowest, value=value, lower=lower, upper=upper))
    return parameters


def join(problems: Mapping[str, Problem], shared: Collection[str]) -> Problem:
    """The shared parameters come first, then each curve's own in their order.

    Each curve keeps any REML term that it has. Derived quantities are kept if they depend on
    shared parameters alone.
    """
    parameters, experiments = shared_parameters(problems.values(), shared), []
    # A derived quantity leaves its log scale if a shared parameter does.
    ranges = {p.name: (p.lower, p.upper) for p in parameters}
    first = with_bounds(next(iter(problems.values())), ranges)
    inputs = {name for quantity in first.quantities for name in quantity.formula.inputs}
    # A derived quantity may use a fixed parameter, unless that is each curve's own, as a dose is.
    fixed = [p for p in first.parameters if p.fixed and p.name in inputs]
    held = [problem.values(problem.start) for problem in problems.values()]
    parameters += [p for p in fixed if all(values[p.name] == p.value for values in held)]
    common = {p.name for p in parameters}
    for curve, problem in problems.items():
        own = [p for p in problem.parameters if p.name not in common]
        names = {p.name: own_name(p.name, curve) for p in own}
        parameters += [replace(p, name=names[p.name]) for p in own]
        experiments += [_renamed(experiment, names) for experiment in problem.experiments]
    return Problem(
        parameters,
        experiments,
        [q for q in first.quantities if common.issuperset(q.formula.inputs)],
        twins=first.twins if all(common.issuperset(twin) for twin in first.twins) else (),
    )


def _renamed(experiment: Experiment, names: Mapping[str, str]) -> Experiment:
    series = [replace(one, noise=one.noise.renamed(names)) for one in experiment.series]
    return replace(experiment, series=tuple(series), mapping={**experiment.mapping, **names})
