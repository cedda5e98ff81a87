"""Builds a study of ODEs without data, which needs no values and no starting values."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from identiflow.models.ode.equations import BUILT_IN, Equations, read_equations
from identiflow.models.ode.settings import ConditionSettings, OdeSettings, OdeStudySettings
from identiflow.models.ode.source import Source
from identiflow.problem.study import Study
from identiflow.problem.unobserved import ARBITRARY, possible_parameters, study_without_data

if TYPE_CHECKING:
    from identiflow.models.sbml.settings import SbmlSettings

WithInputs = TypeVar("WithInputs", OdeSettings, "SbmlSettings")


def build(settings: OdeStudySettings) -> Study:
    ode = settings.model
    defined = {*ode.equations, *ode.outputs, *ode.expressions, *ode.inputs, *BUILT_IN}
    names = possible_parameters(settings, defined)
    unknown: dict[str, str] = {}
    for state in ode.equations:
        if state not in ode.initial:
            unknown[state] = _fresh(f"{state}_0", {*defined, *names, *unknown.values()})
    names += unknown.values()

    ode = ode.model_copy(update={"initial": ode.initial | unknown})
    ode, conditions, inputs = as_symbols(ode, settings.conditions, {*defined, *names})
    sources = sources_of(read_equations(ode, conditions, [*names, *inputs]), inputs)
    return study_without_data(settings, names, sources, ode.outputs, "An ODE model", unknown)


def as_symbols(
    model: WithInputs, conditions: Mapping[str, ConditionSettings], taken: set[str]
) -> tuple[WithInputs, dict[str, ConditionSettings], tuple[str, ...]]:
    """The sections with a fresh name for each arbitrary input, and those names.

    Such an input is then read as a parameter would be.
    """
    tables = (model.inputs, *(condition.inputs for condition in conditions.values()))
    free = {name for table in tables for name, given in table.items() if given == ARBITRARY}
    arbitrary = {name: _fresh(f"{name}_input", taken) for name in sorted(free)}
    written, *own = (
        {name: arbitrary[name] if given == ARBITRARY else given for name, given in table.items()}
        for table in tables
    )
    renamed = {
        name: condition.model_copy(update={"inputs": inputs})
        for (name, condition), inputs in zip(conditions.items(), own, strict=True)
    }
    return model.model_copy(update={"inputs": written}), renamed, tuple(arbitrary.values())


def sources_of(equations: Mapping[str, Equations], inputs: tuple[str, ...]) -> dict[str, Source]:
    """Each condition's equations with all their outputs. The `inputs` are arbitrary."""
    sources = {}
    for name, read in equations.items():
        source = Source.of(read.system).with_formulas(outputs=read.outputs.values())
        sources[name] = replace(source, outline=replace(source.outline, inputs=inputs))
    return sources


def _fresh(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_"
    return name
