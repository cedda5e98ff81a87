"""TIFF files: plain, ImageJ, OME and Zeiss LSM."""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray

from identiflow.arrays import Array
from identiflow.frap.movies.series import Place, Series

MICROMETRES = {"nm": 1e-3, "um": 1.0, "µm": 1.0, "μm": 1.0, "\\u00b5m": 1.0, "micron": 1.0}
MICROMETRES |= {"microns": 1.0, "mm": 1e3, "cm": 1e4, "centimeter": 1e4, "inch": 25400.0, "m": 1e6}
SECONDS = {"µs": 1e-6, "us": 1e-6, "ms": 1e-3, "msec": 1e-3, "s": 1.0, "sec": 1.0, "second": 1.0}
SECONDS |= {"seconds": 1.0, "min": 60.0, "minute": 60.0, "minutes": 60.0, "h": 3600.0, "hr": 3600.0}
LARGEST_PIXEL = 20.0
"""In µm. A larger one is a screen's or a printer's, which programs write by default."""
MOST_CHANNELS = 8
"""A longer axis of channels, in a file with no other, is one of frames that was not labelled."""


@contextmanager
def open_tiff(path: Path) -> Iterator[list[Series]]:
    # What it would log of a damaged file is found by `_check_whole`, and said once.
    logging.getLogger("tifffile").setLevel(logging.CRITICAL)
    with tifffile.TiffFile(path) as file:
        _check_whole(file)
        parts = [part for part in file.series if not part.keyframe.is_reduced] or file.series
        series = [_series(file, part, file.series.index(part)) for part in parts]
        largest = max(math.prod(one.shape) for one in series)
        # An image that is alone and smaller than the rest is a thumbnail.
        series = [one for one in series if "T" in one.sizes or math.prod(one.shape) == largest]
        first = series[0]
        alike = all((one.sizes, one.shape) == (first.sizes, first.shape) for one in series)
        if len(series) > 1 and alike and "T" not in first.sizes and not file.is_ome:
            # A stack that was saved frame by frame is a list of like series.
            frames = replace(
                first,
                sizes={"T": len(series), **first.sizes},
                image=lambda place: series[place["T"]].image(place),
            )
            yield [frames]
        else:
            yield series


def _check_whole(file: tifffile.TiffFile) -> None:
    handle, last = file.filehandle, file.pages[-1]
    handle.seek(file.pages.next_page_offset or 0)
    ends = [sum(part) for part in zip(last.dataoffsets, last.databytecounts, strict=False)]
    lost = any(handle.read(file.tiff.offsetsize)) and not file.is_lsm
    promised = (file.imagej_metadata or {}).get("images", 0) * file.pages.first.nbytes
    lost |= promised > sum(part.nbytes for part in file.series)
    for part in file.series:
        if part.dataoffset is not None:
            ends.append(part.dataoffset + part.nbytes)
        elif any(page is None for page in part.pages):
            raise ValueError("some of the frames that it lists are missing")
    if lost or max(ends, default=0) > handle.size:
        raise ValueError("it is cut short; copy or export it again")


