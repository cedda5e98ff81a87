"""Quick fits that settle how a movie is modelled, before any interval is drawn."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.special import chdtri

from identiflow.arrays import Array, Mask
from identiflow.frap.movies.courses import NO_REFILL, Courses, refill_rates
from identiflow.frap.movies.model import MovieModel
from identiflow.frap.movies.parameters import fitted_courses, movie_problem
from identiflow.frap.movies.pattern import Pattern, find_pattern, recovery
from identiflow.methods.optimise import minimise

SIGNAL = 12.0
"""A mode is fitted if its recovery's χ² is above this, which noise reaches in one mode of 200.
Fitting amplitudes to noise alone would scatter the estimates more than the intervals allow for."""
FEWEST_MODES = 4
ROUGHNESS = 0.01
"""Undoing drift and tracing the outline leave errors that no amount of light removes. So the noise
is raised until the weakest of the `FEWEST_MODES` strongest recoveries is known to this share."""
STARTS = 3
"""At most; a fit whose residuals look like noise ends the search."""
RULED_OUT = 10.0
"""An explanation whose χ² is this far above another's."""
FALSE_POOL = 1e-3
"""How often noise alone may pass for a second pool with a starting image of its own."""


@dataclass(frozen=True, eq=False)
class Trial:
    values: dict[str, float]
    fitted: Array
    """(mode, point)"""
    squares: float
    """The sum of squared residuals, in units of the noise."""
    pattern: Pattern


def trial(
    courses: Courses,
    sites: int,
    fading: bool,
    near: Trial | None = None,
    immobile: bool = False,
    own_starts: bool = True,
    refill: bool = False,
) -> Trial:
    """The best fit, from a coarse grid around a simpler fit."""
    kinetics = ("diffusion", "one_site", "two_sites")[sites]
    model = MovieModel(
        courses,
        kinetics=kinetics,
        immobile=immobile,
        fading=fading,
        own_starts=own_starts,
        refill=refill,
    )
    problem = movie_problem("pilot", model).fix({"outline_factor": 1.0})
    base = {p.name: (near.values if near else {}).get(p.name, p.value) for p in problem.free}
    span, starts = courses.times[-1], [base]
    if not near:
        slowest, fastest = problem.free[0].usual or (base["D"], base["D"])
        if fading:
            late = np.log(courses.observed[0, -6:].clip(1e-6))
            base["fading"] = -np.polyfit(courses.frames[-6:], late, 1)[0]
        starts = [base | {"D": D} for D in np.geomspace(slowest / 3, fastest, 8)]
    elif sites and (site := model.kinetics.sites[-1]).binding not in near.values:
        starts = [
            base | {"D": base["D"] * more, site.unbinding: off, site.binding: ratio * off}
            for off, ratio in product(np.array([0.1, 3, 20]) / span, (0.3, 1.5))
            for more in (1 + ratio, 5 + 5 * ratio)
        ]
    elif refill and "refill" not in near.values:
        starts = [base | {"refill_rate": rate} for rate in refill_rates(courses.times)]
    values = np.array([list(start.values()) for start in starts])
    x = problem.coordinates(values.clip(*problem.natural(np.array([problem.lower, problem.upper]))))
    trials = []
    for start in x[np.argsort(problem.objective(x))[:STARTS]]:
        best = minimise(problem.linearise, start, problem, tolerance=0.02, budget=30).x
        fitted = fitted_courses(problem, problem.values(best), courses)
        squares = float(np.sum(((fitted - courses.observed) / courses.sd) ** 2))
        pattern = find_pattern(courses, fitted, model.amplitudes)
        trials.append(Trial(problem.values(best), fitted, squares, pattern))
        if not pattern.misfit or not sites:
            break
    return min(trials, key=lambda found: found.squares)


def shows_two_pools(diffusion: Trial, binding: Trial, widening: float) -> bool:
    """A likelihood-ratio test, in which binding has an amplitude more in each mode."""
    gain = (diffusion.squares - binding.squares) / widening**2
    return bool(gain > chdtri(len(binding.fitted) + 3, FALSE_POOL))


@dataclass(frozen=True, eq=False)
class Settled:
    courses: Courses
    """The modes that hold signal, with the noise widened for any pattern in the residuals."""
    kept: Mask
    pattern: Pattern
    """What no kinetics explain."""
    fading: float
    """The loss in each frame that is still in the courses."""
    own_starts: bool
    stationary: bool
    """Whether a pool that stays put explains the movie far better than a refill does."""
    refill_rate: float
    """That of a refill which the movie shows, or else 0."""
    doubt: float
    """How far a refill that may be mere noise moves log D."""


def settle(
    courses: Courses, fading: bool, diffusion: Trial, binding: Trial, brightens: bool
) -> Settled:
    """From fits of all the modes by diffusion alone, and with one binding site.

    A hole that refills everywhere alike looks much like one with bound molecules in it. So that is
    allowed for, unless binding explains the movie far better and the cell never `brightens`.
    """
    richest = binding
    # Only what no kinetics can explain counts as noise.
    for sites in 1, 2:
        if richest.pattern.misfit:
            richer = trial(courses, sites, fading, richest, immobile=True, refill=brightens)
            richest = min(richest, richer, key=lambda fit: fit.squares)
    signal = recovery(courses, richest.fitted)
    strong = float(np.sort(signal)[-FEWEST_MODES])
    widening = max(richest.pattern.widening, ROUGHNESS * strong**0.5)
    kept = signal >= min(SIGNAL * widening**2, strong)
    kept[0] = True
    refilling = trial(courses, 0, fading, diffusion, refill=True)
    one_image = trial(courses, 1, fading, binding, own_starts=False)
    stationary = refilling.squares - one_image.squares > RULED_OUT * widening**2
    own_starts = shows_two_pools(refilling, binding, widening)
    own_starts = own_starts and _is_a_hole(refilling, one_image, binding, widening)
    chosen = replace(
        courses.of(kept),
        point_noise=widening * courses.point_noise,
        most_refill=NO_REFILL if stationary and not brightens else courses.most_refill,
        widening=widening,
    )
    loss = richest.values.get("fading", 0.0)
    # A refill can only lower D, so one that fits the noise would leave the interval too low.
    shown = diffusion.squares - refilling.squares > RULED_OUT * widening**2
    doubt = 0.0 if stationary or shown else np.log(diffusion.values["D"] / refilling.values["D"])
    rate = refilling.values["refill_rate"] if shown and not stationary else 0.0
    return Settled(chosen, kept, richest.pattern, loss, own_starts, stationary, rate, abs(doubt))


def _is_a_hole(diffusion: Trial, one_image: Trial, two_images: Trial, widening: float) -> bool:
    """Whether the second pool starts much like the first frame's hole, as a bleached pool must.

    An image that is free in every mode would also fit a flow, or drift that was not undone.
    """
    alike = diffusion.squares - one_image.squares
    unlike = one_image.squares - two_images.squares - len(two_images.fitted) * widening**2
    return alike > unlike
