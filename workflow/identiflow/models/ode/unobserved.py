"""Builds a study of ODEs without data, which needs no values and no starting values."""

from dataclasses import replace

from identiflow.models.ode.equations import BUILT_IN, read_equations
from identiflow.models.ode.settings import OdeStudySettings
from identiflow.models.ode.source import Source
from identiflow.problem.study import Study
from identiflow.problem.unobserved import ARBITRARY, possible_parameters, study_without_data


def build(settings: OdeStudySettings) -> Study:
    ode, conditions = settings.model, settings.conditions
    defined = {*ode.equations, *ode.outputs, *ode.expressions, *ode.inputs, *BUILT_IN}
    names = possible_parameters(settings, defined)
    unknown: dict[str, str] = {}
    for state in ode.equations:
        if state not in ode.initial:
            unknown[state] = _fresh(f"{state}_0", {*defined, *names, *unknown.values()})
    names += unknown.values()

    # An arbitrary input is read as a parameter would be, under a name of its own.
    tables = (ode.inputs, *(condition.inputs for condition in conditions.values()))
    free = {name for table in tables for name, given in table.items() if given == ARBITRARY}
    arbitrary = {name: _fresh(f"{name}_input", {*defined, *names}) for name in sorted(free)}
    written, *own = (
        {name: arbitrary[name] if given == ARBITRARY else given for name, given in table.items()}
        for table in tables
    )
    equations = read_equations(
        ode.model_copy(update={"initial": ode.initial | unknown, "inputs": written}),
        {
            name: condition.model_copy(update={"inputs": inputs})
            for (name, condition), inputs in zip(conditions.items(), own, strict=True)
        },
        [*names, *arbitrary.values()],
    )
    sources = {}
    for name, read in equations.items():
        source = Source.of(read.system).with_formulas(outputs=read.outputs.values())
        outline = replace(source.outline, inputs=tuple(arbitrary.values()))
        sources[name] = replace(source, outline=outline)
    return study_without_data(settings, names, sources, ode.outputs, "An ODE model", unknown)


def _fresh(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_"
    return name