def _series(file: tifffile.TiffFile, part: tifffile.TiffPageSeries, number: int) -> Series:
    page = part.keyframe
    axes = list(part.axes)
    stacked = [i for i, axis in enumerate(axes) if axis not in "YXS" and part.shape[i] > 1]
    unlabelled = [i for i in stacked if axes[i] in "QI"]
    # ImageJ calls the frames of a plain stack slices.
    unlabelled += [i for i in stacked if axes[i] == "Z" and not file.is_lsm]
    unlabelled += [i for i in stacked if len(stacked) == 1 and part.shape[i] > MOST_CHANNELS]
    if unlabelled and "T" not in [axes[i] for i in stacked]:
        axes = ["_" if axis == "T" else axis for axis in axes]
        axes[unlabelled[0]] = "T"
    for i, axis in enumerate(axes):
        if axis in "QI" or (axis == "S" and page.photometric != tifffile.PHOTOMETRIC.RGB):
            axes[i] = "Z" if "C" in axes else "C"
    sizes = {a: n for a, n in zip(axes, part.shape, strict=True) if a not in "YX" and n > 1}
    outer = next(i for i in range(len(axes)) if math.prod(part.shape[i:]) <= page.size)

    def image(place: Place) -> NDArray[np.generic]:
        index: list[Any] = [slice(None) if axis in "YX" else place.get(axis, 0) for axis in axes]
        key = int(np.ravel_multi_index(index[:outer], part.shape[:outer])) if outer else 0
        if part.dataoffset is None:
            pixels = file.asarray(key=key, series=part)
        else:  # this also reaches ImageJ's frames past 4 GB, which have no pages
            file.filehandle.seek(part.dataoffset + key * page.nbytes)
            pixels = file.filehandle.read_array(file.byteorder + part.dtype.char, page.size)
        pixels = pixels.reshape(part.shape[outer:])[tuple(index[outer:])]
        if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE and not file.is_imagej:
            # ImageJ uses this tag for an inverted display of the values as they are.
            return (2**page.bitspersample - 1 if pixels.dtype.kind == "u" else 0) - pixels
        return pixels

    ome = _ome_pixels(file, number)
    shape = tuple(part.shape[part.axes.index(axis)] for axis in "YX")
    return Series(
        part.name,
        sizes,
        shape,
        image,
        _pixel(file, page, ome),
        lambda place: _times(file, ome, sizes, place),
    )


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _ome_pixels(file: tifffile.TiffFile, number: int) -> dict[str, Any]:
    if not file.ome_metadata or file.series[number].kind != "ome":
        return {}
    return _listed(tifffile.xml2dict(file.ome_metadata)["OME"]["Image"])[number]["Pixels"]


def _pixel(
    file: tifffile.TiffFile, page: tifffile.TiffPage, ome: dict[str, Any]
) -> tuple[float, float] | None:
    if "PhysicalSizeX" in ome:
        unit = MICROMETRES.get(ome.get("PhysicalSizeXUnit", "µm"), 0)
        x, y = unit * ome["PhysicalSizeX"], unit * ome.get("PhysicalSizeY", ome["PhysicalSizeX"])
    elif lsm := file.lsm_metadata:
        x, y = 1e6 * lsm["VoxelSizeX"], 1e6 * lsm["VoxelSizeY"]
    else:
        tagged = {2: "inch", 3: "cm"}.get(page.resolutionunit, "")
        unit = MICROMETRES.get(str((file.imagej_metadata or {}).get("unit", tagged)).lower(), 0)
        x, y = (unit / count if count else 0 for count in page.resolution)
    return (y, x) if min(x, y) > 0 and max(x, y) < LARGEST_PIXEL else None


def _times(
    file: tifffile.TiffFile, ome: dict[str, Any], sizes: dict[str, int], place: Place
) -> Array | None:
    count, imagej = sizes.get("T", 1), file.imagej_metadata or {}
    stamps = {
        plane["TheT"]: plane["DeltaT"] * SECONDS.get(plane.get("DeltaTUnit", "s"), math.nan)
        for plane in _listed(ome.get("Plane", []))
        if "DeltaT" in plane and all(plane["The" + a] == place.get(a, 0) for a in "CZ")
    }
    # Some exporters stamp every plane with 0.
    if len(set(stamps.values())) == count:
        return np.array([stamps[step] for step in sorted(stamps)])
    if len((file.lsm_metadata or {}).get("TimeStamps", ())) >= count:
        return np.asarray((file.lsm_metadata or {})["TimeStamps"][:count])
    step = ome.get("TimeIncrement", 0) * SECONDS.get(ome.get("TimeIncrementUnit", "s"), 0)
    step = step or imagej.get("finterval", 0) * SECONDS.get(imagej.get("tunit", "s"), 0)
    return step * np.arange(count) if step else None
