"""What every noise family offers."""

from typing import Protocol

from identiflow.arrays import Array

Each = float | Array
"""One number for all points, or one for each."""


class Family(Protocol):
    """The distribution of a measurement, given the model's `mean` and the noise's `spread`.

    A point's negative log-likelihood is r²/2 + t + c. The residual r is 0 where the mean equals
    the data, and has the sign of their difference. The size t depends on the spread but not on
    the mean, and the constant c on neither. Points lie along the last axis.
    """

    def terms(self, observed: Array, mean: Array, spread: Each) -> tuple[Array, Each]:
        """r and t."""

    def constant(self, observed: Array) -> float:
        """c, summed over the points."""

    def slopes(self, observed: Array, mean: Array, spread: Each, r: Array) -> tuple[Each, ...]:
        """dr/d(mean), dr/d(log spread) and dt/d(log spread)."""

    def information(self, mean: Array, spread: Each) -> tuple[Each, Each]:
        """The square roots of the Fisher information on the mean and on the log spread."""

    def quantile(self, mean: Array, spread: Each, scores: Array) -> Array:
        """The measurements at these standard normal scores. Random scores give random draws."""
