"""FRAP curves with flow or active transport along x, in the open plane, after an instant bleach.

A molecule that has spent the time u free, of the time t, has diffused for u. With flow it has been
carried for all of t, and in active transport for the rest, t - u. So the curve is an average over u
of a hole that has spread and moved.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.polynomial.legendre import leggauss

from identiflow.arrays import Array
from identiflow.frap.solver.differenced import DifferencedModel
from identiflow.frap.solver.geometry import Circle, stand_in
from identiflow.frap.solver.hole import TAUS

_DISC_ANGLE = math.asin(math.sqrt(2 / math.pi)) - math.pi / 4
"""A square that moves at this angle to its sides starts to leave its place as fast as a disc."""
_NODES = 24
_KNOTS = 48
"""Transport is computed at no more times than this, and a spline gives the others."""


class FlowModel(DifferencedModel):
    """For the kinetics `flow` and `transport`.

    Its curve is followed by the `repeated` numbers as they are. Those are a closed cell's extra
    outputs at their observed values, so that the two models can be compared on the same data.
    With `delay` as its `apparatus`, the hole has moved for that long by the first frame.
    """

    def __init__(self, *arguments: Any, repeated: Sequence[float] = (), **options: Any) -> None:
        super().__init__(*arguments, extras=len(repeated), **options)
        self._repeated = np.array(repeated, dtype=float)

    def _unit(self, sets: Array) -> Array:
        depletion = self._depletion(sets)
        delay = sets[:, self._column["delay"], None] if "delay" in self._column else 0.0
        if self.kinetics.carried == "free":
            left = self._left(depletion, sets, self.times + delay, self.times + delay)
        else:
            knots, spline = self._knots[0] + delay, self._knots[1]
            p = sets[:, self._column["p"], None] if "p" in self._column else None
            free, weights = time_spent_free(knots, sets[:, 1:2], sets[:, 2:3], p)
            carried = (knots[..., None] - free).reshape(len(sets), -1)
            each = self._left(depletion, sets, free.reshape(len(sets), -1), carried)
            left = np.vecdot(each.reshape(weights.shape), weights) @ spline
        if "immobile" in self._column:
            left += sets[:, self._column["immobile"], None] * (depletion[:, :1] - left)
        return np.hstack([1 - left, np.tile(self._repeated, (len(sets), 1))])

    def _left(self, depletion: Array, sets: Array, free: Array, carried: Array) -> Array:
        """The region's mean depletion, after diffusing and being carried for these times."""
        from identiflow.frap.solver.walls import moved

        unit = min(self.bleach.half_sides)
        taus = sets[:, :1] / unit**2 * free
        shifts = sets[:, self._column["velocity"], None] / unit * carried
        angle = _DISC_ANGLE if isinstance(self.bleach, Circle) else 0.0
        return moved(depletion, TAUS, np.array(stand_in(self.bleach)) / unit, angle, taus, shifts)

    @cached_property
    def _knots(self) -> tuple[Array, Array]:
        """The times at which to compute, and the matrix that takes their values to all times."""
        from scipy.interpolate import CubicSpline

        if len(np.unique(self.times)) <= _KNOTS:
            return self.times, np.eye(len(self.times))
        # Evenly spaced cube roots keep every early frame, and resolve a late, sudden recovery.
        wanted = self.times[-1] * np.linspace(0, 1, _KNOTS) ** 3
        knots = np.unique(self.times[np.searchsorted(self.times, wanted)])
        return knots, CubicSpline(np.cbrt(knots), np.eye(len(knots)))(np.cbrt(self.times)).T


def time_spent_free(times: Array, a: Array, b: Array, p: Array | None) -> tuple[Array, Array]:
    """Values of u (set, time, node) and their probabilities, for unbinding rates a, binding rates b
    and free shares p at the start, each a column (Giddings and Eyring 1955).

    With u = t sin²θ, the density is a bump around tan²θ = a / b. The last two nodes are the
    molecules that never bind and that never unbind.
    """
    from scipy.special import i0e, i1e

    a, b = np.maximum(a, 1e-100), np.maximum(b, 1e-200)
    p = a / (a + b) if p is None else p
    t, a, b, p = times[..., None], a[..., None], b[..., None], p[..., None]
    middle, sharpness = np.arctan(np.sqrt(a / b)), t * (a + b)
    reach = np.arcsin(4.5 / np.sqrt(np.maximum(sharpness, 4.5**2)))
    low, high = np.maximum(middle - reach, 0), np.minimum(middle + reach, np.pi / 2)
    nodes, weights = leggauss(_NODES)
    theta = low + (high - low) * (1 + nodes) / 2
    sin, cos, root = np.sin(theta), np.cos(theta), np.sqrt(a * b)
    z = 2 * t * root * sin * cos
    density = (p * b + (1 - p) * a) * sin * cos * i0e(z)
    density += root * (p * sin**2 + (1 - p) * cos**2) * i1e(z)
    density *= np.exp(-sharpness * np.sin(theta - middle) ** 2) * t * (high - low) * weights
    always = np.broadcast_to(t, low.shape)
    return (
        np.concatenate([t * sin**2, always, 0 * always], axis=-1),
        np.concatenate([density, p * np.exp(-b * t), (1 - p) * np.exp(-a * t)], axis=-1),
    )
