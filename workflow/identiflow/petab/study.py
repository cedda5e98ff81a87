"""Builds the study of a PEtab problem, with one experiment for each of the problem's own."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

import casadi as ca
import numpy as np

from identiflow.errors import InputError, suggestion
from identiflow.models.ode.system import names_in
from identiflow.models.sbml.document import assumptions, time_unit
from identiflow.models.sbml.network import Network
from identiflow.models.sbml.parameters import formulas_of
from identiflow.models.sbml.roles import with_roles
from identiflow.petab.contents import Contents, Protocol
from identiflow.petab.files import find_files
from identiflow.petab.observables import Observables, Readout
from identiflow.petab.parameters import read_parameters
from identiflow.petab.settings import PetabStudySettings
from identiflow.petab.systems import Systems, read_network
from identiflow.petab.version1 import read_version_1
from identiflow.petab.written import written
from identiflow.problem.build import refuse_too_many
from identiflow.problem.experiment import Experiment
from identiflow.problem.parameters import Parameter
from identiflow.problem.problem import Problem
from identiflow.problem.study import Study
from identiflow.problem.unobserved import words_in

MOST_NAMED = 6
"""Parameters that a note names."""


def build(settings: PetabStudySettings, rng: np.random.Generator) -> Study:
    contents = read_contents(settings.petab)
    parameters = read_parameters(contents, settings.parameters)
    free = {p.name for p in parameters if not p.fixed}
    refuse_too_many(free)  # before the equations of every condition are derived
    network = read_network(contents)
    _refuse_strays(contents, network)
    experiments, readouts, dynamic = _experiments(contents, network, free)
    predictions = [formula for readout in readouts for formula in readout.predictions]
    of_noise = set(names_in(formula for readout in readouts for formula in readout.spreads))
    problem = Problem(with_roles(parameters, dynamic, predictions, of_noise), experiments)

    used = {*dynamic, *names_in(predictions), *of_noise}
    notes = [*contents.notes, *_notes(problem.free, used), *assumptions(network.model)]
    description = (
        f"The PEtab problem {settings.petab.stem}: {_count(len(network.states), 'state')}, and "
        f"{_count(len(problem.observed), 'measurement')} in "
        f"{_count(len(experiments), 'condition' if contents.version == 1 else 'experiment')}."
    )
    # Published models often declare a unit that their data do not use, so say whose it is.
    unit = time_unit(network.model)
    unit = unit and f"{unit}, as the SBML declares"
    equations = tuple(written(contents, network))
    return Study(
        {"data": problem}, description, notes=tuple(notes), time_unit=unit, equations=equations
    )


def in_file(settings: PetabStudySettings, parameters: Collection[str]) -> dict[str, ca.SX]:
    contents = read_contents(settings.petab)
    targets = (name for changes in contents.conditions for name in changes)
    mentioned = words_in(settings, "derived")
    return formulas_of(read_network(contents), mentioned, {*parameters, *targets})


def read_contents(path: Path) -> Contents:
    files = find_files(path)
    if files.version == 1:
        return read_version_1(files)
    from identiflow.petab.version2 import read_version_2  # the petab library loads slowly

    return read_version_2(path, files)


def _experiments(
    contents: Contents, network: Network, free: Collection[str]
) -> tuple[list[Experiment], list[Readout], set[str]]:
    """The experiments, what each measures, and the names that reach their states."""
    alike: dict[object, list[Protocol]] = defaultdict(list)
    for protocol in contents.protocols:
        alike[tuple(period.key() for period in protocol.periods)].append(protocol)
    systems, observables = Systems(contents, network, free), Observables(contents, network)
    experiments: dict[str, Experiment] = {}
    readouts: list[Readout] = []
    dynamic: set[str] = set()
    for protocols in alike.values():
        system, setting = systems.of(protocols[0].periods)
        own = [observables.readout(protocol, setting) for protocol in protocols]
        models = system.models([readout.outputs for readout in own], free)
        for protocol, readout, model in zip(protocols, own, models, strict=True):
            experiments[protocol.name] = Experiment(protocol.name, model, readout.series)
        dynamic.update(models[0].ivp.parameters)
        readouts += own
    return [experiments[protocol.name] for protocol in contents.protocols], readouts, dynamic


def _refuse_strays(contents: Contents, network: Network) -> None:
    """A misspelt name would leave the SBML's own value in force, unnoticed."""
    targets = dict.fromkeys(name for changes in contents.conditions for name in changes)
    overrides = {m.overrides for protocol in contents.protocols for m in protocol.measurements}
    formulas = [
        *{
            value.element_hash(): value for c in contents.conditions for value in c.values()
        }.values(),
        *(formula for o in contents.observables.values() for formula in (o.formula, o.noise)),
        *(value for each in overrides for value in each.values),
    ]
    known = {*network.elements, *names_in(formulas)}
    for name in (*contents.parameters, *targets):
        what = f"a condition sets '{name}', which" if name in targets else f"parameter '{name}'"
        if name not in known:
            hint = suggestion(name, list(network.elements))
            raise InputError(f"{what} is in neither the SBML nor another table; {hint}")
        if network.is_derived(name):
            raise InputError(f"{what} is also set by an assignment rule or a kinetic law")
        if name in targets and name in contents.parameters:
            raise InputError(f"{what} is also in the parameter table")


def _notes(free: Sequence[Parameter], used: Collection[str]) -> list[str]:
    notes = []
    if idle := [p.name for p in free if p.name not in used]:
        notes.append(f"No measurement depends on {_listed(idle)}.")
    if informed := [p.name for p in free if p.informed]:
        notes.append(
            f"The priors of {_listed(informed)} count in fits and profiles, so the intervals do "
            "not come from the measurements alone."
        )
    if beyond := [p.name for p in free if p.start != p.value]:
        notes.append(
            f"The nominal values of {_listed(beyond)} lie beyond their bounds, so the fit from the "
            "nominal values starts on those bounds."
        )
    return notes


def _listed(names: list[str]) -> str:
    if len(names) <= MOST_NAMED:
        return ", ".join(names)
    return f"{', '.join(names[: MOST_NAMED - 1])} and {len(names) - MOST_NAMED + 1} others"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
