"""Joins the models of one subject to their observations and noise."""

from collections.abc import Mapping, Sequence

import numpy as np

from identiflow.arrays import Array
from identiflow.config.study import StudySettings
from identiflow.errors import InputError, suggestion
from identiflow.models import failures
from identiflow.models.model import Model
from identiflow.problem.declare import declare
from identiflow.problem.experiment import Experiment, Series
from identiflow.problem.noise.declare import ASSUMED_NOISE, declare_noise, observe
from identiflow.problem.observations import Observed
from identiflow.problem.parameters import Parameter
from identiflow.problem.problem import Problem
from identiflow.problem.study import Study


def assemble(
    settings: StudySettings,
    parameters: Sequence[Parameter],
    models: Mapping[str, Model],
    observed: Sequence[Observed],
    everyone: Sequence[Observed],
    rng: np.random.Generator,
) -> Study:
    """One subject's study. Each condition's model gives that condition's observations, in order.

    All subjects need the same parameters, so the observations of `everyone` decide on those.
    """
    assert settings.data
    simulated = settings.data.times is not None
    outputs = list(dict.fromkeys(o.output for o in everyone))
    for output in settings.noise_outputs:
        if output not in outputs:
            raise InputError(
                f"noise: no output '{output}' is observed; {suggestion(output, outputs)}"
            )
    rows, filled = {}, dict.fromkeys(models, 0)
    for o in observed:
        rows[o] = slice(filled[o.condition], filled[o.condition] + len(o.times))
        filled[o.condition] = rows[o].stop
    truth = {c: _truth(model, parameters) for c, model in models.items() if simulated}
    values = {o: truth[o.condition][rows[o]] if o.values is None else o.values for o in observed}

    declared = {p.name: p for p in parameters}
    used = {name for model in models.values() for name in model.parameters}
    notes = []
    series: dict[Observed, Series] = {}
    for output in outputs:
        own = [o for o in observed if o.output == output]
        alike = [o for o in everyone if o.output == output]
        given = settings.noise_of(output)
        if simulated and given is None:
            given = ASSUMED_NOISE
            notes.append(f"No noise was given for {output}, so 10% of its mean is assumed.")
        # Replicates at one time are separate samples, not a sequence with a correlation.
        run = max(len(o.times) if np.diff(o.times).all() else 1 for o in alike)
        everything = np.concatenate([values.get(o, o.values) for o in own or alike])
        plain = len(outputs) == 1 and not used & {"sigma", "rho", "proportional"}
        noise, added = declare_noise(given, everything, "" if plain else f"_{output}", run)
        for default in added:
            if default.name in used:
                raise InputError(f"'{default.name}' names the noise of {output}; rename yours")
            declared[default.name] = declare(
                default.name, settings.parameters.get(default.name), default
            )
        for o in own:
            data = values[o]
            if simulated:
                data = observe(data, noise, rng if settings.data.add_noise else None)
            elif not noise.sigma:
                predicted = _predicted(models[o.condition], parameters)[rows[o]]
                for time in o.times[predicted == 0]:
                    raise InputError(
                        f"`proportional` noise is 0 where {output} is 0, as at time {time:g}; add "
                        "`sigma: estimated` to the noise, or leave such points out"
                    )
            series[o] = Series(output, rows[o], o.times, data, noise)

    idle = [name for name, p in declared.items() if name not in used and p.role != "noise"]
    if idle:
        notes.append(f"The observed model does not use {', '.join(idle)}.")
    if all(p.fixed for p in declared.values()):
        raise InputError("every parameter is fixed, which leaves nothing to determine")
    experiments = [
        Experiment(condition, model, tuple(series[o] for o in observed if o.condition == condition))
        for condition, model in models.items()
    ]
    exact = simulated and not settings.data.add_noise
    problem = Problem(list(declared.values()), experiments, exact=exact)
    return Study({"data": problem}, "", simulated, tuple(notes), observed[0].time_unit)


def _predicted(model: Model, parameters: Sequence[Parameter]) -> Array:
    value = {p.name: p.value for p in parameters}
    return model.simulate(np.array([value[name] for name in model.parameters], dtype=float))


def _truth(model: Model, parameters: Sequence[Parameter]) -> Array:
    failures.take()
    outputs = _predicted(model, parameters)
    for reason in failures.take():
        raise InputError(f"the model cannot be computed at the parameters' values: {reason}")
    return outputs
