"""What every noise family offers."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from identiflow.arrays import Array, Mask

Each = float | Array
"""One number for all points, or one for each."""

FARTHEST_SCORE = 37.0
"""A normal tail beyond this many SDs is too small for a float."""


class Family(ABC):
    """The distribution of a measurement, given the model's `mean` and the noise's `spread`.

    A point's negative log-likelihood is r²/2 + t + c. The residual r has the sign of the mean minus
    the data. The size t is about the log of the point's SD and does not depend on the mean. The
    constant c depends on no parameter. Points lie along the last axis.
    """

    name: ClassVar[str]
    """As `distribution` spells it."""
    label: ClassVar[str] = "noise SD"
    """What the spread is, in words."""
    needs: ClassVar[str] = "numbers"
    """What `admits` asks of the data, in words."""
    gaussian: ClassVar[bool] = False
    """Whether r is standard normal, so that it can be correlated in time."""
    positive: ClassVar[bool] = False
    """Whether it gives no negative value, and so nothing but 0 where the mean is 0."""
    heavy_tailed: ClassVar[bool] = False
    """Whether the likelihood is much sharper at r = 0 than it is on average."""

    @abstractmethod
    def terms(self, observed: Array, mean: Array, spread: Each) -> tuple[Array, Each]:
        """r and t."""

    @abstractmethod
    def constant(self, observed: Array) -> float:
        """c, summed over the points."""

    @abstractmethod
    def slopes(self, observed: Array, mean: Array, spread: Each, r: Array) -> tuple[Each, ...]:
        """dr/d(mean), dr/d(log spread) and dt/d(log spread)."""

    @abstractmethod
    def information(self, mean: Array, spread: Each) -> tuple[Each, Each]:
        """The square roots of the Fisher information on the mean and on the log spread."""

    @abstractmethod
    def log_tail(self, limit: Array, mean: Array, spread: Each, side: Each) -> Array:
        """The log of the chance of a measurement below the limit (side −1) or above it (+1)."""

    @abstractmethod
    def quantile(self, mean: Array, spread: Each, scores: Array) -> Array:
        """The measurements at these standard normal scores. Random scores give random draws."""

    def admits(self, observed: Array) -> Mask:
        """Which of these values it could have given."""
        return np.isfinite(observed)

    def counted(self, observed: Array) -> int:
        """How many of the points tell of the spread."""
        return len(observed)

    def best_spread(self, observed: Array, mean: Array) -> Array | None:
        """For each row of means, the likeliest spread or one near it; None to leave it be."""
        return None

    def stiffness(self, spread: Each, r: Array, by_mean: Each) -> Array | None:
        """The root of the curvature by the mean for an optimiser, if dr/d(mean) will not do."""
        return None

    def in_settings(self, sizes: dict[str, float]) -> dict[str, float]:
        """The noise's sizes, with the spread under `sigma`, as the `noise` settings name them."""
        return sizes

    def exact(self) -> "Family":
        """The family without anything that was added for the objective's sake."""
        return self

    def sd(self, mean: Array, spread: Each) -> Each:
        """The SD of normal errors that would tell as much about the mean."""
        return 1 / self.information(mean, spread)[0]

    def scores(self, observed: Array, mean: Array, spread: Each, share: Each = 0.5) -> Array:
        """Residuals (data minus mean) on the common scale of a standard normal.

        A count stands for a range of scores, and `share` places it in that range. Uniform random
        shares make the scores exactly normal (Dunn and Smyth 1996).
        """
        below, above = (np.exp(self.log_tail(observed, mean, spread, side)) for side in (-1, 1))
        between = np.where(below + above < 1 - 1e-12, 1 - below - above, 0.0)
        return normal_score(below + share * between, above + (1 - share) * between)


def normal_score(below: Array, above: Array) -> Array:
    """The score with these two tails. The smaller tail decides, since it has more digits."""
    from scipy.special import ndtri

    score = np.where(below < above, ndtri(below), -ndtri(above))
    return np.asarray(np.clip(score, -FARTHEST_SCORE, FARTHEST_SCORE))


def normal_log_cdf(scores: Array) -> Array:
    # SciPy is imported late, since a job that fits normal errors should start quickly.
    from scipy.special import log_ndtr

    return np.asarray(log_ndtr(scores))
