"""When and where a movie was bleached."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from identiflow.arrays import Array, Indices, Mask
from identiflow.errors import InputError
from identiflow.frap.movies.images import noise_left, part_at, peak, scatter, smooth, smooth_within

WIDTHS = (1.5, 4.0)
"""Blurs, in pixels, that bring out a small spot and a large, noisy one."""
STANDS_OUT = 2.5
"""A bleach darkens some place this many times as much as a typical step between frames does."""
SHALLOWEST, CLEAR = 0.05, 7.0
"""A hole takes at least this share of the light, and is this many times as deep as the noise."""
SUDDEN = 1.5
"""A rise of this many times the largest drop is no recovery, even after a bleach in pulses."""
ABRUPT = 3.0
"""The spot darkens by this many times the SD of its steps, unlike a cell that only fades."""
NO_BLEACH = (
    "no bleach was found: no frame is much darker in one place than those before it. The movie "
    "must begin before the bleach, and not be in reverse order; if so, give `prebleach_frames`"
)
MOST_BEFORE = 50
"""Earlier frames add little, and the cell has had longer to change since them."""


@dataclass(frozen=True, eq=False)
class Bleach:
    before: Indices
    after: Indices
    """The frames to use. Those that were blank, or taken during the bleach, are in neither."""
    loss: Array
    """How much darker each pixel became."""

    @property
    def used(self) -> Indices:
        return np.r_[self.before, self.after]


def find_bleach(frames: Array, prebleach_frames: int | None = None) -> Bleach:
    """The largest local drop between frames, or the one after `prebleach_frames` if given."""
    soft = smooth(frames, WIDTHS[0])
    (lit,) = np.nonzero(~_blank(soft))
    if len(lit) < len(frames):
        frames, soft = frames[lit], soft[lit]
    for width in WIDTHS:
        soft = soft if width == WIDTHS[0] else smooth(frames, width)
        drops = _drops(soft, noise_left(frames.shape[1:], width))
        index = int(np.argmax(drops)) + 1
        if prebleach_frames or drops.max() > STANDS_OUT * np.median(np.abs(drops)):
            break
    else:
        raise InputError(NO_BLEACH)
    if prebleach_frames:
        index = min(int(np.searchsorted(lit, prebleach_frames)), len(lit) - 1)
    loss = np.median(soft[max(0, index - MOST_BEFORE) : index], axis=0) - soft[index]
    course = frames[:, loss >= loss.max() / 2].mean(axis=1) if loss.max() > 0 else frames[:, 0, 0]
    changed = np.abs(loss) >= np.abs(loss).max() / 2
    if not prebleach_frames and (jump := _brightens_at_once(frames[:, changed].mean(axis=1))):
        raise InputError(
            f"a spot brightens at once at frame {lit[jump] + 1}, by more than it ever darkens. The "
            "frames may be in reverse order, or show photo-activation, which is not fitted"
        )
    depth = np.median(course[:index]) - course[index]
    slack = max(0.1 * depth, 4 * scatter(np.diff(course)))
    # A bleach may be given in several pulses, with frames between them or lit up by them.
    first = stop = index
    while not prebleach_frames and first + 1 < len(lit) and np.diff(course)[first] < -slack:
        first += 1
    level = np.median(course[max(0, index - 12) : max(1, index - 4)])
    while stop > max(1, index - 8) and abs(course[stop - 1] - level) > 2 * slack:
        stop -= 1
    before = np.arange(max(0, stop - MOST_BEFORE), stop)
    loss = soft[before[-5:]].mean(axis=0) - soft[first]
    if not prebleach_frames:
        _check_is_bleach(frames[:, loss.clip(0) >= loss.max() / 2].mean(axis=1), before, first)
    return Bleach(lit[before], lit[first:], loss)


def _check_is_bleach(course: Array, before: Indices, first: int) -> None:
    """The spot's course must be steady, and then drop."""
    drop, step = course[before[-1]] - course[first], scatter(np.diff(course))
    if not drop > ABRUPT * step:
        raise InputError(NO_BLEACH)
    if np.max(course[before] - np.minimum.accumulate(course[before])) > drop / 2 + ABRUPT * step:
        raise InputError(
            "it brightens too much before its largest drop for that to be a bleach. It may be a "
            "z-stack, or hold an earlier bleach; if not, give `prebleach_frames`"
        )


def _brightens_at_once(course: Array) -> int | None:
    """No step of a recovery is larger than the bleach. A flash does not count, as it ends."""
    rises = np.minimum(course[1:-1], course[2:]) - course[:-2]
    return int(np.argmax(rises)) + 1 if rises.max() > -SUDDEN * np.diff(course).min() else None


def _blank(soft: Array) -> Mask:
    """Frames taken with the shutter closed, which show nothing as bright as their neighbours do."""
    highest = soft.max(axis=(1, 2))
    low, high = (ndimage.median_filter(v, 15) for v in (soft.min(axis=(1, 2)), highest))
    return highest < low + (high - low) / 5


def _drops(soft: Array, noise: Array) -> Array:
    """For each frame but the first, its largest local drop from both of the two before it, over
    the `noise` there.

    Movement and flicker brighten some places as much as they darken others, or change them all.
    """
    drops = np.empty(len(soft) - 1)
    for index in range(1, len(soft)):
        change = (np.minimum(soft[max(0, index - 2)], soft[index - 1]) - soft[index]) / noise
        drops[index - 1] = change.max() - max(0.0, change.min())
        rise = np.max((soft[index] - soft[index - 1]) / noise)
        if rise > drops[index - 1] / 2:
            drops[index - 1] = min(drops[index - 1], rise, np.median(drops[:index]))
    return drops


@dataclass(frozen=True, eq=False)
class Spot:
    mask: Mask
    """Where the first frame's hole is more than half as deep as at its deepest."""
    radius: float
    """In pixels: the furthest that a point of it lies from the unbleached part of the cell."""


def find_spot(before: Array, after: Array, cell: Mask, noise: float) -> Spot:
    """From images less their offset. `noise` is a pixel's SD over its brightness."""
    # A Gaussian blur of width σ divides the noise by 2σ√π. This one leaves 4% of the brightness.
    least = float(np.clip(noise / 0.14, 1, min(cell.shape) / 8))
    bright = cell & (before > np.median(before[cell]) / 2)
    for width in least, 2 * least:
        left = smooth_within(after, cell, width) / smooth_within(before, cell, width).clip(1e-12)
        deepest = peak(np.where(bright, -left, -np.inf))
        rest = np.percentile(left[bright], 80)
        error = noise * noise_left(cell.shape, width)[deepest]
        if rest - left[deepest] > max(SHALLOWEST * rest, CLEAR * error):
            break
    else:
        raise InputError(
            "the first frame after the bleach shows no hole: the whole cell darkened evenly, or "
            "the hole had filled by then, or `prebleach_frames` is wrong"
        )
    mask = part_at(cell & (left < (rest + left[deepest]) / 2), deepest)
    return Spot(mask, float(ndimage.distance_transform_edt(mask | ~cell)[mask].max()))
