"""What spoils a movie: saturated pixels, a cell that changes shape, and a loss of focus."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from identiflow.arrays import Array, Mask
from identiflow.frap.movies.images import in_blocks, smooth, smooth_within
from identiflow.frap.movies.outline import Outline

MOST_SATURATED = 0.15
"""The share of the cell's pixels that can be left out, and made up from their neighbours."""
BLURRED = 0.75
"""An edge with less than this share of its first steepness is out of focus."""
MOVED = 0.04, 0.75
"""An edge has moved if it lies on average this share of the cell's radius, and these many pixels,
from where it was. The modes' rates then change by up to twice that share."""
BLOCKS = 16


def saturated(raw: Array) -> Mask:
    """The pixels that reach the detector's ceiling in any of these frames.

    Values pile up at a ceiling, whereas noise alone reaches its highest value once or twice.
    """
    top = raw.max()
    at_top = raw == top
    values, counts = np.unique(raw[raw > top - (top - raw.min()) / 20], return_counts=True)
    full_scale = top >= 255 and np.log2(float(top) + 1).is_integer()
    piled = at_top.sum() > max(5, 3 * counts[-4:-1].max(initial=0)) and len(values) > 1
    noisy = len(raw) > 1 and np.any(raw[0] != raw[-1]) and np.any(at_top.any(0) != at_top.all(0))
    return at_top.any(axis=0) & (full_scale or (piled and noisy))


@dataclass(frozen=True)
class Change:
    frame: int
    """The first of the frames that it spoils."""
    cause: str


def first_change(frames: Array, before: int, outline: Outline, seen: Mask) -> Change | None:
    """When the cell's edge blurs or moves for good. Frames are aligned, less the surround."""
    body = outline.body
    inner = ndimage.binary_erosion(body, iterations=2, border_value=1)
    rim = ndimage.binary_dilation(body, iterations=4) & ~inner & seen
    near = ndimage.binary_dilation(outline.cell, iterations=2) & seen
    length = np.sum(body & ~ndimage.binary_erosion(body, border_value=1) & seen)
    if length < 20 or inner.sum() < 20:
        return None
    image = smooth(frames[:before].mean(axis=0), 1.0)
    level = smooth_within(image, inner, 3.0)
    limit = max(MOVED[0] * np.sqrt(body.sum() / np.pi), MOVED[1])

    def steepness(edge: Array, usable: Mask) -> float:
        """The mean slope, weighted by itself, which does not depend on where the edge lies."""
        slope = np.hypot(*np.gradient(edge))[usable]
        return float(np.sum(slope**3) / np.sum(slope**2))

    change = None
    for part in in_blocks(np.arange(before, len(frames)), BLOCKS):
        mean = smooth(frames[part].mean(axis=0), 1.0)
        now = smooth_within(mean, inner, 3.0)
        left = now / level
        # Where the bleach has left little, the edge cannot be seen.
        usable = near & (left > 0.5 * np.percentile(left[inner], 90))
        if not (usable & rim).any():
            continue
        first, edge = image / level, mean / now.clip(1e-6 * level.max())
        moved = np.sum(((first > 0.5) != (edge > 0.5)) & usable) / length
        if steepness(edge, usable & rim) < BLURRED * steepness(first, usable & rim):
            change = change or Change(int(part[0]), "the cell goes out of focus")
        elif moved > limit:
            change = change or Change(int(part[0]), "the cell changes shape")
        else:
            change = None
    return change
