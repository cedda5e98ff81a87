"""Chooses, once for a study, the shape of its empirical recovery and whether that fades.

One curve can seldom tell a plain recovery from a slower, larger one that fades, or that has a long
tail. To allow for these in every curve would leave most half-times open, and bias the rest upward.
A study's curves together can tell, so some are fitted with a common shape and a common fading.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from identiflow.arrays import Array
from identiflow.frap.curves.curve import Curve
from identiflow.frap.curves.drops import scatter
from identiflow.frap.drift import inflation
from identiflow.frap.parameters import recovery_defaults
from identiflow.frap.solver.empirical import SHAPE, SHAPES, RecoveryModel
from identiflow.frap.solver.prebleach import WithPrebleach
from identiflow.methods.optimise import minimise
from identiflow.problem.experiment import Experiment, Series
from identiflow.problem.noise import Noise
from identiflow.problem.parameters import Parameter
from identiflow.problem.problem import Problem

MOST_CURVES = 12
FEWEST_FOR_OTHERS = 3
"""Fewer curves get a single exponential or the mixture. In them, two phases and diffusion often
pass for each other, although their plateaus differ."""
NEEDED = 6.0
"""The deviance, or twice the log-likelihood, that fading or a mixed shape must gain. Chance gives
that in about 2% of studies."""
TOLD_APART = 16.0
"""A simple shape is taken only if the data reject the other one by this much. Otherwise they say
too little of the shape to rule out a mixture. Fading counts as shown if it gains this much."""
HARMFUL = 0.12
"""Fading is left out only if the data rule out the loss of this share over the record."""
_COMMON = (*SHAPE[1:], "fading")
_SIMPLE = ("exponential", "diffusive")
Values = dict[str, float]


@dataclass(frozen=True)
class Form:
    """What is assumed of every curve's empirical recovery."""

    shape: str
    """A key of SHAPES."""
    fading: bool
    """Whether it allows for fading."""
    faded: bool
    """Whether the curves are known to fade. Only then are the conventional numbers corrected."""


def choose_form(curves: Sequence[Curve], shape: str | None, fading: bool | None) -> Form:
    """Decides whichever of `shape` and `fading` is None."""
    if shape and fading is not None:
        return Form(shape, fading, fading)
    problem = _together(curves[:: math.ceil(len(curves) / MOST_CURVES)])
    fits: dict[bool, dict[str, Values]] = {}
    for fades in (True, False) if fading is None else (fading,):
        fits[fades] = _each_shape(problem, {} if fades else {"fading": 0.0}, fits.get(True, {}))
    # The noise is judged by the most flexible fit.
    noise = _residuals(problem, fits[max(fits)]["mixed"])
    worth = np.array([len(own) / inflation(own) for own in noise])

    def deviances(values: Values) -> Array:
        """One for each curve."""
        return np.asarray(worth * np.log([r @ r + 1e-300 for r in _residuals(problem, values)]))

    def gain(worse: Values, better: Values) -> float:
        return float(np.sum(deviances(worse) - deviances(better)))

    def simplest(each: dict[str, Values]) -> str:
        enough = {name for name in SHAPES if gain(each[name], each["mixed"]) < NEEDED}
        best, other = sorted(_SIMPLE, key=lambda name: deviances(each[name]).sum())
        dissent = np.maximum(deviances(each[best]) - deviances(each[other]), 0).sum()
        clear = best in enough and dissent < TOLD_APART < gain(each[other], each[best])
        if clear and best == "exponential":
            return best
        # Diffusion and two phases end at different plateaus, so the data must choose between them.
        if len(curves) < FEWEST_FOR_OTHERS or {"diffusive", "double"} <= enough:
            return "mixed"
        two_phases = gain(each["exponential"], each["double"]) > TOLD_APART
        return best if clear else "double" if two_phases and "double" in enough else "mixed"

    if fading is not None:
        return Form(simplest(fits[fading]), fading, fading)
    steady = shape or simplest(fits[False])
    shown = max(gain(fits[False][name], fits[True][name]) for name in (steady, shape or "mixed"))
    if shown > NEEDED:
        return Form(shape or simplest(fits[True]), fading=True, faded=shown > TOLD_APART)
    harmful = {"fading": HARMFUL / float(np.median([len(curve.times) for curve in curves]))}
    rival = _fit(problem, SHAPES[steady] | harmful, fits[True][steady])
    return Form(steady, fading=gain(rival, fits[False][steady]) < NEEDED, faded=False)


def _each_shape(problem: Problem, held: Values, earlier: dict[str, Values]) -> dict[str, Values]:
    """The best fit with each of SHAPES. It also starts from any `earlier` fit with that shape."""
    start, fits = problem.values(problem.start), dict[str, Values]()

    def add(name: str, *starts: Values) -> None:
        starts += (earlier[name],) if earlier else ()
        found = [_fit(problem, SHAPES[name] | held, values) for values in starts]
        simpler = fits.values() if name == "mixed" else ()
        fits[name] = min([*found, *simpler], key=lambda values: float(problem.nll(values)))

    for name in _SIMPLE:
        add(name, start)
    # The others start from simpler shapes, moved a little so that every phase has a say.
    phases = {"fast_ratio": 0.5, "slow_lag": start["slow_lag"]}
    add("double", fits["exponential"] | phases)
    add("mixed", fits["double"] | {"tail": 0.1}, fits["diffusive"] | phases | {"tail": 0.9})
    return fits


def _together(curves: Sequence[Curve]) -> Problem:
    """Least squares, with each curve's own half-time, depth, mobile fraction and level."""
    parameters: dict[str, Parameter] = {}
    experiments = []
    for number, curve in enumerate(curves):
        model = WithPrebleach(RecoveryModel(curve.times, fading=True), len(curve.prebleach))
        known, start = recovery_defaults(curve, {}), _first_guess(curve)
        names = {name: name if name in _COMMON else f"{name} {number}" for name in model.parameters}
        for name, own in names.items():
            p = known[name]
            value = min(max(start.get(name, p.value), p.lower), p.upper)
            parameters[own] = replace(p, name=own, value=value)
        times = np.concatenate([curve.prebleach_times, curve.times])
        observed = np.concatenate([curve.prebleach, curve.intensity])
        noise = Noise(max(scatter(observed), 1e-4 * float(np.ptp(observed))))
        series = Series("intensity", slice(len(times)), times, observed, noise)
        experiments.append(Experiment(curve.name, model, (series,), names))
    return Problem(list(parameters.values()), experiments)


def _first_guess(curve: Curve) -> Values:
    first, late = curve.intensity[0], curve.intensity[-len(curve.times) // 4 :].mean()
    level = float(curve.prebleach.mean() if curve.prebleach.size else abs(late)) or 1.0
    depth = max(1 - first / level, 0.05)
    below = np.sum(curve.intensity[:-1] < (first + late) / 2)
    mobile = max((late - first) / level / depth, 0.05)
    return {"C0": level, "depth": depth, "mobile_fraction": mobile, "half_time": curve.times[below]}


def _fit(problem: Problem, held: Values, start: Values) -> Values:
    rest = problem.fix(held)
    x = rest.coordinates(np.array([start[name] for name in rest.names]))
    return rest.values(minimise(rest.linearise, x, rest, tolerance=0.01, budget=60).x)


def _residuals(problem: Problem, values: Values) -> list[Array]:
    ends = np.cumsum([len(experiment.series[0].observed) for experiment in problem.experiments])
    return np.split(problem.observed - problem.simulate(values), ends[:-1])
