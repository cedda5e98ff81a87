"""Student's t errors, which allow for outliers (Lange, Little and Taylor 1989). The spread is the
scale that multiplies a standard t variable."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import betaln, ndtr, stdtr, stdtrit

from identiflow.arrays import Array
from identiflow.problem.noise.family import Each, Family


@dataclass(frozen=True)
class StudentT(Family):
    name = "student_t"
    label = "noise scale"
    heavy_tailed = True

    freedom: float = 4.0

    def terms(self, observed: Array, mean: Array, spread: Each) -> tuple[Array, Each]:
        z, nu = (mean - observed) / spread, self.freedom
        return np.copysign(np.sqrt((nu + 1) * np.log1p(z * z / nu)), z), np.log(spread)

    def constant(self, observed: Array) -> float:
        return len(observed) * float(betaln(self.freedom / 2, 0.5) + math.log(self.freedom) / 2)

    def slopes(self, observed: Array, mean: Array, spread: Each, r: Array) -> tuple[Each, ...]:
        z, nu = (mean - observed) / spread, self.freedom
        ratio = np.divide(z, r, out=np.full_like(z, math.sqrt(nu / (nu + 1))), where=r != 0)
        by_z = (nu + 1) / (nu + z * z) * ratio
        return by_z / spread, -z * by_z, 1.0

    def information(self, mean: Array, spread: Each) -> tuple[Each, Each]:
        nu = self.freedom
        return math.sqrt((nu + 1) / (nu + 3)) / spread, math.sqrt(2 * nu / (nu + 3))

    def log_tail(self, limit: Array, mean: Array, spread: Each, side: Each) -> Array:
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(stdtr(self.freedom, side * (mean - limit) / spread)))

    def best_spread(self, observed: Array, mean: Array) -> Array:
        typical = np.median(np.abs(mean - observed), axis=-1)
        return np.asarray(typical / stdtrit(self.freedom, 0.75))

    def quantile(self, mean: Array, spread: Each, scores: Array) -> Array:
        distance = -stdtrit(self.freedom, ndtr(-np.abs(scores)))
        return np.asarray(mean + spread * np.sign(scores) * distance)
