"""Opens a movie of any format, and picks its one channel, plane and series."""

import math
import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, product
from pathlib import Path

import dask.array
import numpy as np
from numpy.typing import NDArray

from identiflow.arrays import Array
from identiflow.errors import InputError
from identiflow.frap.movies import vendors
from identiflow.frap.movies.selection import Selection
from identiflow.frap.movies.series import Place, Series
from identiflow.frap.movies.sources import stage_of
from identiflow.frap.movies.stack import Stack
from identiflow.frap.movies.tiff import open_tiff

OPENERS = {".czi": vendors.open_czi, ".lif": vendors.open_lif, ".nd2": vendors.open_nd2}
MAX_FRAMES = 10_000
MAX_FRAME_PIXELS = 2**25
MAX_PIXELS = 2**32
CHUNK_PIXELS = 2**22
MOST_OPEN = 8
"""Files of one movie that are kept open. A movie in more has a file for each frame."""


@dataclass(frozen=True)
class _Run:
    """Frames that follow one another in one series."""

    count: int
    shape: tuple[int, ...]
    frame: Callable[[int], NDArray[np.generic]]
    pixel: tuple[float, float] | None
    times: Array | None


@contextmanager
def open_stack(paths: Sequence[Path], wanted: Selection) -> Iterator[Stack]:
    """The movie that these files make, one after another. It can be read while it is open."""
    source = str(paths[0]) if len(paths) == 1 else f"{paths[0]} and {len(paths) - 1} more"
    with ExitStack() as files:
        runs = _runs(files, paths[0], wanted)
        if len(paths) > MOST_OPEN:
            frame = partial(_frame_of_files, paths, wanted, runs[0].shape)
            runs = [replace(runs[0], count=len(paths), frame=frame, times=None)]
        else:
            runs += [run for path in paths[1:] for run in _runs(files, path, wanted)]
        shape, count = runs[0].shape, sum(run.count for run in runs)
        if any(run.shape != shape for run in runs):
            raise InputError(f"{source}: the parts of the movie differ in size")
        pixels = math.prod(shape)
        if count > MAX_FRAMES or pixels > MAX_FRAME_PIXELS or count * pixels > MAX_PIXELS:
            raise InputError(
                f"{source} has {count:,} frame(s) of {shape[1]:,} × {shape[0]:,} pixels, and the "
                f"limits are {MAX_FRAMES:,} frames, {MAX_FRAME_PIXELS:,} pixels in one and "
                f"{MAX_PIXELS:,} in all; crop it to the bleached cell, or leave out its end"
            )
        readers = [partial(run.frame, step) for run in runs for step in range(run.count)]

        def read(numbers: NDArray[np.intp]) -> NDArray[np.generic]:
            with _reading(source):
                return np.array([readers[number]() for number in numbers])

        numbers = dask.array.arange(count, chunks=max(1, CHUNK_PIXELS // pixels))
        frames = numbers.map_blocks(
            read,
            new_axis=(1, 2),
            chunks=(*numbers.chunks, *shape),
            meta=read(np.arange(1))[:0],
            name=f"read-{id(readers)}",
        )
        joins = np.cumsum([run.count for run in runs[:-1]], dtype=int).tolist()
        yield Stack(source, frames, runs[-1].pixel, _joined_times(runs), tuple(joins))


@contextmanager
def _reading(source: object) -> Iterator[None]:
    """The readers raise errors of every type at a damaged file."""
    try:
        yield
    except InputError:
        raise
    except ModuleNotFoundError as error:
        raise InputError(
            f"{source} needs the package {error.name}; install it with "
            "`pip install 'identiflow[microscopes]'`"
        ) from None
    except Exception as error:
        cause = textwrap.shorten(str(error), 80, placeholder=" …")
        raise InputError(
            f"{source} cannot be read as an image or movie, and may be damaged: {cause}"
        ) from None


def _frame_of_files(
    paths: Sequence[Path], wanted: Selection, shape: tuple[int, ...], number: int
) -> NDArray[np.generic]:
    with ExitStack() as files, _reading(paths[number]):
        runs = _runs(files, paths[number], wanted)
        if [(run.count, run.shape) for run in runs] != [(1, shape)]:
            raise InputError(f"{paths[number]} is not one frame of the same size as the others")
        return runs[0].frame(0)


def count_frames(path: Path) -> int:
    """In the file's longest series."""
    with _reading(path), OPENERS.get(path.suffix.lower(), open_tiff)(path) as series:
        return max(one.sizes.get("T", 1) for one in series)


def _runs(files: ExitStack, path: Path, wanted: Selection) -> list[_Run]:
    with _reading(path):
        found = files.enter_context(OPENERS.get(path.suffix.lower(), open_tiff)(path))
        series = [one for whole in found for one in _positions(whole)]
        return [_run(path, one, wanted) for one in _chosen(path, series, wanted.series)]


def _positions(series: Series) -> Iterator[Series]:
    """A series for each position."""
    axes = [axis for axis in series.sizes if axis not in "TCZS"]
    for indices in product(*(range(series.sizes[axis]) for axis in axes)):
        at = dict(zip(axes, indices, strict=True))
        yield replace(
            series,
            sizes={axis: count for axis, count in series.sizes.items() if axis not in at},
            image=lambda place, at=at: series.image({**place, **at}),  # type: ignore[misc]
            times=lambda place, at=at: series.times({**place, **at}),  # type: ignore[misc]
        )


def _chosen(path: Path, series: list[Series], numbers: Sequence[int] | None) -> list[Series]:
    if numbers and max(numbers) <= len(series):
        return [series[number - 1] for number in numbers]
    if not numbers and len({one.shape for one in series}) == 1:
        counts = [one.sizes.get("T", 1) for one in series]
        # Leica's series that is taken during the bleach is left out.
        named = [one for one in series if not re.search(r"\bbleach series", one.name, re.I)]
        stages = [stage_of(one.name) for one in named]
        if len(series) == 1 or (len(series) == 2 and 2 * counts[0] <= counts[1]):
            return series
        if stages[:2] == ["pre", "post"] and set(stages[1:]) == {"post"}:
            return named
    listed = "; ".join(
        f"{number}: {one.name[:40] or 'unnamed'}, {one.sizes.get('T', 1)} frames"
        for number, one in enumerate(series[:12], 1)
    )
    raise InputError(
        f"{path} holds {len(series)} series ({listed}); choose with `series` (--series), giving "
        "first the one before the bleach if that is separate"
    )


def _run(path: Path, series: Series, wanted: Selection) -> _Run:
    sizes = series.sizes
    channels = "S" if "S" in sizes and "C" not in sizes else "C"
    place = {"T": 0}
    for axis, option, number in (channels, "channel", wanted.channel), ("Z", "plane", wanted.plane):
        count = sizes.get(axis, 1)
        if (number or 1) > count or (count > 1 and not number and axis != "S"):
            raise _ask(path, option, count)
        place[axis] = (number or 1) - 1
    colours = range(min(sizes.get("S", 1), 3))
    if channels == "S" and wanted.channel:
        colours = range(place["S"], place["S"] + 1)

    def frame(step: int) -> NDArray[np.generic]:
        images = [series.image({**place, "T": step, "S": colour}) for colour in colours]
        return images[0] if len(images) == 1 else np.sum(images, axis=0, dtype=np.float32)

    if len(colours) > 1 and math.prod(series.shape) <= MAX_FRAME_PIXELS:
        _check_one_dye(path, series, place)
    return _Run(sizes.get("T", 1), series.shape, frame, series.pixel, series.times(place))


def _check_one_dye(path: Path, series: Series, place: Place) -> None:
    """The colours of an RGB image are added up only if they all show the same thing."""
    images = [series.image({**place, "S": colour}).ravel().astype(float) for colour in range(3)]
    lit = [image for image in images if image.min() < image.max()]
    if len(lit) > 1 and np.corrcoef(lit).min() < 0.95:
        raise _ask(path, "channel", 3)


def _ask(path: Path, option: str, count: int) -> InputError:
    if count == 1:
        return InputError(f"{path} has only one {option}; leave out `{option}`")
    return InputError(
        f"{path} has several {option}s; say which was bleached with `{option}` (--{option}), "
        f"from 1 to {count}"
    )


def _joined_times(runs: Sequence[_Run]) -> Array | None:
    """A run whose clock starts again follows the one before it by one of its own steps."""
    if all(run.times is not None for run in runs):
        times = np.concatenate([run.times for run in runs if run.times is not None])
        if np.all(np.diff(times) > 0):
            return times
    last = runs[-1].times
    if last is None or len(last) < 2:
        return None
    parts = [last]
    for later, run in pairwise(reversed(runs)):
        step = np.diff(parts[0][:2])[0] if later.count > 1 else np.diff(last[:2])[0]
        # Only the first run, which is before the bleach, can do without times of its own.
        if run.times is None and run is not runs[0]:
            return None
        own = step * np.arange(run.count) if run.times is None else run.times
        parts.insert(0, own - own[-1] + parts[0][0] - step)
    times = np.concatenate(parts)
    return times if np.all(np.diff(times) > 0) else None
