"""Pointwise profile intervals for a curve, for new measurements of it, and for its features."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from identiflow.arrays import Array
from identiflow.methods.fit import fit
from identiflow.methods.profile.axis import THRESHOLD, Point
from identiflow.methods.profile.direct import CLOSE, End, Known, direct_axis, farthest
from identiflow.methods.search.fits import Fits
from identiflow.problem.experiment import Experiment, Series
from identiflow.problem.parameters import Parameter
from identiflow.problem.prediction import SCORE, Features, NewMeasurement, Predictions
from identiflow.problem.priors import Prior
from identiflow.problem.rebuild import noise_of_another

SIDES = (-1, 1)
STATES = ("closed", "failed", "open")
"""Each says more of how far a side may reach than those before it."""
REFUTED = 0.005
"""A good fit refutes a limit if it lies this share of the interval beyond it."""
FARTHEST_SCORE = 6.0
"""The bound of a new measurement's score, which the threshold keeps it far from."""

Band = list[list[End]]
"""By quantity and side."""


def band(known: Known, predictions: Predictions, earlier: Band | None = None) -> Band:
    """Each quantity's limits. Of an `earlier` band, only those that a fit refutes are redone.

    A limit's fit lies near the next quantity's, so each joins the good fits to start from.
    """
    problem, level = known.problem, known.floor + THRESHOLD
    fits = Fits(known.best[None], np.array([known.floor])) + known.fits
    fits = fits[fits.objectives < level + (0 if earlier else CLOSE)]
    values, others = predictions.at(problem, fits.ends), Fits.at(problem, known.others)
    elsewhere, found = predictions.at(problem, others.ends), []
    for i in range(predictions.count):
        axis = direct_axis(problem, predictions.quantity(i))
        origin, ends = Point(values[0, i], known.best, known.floor), []
        if not math.isfinite(origin.position):
            found.append([End("failed", math.nan, known.best)] * 2)
            continue
        rows = zip(elsewhere[:, i], others.ends, others.objectives, strict=True)
        valleys = [Point(*row) for row in rows if math.isfinite(row[0]) and row[2] < level]
        for place, side in enumerate(SIDES):
            far = int(np.nanargmax(side * values[:, i]))
            start = Point(values[far, i], fits.ends[far], fits.objectives[far]) if far else origin
            if earlier:
                end, margin = earlier[i][place], REFUTED * np.ptp([e.position for e in earlier[i]])
                if end.state == "closed" and side * (start.position - end.position) > margin:
                    end = farthest(axis, origin, side, [start])
            else:
                end = farthest(axis, origin, side, [start, *valleys])
                if (met := Fits.at(problem, end.x[None])).lowest < level + CLOSE:
                    fits, values = (
                        fits + met,
                        np.vstack([values, predictions.at(problem, met.ends)]),
                    )
            ends.append(end)
        if np.isnan(values[:, i]).any():  # some good fit blows up, most likely on the wider side
            wider = int(np.argmax([abs(end.position - origin.position) for end in ends]))
            ends[wider] = replace(ends[wider], state="failed")
        found.append(ends)
    return found


def peak_within(known: Known, features: Features, found: Band) -> Band:
    """The band, with the peak left open if a fit has its highest point at the last time."""
    timing = Features(features.experiment, ["peak_time"])
    ends = np.array([end.x for two in found for end in two])
    latest = np.nanmax(
        timing.at(known.problem, np.vstack([known.fits.ends, ends])), initial=-np.inf
    )
    first, last = features.series.times[[0, -1]]
    amended = []
    for name, (lower, upper) in zip(features.names, found, strict=True):
        if name == "peak_time" and lower.state == "open":
            lower = replace(lower, state="closed", position=first)
        rising = name != "area" and latest >= last
        amended.append([lower, replace(upper, state="open") if rising else upper])
    return amended


def new_band(
    known: Known, experiment: Experiment, like: Series, earlier: Band | None = None
) -> Band:
    """The band of a new measurement `like` a measured series: the validation profile.

    Its standard score is one more parameter, with a normal prior. If several accounts of the noise
    stand, the band holds what each allows.
    """
    # The weight that gives an estimated SD its Student's interval applies to the score too.
    sd = 1 / math.sqrt(like.restriction.weight) if like.restriction else 1.0
    prior = Prior("normal", 0.0, sd)
    score = Parameter(SCORE, 0, -FARTHEST_SCORE, FARTHEST_SCORE, "linear", False, prior=prior)
    score = replace(score, role="noise", physical_range=True)
    lowest = float(prior.penalty(np.zeros(1))[0])

    def scored(points: Array, scores: Array | float = 0.0) -> Array:
        return np.c_[points, np.broadcast_to(scores, len(points))]

    bands = []
    for own, new in _accounts(known, experiment, like):
        problem = own.problem.redeclared([*own.problem.parameters, score])
        level = own.floor + THRESHOLD
        fits = own.fits[own.fits.objectives < level] + Fits.at(own.problem, own.best[None])
        room = sd * np.sqrt(2 * np.maximum(level - fits.objectives, 0))
        ends = np.vstack([scored(fits.ends, side * room) for side in SIDES])
        # Each fit is taken as far as its score can go, which leaves it just under the threshold.
        taken = Fits(ends, np.full(len(ends), level + lowest - 1e-9))
        extended = Known(
            problem, np.append(own.best, 0), own.floor + lowest, taken, scored(own.others)
        )
        measurement = NewMeasurement(new)
        bands.append(band(extended, measurement, earlier))

    def unscored(end: End) -> End:
        position = max(np.round(end.position), 0.0) + 0.0 if measurement.counts else end.position
        return End(end.state, position, end.x[:-1])

    return [[*map(unscored, ends)] for ends in holding(bands)]


def holding(bands: Sequence[Band]) -> Band:
    """The band that holds all of these. A side that one leaves open, or cannot follow, stays so."""

    def outermost(ends: Sequence[End], side: int) -> End:
        return max(ends, key=lambda end: (STATES.index(end.state), side * end.position))

    return [
        [outermost([two[place] for two in each], side) for place, side in enumerate(SIDES)]
        for each in zip(*bands, strict=True)
    ]


def _accounts(known: Known, new: Experiment, like: Series) -> Iterator[tuple[Known, Experiment]]:
    """The problem and the new experiment under each account of this output's noise that fits."""
    if not like.contenders:
        yield known, new
        return
    for place, handicap in enumerate(like.contest[1]):

        def alone(series: Series, place: int = place) -> Series:
            if not (series.contenders and series.contest == like.contest):
                return series
            return replace(series, noise=replace(series.contenders[place].noise, rivals=()))

        experiments = known.problem.experiments
        problem = known.problem.over(
            [replace(e, series=tuple(map(alone, e.series))) for e in experiments]
        )
        best, floor = fit(problem, known.best), known.floor - handicap
        if best.value < floor + THRESHOLD - 2 * CLOSE or not place:
            series = replace(new.series[0], noise=noise_of_another(alone(like)))
            own = Known(problem, best.x, floor, Fits.at(problem, known.fits.ends), known.others)
            yield own, replace(new, series=(series,))
