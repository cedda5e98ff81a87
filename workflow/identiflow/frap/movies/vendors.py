"""Zeiss CZI, Leica LIF and Nikon ND2 files, whose readers are the package's `microscopes` extra."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import imagecodecs
import numpy as np
from numpy.typing import NDArray

from identiflow.arrays import Array
from identiflow.frap.movies.series import Place, Series, stamps_at

ZSTD, ZSTD_WITH_HEADER = 5, 6
LOW_BYTES_FIRST = b"\x03\x01\x01"
"""The header of a CZI block in which all the pixels' low bytes come before their high bytes."""


@contextmanager
def open_czi(path: Path) -> Iterator[list[Series]]:
    import czifile

    with czifile.CziFile(path) as file:
        if not 0 < file.header.directory_position < path.stat().st_size:
            raise ValueError("it is cut short; copy or export it again")
        blocks = [block for block in file.subblock_directory if block.stored_shape == block.shape]
        # A scene is a position here, since S stands for colours.
        axes = blocks[0].axes.replace("S", "P")
        starts = np.array([block.start for block in blocks])
        steps = {a: np.unique(starts[:, i]) for i, a in enumerate(axes) if a not in "YX0"}
        sizes = {axis: len(values) for axis, values in steps.items() if len(values) > 1}
        by_place = {
            tuple(int(np.searchsorted(steps[a], start[axes.index(a)])) for a in sizes): block
            for start, block in zip(starts, blocks, strict=True)
        }
        if len(by_place) < len(blocks):
            raise ValueError("it is a mosaic; export the bleached cell's tile")
        shape = tuple(blocks[0].shape[axes.index(axis)] for axis in "YX")
        colours = {"S": blocks[0].shape[-1]} if blocks[0].shape[-1] > 1 else {}

        def image(place: Place) -> NDArray[np.generic]:
            pixels = _czi_pixels(by_place[tuple(place[axis] for axis in sizes)])
            return pixels.reshape(*shape, -1)[..., place.get("S", 0)]

        metadata = ElementTree.fromstring(file.metadata())
        scale = ".//Scaling/Items/Distance[@Id='{}']/Value"
        y, x = (1e6 * float(metadata.findtext(scale.format(axis)) or 0) for axis in "YX")
        listed = file.attachment_directory if file.header.attachment_directory_position else []
        stamps = [entry.data_segment().data() for entry in listed if entry.name == "TimeStamps"]
        step = float(metadata.findtext(".//Dimensions/T/Positions/Interval/Increment") or 0)

        def times(place: Place) -> Array | None:
            count = sizes.get("T", 1)
            if stamps and len(stamps[0]) >= count:
                return np.array(stamps[0][:count])
            return step * np.arange(count, dtype=float) if step else None

        yield [Series("", sizes | colours, shape, image, (y, x) if x and y else None, times)]


def _czi_pixels(block: Any) -> NDArray[np.generic]:
    """czifile decodes all but the two kinds of Zstandard, which recent versions of ZEN write."""
    segment = block.data_segment()
    if block.compression not in (ZSTD, ZSTD_WITH_HEADER):
        return segment.data()
    stored = segment.data(raw=True)
    header = stored[: stored[0]] if block.compression == ZSTD_WITH_HEADER else b""
    data = np.frombuffer(imagecodecs.zstd_decode(stored[len(header) :]), np.uint8)
    if header == LOW_BYTES_FIRST:
        data = data.reshape(2, -1).T.ravel()
    # Colours are stored from blue to red.
    return data.view(np.dtype(block.dtype).base).reshape(block.shape)[..., ::-1]


@contextmanager
def open_lif(path: Path) -> Iterator[list[Series]]:
    import liffile

    with liffile.LifFile(path) as file:
        yield [_lif_series(one) for one in file.images if {"Y", "X"} <= set(one.sizes)]


def _lif_series(one: Any) -> Series:
    # The steps of a scan over wavelengths are channels.
    named = {a: "C" if a in "λΛ" and "C" not in one.sizes else a for a in one.sizes}
    stacked = [axis for axis in one.sizes if axis not in "YXS"]
    sizes = {named[axis]: one.sizes[axis] for axis in stacked}
    colours = {"S": one.sizes["S"]} if "S" in one.sizes else {}
    shape = one.sizes["Y"], one.sizes["X"]

    def image(place: Place) -> NDArray[np.generic]:
        pixels = one.frame(**{axis: place[named[axis]] for axis in stacked})
        return pixels.reshape(*shape, -1)[..., place.get("S", 0)]

    def times(place: Place) -> Array | None:
        if one.timestamps is not None:
            seconds = one.timestamps.astype("datetime64[ms]").astype(float) / 1e3
            if (stamps := stamps_at(seconds, sizes, place)) is not None:
                return stamps
        return one.coords.get("T")

    y, x = (1e6 * abs(float(np.diff(one.coords.get(axis, [0, 0]))[0])) for axis in "YX")
    return Series(one.name, sizes | colours, shape, image, (y, x) if x and y else None, times)


@contextmanager
def open_nd2(path: Path) -> Iterator[list[Series]]:
    import nd2

    file: Any = nd2.ND2File(path)
    with file:
        sizes = {axis: count for axis, count in file.sizes.items() if axis not in "YX"}
        loops = {axis: count for axis, count in sizes.items() if axis not in "CS"}
        shape = file.sizes["Y"], file.sizes["X"]

        def number(place: Place) -> int:
            return int(
                np.ravel_multi_index([place[a] for a in loops] or [0], [*loops.values()] or 1)
            )

        def image(place: Place) -> NDArray[np.generic]:
            pixels = file.read_frame(number(place)).reshape(sizes.get("C", 1), *shape, -1)
            return pixels[place.get("C", 0), ..., place.get("S", 0)].copy()

        def times(place: Place) -> Array:
            frames = [number({**place, "T": step}) for step in range(sizes.get("T", 1))]
            stamps = [file.frame_metadata(frame).channels[0].time for frame in frames]
            return np.array([stamp.relativeTimeMs / 1e3 for stamp in stamps])

        calibrated = not file.is_legacy and file.metadata.channels[0].volume.axesCalibrated[0]
        voxel = file.voxel_size()
        pixel = (voxel.y, voxel.x) if calibrated else None
        yield [
            Series("", sizes, shape, image, pixel, (lambda _: None) if file.is_legacy else times)
        ]
