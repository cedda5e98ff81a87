"""Lets the data choose their noise, and makes the intervals allow for what they leave open.

The best account of the noise gives the estimate. Those near it stay as rivals, so that an interval
holds every value that fits under any of them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from identiflow.arrays import Array
from identiflow.methods.noise.standings import Comparison, Standings
from identiflow.methods.noise.trials import Trial, Trials
from identiflow.methods.noise.widening import widening
from identiflow.methods.optimise import minimise
from identiflow.problem.noise.accounts import Account, undecided, with_accounts
from identiflow.problem.problem import Problem

STANDING = 3.0
"""An account this far behind the best is e³, or 20 times, less likely, and is dropped."""
LEAST_LEAD = 0.1
"""No rival comes closer than this, so that the estimate is the leader's alone."""
FEWEST_TO_CHOOSE = 2
"""With fewer points to spare, the residuals say nothing of the noise."""


@dataclass(frozen=True)
class NoiseChoice:
    """What the fit's residuals showed. With the declared problem, it gives the one to use."""

    accounts: Mapping[str, Sequence[Account]] = field(default_factory=dict)
    """For each output whose noise the data chose: the account taken, and then its rivals."""
    temperature: float = 1.0
    """Divides the objective, to allow for correlated residuals."""
    correlation: float = 0.0
    """The correlation that the temperature allows for."""

    def applied(self, problem: Problem) -> Problem:
        if not self.accounts and self.temperature == 1:
            return problem
        return with_accounts(problem, self.accounts, self.temperature)


@dataclass(frozen=True)
class Chosen:
    choice: NoiseChoice
    fits: Array
    """The best point under the accounts taken and then under each rival, in the coordinates of
    the problem that `choice` gives."""


def can_choose(problem: Problem) -> bool:
    """Whether it has an output whose noise is undecided, and the points to spare for that."""
    spare = len(problem.observed) - int(np.sum(~problem.of_noise))
    return bool(undecided(problem)) and spare >= FEWEST_TO_CHOOSE


def choose(
    problem: Problem, starts: Sequence[Array] | Array, standings: Standings | None = None
) -> Chosen:
    """The noise of a declared problem, whose best fit is the first of the `starts`.

    `standings` are those of a whole study, if the choice is not this problem's alone.
    """
    if not (can_choose(problem) or standings):
        return Chosen(NoiseChoice({}, *widening(problem, starts[0])), starts[0][None])
    comparison = Comparison(problem, starts)
    trials, standings = comparison.trials, standings or comparison.standings()
    kinds = {name: min(standings[name], key=standings[name].__getitem__) for name in trials.outputs}
    leader = comparison.trial(kinds)
    temperature, correlation = widening(leader.problem, leader.x)
    rivals = [
        (name, comparison.trial(kinds | {name: kind}), behind)
        for name in kinds
        for kind, behind in standings[name].items()
        if kind != kinds[name] and behind < STANDING
    ]
    accounts = {name: [account] for name, account in leader.accounts.items()}
    fits = [leader.x]
    if rivals:
        floor, settled = _restricted_fit(trials, leader, leader, temperature)
        accounts = {name: [account] for name, account in settled.accounts.items()}
        for name, rival, behind in rivals:
            value, own = _restricted_fit(trials, rival, leader, temperature)
            if not np.isfinite(value + floor):
                continue
            lead = max(behind / temperature, LEAST_LEAD)
            handicaps = (leader.nll - rival.nll) / temperature + lead, floor - value + lead
            accounts[name].append(replace(own.accounts[name], handicaps=handicaps))
            fits.append(trials.placed({name: settled.accounts[name]}, own.x))
    return Chosen(NoiseChoice(accounts, temperature, correlation), np.array(fits))


def _restricted_fit(
    trials: Trials, trial: Trial, leader: Trial, temperature: float
) -> tuple[float, Trial]:
    """A trial's best value in the objective that later methods use, and where it lies.

    There every rival shares the REML term of the leader.
    """
    problem = with_accounts(
        trials.problem, {n: [a] for n, a in trial.accounts.items()}, temperature
    )
    experiments = []
    for own, led in zip(problem.experiments, leader.restricted.experiments, strict=True):
        pairs = zip(own.series, led.series, strict=True)
        series = tuple(replace(s, restriction=lead.restriction) for s, lead in pairs)
        experiments.append(replace(own, series=series))
    problem = problem.over(experiments)
    end = minimise(problem.linearise, trial.x, problem, tolerance=1e-3)
    return end.value, replace(trial, accounts=trials.read(trial.accounts, end.x), x=end.x)
