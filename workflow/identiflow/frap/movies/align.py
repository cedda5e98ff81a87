"""From a movie's frames to the aligned pixels that are fitted, and all that was found on the way.

The movie is read three times, each time more closely: the whole field for the bleach, the cell
for its outline and drift, and the region around the bleach for the fit.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from identiflow.arrays import Array, Indices, Mask
from identiflow.errors import InputError
from identiflow.frap.movies.bleach import Bleach, Spot, find_bleach, find_spot
from identiflow.frap.movies.drift import find_drift, follow_hole
from identiflow.frap.movies.images import in_blocks, moved_back, peak, scatter, smooth
from identiflow.frap.movies.offset import (
    NOISE_FRAMES,
    background_course,
    find_background,
    offset_from_noise,
)
from identiflow.frap.movies.outline import Outline, find_outline, given_outline
from identiflow.frap.movies.quality import first_change
from identiflow.frap.movies.stack import Grid, Stack, factor_for

SURVEYED = 140**2
"""Blocks of pixels in which the field, and then the cell, are looked at."""
MOST_HELD = 35_000_000
"""Blocks in all the frames together, which bounds the memory that a long movie takes."""
FEWEST_AFTER = 8
"""Each mode spends up to four points on its own amplitudes."""
LEAK = 0.02
"""A closed cell cannot brighten after the bleach. One that gains this share is open."""


@dataclass(frozen=True, eq=False)
class Aligned:
    """The cell, on a grid of its own. Images are less the offset, and moved back by the drift."""

    grid: Grid
    used: Indices
    """The movie's frames that are fitted, in order."""
    times: Array
    """Their seconds since the first frame after the bleach."""
    frames: Array
    shifts: Array
    """(frame, 2), in the movie's own pixels."""
    offsets: Array
    """(frame, 1, 1)"""
    hidden: float
    """How much of the cell's light may have been taken for offset, over that which is left."""
    outline: Outline
    spot: Spot
    noise: float
    """The SD of a block of pixels in one frame, over the cell's brightness."""
    total: Array | None
    """The whole cell's mean in each frame, if all of it is in view and nothing enters it."""
    leaks: bool
    """Whether molecules cross the outline."""
    found: tuple[str, ...]
    warnings: tuple[str, ...]
    misfit: tuple[str, ...]


