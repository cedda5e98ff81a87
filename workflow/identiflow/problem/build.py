"""From a study's settings to its problems. Kind `name` is built by `identiflow.problem.<name>`."""

import importlib
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from identiflow.config.load import load
from identiflow.config.study import StudySettings
from identiflow.errors import InputError, suggestion
from identiflow.problem.declare import with_true_noise
from identiflow.problem.problem import Problem
from identiflow.problem.study import Study

MAX_PARAMETERS = 500


def build(name: str, settings: StudySettings, seed: int, call_model: bool = True) -> Study:
    """Without `call_model`, a Python model is not run, and only the study's names are true."""
    builder = importlib.import_module(
        "identiflow."
        + {"frap": "frap.build", "petab": "petab.study"}.get(
            settings.kind, f"models.{settings.kind}.study"
        )
    )
    rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
    study: Study = (builder.build if call_model else builder.outline)(settings, rng)
    for problem in study.problems.values():
        if len(problem.free) > MAX_PARAMETERS:
            raise InputError(f"more than {MAX_PARAMETERS} parameters are free; fix some of them")
    return replace(study, problems={n: with_true_noise(p) for n, p in study.problems.items()})


def load_problem(config: Path | str, study: str, curve: str | None = None) -> Problem:
    """The problem of a study in a config file. A study of many curves needs the `curve`'s name."""
    settings = load([config])
    if study not in settings.studies:
        raise InputError(f"unknown study '{study}'; {suggestion(study, list(settings.studies))}")
    problems = build(study, settings.studies[study], settings.seed).problems
    if curve is None and len(problems) == 1:
        return next(iter(problems.values()))
    if curve not in problems:
        raise InputError(
            f"name one of the study's curves; {suggestion(str(curve), list(problems))}"
        )
    return problems[curve]
