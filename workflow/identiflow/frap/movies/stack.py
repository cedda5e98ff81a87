"""A movie's frames, which stay in their file until they are needed."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from identiflow.arrays import Array, Mask
from identiflow.errors import InputError

if TYPE_CHECKING:
    import dask.array

Box = tuple[slice, slice]
SQUARE = 0.02
"""A pixel's sides may differ by this share."""
SPIKE, SPIKED_ROWS = 2.0, 6
"""A spike is this many times as bright as all else outside the few brightest rows. Over its
neighbours it has the square of that factor, which no spot that the optics have blurred does."""


@dataclass(frozen=True, eq=False)
class Stack:
    source: str
    """The file or files, for messages."""
    frames: dask.array.Array
    """(frame, y, x)"""
    pixel: tuple[float, float] | None = None
    """A pixel's height and width in µm."""
    times: Array | None = None
    """In seconds."""
    joins: tuple[int, ...] = ()
    """The frames at which another file or series begins."""

    @property
    def pixel_size(self) -> float | None:
        """The side of a pixel in µm, if the file says."""
        if self.pixel is None:
            return None
        height, width = self.pixel
        if abs(height / width - 1) > SQUARE:
            raise InputError(
                f"{self.source} has pixels of {width:.3g} × {height:.3g} µm, which must be square; "
                "resample it"
            )
        return math.sqrt(height * width)

    def binned(self, grid: Grid) -> Array:
        """Every frame, as the means of the grid's blocks."""
        part = self.frames[:, grid.box[0], grid.box[1]]
        chunks, kind = (part.chunks[0], *grid.shape), np.empty((0, 0, 0), np.float32)
        small = part.map_blocks(
            lambda frames: block_means(_without_spikes(frames), grid.factor),
            chunks=chunks,
            meta=kind,
        )
        frames = small.compute(scheduler="synchronous")
        if not np.isfinite(frames).all():
            raise InputError(f"{self.source} has pixels that are not numbers; save it unmasked")
        return frames


def _without_spikes(frames: NDArray[Any]) -> NDArray[Any]:
    """A hot pixel or a cosmic ray would outweigh the cell. It gets its neighbours' median."""
    peaks = np.sort(frames.max(axis=2), axis=1).astype(float)
    floors = frames.min(axis=(1, 2)).astype(float)
    limits = floors + SPIKE * (peaks[:, -min(SPIKED_ROWS + 1, peaks.shape[1])] - floors)
    (spiked,) = np.nonzero(peaks[:, -1] > limits)
    frames = frames.copy() if spiked.size else frames
    for index in spiked:
        frame, floor = frames[index], floors[index]
        rows, columns = np.nonzero(frame > limits[index])
        around = sliding_window_view(np.pad(frame, 1, "reflect"), (3, 3))[rows, columns]
        usual = np.median(around, axis=(1, 2))
        alone = frame[rows, columns] - floor > SPIKE**2 * (usual - floor)
        frame[rows[alone], columns[alone]] = usual[alone]
    return frames


def block_means(images: NDArray[Any], factor: int) -> Array:
    """Over the last two axes. Pixels that do not fill a block are dropped."""
    rows, columns = (length // factor * factor for length in images.shape[-2:])
    images = images[..., :rows, :columns]
    down = sum(images[..., i::factor, :].astype(np.float32) for i in range(factor))
    total = sum(np.asarray(down)[..., i::factor] for i in range(factor))
    return np.asarray(total / np.float32(factor**2))


def factor_for(pixels: float, most: float) -> int:
    """The side of the smallest blocks that leave no more than `most` of so many pixels."""
    return max(1, math.ceil(math.sqrt(pixels / most)))


@dataclass(frozen=True)
class Grid:
    """A box of the field, in square blocks of pixels."""

    box: Box
    factor: int

    @classmethod
    def whole(cls, field: tuple[int, ...], most: float) -> Grid:
        """The whole field, in no more than `most` blocks."""
        factor = min(factor_for(field[0] * field[1], most), max(1, min(field) // 8))
        return cls((slice(0, field[0]), slice(0, field[1])), factor)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple((side.stop - side.start) // self.factor for side in self.box)

    def around(self, mask: Mask, margin: float) -> Box:
        """The box of a mask on this grid and so many blocks around it, within this grid's box."""
        down, across = (
            slice(
                side.start + self.factor * max(0, int(places.min() - margin)),
                min(side.stop, side.start + self.factor * int(places.max() + 1 + margin)),
            )
            for side, places in zip(self.box, np.nonzero(mask), strict=True)
        )
        return down, across

    def centres(self) -> list[Array]:
        """The middle of each row and column of blocks, in pixels from the field's corner."""
        sides = zip(self.box, self.shape, strict=True)
        return [side.start + self.factor * (np.arange(count) + 0.5) for side, count in sides]

    def take(self, image: NDArray[Any], other: Grid) -> NDArray[Any]:
        """An image on another grid, at the middle of each of this one's blocks."""
        places = [
            np.clip((centres - side.start) // other.factor, 0, count - 1).astype(int)
            for centres, side, count in zip(self.centres(), other.box, other.shape, strict=True)
        ]
        return image[np.ix_(*places)]
