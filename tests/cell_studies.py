"""Simulated cells, and their problems."""

import numpy as np
from scipy.special import i0e, i1e

from identiflow.config.study import StudySettings
from identiflow.frap.build import measured
from identiflow.frap.curves.curve import Curve
from identiflow.methods.fit import multistart

TIMES = np.arange(80) * 0.25
DISC = {
    "type": "frap",
    "bleach": {"shape": "circle", "radius": 2},
    "postbleach": "sharp",
    "cell": "unbounded",
}
DIFFUSION = DISC | {"kinetics": "diffusion"}
QUICK = {"sweep": {"points": 64}, "fit": {"starts": 3}, "profile": {"points": 7}}


def soumpasis(diffusion, radius=2.0, mobile=1.0, times=TIMES):
    """The recovery of a disc bleached to 0.2, from its closed form."""
    x = radius**2 / (2 * diffusion * np.maximum(times, 1e-300))
    return 0.2 + 0.8 * mobile * (i0e(x) + i1e(x))


def problem_of(intensity, model=DIFFUSION, prebleach=(), **settings):
    before = -0.25 * np.arange(len(prebleach), 0, -1)
    curve = Curve("cell", TIMES, intensity, before, np.array(prebleach), referenced=True)
    given = StudySettings.model_validate({"model": model, "data": {"file": "x"}, **settings})
    return measured(given, (curve,)).problems["cell"]


def fitted(problem, starts=3):
    best = multistart(problem, np.random.default_rng(0), starts, 128)
    return problem.restricted(best.likeliest), best


def write_curve(path, intensity, rng, before=8, sd=0.01):
    values = np.append(np.ones(before), intensity)
    values = values + sd * rng.standard_normal(len(values))
    table = np.column_stack([0.25 * np.arange(-before, len(intensity)), values])
    np.savetxt(path, table, "%.6g", ",", header="time,intensity", comments="")
