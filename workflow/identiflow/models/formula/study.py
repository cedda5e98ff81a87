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
from identiflow.models.formula.scope import CONSTANTS, Scope, refuse_clashes
from identiflow.models.formula.settings import FormulaStudySettings
from identiflow.models.formula.source import source_of
from identiflow.problem.columns import UNCONDITIONED
from identiflow.problem.declare import declare
from identiflow.problem.observations import Observed, observations
from identiflow.problem.study import Study
from identiflow.problem.subjects import study_of
from identiflow.problem.unobserved import ARBITRARY, possible_parameters, study_without_data

TIMES = ("t", "time")
"""Either name stands for the variable, if that is the time."""


def build(settings: FormulaStudySettings, rng: np.random.Generator) -> Study:
    assert settings.data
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
    written = {
        name: formulas(settings, name, [*covariates, *settings.parameters])
        for name in settings.conditions or [UNCONDITIONED]
    }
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
        rows = np.hstack([variables for _, variables in outputs])[1:]
        levels = {
            n: None if np.ptp(row) else row[0] for n, row in zip(covariates, rows, strict=True)
        }
        own = [written[condition][o.output] for o in observed]
        source = source_of(own, model.variable, levels)
        return FormulaModel(tuple(p.name for p in taken), tuple(outputs), source)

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


def build_without_data(settings: FormulaStudySettings) -> Study:
    """An expression that is the word `arbitrary` stands for a covariate."""
    model = settings.model
    written = {name: text for name, text in model.expressions.items() if text != ARBITRARY}
    covariates = {name: None for name in model.expressions if name not in written}
    times = TIMES if model.variable in TIMES else [model.variable]
    names = possible_parameters(settings, {*times, *model.outputs, *model.expressions, *CONSTANTS})
    refuse_clashes(
        {"the variable": [model.variable], "an expression": model.expressions, "a parameter": names}
    )
    plain = settings.model_copy(update={"model": model.model_copy(update={"expressions": written})})
    sources = {
        name: source_of(
            formulas(plain, name, [*covariates, *names]).values(), model.variable, covariates
        )
        for name in settings.conditions or [UNCONDITIONED]
    }
    variable = "time" if model.variable in TIMES else model.variable
    study = study_without_data(settings, names, sources, model.outputs, f"A formula in {variable}")
    return replace(study, variable=variable)


def formulas(
    settings: FormulaStudySettings, condition: str, known: Sequence[str]
) -> dict[str, ca.SX]:
    """Each output, in the symbols of the variable and of the `known` names."""
    model = settings.model
    names = [model.variable, *known]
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
