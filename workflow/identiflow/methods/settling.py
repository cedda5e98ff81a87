"""What follows the search: default bounds are moved out of the way, and the noise is chosen."""

from dataclasses import dataclass, replace

import numpy as np

from identiflow.methods.fit import Estimate
from identiflow.methods.noise.choice import NoiseChoice, choose
from identiflow.methods.noise.together import StudyNoise
from identiflow.methods.ranges import Search, settle
from identiflow.methods.signs import clearly_negative, terms
from identiflow.problem.problem import Problem
from identiflow.problem.ranges import with_bounds


@dataclass(frozen=True)
class Settled:
    declared: Problem
    """With its final bounds, and the noise that it was declared with."""
    noise: NoiseChoice
    best: Estimate
    """Of `problem`."""

    @property
    def problem(self) -> Problem:
        """What later methods use, but for its REML term."""
        return self.noise.applied(self.declared)


def settled(
    problem: Problem,
    best: Estimate,
    search: Search,
    rng: np.random.Generator,
    study: StudyNoise | None = None,
) -> Settled:
    """From a declared problem and its best fit. `study` is what many curves chose together."""
    found = _with_noise(*settle(problem, best, search), search, rng, study)
    pairs = zip(problem.free, found.declared.free, strict=True)
    signed = {before.name for before, after in pairs if before.scale != after.scale}
    negative = signed - {*terms(found.problem, found.best.likeliest, signed)}
    if not negative or found.problem is found.declared:
        return found
    if clearly_negative(found.problem, found.best.likeliest, negative):
        return found
    # Only the noise that the data have since rejected spoke for these signs.
    return _with_noise(*settle(problem, best, search, signs=False), search, rng, study)


def _with_noise(
    problem: Problem,
    best: Estimate,
    search: Search,
    rng: np.random.Generator,
    study: StudyNoise | None,
) -> Settled:
    """Chooses the noise of a problem whose bounds are settled, and settles them again."""
    first = Settled(problem, *choose(problem, best, rng, study))
    if (noisy := first.problem) is problem:
        return first
    # Other noise, or a wider interval, can reach bounds that were out of the way before.
    wider, moved = settle(noisy, first.best, search)
    bounds = {p.name: (p.lower, p.upper) for p in wider.free if p.role != "noise"}
    problem = with_bounds(problem, bounds)
    if moved is first.best:
        return replace(first, declared=problem)
    start = np.where(problem.of_noise, problem.start, moved.likeliest)
    if not (again := search(problem, [start])):
        return first
    again = replace(again, alternatives=np.insert(again.alternatives, 1, start, axis=0))
    return Settled(problem, *choose(problem, again, rng, study))
