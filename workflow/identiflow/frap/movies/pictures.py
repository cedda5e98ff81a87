"""The small pictures that a built study keeps of a movie, for its report."""

import numpy as np

from identiflow.arrays import Array, Mask
from identiflow.frap.movies.align import Aligned
from identiflow.frap.movies.movie import Canvas, Extent, Survey
from identiflow.frap.movies.project import Reduction
from identiflow.frap.movies.region import Region
from identiflow.frap.movies.stack import Grid, block_means, factor_for

SHOWN_PIXELS = 1200


def survey(cell: Aligned, region: Region, pixel_size: float) -> Survey:
    before = int(np.sum(cell.times < 0))
    last = len(cell.times) - max(1, min(5, (len(cell.times) - before) // 10))
    parts = slice(0, before), slice(before, before + 1), slice(last, None)
    images = np.array([cell.frames[part].mean(axis=0) for part in parts])
    top = 1.1 * np.percentile(images[0][cell.outline.body], 99)
    rows, columns = np.nonzero(region.open_edge)
    down, across = region.grid.centres()
    return Survey(
        (255 * np.clip(images / top, 0, 1)).astype(np.uint8),
        ("before the bleach", f"frame {cell.used[before] + 1}", f"up to frame {cell.used[-1] + 1}"),
        _extent(cell.grid, pixel_size),
        cell.outline.body,
        cell.spot.mask,
        pixel_size * np.c_[across[columns], down[rows]],
        cell.times,
        pixel_size * cell.shifts,
    )


def canvas(region: Region, reduction: Reduction, pixel_size: float) -> Canvas:
    factor = factor_for(region.mask.sum(), SHOWN_PIXELS)
    box = tuple(slice(places.min(), places.max() + 1) for places in np.nonzero(region.mask))
    modes = reduction.projection.modes

    def summed(values: Array | Mask) -> Array:
        images = np.zeros((len(values), *region.mask.shape), np.float32)
        images[:, region.mask] = values * modes.weights / modes.weights.max()
        return block_means(images[:, box[0], box[1]], factor)

    weight = summed(np.ones((1, len(modes.weights))))[0]
    weight[weight < 0.3 * np.median(weight[weight > 0])] = np.nan
    spot = np.nan_to_num(summed(region.spot[region.mask][None])[0])
    row, column = (np.average(axis, weights=spot + 1e-9) for axis in np.indices(spot.shape))
    over_spot = modes.weights * region.spot[region.mask]
    over_spot /= over_spot.sum()
    return Canvas(
        (summed(reduction.projection.images) / weight).astype(np.float16),
        (summed(modes.shapes[reduction.settled.kept]) / weight).astype(np.float16),
        _extent(Grid(region.grid.around(region.mask, 0), factor * region.grid.factor), pixel_size),
        (round(row), round(column)),
        reduction.projection.images @ over_spot,
        modes.shapes[reduction.settled.kept] @ over_spot,
    )


def _extent(grid: Grid, pixel_size: float) -> Extent:
    (top, bottom), (left, right) = (
        (pixel_size * side.start, pixel_size * (side.start + grid.factor * count))
        for side, count in zip(grid.box, grid.shape, strict=True)
    )
    return left, right, bottom, top
