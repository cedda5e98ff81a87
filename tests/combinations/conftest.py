"""Subsets and formulas for a problem, found in this process."""

from dataclasses import dataclass

import numpy as np
import pytest

from identiflow.config.study import StudySettings
from identiflow.methods.combinations.numerical import explain
from identiflow.methods.subsets.structure import Structure, structure
from identiflow.problem.build import build


@dataclass
class Analysis:
    found: Structure
    subsets: set[frozenset[str]]
    formulas: list[str]
    explanations: list


@pytest.fixture(scope="session")
def analyse():
    def run(problem, kind="structural", x=None, **limits):
        x, rng = problem.start if x is None else x, np.random.default_rng(1)
        found = structure(problem, x, rng)
        searches = [s for s in found.searches if s.component.kind == kind]
        explanations = explain(problem, x, [s.component for s in searches], rng, **limits)
        return Analysis(
            found,
            {frozenset(problem.names[i] for i in subset) for s in searches for subset in s.subsets},
            [c.formula.text(problem.names) for e in explanations for c in e.combinations],
            explanations,
        )

    return run


@pytest.fixture(scope="session")
def problem_from():
    def make(settings):
        study = build("study", StudySettings.model_validate(settings), seed=1)
        return next(iter(study.problems.values()))

    return make
