"""Models that the config gives for `compare`: a study's `variants`, and other studies."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from identiflow.arrays import Array
from identiflow.errors import InputError
from identiflow.problem.problem import Problem
from identiflow.problem.study import Study, Variant


class Given(Variant):
    whole = True

    def __init__(self, name: str, problems: list[Problem]) -> None:
        self.name = self.words = self.family = name
        self.request = f"the model of {name}"
        self.problems = problems

    def problem(self, curve: int) -> Problem:
        return self.problems[curve]

    def guesses(self, curve: int, problem: Problem, simpler: Mapping[str, float]) -> list[Array]:
        """Parameters of the same name start where the other model's fit left them."""
        values = [np.clip(simpler.get(p.name, p.value), p.lower, p.upper) for p in problem.free]
        return [problem.coordinates(np.array(values))]

    def alone(self, curve: int) -> "Given":
        return Given(self.name, [self.problems[curve]])

    def extends(self, earlier: Variant) -> bool:
        """Going by the names of the parameters, which is all that two models have in common."""
        assert isinstance(earlier, Given)
        return set(earlier.problems[0].used) < set(self.problems[0].used)


def with_variants(name: str, study: Study, others: Mapping[str, Study]) -> Study:
    """The study with itself and these as its variants, those with the fewest parameters first."""
    if name in others:
        raise InputError(f"variants: '{name}' is the name of the study itself; rename the variant")
    variants = [Given(name, list(study.problems.values()))]
    for label, other in others.items():
        if other.problems.keys() != study.problems.keys():
            raise InputError(f"compare: '{label}' has other curves, so it cannot be compared")
        pairs = [(own, other.problems[curve]) for curve, own in study.problems.items()]
        if study.simulated and other.simulated:
            pairs = [(own, _with_data_of(own, problem)) for own, problem in pairs]
        if not all(_same_data(*pair) for pair in pairs):
            raise InputError(
                f"compare: '{label}' is fitted to other data, so it cannot be compared; give both "
                "the same measurements, and any transformation of them as `noise`"
            )
        variants.append(Given(label, [problem for _, problem in pairs]))
    variants.sort(key=lambda variant: len(variant.problems[0].used))
    return replace(study, variants=variants, own_variant=name, implied=(*study.implied, "compare"))


def _same_data(one: Problem, other: Problem) -> bool:
    """Two models may call their outputs differently, and list them in another order."""
    return np.array_equal(np.sort(one.observed), np.sort(other.observed))


def _with_data_of(own: Problem, other: Problem) -> Problem:
    """A variant is fitted to the data that the study's own model has simulated."""

    def layout(problem: Problem) -> list[list[tuple[slice, list[float]]]]:
        return [[(s.rows, s.times.tolist()) for s in e.series] for e in problem.experiments]

    if layout(own) != layout(other):
        return other
    pairs = zip(own.experiments, other.experiments, strict=True)
    experiments = [replace(theirs, series=ours.series) for ours, theirs in pairs]
    return Problem(other.parameters, experiments, twins=other.twins)
