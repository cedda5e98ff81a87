"""What the reader of any format gives: series of images, with what the file says of them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from identiflow.arrays import Array

Place = Mapping[str, int]
"""An index along each axis of `Series.sizes`."""


@dataclass(frozen=True)
class Series:
    name: str
    sizes: dict[str, int]
    """The axes other than y and x: T for time, C for channel, Z for plane, S for the colours of
    an RGB image, and any other letter for a position."""
    shape: tuple[int, ...]
    """(y, x)"""
    image: Callable[[Place], NDArray[np.generic]]
    pixel: tuple[float, float] | None
    """A pixel's height and width in µm."""
    times: Callable[[Place], Array | None]
    """The seconds at each step along T, at one place on the other axes."""


def stamps_at(stamps: Array, sizes: Mapping[str, int], place: Place) -> Array | None:
    """From a stamp for every image in the order of `sizes`, or one for each time."""
    if len(stamps) == np.prod([*sizes.values()]):
        index = tuple(slice(None) if axis == "T" else place[axis] for axis in sizes)
        return np.atleast_1d(stamps.reshape([*sizes.values()])[index])
    return stamps if len(stamps) == sizes.get("T", 1) else None
