"""Drifts that a curve shows against its pre-bleach frames, whatever its kinetics."""

import math

import numpy as np

from identiflow.arrays import Array
from identiflow.frap.curves.curve import Curve

LEAST_DRIFT = 0.03
"""A drift of less than this share of the pre-bleach level is common, and does little harm."""
CLEAR = 4.0
"""The standard errors by which a drift must stand out."""


def inflation(residuals: Array) -> float:
    """How many of these points are worth one independent point, if their noise is AR(1)."""
    rho = np.clip(residuals[1:] @ residuals[:-1] / (residuals @ residuals + 1e-300), 0, 0.95)
    return float((1 + rho) / (1 - rho))


def drifts(curve: Curve) -> tuple[str, ...]:
    """A sentence for each way in which the curve breaks with its pre-bleach frames."""
    before, late = curve.prebleach, curve.intensity[-max(len(curve.times) // 5, 3) :]
    if not before.size:
        return ()
    # The late frames are many, so they give the noise of the pre-bleach frames too.
    scatter = np.concatenate([_detrended(late), _detrended(before)])
    spare = len(late) - 2 + max(len(before) - 2, 0)
    # With few points to spare, this makes up for Student's longer tails.
    noise = math.sqrt(scatter @ scatter / spare * inflation(scatter)) * (1 + 8 / spare)
    found = []
    excess = late.mean() - before.mean()
    if excess > max(CLEAR * noise * math.sqrt(1 / len(late) + 1 / len(before)), LEAST_DRIFT):
        found.append(
            f"The curve ends {excess:.0%} above its pre-bleach level, which no recovery does: "
            "the signal drifts up."
        )
    # Without a reference, a fall before the bleach is the fading that the model has.
    change = np.ptp(before - _detrended(before))
    rises = before[-1] - _detrended(before)[-1] > before.mean()
    clear = change > max(CLEAR * noise * math.sqrt(12 / len(before)), LEAST_DRIFT)
    if clear and (rises or curve.referenced):
        found.append(
            f"The signal {'rises' if rises else 'falls'} by {change:.0%} before the bleach, a "
            "drift that the model lacks."
        )
    return tuple(found)


def _detrended(values: Array) -> Array:
    """The residuals about a straight line."""
    centred = np.arange(len(values)) - (len(values) - 1) / 2
    return np.asarray(
        values - values.mean() - centred * (centred @ values) / (centred @ centred or 1)
    )
