"""Times that are close enough together to give a curve's peak and area."""

from collections.abc import Callable

import numpy as np

from identiflow.arrays import Array

EVEN, EARLY = 201, 60
"""The first points: evenly spread, and crowding geometrically towards the start."""
STRAIGHT = 2e-5
"""The most that a point may add to the area that its neighbours give, as a share of the whole."""
MOST_ROUNDS, MOST_POINTS, PIECES = 5, 3000, 4


def resolving(curves: Callable[[Array], Array], start: float, stop: float) -> Array:
    """The times, with more of them wherever any of the (curve, time) `curves` bends or jumps."""
    shares = np.r_[np.linspace(0, 1, EVEN), np.geomspace(1e-4, 0.1, EARLY)]
    times = start + (stop - start) * np.unique(shares.round(9))
    for _ in range(MOST_ROUNDS):
        values, steps = curves(times), np.diff(times)
        values = values[np.isfinite(values).all(axis=1)]
        triangles = np.abs(np.diff(np.diff(values) / steps)) * steps[1:] * steps[:-1] / 2
        whole = np.abs(values[:, 1:]) @ steps
        bent = (triangles > STRAIGHT * whole[:, None]).any(axis=0)
        split = np.convolve(bent, [1, 1]) > 0
        if not split.any() or len(times) + PIECES * split.sum() > MOST_POINTS:
            break
        added = times[:-1][split, None] + steps[split, None] * np.arange(1, PIECES) / PIECES
        times = np.unique(np.r_[times, added.ravel()])
    return times
