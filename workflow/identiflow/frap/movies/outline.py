"""The bleached cell's outline, in images from which the offset has been taken."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu
from skimage.morphology import h_maxima
from skimage.segmentation import watershed

from identiflow.arrays import Array, Mask
from identiflow.frap.movies.images import part_at, peak, smooth

RIM = 0.1
"""The cell reaches to where it is this share as bright as inside, above its surroundings."""
NECK = 0.8
"""A narrow place that is nowhere this share as bright as the cell is where another touches it."""
DARK = 0.6
"""Around a given outline, the surroundings have less than this share of the cell's brightness."""


@dataclass(frozen=True, eq=False)
class Outline:
    body: Mask
    """Inside the middle of the cell's edge."""
    cell: Mask
    """With the blurred rim, and whatever dim parts it encloses."""
    surround: float
    """The brightness just outside the cell, or 0 where nothing outside it is in view."""


def find_outline(before: Array, loss: Array, background: bool) -> Outline:
    """The bright region that holds the bleach, parted from its neighbours along dark valleys."""
    if not background:
        everything = np.ones(before.shape, bool)
        return Outline(everything, everything, 0.0)
    soft = smooth(before, 1.0)
    level = float(np.median(soft[loss >= loss.max() / 2]))
    bright = soft > min(threshold_otsu(soft), level / 2)
    opened = ndimage.binary_opening(bright)
    bright = opened if opened[peak(loss)] else bright
    body = _without_neighbours(part_at(bright, peak(loss)), soft, peak(loss))
    level = float(np.median(soft[body]))
    others = bright | h_maxima(soft, RIM * level).astype(bool)
    basin = watershed(-soft, np.where(body, 1, 2 * others)) == 1
    cell, surround = body, 0.0
    # A cell that thins towards its edge has a skirt, which each round takes more of.
    for _ in range(3):
        distance = ndimage.distance_transform_edt(~ndimage.binary_fill_holes(cell))
        ring = (distance > 3) & (distance <= 7) & ~bright
        surround = float(np.median(soft[ring])) if ring.any() else surround
        lit = soft > surround + RIM * (level - surround)
        cell = part_at(body | (basin & lit & (distance <= 4)), peak(loss))
    return Outline(body, cell, surround)


def _without_neighbours(body: Mask, image: Array, place: tuple[int, int]) -> Mask:
    """Cuts off whatever touches the cell across a neck that is both narrow and dim."""
    cores = body & (image > NECK * np.percentile(image[body], 70))
    markers, count = ndimage.label(ndimage.binary_opening(cores, iterations=2))
    if count < 2:
        return body
    lobes = watershed(-image, markers, mask=body)
    rows, columns = np.nonzero(body)
    start = lobes[body][np.argmin(np.hypot(rows - place[0], columns - place[1]))]
    own, joined = lobes == start, True
    numbers = np.arange(count + 1)
    levels, areas = ndimage.mean(image, markers, numbers), np.bincount(lobes.ravel())
    while joined:
        touching = np.where(ndimage.binary_dilation(own) & ~own, lobes, 0)
        lengths = np.bincount(touching.ravel(), minlength=count + 1)
        # A neck is shorter than the smaller of the two parts is across, were that part square.
        wide = lengths > np.sqrt(np.minimum(areas, own.sum()))
        bright = ndimage.maximum(image, touching, numbers) > NECK * np.minimum(
            levels, levels[start]
        )
        more = numbers[(numbers > 0) & (lengths > 0) & (wide | bright)]
        own, joined = own | np.isin(lobes, more), bool(more.size)
    return own


def given_outline(mask: Mask, before: Array) -> Outline:
    """The user's outline, with as much of a blurred rim as lies just outside it."""
    soft = smooth(before, 1.0)
    level, distance = np.median(soft[mask]), ndimage.distance_transform_edt(~mask)
    ring = soft[(distance > 3) & (distance <= 7)]
    surround = float(np.median(ring)) if ring.size else 0.0
    if not surround < DARK * level:
        return Outline(mask, mask, 0.0)
    rim = (distance <= 3) & (soft < surround + DARK * (level - surround))
    return Outline(mask, mask | rim, surround)
