"""What a movie is reduced to for fitting: the time course of each of the cell's modes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from identiflow.arrays import Array, Mask

FINEST_TIME = 0.1
"""Frames are averaged over at most this share of their time since the bleach. The mean of an
exponential over such a span differs from its middle value by under 0.03% of its amplitude."""
OUTLINE_ERROR = 0.015
"""How far a blurred outline on a grid of pixels leaves the modes' rates uncertain, however bright
the movie."""
MOST_REFILL, NO_REFILL = 0.5, 1e-4
"""Of the hole. Bleached fluorescent proteins that light up again are fewer than half, and an
exchange that brings back more leaves a pattern."""
PREBLEACH_POINTS = 3
"""Enough to show how fast the unbleached cell fades."""


@dataclass(frozen=True, eq=False)
class Courses:
    """Mode 0 is uniform. Each point in time is the mean of one or more frames."""

    eigenvalues: Array
    """(mode,): the squared wavenumber λ, in 1/µm²."""
    times: Array
    """(point,): seconds since the first frame after the bleach, and negative before it."""
    frames: Array
    """(point,): frames since that one, by which fading goes."""
    observed: Array
    """(mode, point), in units of the pre-bleach intensity."""
    mode_noise: Array
    point_noise: Array
    """The SD of an observation is the product of its mode's and its point's."""
    core: Array
    """(mode,): weights that turn amplitudes into the depth of the hole at its deepest part."""
    deepest: float
    """The depth of a complete bleach there, over that of the first frame's hole."""
    inflow: Array
    """(mode, pattern): how each pattern of flow across the view's open edge feeds the modes.
    A closed cell has no patterns."""
    rate_error: float = OUTLINE_ERROR
    """The SD of the logarithm of a factor by which all the eigenvalues may be wrong."""
    most_refill: float = MOST_REFILL
    """The largest share of the hole that may refill everywhere alike."""
    widening: float = 1.0
    """The factor by which `point_noise` was raised, for what the model cannot capture."""

    @property
    def sd(self) -> Array:
        return np.outer(self.mode_noise, self.point_noise)

    def of(self, modes: Mask) -> Self:
        """With these modes alone."""
        return replace(
            self,
            eigenvalues=self.eigenvalues[modes],
            observed=self.observed[modes],
            mode_noise=self.mode_noise[modes],
            core=self.core[modes],
            inflow=self.inflow[modes],
        )


def averaging(times: Array) -> Array:
    """The (point, frame) matrix that averages frames into points, more of them as time goes on."""
    before = int(np.sum(times < 0))
    parts = np.array_split(np.arange(before), min(before, PREBLEACH_POINTS))
    start = before
    while start < len(times):
        stop = int(np.searchsorted(times, times[start] * (1 + FINEST_TIME), side="right"))
        parts.append(np.arange(start, stop))
        start = stop
    matrix = np.zeros((len(parts), len(times)))
    for row, part in zip(matrix, parts, strict=True):
        row[part] = 1 / len(part)
    return matrix


def refill_rates(times: Array) -> Array:
    """From one that is nearly steady over the movie to one that takes a frame."""
    frame, span = times[times > 0][[0, -1]]
    return np.geomspace(2 / span, 1 / frame, 5)


def mode_noise(standard: Array) -> Array:
    """Each mode's SD in one frame, from (mode, frame) courses whose noise is steady in time.

    Second differences remove the recovery. Noise changes slowly from mode to mode, so a smooth
    curve pools them. A plainly noisier mode, as flicker makes the uniform one, keeps its own.
    """
    late = standard[:, standard.shape[1] // 5 :]
    variance = np.mean(np.diff(late, 2) ** 2, axis=1) / 6
    variance = np.maximum(variance, np.finfo(np.float32).eps ** 2)
    # Second differences overlap, which about doubles the variance of their mean square.
    error = np.sqrt(4 / (late.shape[1] - 2))
    order = np.arange(len(variance))
    typical = np.median(variance)
    usual = (order > 0) & (variance < typical * (1 + 4 * error) * 2)
    line = np.polyval(np.polyfit(order[usual], variance[usual], 1), order)
    pooled = np.maximum(line, typical / 4)
    return np.sqrt(np.where(variance > pooled * (1 + 4 * error), variance, pooled))
