"""The ways in which a search picks its next start, mostly from a good fit that it has found.

Fits of large models stall where parameters have run off to values at which they no longer matter,
so most of these ways move such parameters and keep what the data do determine.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from identiflow.arrays import Array, Mask
from identiflow.methods import sweep
from identiflow.methods.bounds import on_bound
from identiflow.methods.optimise import Optimum
from identiflow.methods.search.descent import Descent
from identiflow.methods.search.fits import SAME_OPTIMUM
from identiflow.methods.search.swaps import covariance_of

SPRINGS = 3.0, 500.0
"""The range of the objective that a spring stores when it is stretched over a typical distance."""
SLOPPY_SDS, SLOPPY_STEPS = 10.0, 5.0
"""A sloppy jump moves each direction by this many of its SDs, or bold steps if that is less."""
DRAG_STEPS, RIDGE = 3, 5.0
"""A parameter is dragged in this many steps, unless the objective rises by more than this."""


@dataclass(frozen=True)
class Restarts:
    descent: Descent
    rng: np.random.Generator
    movable: Mask
    """The others are amplitudes and noise, which the next fit sets at once."""
    temperature: float
    """How many times too large the best fit's squared residuals are. Changes of the objective are
    judged on this scale."""

    def pull(self, parent: Optimum) -> Array:
        """Draws the fit towards a random point, as far as the data let it go."""
        return self._pulled(parent.x, self._random(parent.x, 2))

    def afresh(self, parent: Optimum) -> Array:
        """A random point, fitted on springs at first so that no parameter runs off."""
        anchor = self._random(parent.x, 4)
        start = self.descent.rough(anchor, steps=1).x
        return self._pulled(start, anchor)

    def wake(self, parent: Optimum) -> Array:
        """Draws anew about half of the parameters that are idle or on a bound."""
        problem = self.descent.problem
        idle = parent.at.curvature.diagonal() * problem.widths**2 < self.temperature
        chosen = (idle | on_bound(problem, parent.x)) & (self.rng.random(len(idle)) < 0.6)
        return np.where(chosen, self._random(parent.x, 1), parent.x) + 0.3 * self._noise()

    def sloppy(self, parent: Optimum) -> Array:
        """Jumps far in the directions that the data hardly constrain, and little in others."""
        widths = self.descent.problem.widths
        curvature = parent.at.curvature @ np.diag(widths) * widths[:, None]
        stiffness, axes = np.linalg.eigh(curvature / self.temperature)
        sd = (np.maximum(stiffness, 0) / SLOPPY_SDS**2 + 1 / SLOPPY_STEPS**2) ** -0.5
        return parent.x + widths * (axes @ (sd * self.rng.standard_normal(len(sd))))

    def jitter(self, parent: Optimum) -> Array:
        """Moves every parameter by about a bold step."""
        return parent.x + self._noise()

    def redraw(self, parent: Optimum) -> Array:
        """Draws anew up to a third of the parameters."""
        columns = self.rng.permutation(np.flatnonzero(self.movable))
        chosen = columns[: self.rng.integers(max(len(columns) // 3, 2)) + 1]
        start = parent.x.copy()
        start[chosen] = self._random(parent.x, 1)[chosen]
        return start

    def swap(self, parent: Optimum) -> Array:
        """Lets two parameters trade their values, and the others adapt to that."""
        pair = self.rng.permutation(np.flatnonzero(self.movable))[:2]
        start, held = parent.x.copy(), np.isin(np.arange(len(parent.x)), pair)
        start[pair] = parent.x[pair[::-1]]
        return self.descent.rough(start, parent.value, 0.1 * self.temperature, 10, held).x

    def drag(self, parent: Optimum) -> Array:
        """Leads one loose parameter to a random value while the others adapt, as a profile does."""
        problem, at = self.descent.problem, parent
        sds = np.sqrt(covariance_of(problem, parent.at).diagonal()) / problem.widths
        odds = self.movable * np.minimum(sds, 1) + 1e-9
        held = np.arange(len(odds)) == self.rng.choice(len(odds), p=odds / odds.sum())
        target = self._random(parent.x, 1)
        ceiling = parent.value + RIDGE * self.temperature
        for position in np.linspace(parent.x, target, DRAG_STEPS + 1)[1:]:
            start = np.where(held, position, at.x)
            at = self.descent.rough(start, ceiling, 0.03 * self.temperature, 15, held)
            if not parent.value - SAME_OPTIMUM < at.value < ceiling:
                break
        return at.x

    def choose(self) -> Callable[[Optimum], Array]:
        """One of the ways, about as often as it has helped on published problems."""
        odds = {
            self.drag: 0.24,
            self.pull: 0.21,
            self.afresh: 0.13,
            self.wake: 0.12,
            self.sloppy: 0.08,
            self.redraw: 0.08,
            self.swap: 0.07,
            self.jitter: 0.07,
        }
        return list(odds)[self.rng.choice(len(odds), p=list(odds.values()))]

    def _noise(self) -> Array:
        widths = self.descent.problem.widths
        return self.movable * widths * self.rng.standard_normal(len(widths))

    def _random(self, x: Array, draws: int) -> Array:
        """`x`, with what is movable at the mean of some random points. More are more central."""
        points = [sweep.sample(self.descent.problem, 2, self.rng) for _ in range(draws)]
        return np.where(self.movable, np.mean(points, axis=0)[self.rng.integers(2)], x)

    def _pulled(self, start: Array, anchor: Array) -> Array:
        problem = self.descent.problem
        energy = math.exp(self.rng.uniform(*np.log(SPRINGS))) * self.temperature
        variance = (problem.upper - problem.lower) ** 2 / 12
        stiffness = self.movable * energy / variance
        return self.descent.pulled(start, anchor, stiffness, 0.3 * self.temperature)
