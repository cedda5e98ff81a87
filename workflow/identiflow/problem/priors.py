"""Outside knowledge of single parameters."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from identiflow.arrays import Array

PriorFamily = Literal["normal", "laplace", "cauchy", "gamma", "log-gamma", "rayleigh", "uniform"]

KINK = 1e-6
"""Nearer than this to the centre of a Laplace prior, in units of its scale, its kink is rounded."""


class _Standard(NamedTuple):
    """A family at location 0 and scale 1, as functions of the value z and the shape k."""

    penalty: Callable[[Array, float], Array]
    derivatives: Callable[[float, float], tuple[float, float]]
    """Where the true curvature is not positive, that of a parabola which lies above the penalty."""


_STANDARD: dict[PriorFamily, _Standard] = {
    "normal": _Standard(lambda z, k: (z * z + math.log(2 * math.pi)) / 2, lambda z, k: (z, 1.0)),
    "laplace": _Standard(
        lambda z, k: np.abs(z) + math.log(2),
        lambda z, k: (z / max(abs(z), KINK), 1 / max(abs(z), KINK)),
    ),
    "cauchy": _Standard(
        lambda z, k: np.log1p(z * z) + math.log(math.pi),
        lambda z, k: (2 * z / (1 + z * z), 2 / (1 + z * z)),
    ),
    "gamma": _Standard(
        lambda z, k: z - (k - 1) * np.log(z) + math.lgamma(k),
        lambda z, k: (1 - (k - 1) / z, max(k - 1, z) / z**2),
    ),
    "log-gamma": _Standard(
        lambda z, k: np.exp(z) - k * z + math.lgamma(k), lambda z, k: (math.exp(z) - k, math.exp(z))
    ),
    "rayleigh": _Standard(
        lambda z, k: z * z / 2 - np.log(z), lambda z, k: (z - 1 / z, 1 + 1 / z**2)
    ),
    "uniform": _Standard(lambda z, k: np.zeros_like(z), lambda z, k: (0.0, 0.0)),
}


@dataclass(frozen=True)
class Prior:
    """Outside knowledge of one parameter, which fits, profiles and chains all count.

    The parameter's bounds truncate it. A `uniform` prior has no other ends.
    """

    family: PriorFamily
    location: float = 0.0
    scale: float = 1.0
    of_log: bool = False
    """Whether the family describes the natural logarithm of the value."""
    jacobian: bool = False
    """With `of_log`: the density is that of the value itself, as in a log-normal."""
    shape: float = 1.0
    """Of a gamma distribution, or of the log-gamma that its logarithm follows."""

    @property
    def flat(self) -> bool:
        """Whether it leaves fits and profiles alone, and only tells chains how to weigh values."""
        return self.family == "uniform"

    def penalty(self, value: Array) -> Array:
        """Minus the log density."""
        u = np.log(value) if self.of_log else value
        z = (u - self.location) / self.scale
        penalty = _STANDARD[self.family].penalty(z, self.shape) + math.log(self.scale)
        return penalty + u if self.jacobian else penalty

    def derivatives(self, value: float) -> tuple[float, float]:
        """The penalty's slope, and a curvature for a Newton step, which is never negative."""
        u, du = (math.log(value), 1 / value) if self.of_log else (value, 1.0)
        z = (u - self.location) / self.scale
        slope, curvature = _STANDARD[self.family].derivatives(z, self.shape)
        return (slope / self.scale + self.jacobian) * du, curvature * (du / self.scale) ** 2
