"""Laplace errors, which fit a median and so resist outliers. The spread is the scale b of the
density exp(−|error|/b) / 2b, as in PEtab. The SD is √2·b."""

import math
from dataclasses import dataclass

import numpy as np

from identiflow.arrays import Array
from identiflow.problem.noise.family import Each, Family, normal_log_cdf

LOG_2 = math.log(2)


@dataclass(frozen=True)
class Laplace(Family):
    name = "laplace"
    label = "noise scale"
    heavy_tailed = True

    corner: float = 1e-3
    """Within this many scales of the data a parabola replaces the kink, where a fit would jam."""

    def terms(self, observed: Array, mean: Array, spread: Each) -> tuple[Array, Each]:
        z = (mean - observed) / spread
        size = np.abs(z)
        if self.corner:
            size = np.where(size < self.corner, (z * z / self.corner + self.corner) / 2, size)
        return np.copysign(np.sqrt(2 * size), z), np.log(spread)

    def constant(self, observed: Array) -> float:
        return len(observed) * LOG_2

    def slopes(self, observed: Array, mean: Array, spread: Each, r: Array) -> tuple[Each, ...]:
        z = (mean - observed) / spread
        by_z = np.clip(z / self.corner, -1, 1) / r
        return by_z / spread, -z * by_z, 1.0

    def stiffness(self, spread: Each, r: Array, by_mean: Each) -> Array:
        # The parabola that touches |z| from above, as in iteratively reweighted least squares.
        return np.asarray(1 / (spread * np.sqrt(np.maximum(r * r / 2, self.corner))))

    def exact(self) -> Family:
        return Laplace(corner=0.0)

    def information(self, mean: Array, spread: Each) -> tuple[Each, Each]:
        return 1 / spread, 1.0

    def log_tail(self, limit: Array, mean: Array, spread: Each, side: Each) -> Array:
        z = side * (mean - limit) / spread
        return np.where(z < 0, z - LOG_2, np.log1p(-np.exp(-np.abs(z)) / 2))

    def quantile(self, mean: Array, spread: Each, scores: Array) -> Array:
        distance = -LOG_2 - normal_log_cdf(-np.abs(scores))
        return np.asarray(mean + spread * np.sign(scores) * distance)

    def best_spread(self, observed: Array, mean: Array) -> Array:
        return np.asarray(np.mean(np.abs(mean - observed), axis=-1))
