"""A study that has equations but no data, of which only the structure can be analysed."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from identiflow.config.study import StudySettings
from identiflow.errors import InputError
from identiflow.problem.experiment import Experiment, Series
from identiflow.problem.noise import Noise
from identiflow.problem.noise.declare import NAMES
from identiflow.problem.parameters import Parameter
from identiflow.problem.problem import Problem
from identiflow.problem.study import Study
from identiflow.problem.symbolic import HasSymbolic

ARBITRARY = "arbitrary"
"""In place of a formula, it stands for a known input that may be anything."""


@dataclass(frozen=True, eq=False)
class Unsolved:
    """A model that has no times to be solved at."""

    parameters: tuple[str, ...]
    source: HasSymbolic
    accuracy: float = 0.0

    def simulate(self, values: Any) -> NoReturn:
        raise InputError("a study without `data` cannot be simulated")

    sensitivities = simulate

    def sharpened(self) -> "Unsolved":
        return self


def possible_parameters(settings: StudySettings, defined: Collection[str]) -> list[str]:
    """The study's parameters. If it lists no free one, any word in its model may be one too."""
    listed = list(settings.parameters)
    if any(not given.fixed for given in settings.parameters.values()):
        return listed
    words = words_in(settings, "model", "conditions")
    return [*dict.fromkeys([*listed, *(w for w in words if w not in defined and w.isidentifier())])]


def words_in(settings: StudySettings, *sections: str) -> list[str]:
    """All that could be a name in these sections, whether in a key or in a formula."""
    text = settings.model_dump_json(include=set(sections), exclude_unset=True, warnings=False)
    return re.findall(r"(?<![\w.])[^\W\d]\w*", re.sub(r"\\.", " ", text))


def study_without_data(
    settings: StudySettings,
    names: Sequence[str],
    sources: Mapping[str, HasSymbolic],
    outputs: Collection[str],
    description: str,
    starts: Mapping[str, str] = {},
) -> Study:
    """Every output is taken as observed under every condition, each of which has a source.

    Of the `names`, those that the settings do not list are parameters only if a formula uses them.
    The same goes for one that is listed under a name of the noise's.
    `starts` has the names that were made up for the starting values of some states.
    """
    none = np.zeros(0)
    series = tuple(Series(name, slice(0), none, none, Noise(1.0)) for name in outputs)
    experiments, used = [], set[str]()
    for condition, source in sources.items():
        own = [name for name in source.symbolic.parameters if name not in source.symbolic.inputs]
        experiments.append(Experiment(condition, Unsolved(tuple(own), source), series))
        used.update(own)
    parameters = []
    for name in names:
        if (given := settings.parameters.get(name)) and given.fixed:
            # Without a value it is known all the same, and stays a symbol.
            value = math.nan if given.value is None else given.value
            parameters.append(Parameter(name, value, value, value, "linear", fixed=True))
        elif name in used or (given and name.partition("_")[0] not in (*NAMES, "dispersion")):
            parameters.append(Parameter(name, 1.0, 0.5, 2.0))
    problem = Problem(parameters, experiments)
    notes = []
    if made := [(state, name) for state, name in starts.items() if name in used]:
        state, name = made[0]
        notes.append(f"A starting value that is not given is unknown, as {name} is for {state}.")
    return Study({"data": problem}, f"{description}, without data.", notes=tuple(notes))
