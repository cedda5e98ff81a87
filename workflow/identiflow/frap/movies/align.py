"""Undoes a cell's drift, and leaves out the frames that are spoilt."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from identiflow.arrays import Array, Indices, Mask
from identiflow.frap.movies.bleach import Spot, find_spot
from identiflow.frap.movies.drift import find_drift, follow_hole
from identiflow.frap.movies.images import moved_back, scatter
from identiflow.frap.movies.locate import Located, require_frames
from identiflow.frap.movies.outline import Outline
from identiflow.frap.movies.quality import first_change
from identiflow.frap.movies.stack import Grid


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
    """(frame,)"""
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


def align(located: Located, times: Array) -> Aligned:
    """`times` are those of all the movie's frames."""
    grid, raw, outline = located.grid, located.frames, located.outline
    used, before = located.bleach.used, len(located.bleach.before)
    times = times[used] - times[located.bleach.after[0]]
    found, warnings = list(located.found), list[str]()
    level = np.median(raw[:before].mean(axis=0)[outline.body])
    noise = scatter(np.diff(raw[-6:], axis=0)[:, outline.body]) / np.sqrt(2)
    drift = find_drift(raw, before, outline, noise)
    shifts, frames = drift.shifts, moved_back(raw, drift.shifts)
    noise /= level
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
        require_frames(change.frame - before, where)
        warnings.append(f"The last {len(used) - change.frame} frames are left out: {where}.")
        kept = slice(change.frame)
        used, times, frames, shifts = used[kept], times[kept], frames[kept], shifts[kept]
    found.append(f"It drifts by up to {np.hypot(*shifts.T).max() * grid.factor:.1f} pixels.")

    seen = ndimage.binary_erosion(in_view(grid, shifts))
    total = frames[:, outline.cell].mean(axis=1).astype(float)
    whole = not (outline.body & ~seen).any()
    return Aligned(
        grid,
        used,
        times,
        frames,
        shifts * grid.factor,
        located.offset.levels[: len(used)],
        located.offset.doubt / level,
        outline,
        spot,
        noise,
        total if whole else None,
        False,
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
