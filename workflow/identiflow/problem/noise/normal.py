"""Normal errors. The spread is their standard deviation."""

import math
from dataclasses import dataclass

import numpy as np

from identiflow.arrays import Array
from identiflow.problem.noise.family import Each, Family, normal_log_cdf

HALF_LOG_2PI = math.log(2 * math.pi) / 2


@dataclass(frozen=True)
class Normal(Family):
    name = "normal"
    gaussian = True

    def terms(self, observed: Array, mean: Array, spread: Each) -> tuple[Array, Each]:
        return (mean - observed) / spread, np.log(spread)

    def constant(self, observed: Array) -> float:
        return len(observed) * HALF_LOG_2PI

    def slopes(self, observed: Array, mean: Array, spread: Each, r: Array) -> tuple[Each, ...]:
        return 1 / spread, -r, 1.0

    def information(self, mean: Array, spread: Each) -> tuple[Each, Each]:
        return 1 / spread, math.sqrt(2)

    def log_tail(self, limit: Array, mean: Array, spread: Each, side: Each) -> Array:
        return normal_log_cdf(side * (mean - limit) / spread)

    def quantile(self, mean: Array, spread: Each, scores: Array) -> Array:
        return mean + spread * scores

    def best_spread(self, observed: Array, mean: Array) -> Array:
        return np.asarray(np.sqrt(np.mean((mean - observed) ** 2, axis=-1)))

    def scores(self, observed: Array, mean: Array, spread: Each, share: Each = 0.5) -> Array:
        return (observed - mean) / spread
