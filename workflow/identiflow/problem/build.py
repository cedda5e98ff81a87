"""From a study's settings to its problems."""

import zlib
from collections.abc import Sized
from dataclasses import replace
from pathlib import Path

import numpy as np

from identiflow.config.load import load
from identiflow.config.study import StudySettings
from identiflow.errors import InputError, suggestion
from identiflow.problem.noise.declare import with_true_noise
from identiflow.problem.problem import Problem
from identiflow.problem.study import Study
from identiflow.problem.variants import with_variants

MAX_PARAMETERS = 500


def build(name: str, settings: StudySettings, seed: int, call_model: bool = True) -> Study:
    """Without `call_model`, no code of the user's is run, and only the study's names are true."""
    rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
    study = settings.build(rng) if call_model else settings.outline(rng)
    if settings.derived:
        from identiflow.problem.derived import with_derived  # CasADi is slow to load

        study = with_derived(study, settings)
    for problem in study.problems.values():
        refuse_too_many(problem.free)
    every = (s for p in study.problems.values() for e in p.experiments for s in e.series)
    if len(study.problems) > 1 and any(s.noise.presumed_independent for s in every):
        study = replace(study, implied=(*study.implied, "scatter"))
    study = replace(study, problems={n: with_true_noise(p) for n, p in study.problems.items()})
    others = {}
    for label, variant in settings.variants.items():
        try:
            others[label] = build(name, variant, seed, call_model)
        except InputError as error:
            raise InputError(f"variant '{label}': {error}") from None
    return with_variants(name, study, others) if others else study


def refuse_too_many(free: Sized) -> None:
    if len(free) > MAX_PARAMETERS:
        raise InputError(f"more than {MAX_PARAMETERS} parameters are free; fix some of them")


def load_problem(config: Path | str, study: str, curve: str | None = None) -> Problem:
    """A study's model and data, to simulate or to evaluate.

    Args:
        config: The path of a config file.
        study: The name of one of its studies.
        curve: For a study of many curves, the name of one.

    Returns:
        The problem, whose `simulate` and `nll` take parameters' values by name.

    Example:
        >>> identiflow.load_problem("config.yaml", "set2").simulate({"D": 2.0})
    """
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
