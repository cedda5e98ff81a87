"""A region's frames as the time courses of its modes, under the lighting that fits them best."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from identiflow.arrays import Array, Mask
from identiflow.frap.movies.align import Aligned
from identiflow.frap.movies.courses import (
    OUTLINE_ERROR,
    Courses,
    averaging,
    mode_noise,
    refill_rates,
)
from identiflow.frap.movies.images import scatter
from identiflow.frap.movies.modes import Modes, find_modes
from identiflow.frap.movies.pilot import RULED_OUT, Settled, Trial, settle, shows_two_pools, trial
from identiflow.frap.movies.region import Region, lightings

LEAST_GAIN, CLEAR = 0.04, 3.5
"""A cell brightens if it gets back this share of what the bleach took, and so many SEs."""
FASTEST_EXCHANGE = 4.0
"""In rates of the slowest mode. Molecules must reach the outline before they can cross it."""
CORE = 0.8
"""The core of the hole is where it has this share of its greatest depth."""


@dataclass(frozen=True, eq=False)
class Projection:
    modes: Modes
    courses: Courses
    images: Array
    """(point, pixel): what the courses are the modes of."""
    content: Array
    """(frame,): the light of the whole cell, or of the part in view, with its fading."""


@dataclass(frozen=True, eq=False)
class Reduction:
    projection: Projection
    settled: Settled
    unevenness: str | None
    """What an uneven pre-bleach image was put down to."""
    brightens: bool
    """Whether light comes back that diffusion within the cell cannot bring."""
    exchanges: bool
    """Whether it does so, or the hole refills, as slowly as exchange across the outline would."""


def reduce(cell: Aligned, region: Region, pixel_size: float) -> Reduction:
    fading = cell.total is None
    options = {
        cause: _project(cell, region, region.brightness / light, pixel_size)
        for cause, light in lightings(region).items()
    }
    first = next(iter(options.values()))
    diffusion = trial(first.courses, 0, fading)
    binding = trial(first.courses, 1, fading, diffusion)
    bound = shows_two_pools(diffusion, binding, binding.pattern.widening)
    fit = binding if bound else diffusion
    fits = {
        cause: fit if option is first else trial(option.courses, int(bound), fading, fit)
        for cause, option in options.items()
    }
    misses = {
        cause: np.mean([_miss(judge, options[cause], fits[cause]) for judge in options.values()])
        for cause in options
    }
    cause = min(misses, key=misses.__getitem__)
    best = options[cause]
    if best is not first:
        diffusion = trial(best.courses, 0, fading, diffusion)
        binding = fits[cause] if bound else trial(best.courses, 1, fading, diffusion)
    # Uneven light alone makes the content change as the hole spreads, so all the causes must agree.
    rate = 0.0 if fading else min(_brightening(cell, o.content) for o in options.values())
    brightens = rate > 0 or (fading and not cell.leaks and _blinded(cell, region))
    settled = settle(best.courses, fading, diffusion, binding, brightens)
    # The interval for D must allow for the other causes, unless the movie rules them out.
    standing = [
        c for c in options if misses[c] - misses[cause] < RULED_OUT * settled.courses.widening**2
    ]
    doubt = max(abs(np.log(fits[c].values["D"] / fits[cause].values["D"])) for c in standing)
    doubt = max(doubt, settled.doubt)
    core, deepest = _core(
        best.modes, settled.kept, binding.fitted, int(np.sum(best.courses.times < 0))
    )
    error = float(np.hypot(OUTLINE_ERROR, min(doubt, 0.4) / np.sqrt(2)))
    courses = replace(
        settled.courses, core=core, deepest=deepest * (1 + cell.hidden), rate_error=error
    )
    slowest = fits[cause].values["D"] * best.courses.eigenvalues[1]
    rate = rate or settled.refill_rate
    exchanges = 0 < rate < FASTEST_EXCHANGE * slowest and not region.open_edge.any()
    unevenness = cause if len(options) > 1 else None
    return Reduction(best, replace(settled, courses=courses), unevenness, brightens, exchanges)


def _brightening(cell: Aligned, content: Array) -> float:
    """The rate at which the cell gets back light that the bleach took, or 0 if it does not.

    Fading alone makes the content's logarithm fall, along a straight or hollow line.
    """
    after, level = cell.times >= 0, np.log(content.clip(1e-3))
    loss, level = level[~after][-3:].mean() - level[after][:3].mean(), level[after]
    rates, faded = refill_rates(cell.times), cell.used[after] - cell.used[after][0]
    fits = []
    for rate in rates:
        terms = np.c_[-np.exp(-rate * cell.times[after]), -faded, np.ones(len(level))]
        (gain, fading, _), squares, *_ = np.linalg.lstsq(terms, level)
        if fading < 0:  # then the rise is too steady to arch
            terms = terms[:, ::2]
            (gain, _), squares, *_ = np.linalg.lstsq(terms, level)
        error = np.sqrt(squares.sum() / (len(level) - 3) * np.linalg.inv(terms.T @ terms)[0, 0])
        fits.append((squares.sum(), rate if gain > max(LEAST_GAIN * loss, CLEAR * error) else 0.0))
    return float(min(fits)[1])


def _blinded(cell: Aligned, region: Region) -> bool:
    """Whether the part furthest from the spot dips at the bleach, and brightens right after it."""
    distance = ndimage.distance_transform_edt(~region.spot)[region.mask]
    far = region.ratios[:, distance >= np.quantile(distance, 0.75)].mean(axis=1)
    before, after = far[cell.times < 0], far[cell.times >= 0]
    dip, rise = before[-3:].mean() - after[0], after[3:12].mean() - after[0]
    return bool(rise > max(dip / 4, CLEAR * scatter(np.diff(after)) / np.sqrt(2)))


def _project(cell: Aligned, region: Region, room: Array, pixel_size: float) -> Projection:
    modes = find_modes(region.mask, room, region.open_edge, region.modes)
    amplitudes = modes.project(region.ratios)
    first = int(np.sum(cell.times < 0))
    content = amplitudes[0] if cell.total is None or not modes.inflow.size else cell.total
    scale = np.ones(len(cell.times))
    if cell.total is not None:
        # The whole cell changes only by fading and flicker, apart from the bleach itself.
        scale = content[first : first + 3].mean() / content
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
        *_core(
            modes, np.ones(len(observed), bool), observed, int(np.sum(average @ cell.times < 0))
        ),
        modes.inflow,
    )
    return Projection(modes, courses, (average * scale) @ region.ratios, content)


def _miss(judge: Projection, option: Projection, fit: Trial) -> float:
    """The squared residuals in one option's coarser modes, so that all the options meet the
    same noise, and what their finest modes cannot hold does not count."""
    coarse = slice(1, len(judge.courses.eigenvalues) // 2)
    residuals = option.images - fit.fitted.T @ option.modes.shapes
    return float(np.sum((judge.modes.project(residuals) / judge.courses.sd)[coarse] ** 2))


def _core(modes: Modes, kept: Mask, courses: Array, first: int) -> tuple[Array, float]:
    """`Courses.core` and `Courses.deepest`, from the modes' courses and the point at time 0."""
    shapes, weights = modes.shapes[kept], modes.weights
    hole = (courses[:, :first].mean(axis=1) - courses[:, first])[kept]
    hole[0] = 0.0
    image = hole @ shapes
    core = shapes @ (weights * (image >= CORE * image.max()))
    core[0] = 0.0
    # A slow inflow holds up these images, just as a stationary pool would. They must not count.
    steady = modes.inflow[kept][1:] / modes.eigenvalues[kept][1:, None]
    steady = steady[:, : len(steady) // 2]
    core[1:] -= steady @ np.linalg.lstsq(steady, core[1:])[0]
    # No hole weighs more than one that is complete wherever the weights are positive.
    deepest = weights @ np.maximum(core @ shapes, 0) / (core @ hole)
    return core, float(max(deepest, 1.1))
