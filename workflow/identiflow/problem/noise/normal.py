"""Normal errors. The spread is their standard deviation."""

import math

import numpy as np

from identiflow.arrays import Array
from identiflow.problem.noise.family import Each, Family


class Normal(Family):
    def terms(self, observed: Array, mean: Array, spread: Each) -> tuple[Array, Each]:
        return (mean - observed) / spread, np.log(spread)

    def constant(self, observed: Array) -> float:
        return len(observed) * math.log(2 * math.pi) / 2

    def slopes(self, observed: Array, mean: Array, spread: Each, r: Array) -> tuple[Each, ...]:
        return 1 / spread, -r, 1.0

    def information(self, mean: Array, spread: Each) -> tuple[Each, Each]:
        return 1 / spread, math.sqrt(2)

    def quantile(self, mean: Array, spread: Each, scores: Array) -> Array:
        return mean + spread * scores
