"""Chooses, once for a study, the shape of its empirical recovery and whether that fades.

One curve can seldom tell a plain recovery from a slower, larger one that fades, or that has a long
tail. To allow for these in every curve would leave most half-times open, and bias the rest upward.
A study's curves together can tell, so some are fitted with a common shape and a common fading.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from identiflow.arrays import Array
from identiflow.frap.curves.curve import Curve
from identiflow.frap.curves.drops import scatter
from identiflow.frap.drift import inflation
from identiflow.frap.parameters import UNCAPPED, recovery_defaults
from identiflow.frap.solver.empirical import SHAPE, SHAPES, RecoveryModel
from identiflow.frap.solver.prebleach import WithPrebleach
from identiflow.methods.optimise import minimise
from identiflow.methods.profile.axis import THRESHOLD
from identiflow.problem.experiment import Experiment, Series
from identiflow.problem.noise import Noise
from identiflow.problem.parameters import Parameter
from identiflow.problem.problem import Problem

MOST_CURVES = 12
FEWEST_FOR_OTHERS = 3
"""Fewer curves get a single exponential or the mixture. In them, two phases and diffusion often
pass for each other, although their plateaus differ. They always allow for fading, too."""
NEEDED = 6.0
"""The deviance, or twice the log-likelihood, that fading or a mixed shape must gain. Chance gives
that in about 2% of studies."""
TOLD_APART = 16.0
"""A simple shape is taken only if the data reject the other one by this much. Otherwise they say
too little of the shape to rule out a mixture. Fading counts as shown if it gains this much."""
HARMFUL = 0.12
"""Fading is left out only if the data rule out the loss of this share over the record."""
LOSSES = HARMFUL * 2 ** (np.arange(-6, 8) / 2)
"""The fadings over the record that are tried as limits. They are few, so that one more cell seldom
changes the choice."""
UNEVEN = 1.5
"""A cell may always fade this many times as fast as the curves do together."""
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
    most_fading: float | None = None
    """If the curves show fading: a rate for each frame that together they rule out."""
    doubt: float | None = None
    """If they show none, but allow a harmful amount: their 95% limit for that rate."""


def choose_form(
    curves: Sequence[Curve], shape: str | None, fading: bool | None
) -> tuple[Form, dict[str, list[float]]]:
    """Decides whichever of `shape` and `fading` is None.

    If the curves show no fading, it also says how much higher each one's half-time (as a
    logarithm) and mobile fraction would be with as much as they allow.
    """
    if shape and fading is not None:
        return Form(shape, fading, fading), {}
    chosen = sorted(curves, key=lambda c: c.group or "")[:: math.ceil(len(curves) / MOST_CURVES)]
    joint = _Joint(chosen, fading)
    if fading is not None:
        return Form(joint.simplest(fading), fading, fading), {}
    fits, steady = joint.fits, shape or joint.simplest(False)
    shown = max(joint.gain(fits[False][n], fits[True][n]) for n in (steady, shape or "mixed"))
    if shown > NEEDED:
        name, faded = shape or joint.simplest(True), shown > TOLD_APART
        # Fading that is in doubt must not decide the shape, since a longer tail can cancel it.
        name = name if faded or name in (steady, "exponential") else "mixed"
        limit = joint.fading_limit(name, TOLD_APART, UNEVEN * fits[True][name]["fading"])
        return Form(name, True, faded, most_fading=limit["fading"] if limit else None), {}
    # For that reason too, the mixture could never rule fading out. The nearest shape stands in.
    judge = steady
    if steady == "mixed" and not shape:
        judge = min(("double", "diffusive"), key=lambda n: joint.deviances(fits[False][n]).sum())
    if len(curves) < FEWEST_FOR_OTHERS or not (limit := joint.fading_limit(judge, 2 * THRESHOLD)):
        return Form(steady, fading=True, faded=False), {}
    harmless = limit["fading"] <= HARMFUL / joint.frames
    form = Form(steady, not harmless, faded=False, doubt=None if harmless else limit["fading"])
    # A slow recovery is hurt more than a quick one, so each group has its own shifts.
    shifts, groups = joint.shifts(judge, limit), np.array([curve.group for curve in chosen])
    medians = {group: np.median(shifts[groups == group], axis=0) for group in groups}
    each = np.array([medians.get(curve.group, shifts.max(axis=0)) for curve in curves])
    return form, dict(zip(("half_time", "mobile_fraction"), each.T.tolist(), strict=True))


class _Joint:
    """The fits of some curves with a common shape, with and without a common fading."""

    def __init__(self, curves: Sequence[Curve], fading: bool | None) -> None:
        self.problem, self.each = _together(curves), range(len(curves))
        self.frames = float(np.median([len(curve.times) for curve in curves]))
        self.fits: dict[bool, dict[str, Values]] = {}
        for fades in (True, False) if fading is None else (fading,):
            held = {} if fades else {"fading": 0.0}
            self.fits[fades] = _each_shape(self.problem, held, self.fits.get(True, {}))
        # The noise is judged by the most flexible fit.
        noise = _residuals(self.problem, self.fits[max(self.fits)]["mixed"])
        self._worth = np.array([len(own) / inflation(own) for own in noise])

    def deviances(self, values: Values) -> Array:
        """One for each curve."""
        squares = [own @ own + 1e-300 for own in _residuals(self.problem, values)]
        return np.asarray(self._worth * np.log(squares))

    def gain(self, worse: Values, better: Values) -> float:
        return float(np.sum(self.deviances(worse) - self.deviances(better)))

    def simplest(self, fading: bool) -> str:
        """The simplest shape that fits as well as the mixture."""
        fits, gain, deviances = self.fits[fading], self.gain, self.deviances
        enough = {name for name in SHAPES if gain(fits[name], fits["mixed"]) < NEEDED}
        best, other = sorted(_SIMPLE, key=lambda name: deviances(fits[name]).sum())
        dissent = np.maximum(deviances(fits[best]) - deviances(fits[other]), 0).sum()
        clear = best in enough and dissent < TOLD_APART < gain(fits[other], fits[best])
        if clear and best == "exponential":
            return best
        # Diffusion and two phases end at different plateaus, so the data must choose between them.
        if len(self.each) < FEWEST_FOR_OTHERS or {"diffusive", "double"} <= enough:
            return "mixed"
        two_phases = gain(fits["exponential"], fits["double"]) > TOLD_APART
        return best if clear else "double" if two_phases and "double" in enough else "mixed"

    def fading_limit(self, shape: str, deviance: float, least: float = 0.0) -> Values | None:
        """The fit at the first of LOSSES that costs this much, and that no curve clearly prefers.

        The mobile fractions are not capped, or else the cap might set the limit.
        """
        uncapped = self.problem.redeclared(
            [
                replace(p, upper=UNCAPPED) if p.name.startswith("mobile_fraction") else p
                for p in self.problem.parameters
            ]
        )
        best = fit = self.fits[True][shape]
        rates = LOSSES / self.frames
        for rate in rates[rates > max(least, best["fading"])]:
            fit = _fit(uncapped, SHAPES[shape] | {"fading": rate}, fit)
            costs = self.deviances(fit) - self.deviances(best)
            if costs.sum() > deviance and costs.min() > -NEEDED:
                return fit
        return None

    def shifts(self, shape: str, limit: Values) -> Array:
        """(curve, 2): what fading at its 95% limit adds to log half_time and to mobile_fraction."""
        before, after = (
            np.array([(np.log(v[f"half_time {i}"]), v[f"mobile_fraction {i}"]) for i in self.each])
            for v in (self.fits[False][shape], limit)
        )
        # The limit itself lies short of the rate that was tried, as on a parabola.
        best = self.fits[True][shape]
        likeliest, rest = best["fading"] / limit["fading"], 2 * THRESHOLD / self.gain(limit, best)
        return np.asarray(
            (likeliest + (1 - likeliest) * math.sqrt(rest)) * (after - before).clip(0)
        )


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


class _Stretched(RecoveryModel):
    """Its `slow_lag` is in half-times, so that a quick cell and a slow one can share a shape."""

    _LAG = RecoveryModel(np.zeros(1), fading=False).parameters.index("slow_lag")

    def simulate(self, values: Array) -> Array:
        return super().simulate(self._in_seconds(values))

    def sensitivities(self, values: Array) -> tuple[Array, Array]:
        curve, slopes = super().sensitivities(self._in_seconds(values))
        slopes[:, 0] += values[self._LAG] * slopes[:, self._LAG]
        slopes[:, self._LAG] *= values[0]
        return curve, slopes

    def _in_seconds(self, values: Array) -> Array:
        values = values.copy()
        values[..., self._LAG] *= values[..., 0]
        return values


def _together(curves: Sequence[Curve]) -> Problem:
    """Least squares, with each curve's own half-time, depth, mobile fraction and level."""
    parameters: dict[str, Parameter] = {}
    experiments = []
    for number, curve in enumerate(curves):
        model = WithPrebleach(_Stretched(curve.times, fading=True), len(curve.prebleach))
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
    half = median(parameters[f"half_time {number}"].value for number in range(len(curves)))
    lag = parameters["slow_lag"]
    lags = {end: getattr(lag, end) / half for end in ("value", "lower", "upper")}
    return Problem([*(parameters | {"slow_lag": replace(lag, **lags)}).values()], experiments)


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
