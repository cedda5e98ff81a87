"""How far intervals must widen, when noise that was taken as independent may be correlated.

The estimate stays that of independent errors, which is still a sound one. Only its variance grows,
by the largest factor of the sandwich formula, and dividing the objective gives that to every
profile and posterior.
"""

import math

import numpy as np

from identiflow.arrays import Array
from identiflow.methods import adequacy
from identiflow.methods.noise import serial
from identiflow.methods.noise.residuals import Residuals
from identiflow.problem.problem import Problem

SUSPICIOUS = 0.15
"""Residuals that are smoother than all but this share of independent ones leave a correlation
standing. A short series seldom proves one, so with no `noise` given this is enough to widen."""
TYPICAL = 0.6
"""A correlation in doubt is taken as this, unless the residuals show it to be larger or smaller."""
WORTH_ALLOWING = 0.3
"""A suspicion is dropped if the residuals show any correlation to be under this."""


def widening(problem: Problem, x: Array) -> tuple[float, float]:
    """What to divide the objective by, and the correlation that this allows for."""
    every = [series for experiment in problem.experiments for series in experiment.series]
    if problem.exact or not any(series.noise.presumed_independent for series in every):
        return 1.0, 0.0
    with np.errstate(all="ignore"):
        residuals = Residuals.of(problem, x).where(
            lambda one: one.series.noise.presumed_independent
        )
    if residuals.freedom < 2 or not adequacy.matters(residuals):
        return 1.0, 0.0
    estimated = bool(problem.of_noise.any())
    widest = 1.0, 0.0
    for part, shown in _correlated(residuals, any(series.noise.chosen for series in every)):
        likeliest, most = serial.correlation(part)
        if shown or most >= WORTH_ALLOWING:
            rho = max(likeliest, min(TYPICAL, most))
            factor = serial.inflation(part, rho, estimated)
            freedom = residuals.freedom if estimated else math.inf
            widest = max(widest, (serial.temperature(factor, freedom), rho))
    return widest


def _correlated(residuals: Residuals, chosen: bool) -> list[tuple[Residuals, bool]]:
    """The points that may be correlated, each with whether a test has shown that they are."""
    if shown := adequacy.patterned(residuals):
        return [(part, True) for _, part in shown]
    # Replicates at one time are separate samples, and no sequence.
    times = residuals.times
    replicated = np.any((times[1:] == times[:-1]) & (np.diff(residuals.owner) == 0))
    suspected = chosen and not replicated and serial.durbin_watson(residuals).chance < SUSPICIOUS
    return [(residuals, False)] if suspected else []
