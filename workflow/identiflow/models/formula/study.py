"""Builds the study of a model of `type: formula`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import casadi as ca
import numpy as np

from identiflow.arrays import Array
from identiflow.errors import InputError, suggestion
from identiflow.models.formula.model import FormulaModel
from identiflow.models.formula.program import Program
from identiflow.models.formula.scope import Scope, refuse_clashes
from identiflow.models.formula.settings import FormulaStudySettings
from identiflow.problem.columns import UNCONDITIONED
from identiflow.problem.declare import declare
from identiflow.problem.observations import Observed, observations
from identiflow.problem.study import Study
from identiflow.problem.subjects import study_of

TIMES = ("t", "time")
"""Either name stands for the variable, if that is the time."""


def build(settings: FormulaStudySettings, rng: np.random.Generator) -> Study:
    model, covariates = settings.model, list(settings.data.covariates)
    refuse_clashes(
        {
            "the variable": [model.variable],
            "a covariate": covariates,
            "an expression": model.expressions,
            "a parameter": settings.parameters,
        }
    )
    parameters = [declare(name, given) for name, given in settings.parameters.items()]
    written = {name: formulas(settings, name) for name in settings.conditions or [UNCONDITIONED]}
    used = {s.name() for own in written.values() for f in own.values() for s in ca.symvar(f)}
    taken = [p for p in parameters if p.name in used]
    inputs = [*(p.name for p in taken), model.variable, *covariates]

    @cache
    def program(condition: str, output: str) -> Program:
        return Program.of(
            written[condition][output], inputs, [p.name for p in taken if not p.fixed]
        )

    def model_for(condition: str, observed: Sequence[Observed]) -> FormulaModel:
        outputs = [(program(condition, o.output), _variables(o)) for o in observed]
        return FormulaModel(tuple(p.name for p in taken), tuple(outputs))

    variable = None if model.variable in TIMES else model.variable
    observed = observations(
        settings.data,
        list(model.outputs),
        list(settings.conditions),
        variable,
        sd_columns=settings.sd_columns,
    )
    description = f"A formula in {variable or 'time'}"
    study = study_of(settings, parameters, observed, model_for, description, rng)
    return replace(study, variable=variable or "time")


def formulas(settings: FormulaStudySettings, condition: str) -> dict[str, ca.SX]:
    """Each output, in the symbols of the variable, the covariates and the parameters."""
    model = settings.model
    names = [model.variable, *settings.data.covariates, *settings.parameters]
    symbols = {name: ca.SX.sym(name) for name in names}
    if model.variable in TIMES:
        symbols = dict.fromkeys(TIMES, symbols[model.variable]) | symbols
    outputs = {name: text for name, text in model.outputs.items() if name not in symbols}
    own = settings.conditions[condition].parameters if settings.conditions else {}
    if model.variable in own:
        raise InputError(f"condition '{condition}' sets '{model.variable}', which is the variable")
    scope = Scope(symbols, outputs | model.expressions | own)
    found = {name: scope.parse(text, f"output {name}") for name, text in model.outputs.items()}
    for name, text in model.expressions.items():
        scope.parse(text, f"the formula of {name}")
    for name in own.keys() - scope.asked:
        hint = suggestion(name, sorted(scope.asked))
        raise InputError(f"condition '{condition}' sets '{name}', which no formula uses; {hint}")
    return found


def _variables(observed: Observed) -> Array:
    if observed.covariates is None:
        return observed.times[None]
    return np.vstack([observed.times, observed.covariates.T])
