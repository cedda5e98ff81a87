"""The problem of one movie: its parameters' default ranges, and its likelihood."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from identiflow.arrays import Array
from identiflow.config.parameters import ParameterSettings
from identiflow.errors import InputError
from identiflow.frap.movies.courses import Courses, refill_rates
from identiflow.frap.movies.model import MovieModel
from identiflow.frap.movies.pattern import signs_of_misfit
from identiflow.frap.parameters import derived
from identiflow.problem.declare import declare
from identiflow.problem.experiment import Experiment, Series
from identiflow.problem.noise import Noise
from identiflow.problem.parameters import Parameter, Prior
from identiflow.problem.problem import Problem

SHALLOWEST = 0.9
"""Stationary molecules lose at least as much as free ones at the core of the hole. The modes blur
that core a little."""
RESOLUTION = 0.005
"""Without binding the likelihood has long, flat valleys, which are not worth following further."""


def movie_problem(
    name: str,
    model: MovieModel,
    given: Mapping[str, ParameterSettings] | None = None,
    immobile_unasked: bool = False,
) -> Problem:
    courses, known = model.courses, _defaults(model)
    if immobile_unasked:
        known["immobile"] = replace(known["immobile"], role="nuisance")
    parameters = [declare(n, (given or {}).get(n), known[n]) for n in model.parameters]
    for p in parameters:
        least, most = (p.value, p.value) if p.fixed else (p.lower, p.upper)
        if least < 0 or (p.name == "immobile" and most > 1):
            limits = "lie between 0 and 1" if p.name == "immobile" else "not be negative"
            raise InputError(f"parameter '{p.name}' must {limits}")
    # Each amplitude is a fitted parameter too. Akaike's charge for it lets models be compared.
    series = Series(
        "modes",
        slice(courses.observed.size),
        np.tile(courses.times, len(courses.eigenvalues)),
        courses.observed.ravel(),
        Noise(courses.sd.ravel()),
        offset=float(model.amplitudes),
    )
    outline = Series(
        "outline",
        slice(courses.observed.size, None),
        np.zeros(1),
        np.zeros(1),
        Noise(courses.rate_error),
    )
    sites = model.kinetics.sites
    return Problem(
        parameters,
        [
            Experiment(
                name,
                model,
                (series, outline),
                own_test=partial(signs_of_misfit, model),
                resolution=RESOLUTION,
            )
        ],
        derived(model.kinetics, parameters),
        twins=sites if len(sites) > 1 else (),
    )


def fitted_courses(problem: Problem, values: Mapping[str, float], courses: Courses) -> Array:
    return problem.simulate(values)[:-1].reshape(courses.observed.shape)


def _defaults(model: MovieModel) -> dict[str, Parameter]:
    """Ranges wide enough that their ends look like 0 and infinity to this movie."""
    courses = model.courses
    frame, span = courses.times[courses.times > 0][[0, -1]]
    slow, fast = courses.eigenvalues[[1, -1]]
    usual = 1 / (fast * span), 1 / (slow * frame)
    rates = refill_rates(courses.times)
    parameters = [
        Parameter(
            "D",
            float(np.sqrt(np.prod(usual))),
            usual[0] / 1e3,
            usual[1] * 1e2,
            unit="µm²/s",
            label="diffusion coefficient",
            usual=usual,
        ),
        Parameter("immobile", 0.1, 0, 1, "linear", label="immobile fraction", physical_range=True),
        Parameter(
            "fading",
            0.0,
            0,
            3 / courses.frames[-1],
            "linear",
            unit="1/frame",
            label="fading from imaging",
            role="nuisance",
            usual=(0, 0.3 / courses.frames[-1]),
        ),
        Parameter(
            "refill_rate",
            float(np.median(rates)),
            rates[0],
            rates[-1],
            unit="1/s",
            label="rate at which light comes back everywhere alike",
            role="nuisance",
        ),
        Parameter(
            "outline_factor",
            1.0,
            1 / 3,
            3,
            label="error that the outline leaves in the modes' rates",
            role="nuisance",
            usual=(0.99, 1.01),
        ),
    ]
    most = courses.most_refill
    parameters += [
        Parameter(name, most / 25, 0, most, "linear", label=label, role="nuisance")
        for name, label in {
            "refill": "share of the hole that refills everywhere alike",
            "blinding": "share of the detector's gain that the bleach takes for a while",
        }.items()
    ]
    # Where the data cannot tell, this slight prior puts the estimate at equal depths.
    alike = Prior("normal", 0.0, 3 * np.log(courses.deepest), of_log=True)
    for pool in "bound", "immobile":
        parameters.append(
            Parameter(
                f"{pool}_depth",
                1.0,
                SHALLOWEST,
                courses.deepest,
                label=f"relative depth of the {pool} pool's hole",
                role="nuisance",
                prior=alike,
            )
        )
    sites = model.kinetics.sites
    for number, site in enumerate(sites, 1):
        which = f" of site {number}" if len(sites) > 1 else ""
        for name, label in zip(site, ("unbinding rate k_off", "binding rate k_on*"), strict=True):
            parameters.append(
                Parameter(
                    name,
                    30 / span / 10**number,
                    1e-6 / span,
                    1e3 / frame,
                    unit="1/s",
                    label=label + which,
                    usual=(0.3 / span, 1 / frame),
                )
            )
    return {p.name: replace(p, profiled=p.role != "nuisance") for p in parameters}
