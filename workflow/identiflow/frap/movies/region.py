"""The part of the cell that is fitted: its pixels, its open edge, and the room at each of them."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from identiflow.arrays import Array, Mask
from identiflow.errors import InputError
from identiflow.frap.movies.align import Aligned, in_view
from identiflow.frap.movies.images import moved_back, part_at, peak, smooth, smooth_within
from identiflow.frap.movies.outline import RIM
from identiflow.frap.movies.quality import MOST_SATURATED, saturated
from identiflow.frap.movies.stack import Grid, Stack, block_means, factor_for

LARGEST_WHOLE = 110
"""In squared radii of the spot. The modes of a larger cell would not resolve the spot, so only
the part within `REACH` radii of the spot's edge is fitted, with an open edge."""
REACH = 4
MODES = 40, 100
"""The fewest and the most. Between them, there are enough to reach 4 radians in a spot's radius."""
PIXELS = 60, 4000
"""The fewest that can be fitted, and the most before they are averaged in blocks."""
EVEN = 0.04
"""A pre-bleach image whose relative SD is below this is even."""


@dataclass(frozen=True, eq=False)
class Region:
    grid: Grid
    mask: Mask
    open_edge: Mask
    spot: Mask
    brightness: Array
    """The cell's light before the bleach."""
    inner: Mask
    """The pixels that are clear of the rim."""
    ratios: Array
    """(frame, pixel of the mask): the intensity over `brightness`."""
    modes: int
    saturated: int
    """How many blocks were made up from their neighbours."""


def find_region(stack: Stack, cell: Aligned) -> Region:
    outline, radius = cell.outline, cell.spot.radius
    wanted = outline.cell
    if wanted.sum() > LARGEST_WHOLE * radius**2:
        wanted = wanted & (ndimage.distance_transform_edt(~cell.spot.mask) <= REACH * radius)
    factor = factor_for(wanted.sum() * cell.grid.factor**2, PIXELS[1])
    grid, frames = cell.grid, cell.frames
    if factor != grid.factor:
        margin = (3 * factor + np.abs(cell.shifts).max()) / grid.factor
        grid = Grid(grid.around(wanted, margin), factor)
        raw = stack.binned(grid)[cell.used] - cell.offsets.astype(np.float32)[:, None, None]
        frames = moved_back(raw, cell.shifts / factor)
    whole, body, spot, near = (
        grid.take(mask, cell.grid) for mask in (outline.cell, outline.body, cell.spot.mask, wanted)
    )
    before = cell.times < 0
    noise = cell.noise * cell.grid.factor / factor / np.sqrt(before.sum())
    image = smooth(frames[before].mean(axis=0).astype(float), float(np.clip(noise / 0.1, 0.5, 2)))
    # At the rim, part of the light is that of the surroundings.
    level = np.median(image[body])
    surround = np.clip(outline.surround, 0, level / 2)
    brightness = image - surround * np.clip((level - image) / (level - surround), 0, 1)

    lit = whole & (brightness > RIM * level)
    mask = lit & near & in_view(grid, cell.shifts / factor)
    if cell.leaks:
        # The rim tells nothing once flow across it is unknown, and its errors would pass for flow.
        mask &= ndimage.binary_erosion(ndimage.binary_fill_holes(body), border_value=1)
    if mask.sum() >= PIXELS[0]:
        mask = part_at(mask, peak(ndimage.distance_transform_edt(spot & mask)))
    if mask.sum() < PIXELS[0]:
        raise InputError(f"the bleached cell covers fewer than {PIXELS[0]} pixels")
    closed = np.pad(mask | ~lit, 1)
    open_edge = mask & ~ndimage.binary_erosion(closed)[1:-1, 1:-1]
    if cell.leaks:
        open_edge = mask & ~ndimage.binary_erosion(ndimage.binary_fill_holes(mask))
    elif (cell.total is not None and wanted is outline.cell) or not (open_edge & body).any():
        open_edge = np.zeros_like(mask)

    ratios = frames[:, mask] / brightness[mask].astype(np.float32)
    clipped = mask & _saturated(stack, cell, grid)
    if (share := clipped.sum() / np.sum(mask & body)) > MOST_SATURATED:
        raise InputError(
            f"{min(share, 1):.0%} of the cell's pixels are saturated, so their brightness is "
            "unknown; record it with less light or gain"
        )
    if clipped.any():
        nearest = ndimage.distance_transform_edt(clipped | ~(mask & body), None, False, True)
        number = np.cumsum(mask).reshape(mask.shape) - 1
        ratios[:, clipped[mask]] = ratios[:, number[tuple(nearest)][clipped]]

    inner = ndimage.binary_erosion(body, iterations=2, border_value=1) & mask
    area = mask.sum() / (radius * cell.grid.factor / factor) ** 2
    modes = min(int(np.clip(4 * area / np.pi, *MODES)), mask.sum() // 6)
    inner = inner if inner.sum() >= PIXELS[0] else mask & body
    return Region(
        grid, mask, open_edge, spot & mask, brightness, inner, ratios, modes, clipped.sum()
    )


def _saturated(stack: Stack, cell: Aligned, grid: Grid) -> Mask:
    before = cell.used[cell.times < 0][-4:]
    raw = stack.frames[before, grid.box[0], grid.box[1]].compute(scheduler="synchronous")
    return block_means(saturated(raw), grid.factor) > 0


def lightings(region: Region) -> dict[str, Array]:
    """What may make the pre-bleach image uneven, and the light's share in it if so.

    A dim place may hold fewer molecules, being thin or crowded, and then it slows their passage.
    Or it may only be less well lit. The movie itself has to tell which.
    """
    image, inner = region.brightness, region.inner
    detail = smooth_within(image, inner, 1.5)
    options = {"the room that molecules have": np.ones_like(image)}
    if np.std(detail[inner]) < EVEN * np.mean(detail[inner]):
        return options
    y, x = (axis / axis.max() for axis in np.indices(image.shape))
    terms = np.array([x**0, x, y, x * x, x * y, y * y])
    shading = np.exp(
        np.linalg.lstsq(terms[:, inner].T, np.log(image[inner]))[0].T @ terms.swapaxes(0, 1)
    )
    options["shading, and in its details the room that molecules have"] = shading.clip(
        shading[inner].min(), shading[inner].max()
    )
    nearest = ndimage.distance_transform_edt(~inner, None, False, True)
    options["the lighting"] = detail[tuple(nearest)]
    return options