def align(
    stack: Stack,
    times: Array,
    prebleach_frames: int | None = None,
    offset: float | None = None,
    mask: Mask | None = None,
) -> Aligned:
    blocks = min(SURVEYED, MOST_HELD / len(times))
    field = Grid.whole(stack.frames.shape[1:], blocks)
    raw = stack.binned(field)
    bleach = find_bleach(raw, prebleach_frames)
    _require(len(bleach.after), "the movie ends too soon")
    found, warnings = [_describe(bleach)], list[str]()
    used, before = np.r_[bleach.before, bleach.after], len(bleach.before)
    image = raw[bleach.before].mean(axis=0)
    background = find_background(raw[bleach.after[:NOISE_FRAMES]], image, bleach.loss)
    if offset is None:
        darkest = (smooth(image, 1.5) - bleach.loss).min()
        dark = offset_from_noise(raw[bleach.after[:NOISE_FRAMES]], darkest)
        offsets = np.full(len(used), dark)
        source = "the noise, since no background is in view"
        if background.any():
            offsets, source = background_course(raw[used], before, background), "the background"
        found.append(f"The camera's offset is {offsets[0]:.4g}, from {source}.")
    elif offset >= smooth(image, 1.5)[peak(bleach.loss)]:
        raise InputError(f"the `offset` of {offset:g} is above the cell's own brightness")
    else:
        dark, offsets = offset, np.full(len(used), offset)
    offsets = offsets.astype(np.float32)[:, None, None]

    def outline_on(grid: Grid, image: Array) -> Outline:
        if mask is None:
            return find_outline(image, grid.take(bleach.loss, field), bool(background.any()))
        within = grid.take(mask, Grid(field.box, 1))
        if not within.any() or bleach.loss[field.take(within, grid)].max() < bleach.loss.max() / 3:
            raise InputError("the bleach lies outside the `outline`")
        return given_outline(within, image)

    grid = field
    if field.factor > 1:
        cell = outline_on(field, image - offsets[0]).cell
        box = field.around(cell, 6 + np.sqrt(cell.sum()) / 4)
        grid = Grid(box, factor_for(math.prod(Grid(box, 1).shape), blocks))
        raw = stack.binned(grid)
    raw = raw[used] - offsets
    times = times[used] - times[bleach.after[0]]
    image = raw[:before].mean(axis=0)
    outline = outline_on(grid, image)
    noise = scatter(np.diff(raw[-6:], axis=0)[:, outline.body]) / np.sqrt(2)
    drift = find_drift(raw, before, outline, noise)
    shifts, frames = drift.shifts, moved_back(raw, drift.shifts)
    noise /= np.median(image[outline.body])
    spot = find_spot(frames[:before].mean(axis=0), frames[before], outline.body, noise)
    misfit: tuple[str, ...] = ()
    if drift.blind.size:
        followed = follow_hole(frames, times, spot, outline.body, drift.blind)
        if followed is None:
            misfit = (
                "The hole moves further than its radius, which diffusion and binding never make "
                "it do. The cause is a flow, or a drift that no feature of the cell shows.",
            )
        else:
            shifts, frames = shifts + followed, moved_back(raw, shifts + followed)
            found.append(
                "The cell shows too few features to follow, so the hole's own movement is taken "
                "for drift. A slow flow would pass unseen."
            )

    change = first_change(frames - outline.surround, before, outline, in_view(grid, shifts))
    if change:
        where = f"{change.cause} at frame {used[change.frame] + 1}"
        _require(change.frame - before, where)
        warnings.append(f"The last {len(used) - change.frame} frames are left out: {where}.")
        used, times, frames, shifts = (a[: change.frame] for a in (used, times, frames, shifts))
    found.append(f"It drifts by up to {np.hypot(*shifts.T).max() * grid.factor:.1f} pixels.")

    seen = ndimage.binary_erosion(in_view(grid, shifts))
    total = frames[:, outline.cell].mean(axis=1).astype(float)
    whole = not (outline.body & ~seen).any()
    leaks = whole and _brightens(total[before:])
    return Aligned(
        grid,
        used,
        times,
        frames,
        shifts * grid.factor,
        offsets[: len(used)].astype(float),
        max(0.0, (offsets[0].item() - dark) / np.median(image[outline.body])),
        outline,
        spot,
        noise,
        total if whole and not leaks else None,
        leaks,
        tuple(found),
        tuple(warnings),
        misfit,
    )


def in_view(grid: Grid, shifts: Array) -> Mask:
    """The blocks that no shift, in blocks, takes out of the grid by more than a part of one."""
    down, across = (
        (np.arange(count) + shift.min() > -0.3) & (np.arange(count) + shift.max() < count - 0.7)
        for count, shift in zip(grid.shape, shifts.T, strict=True)
    )
    return np.outer(down, across)


def _brightens(total: Array) -> bool:
    means = [total[part].mean() for part in in_blocks(np.arange(len(total)), 8, early=True)]
    gain = np.max(means - np.minimum.accumulate(means))
    return bool(gain > LEAK * total[0] + 3 * scatter(np.diff(total)))


def _require(count: int, cause: str) -> None:
    if count < FEWEST_AFTER:
        raise InputError(
            f"{cause}, which leaves {count} frames after the bleach; a fit needs {FEWEST_AFTER}"
        )


def _describe(bleach: Bleach) -> str:
    first, last = bleach.before[[0, -1]] + 1
    text = f"Frames {first} to {last} are before the bleach, and frame {bleach.after[0] + 1} "
    text += "is the first after it."
    skipped = bleach.after[-1] + 2 - first - len(bleach.before) - len(bleach.after)
    return f"{text} Left out as blank or taken during the bleach: {skipped}." if skipped else text
