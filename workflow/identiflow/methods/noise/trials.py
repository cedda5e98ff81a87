"""Fits of one problem under each account of its noise."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from identiflow.arrays import Array
from identiflow.methods.optimise import minimise
from identiflow.methods.search.fits import SAME_OPTIMUM
from identiflow.problem.noise.accounts import Account, Kind, Undecided, undecided, with_accounts
from identiflow.problem.problem import Problem

FLOORS = 15
"""Values of the floor of `combined` noise that are tried."""
RESCALINGS = 3
"""Rounds that bring the spread of counts near its best. For other noise, one is exact."""
DIGIT = 0.4
"""A normal density with this SD peaks at 1. No narrower one can stand for a value rounded to 0."""


@dataclass(frozen=True)
class Trial:
    accounts: Mapping[str, Account]
    problem: Problem
    x: Array
    nll: float

    @property
    def kinds(self) -> dict[str, Kind]:
        return {name: account.kind for name, account in self.accounts.items()}

    @cached_property
    def restricted(self) -> Problem:
        return self.problem.restricted(self.x)


class Trials:
    """Fits a declared problem under any accounts of its undecided outputs."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.outputs = undecided(problem)
        self._columns = {n: problem.names.index(o.declared.name) for n, o in self.outputs.items()}
        self._predicted: dict[bytes, dict[str, list[Array]]] = {}

    def guess(self, kinds: Mapping[str, Kind], x: Array) -> tuple[dict[str, Account], float]:
        """The best accounts of these kinds for the predictions at `x`, and what they cost."""
        means = self._means(x)
        with np.errstate(all="ignore"):
            found = {n: _best(self.outputs[n], kind, means[n]) for n, kind in kinds.items()}
        return {n: pair[0] for n, pair in found.items()}, sum(pair[1] for pair in found.values())

    def fit(self, kinds: Mapping[str, Kind], starts: Sequence[Array]) -> Trial:
        """The fit from whichever start suits these kinds best."""
        guesses = [(self.guess(kinds, x), x) for x in starts]
        # Of solutions that are equally good, as when two rates can swap, the first stays first.
        enough = min(cost for (_, cost), _ in guesses) + SAME_OPTIMUM
        (accounts, _), x = next(guess for guess in guesses if not guess[0][1] > enough)
        trial = self._fit(accounts, x)
        if "combined" in kinds.values() and trial.nll < math.inf:
            # The floor is no parameter of the fit, so the two take turns.
            again = self.guess(kinds, trial.x)[0]
            if any(again[name].floor != accounts[name].floor for name in kinds):
                return min(trial, self._fit(again, trial.x), key=lambda found: found.nll)
        return trial

    def placed(self, accounts: Mapping[str, Account], x: Array) -> Array:
        """The point with these accounts' spreads."""
        x = x.copy()
        for name, account in accounts.items():
            x[self._columns[name]] = math.log(account.spread)
        return x

    def read(self, accounts: Mapping[str, Account], x: Array) -> dict[str, Account]:
        """The accounts with this point's spreads."""
        return {n: replace(a, spread=math.exp(x[self._columns[n]])) for n, a in accounts.items()}

    def _fit(self, accounts: Mapping[str, Account], x: Array) -> Trial:
        problem = with_accounts(self.problem, {name: [a] for name, a in accounts.items()})
        end = minimise(problem.linearise, self.placed(accounts, x), problem, tolerance=1e-3)
        return Trial(self.read(accounts, end.x), problem, end.x, end.value)

    def _means(self, x: Array) -> dict[str, list[Array]]:
        if (key := x.tobytes()) not in self._predicted:
            means: dict[str, list[Array]] = {name: [] for name in self.outputs}
            for experiment, values in self.problem.each(x):
                with np.errstate(all="ignore"):
                    outputs = experiment.outputs(values)
                for series in experiment.series:
                    if series.noise.chosen:
                        means[series.name].append(outputs[series.rows])
            self._predicted[key] = means
        return self._predicted[key]


def _best(output: Undecided, kind: Kind, means: Sequence[Array]) -> tuple[Account, float]:
    """The account of this kind that suits these predictions, and its negative log-likelihood."""
    parameter = output.parameter(Account(kind))
    floors = _floors(output.observed)[:, None] if kind == "combined" else np.zeros((1, 1))
    noises = [output.noise(series, Account(kind)) for series in output.series]
    shapes = [
        np.hypot(floors, mean) if noise.proportional else np.ones((1, 1))
        for noise, mean in zip(noises, means, strict=True)
    ]
    count = max(sum(series.counted for series in output.series), 1)
    spreads = np.full(floors.shape, parameter.value)
    for last in [False] * (RESCALINGS if kind == "counts" else 1) + [True]:
        squares, sizes = np.zeros((2, len(floors)))
        for series, noise, mean, shape in zip(output.series, noises, means, shapes, strict=True):
            r, t = noise.family.terms(series.observed, mean, spreads * shape)
            squares += np.sum(r * r, axis=-1)
            sizes += np.broadcast_to(t, r.shape).sum(axis=-1)
        if not last:
            spreads = spreads * np.sqrt(squares[:, None] / count)
            spreads = np.clip(np.nan_to_num(spreads), parameter.lower, parameter.upper)
    costs = np.fmin(squares / 2 + sizes, np.inf)
    best = int(costs.argmin())
    return Account(kind, float(spreads[best, 0]), float(floors[best, 0])), float(costs[best])


def _floors(observed: Array) -> Array:
    """From where the noise is all but proportional to where it is all but constant."""
    sizes = np.abs(observed[observed != 0]) if observed.any() else np.ones(1)
    # The relative part is seldom above 1, so the constant part is then about DIGIT digits or more.
    least = sizes.min() if observed.all() else sizes.min() / DIGIT
    return np.geomspace(least, max(sizes.max(), 2 * least), FLOORS)
