"""Whether a curve shows binding, or is fitted as well without any.

Diffusion in a closed cell gives a sum of decaying exponentials, just as binding does, and flow ends
a recovery as abruptly as unbinding does. So the rates mean something only if both fit much worse.
"""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from identiflow.arrays import Array
from identiflow.frap.curves.curve import Curve
from identiflow.frap.problems import curve_problem
from identiflow.frap.settings import Cell
from identiflow.frap.solver.cell import OUTLINE
from identiflow.frap.solver.kinetics import KINETICS
from identiflow.frap.study import FrapSetup
from identiflow.methods import sweep
from identiflow.methods.fit import conclude, fit, fit_from_sweep
from identiflow.methods.optimise import Optimum
from identiflow.methods.profile.axis import Axis
from identiflow.methods.profile.limits import profile
from identiflow.problem.problem import Problem

RIVALS = {
    "diffusion": "diffusion in a closed cell",
    "flow": "diffusion with flow",
    "one_site": "binding to sites that stay put",
}
"""From the simplest on. Kinetics have to beat those before them, and transport has to beat all."""
MOTION = {"D": "µm²/s", "velocity": "µm/s"}
"""The parameters of a rival that get intervals, with their units."""
MARGIN = -math.log(0.05)
"""A rival is rejected if its log-likelihood is this much lower: the 5% test for two more rates."""
FAR_BETTER = 5.0
"""A rival that is this far ahead shows that the study's kinetics are wrong."""
ROUGHNESS = 0.003
"""A box only stands for a cell's outline, so curves that differ by less than this share of the
bleach's depth are alike, however little noise there is."""
OUTLINES = [(0.5, 0.0, 0.0), (0.85, 0.6, 0.0), (0.15, 0.0, 0.6), (0.5, 0.7, 0.7)]
"""The cell's shape and the two offsets, for starts in each of the valleys that outlines have."""
STARTS, SWEEP = 6, 256
"""A rival that is still behind gets these further starts, unless it is behind by HOPELESS."""
HOPELESS = 40.0
THOROUGH = 16, 1024
"""The starts and the sweep for a rival that fits, whose intervals must hold every outline."""
OTHER_FITS = 8
"""Of such a rival, so many are kept besides those at its limits. Predictions start from them."""


@dataclass(frozen=True)
class Rival:
    """Simpler kinetics, at their best fit to one curve."""

    behind: float
    """How much lower its log-likelihood is than that of the study's own kinetics."""
    fits: bool
    """Whether it fits as well as they do, or better."""
    limits: dict[str, tuple[float, float]] = field(default_factory=dict)
    """If it does, its 95% intervals for those of MOTION that are free; NaN for an open side."""
    points: Array = field(default_factory=lambda: np.empty((0, 0)))
    """(fit, coordinate), if it does: its likeliest point, its estimate, and other good fits."""


def claim(kinetics: str) -> str:
    """What these kinetics say that there is besides diffusion."""
    carried = KINETICS[kinetics].carried
    return {None: "Binding", "free": "Flow", "bound": "Active transport"}[carried]


def claimed(kinetics: str) -> tuple[str, ...]:
    """The parameters that describe that."""
    return KINETICS[kinetics].parameters[1:]


def rivals_of(kinetics: str, problem: Problem) -> list[str]:
    """There are none if the user has fixed all that the kinetics claim."""
    if set(problem.names).isdisjoint(claimed(kinetics)):
        return []
    names = list(RIVALS)
    return {"flow": names[:1], "transport": names}.get(kinetics, names[:2])


