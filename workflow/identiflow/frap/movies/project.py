"""A region's frames as the time courses of its modes, under the lighting that fits them best."""

from dataclasses import dataclass, replace

import numpy as np

from identiflow.arrays import Array
from identiflow.frap.movies.align import Aligned
from identiflow.frap.movies.courses import Courses, averaging, mode_noise
from identiflow.frap.movies.modes import Modes, find_modes
from identiflow.frap.movies.pilot import Settled, Trial, settle, trial
from identiflow.frap.movies.region import Region, lightings

CORE = 0.8
"""The core of the hole is where it has this share of its greatest depth."""


@dataclass(frozen=True, eq=False)
class Projection:
    modes: Modes
    courses: Courses
    images: Array
    """(point, pixel): what the courses are the modes of."""


@dataclass(frozen=True, eq=False)
class Reduction:
    projection: Projection
    settled: Settled
    unevenness: str | None
    """What an uneven pre-bleach image was put down to."""


def reduce(cell: Aligned, region: Region, pixel_size: float) -> Reduction:
    fading = cell.total is None
    options = {
        cause: _project(cell, region, region.brightness / light, pixel_size)
        for cause, light in lightings(region).items()
    }
    first = next(iter(options.values()))
    diffusion = trial(first.courses, 0, fading)
    binding = trial(first.courses, 1, fading, diffusion)
    fits = {
        cause: binding if option is first else trial(option.courses, 1, fading, binding)
        for cause, option in options.items()
    }
    cause = min(options, key=lambda cause: _miss(first, options[cause], fits[cause]))
    best = options[cause]
    if best is not first:
        diffusion = trial(best.courses, 0, fading, diffusion)
    settled = settle(best.courses, fading, diffusion, fits[cause])
    core, deepest = _core(best.modes, settled, fits[cause])
    settled = replace(settled, courses=replace(settled.courses, core=core, deepest=deepest))
    return Reduction(best, settled, cause if len(options) > 1 else None)


def _project(cell: Aligned, region: Region, room: Array, pixel_size: float) -> Projection:
    modes = find_modes(region.mask, room, region.open_edge, region.modes)
    amplitudes = modes.project(region.ratios)
    first = int(np.sum(cell.times < 0))
    scale = np.ones(len(cell.times))
    if cell.total is not None:
        # The whole cell changes only by fading and flicker, apart from the bleach itself.
        total = cell.total if modes.inflow.size else amplitudes[0]
        scale = total[first : first + 3].mean() / total
    average = averaging(cell.times)
    # The variance of photon noise goes with the brightness.
    spread = np.sqrt(amplitudes[0].clip(1e-3)) * scale
    observed = amplitudes * scale @ average.T
    courses = Courses(
        modes.eigenvalues / (pixel_size * region.grid.factor) ** 2,
        average @ cell.times,
        average @ (cell.used - cell.used[first]),
        observed,
        mode_noise((amplitudes * scale / spread)[:, first:]),
        np.sqrt(average**2 @ spread**2),
        *_hole_core(modes.shapes, modes.weights, observed, int(np.sum(average @ cell.times < 0))),
        modes.inflow,
    )
    return Projection(modes, courses, (average * scale) @ region.ratios)


def _miss(reference: Projection, option: Projection, fit: Trial) -> float:
    """The squared residuals in the reference's coarser modes, so that all options meet the same
    noise, and what their finest modes cannot hold does not count."""
    coarse = slice(1, len(reference.courses.eigenvalues) // 2)
    residuals = option.images - fit.fitted.T @ option.modes.shapes
    return float(np.sum((reference.modes.project(residuals) / reference.courses.sd)[coarse] ** 2))


def _core(modes: Modes, settled: Settled, fit: Trial) -> tuple[Array, float]:
    first = int(np.sum(settled.courses.times < 0))
    return _hole_core(modes.shapes[settled.kept], modes.weights, fit.fitted[settled.kept], first)


def _hole_core(shapes: Array, weights: Array, courses: Array, first: int) -> tuple[Array, float]:
    """`Courses.core` and `Courses.deepest`, from the modes' courses and the point at time 0."""
    hole = courses[:, :first].mean(axis=1) - courses[:, first]
    hole[0] = 0.0
    image = hole @ shapes
    core = shapes @ (weights * (image >= CORE * image.max()))
    core[0] = 0.0
    # No hole weighs more than one that is complete wherever the weights are positive.
    deepest = weights @ np.maximum(core @ shapes, 0) / (core @ hole)
    return core, float(max(deepest, 1.1))
