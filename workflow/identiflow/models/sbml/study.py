"""Builds the study of a model of `type: sbml`."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import casadi as ca
import numpy as np

from identiflow.config.parameters import ParameterSettings
from identiflow.errors import InputError, suggestion
from identiflow.models.formula.scope import refuse_clashes
from identiflow.models.ode import unobserved
from identiflow.models.ode.equations import BUILT_IN
from identiflow.models.ode.study import study_of_equations
from identiflow.models.ode.symbols import names_in
from identiflow.models.sbml.document import assumptions, read_document, time_unit
from identiflow.models.sbml.equations import read_equations, refuse_unsettable
from identiflow.models.sbml.network import Network
from identiflow.models.sbml.parameters import (
    constants,
    declare_over_file,
    formulas_of,
    local_names,
    stated_value,
)
from identiflow.models.sbml.roles import with_roles
from identiflow.models.sbml.settings import SbmlStudySettings
from identiflow.models.sbml.written import written
from identiflow.problem.noise.declare import NAMES
from identiflow.problem.study import Study
from identiflow.problem.unobserved import possible_parameters, study_without_data, words_in


def network_of(settings: SbmlStudySettings) -> Network:
    document = read_document(settings.model.file)
    mentioned = words_in(settings, "model", "conditions", "parameters", "derived")
    return Network(document, renamed=local_names(document, mentioned))


def in_file(settings: SbmlStudySettings, parameters: Collection[str]) -> dict[str, ca.SX]:
    varied = [*(settings.data.covariates if settings.data else ())]
    varied += [*settings.model.inputs, *settings.model.initial]
    for condition in settings.conditions.values():
        varied += [*condition.inputs, *condition.initial, *condition.parameters]
    mentioned = words_in(settings, "derived", "model")
    return formulas_of(network_of(settings), mentioned, {*parameters, *varied})


def build(settings: SbmlStudySettings, rng: np.random.Generator) -> Study:
    model, network = settings.model, network_of(settings)
    covariates = list(settings.data.covariates) if settings.data else []
    refuse_clashes(
        {
            "an expression": model.expressions,
            "an input": model.inputs,
            "a parameter": settings.parameters,
            "a covariate": covariates,
        }
    )
    for name in model.expressions.keys() & network.elements.keys():
        raise InputError(f"'{name}' is both an expression and in the SBML; rename yours")
    refuse_unsettable(
        network, {*settings.parameters, *covariates} & {*network.elements}, "parameters"
    )

    count = len(network.states)
    description = f"The SBML model {model.file.name}, of {count} state{'s' * (count != 1)}"
    # A study that frees no parameter asks about all of them.
    chosen = any(not given.fixed for given in settings.parameters.values())
    taken = {*settings.parameters, *covariates, *model.inputs, *model.initial}
    unlisted = [name for name in constants(network) if name not in taken]
    if settings.data:
        study = _measured(settings, network, [] if chosen else unlisted, description, rng)
    else:
        study = _unobserved(settings, network, [] if chosen else unlisted, description)
    notes = [*assumptions(network.model), *_notes(settings, network, study, unlisted)]
    estimated = (p.name for problem in study.problems.values() for p in problem.parameters)
    equations = tuple(written(network, {*taken, *estimated}))
    return replace(study, notes=(*study.notes, *notes), equations=equations)


def _measured(
    settings: SbmlStudySettings,
    network: Network,
    offered: Sequence[str],
    description: str,
    rng: np.random.Generator,
) -> Study:
    """Of the `offered` parameters, those that the equations use are estimated too."""
    assert settings.data
    given, covariates = dict(settings.parameters), settings.data.covariates
    # A parameter of 0 is mostly a switch, and gives no size to search around.
    offered = [name for name in offered if stated_value(network, name) != 0]
    symbols = [*given, *offered, *covariates]
    equations, asked, dosed = read_equations(network, settings.model, settings.conditions, symbols)
    _refuse_strays(given, {*network.elements, *asked, *words_in(settings, "derived")})

    predictions = [formula for read in equations.values() for formula in read.outputs.values()]
    dynamic = {name for read in equations.values() for name in names_in(read.formulas)}
    used = {*dynamic, *names_in(predictions)}
    given |= {name: ParameterSettings() for name in offered if name in used}
    parameters = [declare_over_file(network, name, own) for name, own in given.items()]
    parameters = with_roles(parameters, dynamic, predictions)
    study = study_of_equations(settings, equations, parameters, description, rng)
    return replace(study, notes=(*study.notes, *_on_doses(network, dosed)))


def _unobserved(
    settings: SbmlStudySettings, network: Network, offered: Sequence[str], description: str
) -> Study:
    """Without data, a species that has no starting value has an unknown one."""
    model = settings.model
    defined = {*network.elements, *model.outputs, *model.expressions, *model.inputs, *BUILT_IN}
    species = (each.getId() for each in network.model.species if each.getId() not in model.initial)
    unknown = [
        name
        for name in species
        if not (name in network.starts or network.is_derived(name))
        and math.isnan(stated_value(network, name))
    ]
    names = [*dict.fromkeys([*offered, *possible_parameters(settings, defined), *unknown])]
    model, conditions, inputs = unobserved.as_symbols(
        model, settings.conditions, {*defined, *names}
    )
    equations, asked, _ = read_equations(network, model, conditions, [*names, *inputs])
    _refuse_strays(settings.parameters, {*network.elements, *asked})
    valued = {
        name: given.model_copy(update={"value": stated_value(network, name)})
        for name, given in settings.parameters.items()
        if given.value is None
    }
    settings = settings.model_copy(update={"parameters": settings.parameters | valued})
    sources = unobserved.sources_of(equations, inputs)
    return study_without_data(settings, names, sources, model.outputs, description)


def _refuse_strays(parameters: Collection[str], known: Collection[str]) -> None:
    """A misspelt name would leave the file's own value in force, unnoticed."""
    for name in parameters:
        if name not in known and name.partition("_")[0] not in (*NAMES, "dispersion"):
            raise InputError(
                f"parameter '{name}' is not in the SBML, and no formula uses it; "
                + suggestion(name, sorted(known))
            )


def _on_doses(network: Network, dosed: Collection[str]) -> list[str]:
    """A dose's `amount` is easily taken for an amount of substance."""
    return [
        f"Doses are added to the concentration of {species.getId()}. To give an amount of "
        f"substance, divide it by the compartment, as in 100/{species.getCompartment()}."
        for species in network.model.species
        if species.getId() in dosed and not species.getHasOnlySubstanceUnits()
    ]


def _notes(
    settings: SbmlStudySettings, network: Network, study: Study, unlisted: Sequence[str]
) -> list[str]:
    notes, problem = [], next(iter(study.problems.values()))
    set_somewhere = {
        name for c in settings.conditions.values() for name in (*c.parameters, *c.inputs)
    }
    if kept := len({*unlisted} - {*problem.names, *set_somewhere}):
        notes.append(
            f"The SBML's own values are taken as exact for {kept} of its parameters. To estimate "
            "one, list it under `parameters`."
        )
    if (unit := time_unit(network.model)) and study.time_unit not in ("", unit):
        notes.append(
            f"The SBML declares its time in {unit}, and the data are in {study.time_unit}. The "
            "times are used as they stand, without conversion."
        )
    return notes
