"""How long the search goes on, and when its optimum counts as confirmed.

The starts come first. If too few of them agree, they are dealt out to independent searches, which
run in rounds. No search ever learns where another has been, so their agreement is evidence.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from identiflow.arrays import Array
from identiflow.methods.adequacy import misfit
from identiflow.methods.search.descent import readouts
from identiflow.methods.search.explore import Progress, explore
from identiflow.methods.search.fits import Fits, same_optimum
from identiflow.problem.problem import Problem

SEARCHES, QUORUM = 4, 3
"""How many independent searches there are, and how many of them must reach the optimum."""
ROUNDS = (0.2, 0.4, 0.4)
"""Each round's share of the usual budget."""
PER_START = 100, 800
"""The usual budget, in evaluations for each start, is five times the square of the number of
parameters, but within this range."""
FEW_PARAMETERS = 8
"""With more, searches often agree for a while on an optimum just short of the best. Unless the
starts agreed too, they then spend the whole budget."""
BEFORE_BLAMING = 3
"""The last round is this many times as long while the best fit misses the data."""


@dataclass
class Search:
    """A search so far."""

    problem: Problem
    starts: Fits
    evaluations: int | None = None
    """What the rounds must spend. None: they end when the searches agree, or the budget does."""
    rounds: list[Sequence[Progress]] = field(default_factory=list)

    @property
    def spent(self) -> int:
        return sum(progress.evaluations for searches in self.rounds for progress in searches)

    @property
    def fits(self) -> Fits:
        """The starts, and the fits that each search holds."""
        latest = self.rounds[-1] if self.rounds else ()
        return sum((progress.fits for progress in latest), self.starts)

    def next_share(self) -> int:
        """Each search's evaluations in the next round; 0 if there is none.

        A larger budget only lengthens the end of the search, so it finds all that a smaller did.
        """
        done = len(self.rounds)
        if done == len(ROUNDS):
            return 0
        usual = len(self.starts) * float(np.clip(5 * self._size**2, *PER_START))
        whole, last = usual * ROUNDS[done], done == len(ROUNDS) - 1
        if self.evaluations is not None:
            left = max(self.evaluations - usual * sum(ROUNDS[:done]), 0)
            whole = left if last else min(left, whole)
        elif self.problem.exact or self._settled():  # without noise, the truth is the optimum
            return 0
        elif last and (optimum := self._optimum()) and self._agreeing(*optimum) < SEARCHES:
            whole *= BEFORE_BLAMING if self._misses(optimum[0]) else 1
        return round(whole / SEARCHES)

    def advance(self, index: int, share: int, rng: np.random.Generator) -> Progress:
        """The next round of one of the searches."""
        known = self.rounds[-1][index].fits if self.rounds else self.starts[index::SEARCHES]
        return explore(self.problem, known, share, rng)

    def confirms(self, best: Array, level: float) -> bool:
        """Whether enough independent searches ended below `level`, the optimum at `best`.

        A poor fit, such as a flat line through an oscillation, is easy to agree on. So if the best
        misses the data, every search must have reached it.
        """
        if self.problem.exact:
            return True
        if not self.rounds:
            return self._starts_agree(best, level)
        count = self._agreeing(best, level)
        return count == SEARCHES or (count >= QUORUM and not self._misses(best))

    @property
    def _size(self) -> int:
        """How many parameters shape the model's behaviour, and so can make it hard to fit."""
        of_model = np.array([p.role == "model" for p in self.problem.free])
        return int(np.sum(of_model & ~readouts(self.problem)))

    def _optimum(self) -> tuple[Array, float] | None:
        """The best fit so far, and the level under which a fit has reached it."""
        fits = self.fits.ranked()
        return (fits.ends[0], fits.lowest + same_optimum(self.problem)) if len(fits) else None

    def _settled(self) -> bool:
        """Whether the optimum is confirmed so firmly that the rest of the budget can be saved."""
        if not (optimum := self._optimum()):
            return False
        best, level = optimum
        before = Search(self.problem, self.starts, rounds=self.rounds[:-1])
        if before.fits.lowest > level or not self.confirms(best, level):
            return False
        if self._starts_agree(best, level):
            return bool(self.rounds) or not self._misses(best)
        return self._size <= FEW_PARAMETERS and not self._misses(best)

    def _starts_agree(self, best: Array, level: float) -> bool:
        """The more parameters there are, the less a few starts cover, so the more must agree."""
        needed = max(min(2 + self._size / 2, 0.75 * len(self.starts)), QUORUM)
        return bool(self.starts.reaching(self.problem, best, level).sum() >= needed)

    def _agreeing(self, best: Array, level: float) -> int:
        return sum(p.fits.reaching(self.problem, best, level).any() for p in self.rounds[-1])

    def _misses(self, x: Array) -> bool:
        return bool(misfit(self.problem, x))