def challenge(
    setup: FrapSetup, curve: Curve, own: Problem, x: Array, rng: np.random.Generator
) -> dict[str, Rival]:
    """Fits each rival of the problem `own`, whose best fit is near `x`, by maximum likelihood."""
    best, rivals = fit(own, x), {}
    recovery = slice(len(curve.prebleach), len(curve.prebleach) + len(curve.times))
    fitted = own.predict(best.x)[recovery]
    for kinetics in rivals_of(setup.model.kinetics, own):
        problem = curve_problem(*rival_setup(setup, curve, own, kinetics))
        fits = _search(problem, without_binding(own.values(best.x)), best.value, rng)
        found = min(fits, key=lambda optimum: optimum.value)
        # The prior on the bleach's place must not count against a rival.
        behind = float(problem.nll(problem.values(found.x)) - own.nll(own.values(best.x)))
        if behind < MARGIN or alike(fitted, problem.predict(found.x)[recovery]):
            rivals[kinetics] = standing(behind, problem, fits, rng)
        else:
            rivals[kinetics] = Rival(behind, False)
    return rivals


def alike(recovery: Array, rival: Array) -> bool:
    return bool(math.sqrt(np.mean((rival - recovery) ** 2)) < ROUGHNESS * np.ptp(recovery))


def rival_setup(
    setup: FrapSetup, curve: Curve, own: Problem, kinetics: str
) -> tuple[FrapSetup, Curve]:
    """It has the data of `own`, and a closed cell unless the user has said that there is none."""
    frap, (experiment,) = setup.model, own.experiments
    if not frap.cell:  # In a `domain`, the bleach may not have been in the middle after all.
        cell = Cell(size=(frap.domain, frap.domain) if frap.domain else None)
        setup = replace(setup, model=frap.model_copy(update={"cell": cell, "domain": None}))
    if len(experiment.series) == 1:  # `own` has no extra data, so neither may its rival
        curve = replace(curve, drop=None)
        setup = replace(setup, model=setup.model.model_copy(update={"postbleach": None}))
    return replace(setup, model=setup.model.model_copy(update={"kinetics": kinetics})), curve


def without_binding(values: dict[str, float]) -> dict[str, float]:
    """The same apparatus, with the D that fast binding would look like."""
    sites = [site for site in KINETICS["two_sites"].sites if site.binding in values]
    held = sum(values[site.binding] / max(values[site.unbinding], 1e-300) for site in sites)
    return values | {"D": values["D"] / (1 + held)}


def _search(
    problem: Problem, guess: dict[str, float], level: float, rng: np.random.Generator
) -> list[Optimum]:
    # A soft edge and a sharp one can lie in valleys of their own, too.
    plain = {name: guess[name] for name in guess if name not in ("alpha", "edge", "duration")}
    guesses = [guess, *(plain | dict(zip(OUTLINE[1:], one, strict=True)) for one in OUTLINES)]
    values = [
        [np.clip(own.get(p.name, p.value), p.lower, p.upper) for p in problem.free]
        for own in guesses
    ]
    fits = [fit(problem, start) for start in problem.coordinates(np.unique(values, axis=0))]
    for tried, start in enumerate(sweep.starts(problem, rng, STARTS, SWEEP)):
        if tried and not MARGIN < min(optimum.value for optimum in fits) - level < HOPELESS:
            break
        fits.append(fit(problem, start))
    return fits


def standing(
    behind: float, problem: Problem, fits: list[Optimum], rng: np.random.Generator
) -> Rival:
    """A rival that fits as well, with its intervals."""
    effort = THOROUGH if "cell_shape" in problem.names else (2, SWEEP)
    best = conclude(problem, *fit_from_sweep(problem, [one.x for one in fits], rng, *effort))
    assert best, "a rival that fits has been fitted"
    restricted, limits = problem.restricted(best.likeliest), {}
    points = [best.likeliest, best.x, *best.alternatives[:OTHER_FITS]]
    for name in (name for name in MOTION if name in problem.names):
        axis = Axis(restricted, name)
        result = profile(axis, best.x, best.alternatives)
        lower, upper = (
            axis.natural(side.point.position) if side.state == "closed" else math.nan
            for side in (result.lower, result.upper)
        )
        limits[name] = lower, upper
        points += [result.lower.point.x, result.upper.point.x]
    return Rival(behind, True, limits, np.array(points))
