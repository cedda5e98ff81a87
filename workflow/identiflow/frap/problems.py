"""The problem of one FRAP curve, under a model of its kinetics or the empirical recovery."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from identiflow.errors import InputError
from identiflow.frap.apparatus import closed_cell, outline, timing
from identiflow.frap.curves.curve import Curve, Drop
from identiflow.frap.parameters import defaults, derived, recovery_defaults
from identiflow.frap.solver.cell import CellModel
from identiflow.frap.solver.differenced import FRACTIONS
from identiflow.frap.solver.empirical import SHAPES, RecoveryModel
from identiflow.frap.solver.flow import FlowModel
from identiflow.frap.solver.geometry import MAX_ESTIMATED_ALPHA, Circle, edge_limits
from identiflow.frap.solver.kinetics import KINETICS
from identiflow.frap.solver.model import FrapModel
from identiflow.frap.solver.prebleach import WithPrebleach
from identiflow.frap.study import FrapSetup
from identiflow.models.model import Model
from identiflow.problem.declare import declare
from identiflow.problem.experiment import Experiment, Series
from identiflow.problem.noise import Noise
from identiflow.problem.noise.declare import declare_noise, refuse_impossible
from identiflow.problem.parameters import Parameter
from identiflow.problem.problem import Problem

DROP = "whole-cell drop"
"""The name of the series whose one point is the share of the cell's light that the bleach took."""
OUTLINE_ERROR = 0.1
"""The relative error of the whole cell's drop as a measure of its area, since no cell is evenly
thick and bright, and no outline is drawn exactly."""
RESOLUTION = 0.01
"""An error of this much in the log-likelihood moves a limit by 0.3% of its distance."""

KineticModel = FrapModel | CellModel | FlowModel


def kinetic_problem(setup: FrapSetup, curve: Curve, kinetics: str, immobile: bool) -> Problem:
    """The frames before the bleach are data too, and so is the drop of a closed cell."""
    given = setup.parameters
    model, apparatus, drop = _kinetic_model(setup, curve, kinetics, immobile)
    known = defaults(model.kinetics, model.bleach, curve, given) | {p.name: p for p in apparatus}
    if setup.immobile_unasked:
        known["immobile"] = replace(known["immobile"], role="nuisance")
    constants = {p.name: 0.0 for p in apparatus if p.name == "delay" and p.fixed}
    constants = {name: value for name, value in constants.items() if name not in given}
    parameters = [
        declare(name, given[name], known[name]) if name in given else known[name]
        for name in model.parameters
        if name not in constants
    ]
    limits = {p.name: (p.lower, p.upper) for p in apparatus} | dict.fromkeys(FRACTIONS, (0, 1))
    limits |= {"alpha": (0, MAX_ESTIMATED_ALPHA), "edge": edge_limits(model.bleach)}
    for p in parameters:
        low, high = limits.get(p.name, (0, math.inf))
        least, most = (p.value, p.value) if p.fixed else (p.lower, p.upper)
        if p.name in given and (least < low or most > high):
            raise InputError(f"parameter '{p.name}' must lie between {low:g} and {high:g}")
    experiment, noise = _experiment(setup, curve, model)
    experiment = replace(experiment, mapping=constants)
    if not isinstance(model, FrapModel):
        experiment = replace(experiment, resolution=RESOLUTION)
    if drop:
        series = _drop_series(drop, len(experiment.series[0].observed))
        experiment = replace(experiment, series=(*experiment.series, series))
    sites = model.kinetics.sites
    return Problem(
        parameters + noise,
        [experiment],
        derived(model.kinetics, parameters),
        twins=sites if len(sites) > 1 else (),
    )


def _kinetic_model(
    setup: FrapSetup, curve: Curve, kinetics: str, immobile: bool
) -> tuple[KineticModel, list[Parameter], Drop | None]:
    """The model, the parameters of its cell and timing, and the drop if it has one as an output."""
    frap = setup.model
    region = frap.bleach.region() if frap.bleach and not curve.radius else Circle(curve.radius or 0)
    common: dict[str, Any] = {
        "kinetics": kinetics,
        "immobile": immobile,
        "bleach": region,
        "postbleach": setup.profile,
        "free_p": "p" in setup.parameters,
        "fading": bool(frap.fading),
    }
    cell = closed_cell(frap, region)
    drop = curve.drop if cell and frap.cell != "unbounded" else None
    if KINETICS[kinetics].carried:
        return FlowModel(curve.times, drop=drop.share if drop else None, **common), [], drop
    if not cell:
        common |= {"domain": frap.domain, "whole_cell_normalised": curve.referenced}
        return FrapModel(curve.times, **common), [], None
    times = timing(frap, curve, estimated=not setup.simulated)
    model = CellModel(
        curve.times,
        lead=sum(p.value if p.fixed else p.upper for p in times),
        whole_cell_normalised=not (curve.keeps_loss or setup.simulated),
        whole_cell_drop=bool(drop),
        **common,
    )
    return model, [*outline(cell, region, curve), *times], drop


def _drop_series(drop: Drop, row: int) -> Series:
    noise = Noise(math.hypot(drop.error, OUTLINE_ERROR * min(drop.share, 1 - drop.share)))
    observed = np.array([drop.share])
    return Series(DROP, slice(row, row + 1), np.zeros(1), observed, noise)


def recovery_constants(setup: FrapSetup) -> dict[str, float]:
    """What the empirical recovery holds. With no pre-bleach level, C0 is the plateau."""
    return SHAPES[setup.form.shape] | ({} if setup.levelled else {"mobile_fraction": 1.0})


def recovery_problem(setup: FrapSetup, curve: Curve) -> Problem:
    model = RecoveryModel(curve.times, setup.form.fading)
    # In a kinetic model's `parameters`, only `fading` means what it does here.
    given = {n: p for n, p in setup.parameters.items() if n == "fading" or not setup.sized}
    known, constants = recovery_defaults(curve, given), recovery_constants(setup)
    parameters = [
        declare(name, given[name], known[name]) if name in given else known[name]
        for name in model.parameters
        if name not in constants
    ]
    experiment, noise = _experiment(setup, curve, model)
    return Problem(parameters + noise, [replace(experiment, mapping=constants)])


def _experiment(setup: FrapSetup, curve: Curve, model: Model) -> tuple[Experiment, list[Parameter]]:
    noise, added = declare_noise(setup.noise, curve.intensity, run=setup.shortest)
    times, observed = curve.times, curve.intensity
    if curve.prebleach.size:
        model = WithPrebleach(model, len(curve.prebleach))
        times = np.concatenate([curve.prebleach_times, times])
        observed = np.concatenate([curve.prebleach, observed])
    if setup.noise and setup.noise.sigma_column:
        raise InputError("noise: a FRAP curve is normalised, so it takes no `sigma_column`")
    refuse_impossible(noise, f"the normalised curve '{curve.name}'", times, observed)
    series = Series("intensity", slice(len(observed)), times, observed, noise)
    declared = [declare(p.name, setup.parameters.get(p.name), p) for p in added]
    return Experiment(curve.name, model, (series,)), declared
