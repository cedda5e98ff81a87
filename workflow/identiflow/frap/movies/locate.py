"""Finds the bleach in a movie's whole field, and then reads the bleached cell more closely."""

import math
from dataclasses import dataclass

import numpy as np

from identiflow.arrays import Array, Mask
from identiflow.errors import InputError
from identiflow.frap.movies.bleach import Bleach, find_bleach
from identiflow.frap.movies.offset import Offset, find_offset
from identiflow.frap.movies.outline import Outline, find_outline, given_outline
from identiflow.frap.movies.stack import Grid, Stack, factor_for

SURVEYED = 140**2
"""Blocks of pixels in which the field, and then the cell, are looked at."""
MOST_HELD = 35_000_000
"""Blocks in all the frames together, which bounds the memory that a long movie takes."""
FEWEST_AFTER = 8
"""Each mode spends up to four points on its own amplitudes."""


@dataclass(frozen=True, eq=False)
class Located:
    bleach: Bleach
    offset: Offset
    grid: Grid
    """Around the bleached cell."""
    frames: Array
    """The frames that are used, on that grid and less the offset."""
    outline: Outline
    found: tuple[str, ...]


def locate(
    stack: Stack, prebleach_frames: int | None, given_offset: float | None, mask: Mask | None
) -> Located:
    blocks = min(SURVEYED, MOST_HELD / len(stack.frames))
    field = Grid.whole(stack.frames.shape[1:], blocks)
    raw = stack.binned(field)
    bleach = find_bleach(raw, prebleach_frames)
    require_frames(len(bleach.after), "the movie ends too soon")
    raw, before = raw[bleach.used], len(bleach.before)
    offset = find_offset(raw, before, bleach.loss, given_offset)

    def outline_on(grid: Grid, frames: Array) -> Outline:
        image = frames[:before].mean(axis=0) - offset.levels[0]
        if mask is None:
            return find_outline(image, grid.take(bleach.loss, field), offset.background)
        within = grid.take(mask, Grid(field.box, 1))
        loss = bleach.loss[field.take(within, grid)]
        if loss.max(initial=0) < bleach.loss.max() / 3:
            raise InputError("the bleach lies outside the `outline`")
        return given_outline(within, image)

    grid, outline = field, outline_on(field, raw)
    if field.factor > 1:
        # The margin leaves room for drift.
        box = field.around(outline.cell, 6 + np.sqrt(outline.cell.sum()) / 4)
        grid = Grid(box, factor_for(math.prod(Grid(box, 1).shape), blocks))
        raw = stack.binned(grid)[bleach.used]
        outline = outline_on(grid, raw)
    raw -= offset.levels.astype(np.float32)[:, None, None]
    found = _describe(bleach), f"The camera's offset is {offset.levels[0]:.4g}, {offset.source}."
    return Located(bleach, offset, grid, raw, outline, found)


def require_frames(count: int, cause: str) -> None:
    if count < FEWEST_AFTER:
        raise InputError(
            f"{cause}, which leaves {count} frame(s) after the bleach; a fit needs {FEWEST_AFTER}"
        )


def _describe(bleach: Bleach) -> str:
    first, last = bleach.before[[0, -1]] + 1
    text = f"Frames {first} to {last} are before the bleach, and frame {bleach.after[0] + 1} "
    text += "is the first after it."
    skipped = bleach.after[-1] + 2 - first - len(bleach.used)
    return f"{text} Left out as blank or taken during the bleach: {skipped}." if skipped else text
