"""One iteration, for many walkers at once: an independence proposal, then a step of DRAM.

DRAM (Haario, Laine, Mira and Saksman 2006) takes its covariance from the mixture's component k
that a walker lies in. Drawing k by its share r_k(z), and then moving under π(z)·r_k(z), leaves π
as it is. With one component this is plain DRAM.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from identiflow.arrays import Array, Mask
from identiflow.methods.mcmc.mixture import Mixture
from identiflow.methods.mcmc.target import Target

Walkers = NDArray[Any]
"""A record array: `z`, `x`, `density` (log π), `weight` (log π^β / mixture) and `shares`."""

SHRINK = 0.25
"""The length of the second stage's step, beside the first's."""


@dataclass(frozen=True)
class RandomNumbers:
    """The random numbers of some DRAM steps, one in each row."""

    normals: Array
    uniforms: Array

    @classmethod
    def draw(cls, count: int, size: int, rng: np.random.Generator) -> "RandomNumbers":
        return cls(rng.standard_normal((count, 2, size)), rng.random((count, 3)))


@dataclass(frozen=True, eq=False)
class Kernel:
    target: Target
    mixture: Mixture
    stride: float
    """The first stage's step, in units of a component's spread."""
    beta: float = 1.0
    """The power to which the density is raised."""

    @cached_property
    def _record(self) -> np.dtype:
        count, size = self.mixture.means.shape
        points = [("z", float, (size,)), ("x", float, (size,))]
        return np.dtype(
            [*points, ("density", float), ("weight", float), ("shares", float, (count,))]
        )

    def place(self, z: Array, density: Array, x: Array) -> Walkers:
        """Walkers at points whose density is known."""
        walkers = np.empty(len(z), self._record)
        proposed, walkers["shares"] = self.mixture.evaluate(z)
        walkers["z"], walkers["x"], walkers["density"] = z, x, density
        walkers["weight"] = self.beta * density - proposed
        return walkers

    def adopt(self, walkers: Walkers) -> Walkers:
        """Another kernel's walkers."""
        return self.place(walkers["z"], walkers["density"], walkers["x"])

    def visit(self, z: Array) -> Walkers:
        return self.place(z, *self.target(z))

    def propose(self, count: int, rng: np.random.Generator) -> tuple[Walkers, Array]:
        """Independence proposals, and the weight below which a walker accepts each.

        Those beyond the bounds are drawn again. Here that is sound, since it scales the proposal's
        density by the same constant everywhere; in a random walk it is not.
        """
        z = self.mixture.draw(count, rng)
        for _ in range(5):
            outside = ~self.target.admits(z)
            z[outside] = self.mixture.draw(int(outside.sum()), rng)
        proposals = self.visit(z)
        return proposals, proposals["weight"] + rng.standard_exponential(count)

    def dram(self, walkers: Walkers, random: RandomNumbers) -> Mask:
        """Moves the walkers in place, and says which accepted the first stage."""
        rows, cumulative = np.arange(len(walkers)), walkers["shares"].cumsum(axis=1)
        k = (cumulative < random.uniforms[:, :1] * cumulative[:, -1:]).sum(axis=1)

        def height(points: Walkers, k: NDArray[np.intp]) -> Array:
            return self.beta * points["density"] + np.log(points["shares"][rows[: len(k)], k])

        def step(which: Any, normals: Array) -> Walkers:
            z = walkers["z"][which]
            return self.visit(self.mixture.move(k[which], z, self.stride * normals))

        first = step(rows, random.normals[:, 0])
        h0, h1 = height(walkers, k), height(first, k)
        accepted = np.log(random.uniforms[:, 1]) < h1 - h0
        walkers[accepted] = first[accepted]
        if len(again := rows[~accepted]):
            n1, n2 = random.normals[again, 0], SHRINK * random.normals[again, 1]
            second = step(again, n2)
            h0, h1, h2 = h0[again], h1[again], height(second, k[again])
            # α₂ of Haario et al.: the way back must propose the same first point, and reject it.
            back = h2 - np.vecdot(n1 - n2, n1 - n2) / 2 + np.log(-np.expm1(np.minimum(h1 - h2, 0)))
            forth = h0 - np.vecdot(n1, n1) / 2 + np.log(-np.expm1(h1 - h0))
            moved = np.log(random.uniforms[again, 2]) < back - forth
            walkers[again[moved]] = second[moved]
        return accepted


def retune(stride: float, acceptance: float) -> float:
    """A stride at which about a quarter of first stages would be accepted."""
    return stride * float(np.clip(np.sqrt(acceptance / 0.25), 0.4, 1.6))
