"""How far each account of the noise lies behind the best.

An account is scored by its marginal likelihood, which unlike the likeliest fit does not favour one
that lets the model chase a few points.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from identiflow.arrays import Array
from identiflow.methods.adequacy import CURVE_LEVEL
from identiflow.methods.noise.residuals import Residuals
from identiflow.methods.noise.shape import gain_at, smooth_gain
from identiflow.methods.noise.trials import Trial, Trials
from identiflow.methods.profile.axis import THRESHOLD
from identiflow.problem.noise.accounts import KINDS, Kind, undecided
from identiflow.problem.problem import Problem

Standings = dict[str, dict[Kind, float]]
"""For each output, minus the log odds of each kind that its data admit, against the best."""

PRIORS: dict[Kind, float] = {
    "constant": 0.0,
    "counts": -3.0,
    "lognormal": 0.0,
    "proportional": 0.0,
    "combined": 0.5,
}
"""Minus the log of prior odds. Whole numbers are likely to be counts. Of equals, the first wins."""
FLOOR_COST = 1.5
"""What `combined` noise pays for the floor that it has fitted."""
STANDING = THRESHOLD
"""An account this far behind the best is 7 times less likely. It is dropped, since not even its
best fit would lie within a 95% interval."""
HOPELESS = 12.0
"""An account this far behind is given no second look."""


def leaders(standings: Standings, problem: Problem) -> dict[str, Kind]:
    """The best kind for each of the problem's undecided outputs."""
    return {
        name: min(standings[name], key=standings[name].__getitem__) for name in undecided(problem)
    }


def pooled(each: Sequence[Standings], problems: Sequence[Problem]) -> Standings:
    """The standings of a whole study, from those of some of its `problems`."""
    total: Standings = {}
    for problem in problems:
        for name, output in undecided(problem).items():
            kinds = total.get(name, PRIORS)
            total[name] = {kind: PRIORS[kind] for kind in kinds if output.admits(kind)}
    for name, kinds in total.items():
        for kind in kinds:
            kinds[kind] += sum(own[name][kind] - PRIORS[kind] for own in each if name in own)
    return {name: _from_best(kinds) for name, kinds in total.items()}


def _from_best(scores: Mapping[Kind, float]) -> dict[Kind, float]:
    return {kind: score - min(scores.values()) for kind, score in scores.items()}


class Comparison:
    """The trials of a declared problem, whose best fit is the first of the `starts`.

    The others are for noise that weighs the data so differently that its best fit may lie in
    another valley.
    """

    def __init__(self, problem: Problem, starts: Sequence[Array] | Array) -> None:
        self.trials, self._starts = Trials(problem), list(starts)
        self._admitted = {
            name: [kind for kind in KINDS if output.admits(kind)]
            for name, output in self.trials.outputs.items()
        }
        self._found: dict[tuple[Kind, ...], Trial] = {}
        self._scores: dict[tuple[Kind, ...], float] = {}

    def trial(self, kinds: Mapping[str, Kind]) -> Trial:
        """The fit under these kinds, from whichever start or earlier trial suits them best."""
        if (key := self._key(kinds)) not in self._found:
            latest = [trial.x for trial in self._found.values()][-len(KINDS) :]
            leading = [self._leader().x] if self._found else []
            trial = self._found[key] = self.trials.fit(kinds, [*self._starts, *leading, *latest])
            score = (
                trial.nll + sum(PRIORS[kind] for kind in key) + FLOOR_COST * key.count("combined")
            )
            self._scores[key] = (
                score + _occam(trial.problem, trial.x) if score < math.inf else score
            )
        return self._found[key]

    def standings(self) -> Standings:
        """Tries each kind for all outputs at once, and then changes one output at a time."""
        everywhere = {kind: self.trial(self._everywhere(kind)) for kind in KINDS}
        tried = 0
        while len(self._admitted) > 1 and tried < len(self._found):
            tried = len(self._found)
            for name, admitted in self._admitted.items():
                for kind in admitted:
                    self._change(name, kind, everywhere[kind].x)
        scores = self._allowing_for_misfit()
        lead = self._found[min(scores, key=scores.__getitem__)].kinds
        best = scores[self._key(lead)]
        return {
            name: {
                kind: min(scores.get(self._key(lead | {name: kind}), math.inf) - best, HOPELESS)
                for kind in admitted
            }
            for name, admitted in self._admitted.items()
        }

    def _key(self, kinds: Mapping[str, Kind]) -> tuple[Kind, ...]:
        return tuple(kinds[name] for name in self._admitted)

    def _leader(self) -> Trial:
        return self._found[min(self._scores, key=self._scores.__getitem__)]

    def _everywhere(self, kind: Kind) -> dict[str, Kind]:
        """This kind for each output that admits it, and the nearest to it for the rest."""
        nearest: Kind = "constant" if kind == "counts" else "combined"
        return {name: kind if kind in own else nearest for name, own in self._admitted.items()}

    def _change(self, name: str, kind: Kind, start: Array) -> None:
        """Fits the leader with one output's kind changed, unless that starts far behind."""
        leader, guess = self._leader(), self.trials.guess
        kinds = leader.kinds | {name: kind}
        if self._key(kinds) not in self._found:
            cost = min(guess(kinds, x)[1] for x in (leader.x, start))
            if cost < guess(leader.kinds, leader.x)[1] + HOPELESS:
                self.trial(kinds)

    def _allowing_for_misfit(self) -> dict[tuple[Kind, ...], float]:
        """The scores, each with credit for what a clear miss of the model would explain.

        Otherwise noise that is large just where a wrong model misses would win, and hide the miss.
        """
        scores, clear = dict(self._scores), gain_at(CURVE_LEVEL)
        near = [key for key, score in scores.items() if score < min(scores.values()) + HOPELESS]
        for key in near if len(near) > 1 else ():
            residuals = Residuals.of(self._found[key].problem, self._found[key].x)
            scores[key] -= max(smooth_gain(residuals)[0] - clear, 0) / 2
        return scores


def _occam(problem: Problem, x: Array) -> float:
    """Half the log determinant of the model's information, which Laplace's method adds to the
    cost of the best fit. The bounds stand in for a prior where the data say nothing."""
    model = ~problem.of_noise
    with np.errstate(all="ignore"):
        root = problem.information(x)[:, model] * (problem.upper - problem.lower)[model]
    root = np.nan_to_num(root, posinf=0.0, neginf=0.0)
    return float(np.log1p(np.linalg.svd(root, compute_uv=False) ** 2 / 12).sum() / 2)
