"""Builds the study of a model of `type: ode`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import casadi as ca
import numpy as np

from identiflow.models.model import Model
from identiflow.models.ode.equations import Equations, read_equations
from identiflow.models.ode.settings import OdeStudySettings
from identiflow.models.ode.symbols import defined, names_in
from identiflow.models.ode.system import System
from identiflow.problem.declare import declare
from identiflow.problem.observations import Observed, observations
from identiflow.problem.parameters import Parameter
from identiflow.problem.study import Study
from identiflow.problem.subjects import study_of

if TYPE_CHECKING:
    from identiflow.models.sbml.settings import SbmlStudySettings

LONG_BEFORE = 5
"""A start that lies this many lengths of the record before it is more likely an oversight."""


def build(settings: OdeStudySettings, rng: np.random.Generator) -> Study:
    assert settings.data
    ode = settings.model
    equations = read_equations(
        ode, settings.conditions, settings.parameters, settings.data.covariates
    )
    parameters = [declare(name, given) for name, given in settings.parameters.items()]
    count = len(ode.equations)
    description = f"An ODE model of {count} state{'s' * (count > 1)}"
    return study_of_equations(settings, equations, parameters, description, rng)


def study_of_equations(
    settings: "OdeStudySettings | SbmlStudySettings",
    equations: Mapping[str, Equations],
    parameters: Sequence[Parameter],
    description: str,
    rng: np.random.Generator,
) -> Study:
    """The study of the settings' data, given the equations of each condition."""
    assert settings.data
    outputs, free = list(settings.model.outputs), {p.name for p in parameters if not p.fixed}
    observed = observations(
        settings.data, outputs, list(settings.conditions), sd_columns=settings.sd_columns
    )

    coinciding: list[str] = []

    def model_for(condition: str, own: Sequence[Observed]) -> Model:
        read = equations[condition]
        system = read.system_for(own[0].subject.name, own[0].time_unit)
        coinciding.extend(_at_a_dose(system, read.outputs[o.output], o) for o in own)
        shown = [(defined(read.outputs[o.output], f"output {o.output}"), o.times) for o in own]
        return system.model(shown, free)

    study = study_of(settings, parameters, observed, model_for, description, rng)
    unobserved = [f"output {name}" for name in outputs if all(o.output != name for o in observed)]
    seen = {o.condition for o in observed}
    unobserved += [f"condition {name}" for name in settings.conditions if name not in seen]
    notes: tuple[str, ...] = (
        (f"The data hold nothing for {', '.join(unobserved)}.",) if unobserved else ()
    )
    notes += tuple(filter(None, coinciding))[:1]
    return replace(study, notes=study.notes + notes + _on_early_start(settings, observed))


def _at_a_dose(system: System, output: ca.SX, observed: Observed) -> str:
    """A trough is drawn just before a dose, but is often written down with the dose's time."""
    shown = names_in([output])
    fixed = [float(d.time) for d in system.doses if d.state in shown and d.time.is_constant()]
    if not (both := np.intersect1d([t for t in fixed if t > system.start], observed.times)).size:
        return ""
    return (
        f"A measurement of {observed.output} and a dose share the time {both[0]:g}, and such a "
        "measurement is taken to come after the dose. If the sample was drawn before it, give the "
        "sample a slightly earlier time."
    )


def _on_early_start(
    settings: "OdeStudySettings | SbmlStudySettings", observed: Sequence[Observed]
) -> tuple[str, ...]:
    """Times such as calendar years would put the starting values 2,000 years before the data."""
    times = np.concatenate([o.times for o in observed])
    times = times[np.isfinite(times)]
    if "start" in settings.model.model_fields_set or not times.size:
        return ()
    first, last = times.min(), times.max()
    if not 0 < LONG_BEFORE * (last - first) < first:
        return ()
    return (
        f"The model has its starting values at time 0, long before the data, which run from "
        f"{first:g} to {last:g}. To start it with them, give `start: {first:g}` in the `model`.",
    )
