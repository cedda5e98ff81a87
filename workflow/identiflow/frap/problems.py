"""The problem of one FRAP curve, under a model of its kinetics or the empirical recovery."""

import math
from dataclasses import replace

import numpy as np

from identiflow.errors import InputError
from identiflow.frap.curves.curve import Curve
from identiflow.frap.parameters import defaults, derived, recovery_defaults
from identiflow.frap.solver.empirical import RecoveryModel
from identiflow.frap.solver.geometry import Circle
from identiflow.frap.solver.model import FrapModel
from identiflow.frap.solver.prebleach import WithPrebleach
from identiflow.frap.study import FrapSetup
from identiflow.models.model import Model
from identiflow.problem.declare import declare
from identiflow.problem.experiment import Experiment, Series
from identiflow.problem.noise.declare import declare_noise, refuse_impossible
from identiflow.problem.parameters import Parameter
from identiflow.problem.problem import Problem

FRACTIONS = ("p", "immobile", "depth")


def _kinetic_model(
    setup: FrapSetup, curve: Curve, kinetics: str, immobile: bool
) -> tuple[FrapModel, list[Parameter]]:
    frap, given = setup.model, setup.parameters
    model = FrapModel(
        curve.times,
        kinetics=kinetics,
        immobile=immobile,
        bleach=frap.bleach.region()
        if frap.bleach and not curve.radius
        else Circle(curve.radius or 0),
        postbleach=setup.profile,
        domain=frap.domain,
        free_p="p" in given,
        fading=bool(frap.fading),
        whole_cell_normalised=curve.referenced,
    )
    known = defaults(model, curve, given)
    parameters = [declare(name, given.get(name), known[name]) for name in model.parameters]
    for p in parameters:
        low, high = model.limits.get(p.name, (0, 1 if p.name in FRACTIONS else math.inf))
        least, most = (p.value, p.value) if p.fixed else (p.lower, p.upper)
        if least < low or most > high:
            raise InputError(f"parameter '{p.name}' must lie between {low:g} and {high:g}")
    return model, parameters


def kinetic_problem(
    setup: FrapSetup, curve: Curve, kinetics: str, immobile: bool, prebleach: bool
) -> Problem:
    """With `prebleach`, the frames before the bleach are data too, and so tie C0 down."""
    model, parameters = _kinetic_model(setup, curve, kinetics, immobile)
    experiment, noise = _experiment(setup, curve, model, prebleach)
    sites = model.kinetics.sites
    return Problem(
        parameters + noise,
        [experiment],
        derived(model.kinetics, parameters),
        twins=sites if len(sites) > 1 else (),
    )


def recovery_problem(setup: FrapSetup, curve: Curve) -> Problem:
    model = RecoveryModel(curve.times, bool(setup.model.fading))
    # In a kinetic model's `parameters`, only `fading` means what it does here.
    given = {n: p for n, p in setup.parameters.items() if n == "fading" or not setup.sized}
    known = recovery_defaults(curve, given)
    # With no pre-bleach level to return to, C0 is the plateau.
    constants = {} if setup.levelled else {"mobile_fraction": 1.0}
    parameters = [
        declare(name, given[name], known[name]) if name in given else known[name]
        for name in model.parameters
        if name not in constants
    ]
    experiment, noise = _experiment(setup, curve, model, prebleach=True)
    return Problem(parameters + noise, [replace(experiment, mapping=constants)])


def _experiment(
    setup: FrapSetup, curve: Curve, model: Model, prebleach: bool
) -> tuple[Experiment, list[Parameter]]:
    noise, added = declare_noise(setup.noise, curve.intensity, run=setup.shortest)
    times, observed = curve.times, curve.intensity
    if prebleach and curve.prebleach.size:
        model = WithPrebleach(model, len(curve.prebleach))
        times = np.concatenate([curve.prebleach_times, times])
        observed = np.concatenate([curve.prebleach, observed])
    if setup.noise and setup.noise.sigma_column:
        raise InputError("noise: a FRAP curve is normalised, so it takes no `sigma_column`")
    refuse_impossible(noise, f"the normalised curve '{curve.name}'", times, observed)
    series = Series("intensity", slice(len(observed)), times, observed, noise)
    declared = [declare(p.name, setup.parameters.get(p.name), p) for p in added]
    return Experiment(curve.name, model, (series,)), declared
