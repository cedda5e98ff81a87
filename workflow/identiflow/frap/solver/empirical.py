"""An empirical recovery: two exponential phases and a diffusive one, which need no geometry."""

import math

import numpy as np

from identiflow.arrays import Array

LN2 = math.log(2)
SOUMPASIS_HALF = 2.235658152648222
"""The x at which exp(−x)·(I₀(x) + I₁(x)) is one half."""

SHAPE = ("half_time", "fast_ratio", "slow_lag", "tail", "sharpness")
"""The parameters of R."""
SHAPES: dict[str, dict[str, float]] = {
    "exponential": {"fast_ratio": 1.0, "slow_lag": 1.0, "tail": 0.0, "sharpness": 0.0},
    "diffusive": {"fast_ratio": 1.0, "slow_lag": 1.0, "tail": 1.0},
    "double": {"tail": 0.0, "sharpness": 0.0},
    "mixed": {},
}
"""The parameters that each shape of recovery holds constant."""
_NAMES = (SHAPE[0], "mobile_fraction", *SHAPE[1:], "depth")


class RecoveryModel:
    """C0 · (1 − depth · (1 − mobile_fraction · R(t))) · exp(−fading · frame), where

        1 − R(t) = (1 − tail) · (w · exp(−t/τ₁) + (1 − w) · exp(−t/τ₂)) + tail · S(t).

    With τ = half_time / ln 2, the phases are τ₁ = fast_ratio · τ and τ₂ = τ + slow_lag, and w
    follows from R(half_time) = 1/2. So both quantities of interest are parameters, and a
    `fast_ratio` of 1 is a single exponential.

    Diffusion in a plane ends as 1/t, which exponentials alone would take for an immobile fraction.
    S has that tail and the same half-time. By `sharpness` it goes from a Gaussian spot's shape,
    1 / (1 + t/half_time), to a sharp disc's (Soumpasis 1983).
    """

    accuracy = 1e-12

    def __init__(self, times: Array, fading: bool) -> None:
        self.times = np.array(times, dtype=float)
        self.parameters = (*_NAMES, "C0", *["fading"] * fading)

    def sharpened(self) -> "RecoveryModel":
        return self

    def simulate(self, values: Array) -> Array:
        half, mobile, ratio, lag, tail, sharp, depth, level, *fading = values.T[..., None]
        fast, slow = ratio * half / LN2, half / LN2 + lag
        below, above = _at_half_time(ratio, lag / slow)
        share = above / (below + above)
        left = share * np.exp(-self.times / fast) + (1 - share) * np.exp(-self.times / slow)
        if tail.any():  # Its Bessel functions take longer than all the rest.
            spot, disc, _ = self._diffusive(half)
            left += tail * (spot + sharp * (disc - spot) - left)
        curves: Array = level * (1 - depth * (1 - mobile * (1 - left)))
        return curves * np.exp(-fading[0] * np.arange(len(self.times))) if fading else curves

    def sensitivities(self, values: Array) -> tuple[Array, Array]:
        half, mobile, ratio, lag, tail, sharp, depth, level, *fading = values
        fast, slow = ratio * half / LN2, half / LN2 + lag
        below, above = _at_half_time(ratio, lag / slow)
        share = above / (below + above)
        first, second = np.exp(self.times / -fast), np.exp(self.times / -slow)
        gap = first - second
        spot, disc, disc_slope = self._diffusive(half)
        phases, diffusive = second + share * gap, spot + sharp * (disc - spot)
        recovered = 1 - phases - tail * (diffusive - phases)
        # The exponential phases depend on their parameters through log τ₁, τ₂ and w.
        basis = np.array([self.times * first, self.times * second, gap])
        by_fast, by_slow = share / fast, (1 - share) / slow**2
        by_above = below / (below + above) ** 2 * (0.5 + above) / slow**2
        by_ratio = above / (below + above) ** 2 * (0.5 - below) * LN2 / ratio**2
        chain = np.array(
            [
                [by_fast / half, by_slow / LN2, -by_above * lag],
                [by_fast / ratio, 0.0, by_ratio],
                [0.0, by_slow, by_above * half],
            ]
        )
        slopes, drop = np.empty((len(values), len(self.times))), -level * depth * mobile
        slopes[[0, 2, 3]] = (drop * (1 - tail) * chain) @ basis
        slopes[0] += drop * tail / half * ((1 - sharp) * spot * (1 - spot) + sharp * disc_slope)
        slopes[1] = level * depth * recovered
        slopes[4], slopes[5] = drop * (diffusive - phases), drop * tail * (disc - spot)
        missing = 1 - mobile * recovered
        slopes[6], slopes[7] = -level * missing, 1 - depth * missing
        if fading:
            frames = np.arange(len(self.times))
            slopes[8] = -level * frames * slopes[7]
            slopes *= np.exp(-fading[0] * frames)
        return level * slopes[7], slopes.T

    def _diffusive(self, half: Array) -> tuple[Array, Array, Array]:
        """What a Gaussian spot and a disc have left to recover, and d(disc)/d(log half_time)."""
        from scipy.special import i0e, i1e

        x = SOUMPASIS_HALF * half / np.maximum(self.times, 1e-100)
        slope = i1e(x)
        return half / (half + self.times), 1 - i0e(x) - slope, slope


def _at_half_time(ratio: Array, lag_share: Array) -> tuple[Array, Array]:
    """How far the fast phase then lies below one half, and the slow phase above it."""
    return -np.expm1(LN2 * (1 - 1 / ratio)) / 2, np.expm1(LN2 * lag_share) / 2
