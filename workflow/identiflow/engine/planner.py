"""Works out a study's stages, with their keys and tasks, before any job starts."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from identiflow import catalogue
from identiflow.config.study import StudySettings
from identiflow.engine import keys
from identiflow.engine.plan import Plan, StudyPlan
from identiflow.engine.studies import Built
from identiflow.errors import InputError

MAX_TASKS = 5_000_000
"""In one step."""


def plan_study(
    name: str,
    settings: StudySettings,
    seed: int,
    build: Callable[[StudyPlan], Built],
    folder: Path | None = None,
    environment: str = "",
) -> StudyPlan:
    """The study is built only if a stage has no plan in `folder`, so a rerun starts quickly."""
    analyses = catalogue.analyses(settings.kind)
    digests = {str(path): keys.digest(path) for one in settings.models() for path in one.files()}
    modelled = settings.model_dump(
        mode="json", exclude={"shared", "analyses", "resources", *analyses}
    )
    kinds = (catalogue.KINDS[one.kind].partition(":")[0] for one in settings.models())
    code = keys.code("identiflow.problem.build", *dict.fromkeys(kinds))
    versions = [keys.installed(library, environment) for library in keys.NUMERICAL]
    key = keys.key(name, seed, modelled, digests, code, versions)
    # The data, and all other files, reach a curve's results only through that curve's digest.
    recipe = keys.key(seed, modelled | {"data": None}, code, versions)
    stages = {"prepare": Plan("prepare", key, {}, {}, {}, list(catalogue.STAGES), recipe)}
    given = settings.model_dump(mode="json", exclude_unset=True)
    user_code = [str(path) for one in settings.models() for path in one.user_code()]
    plan = StudyPlan(name, settings.kind, seed, given, digests, user_code, stages)
    built = cache(lambda: build(plan))

    def recorded(stage: Plan, field: str) -> dict[str, Any] | None:
        with suppress(OSError, ValueError, KeyError):
            return dict(json.loads((folder / stage.file).read_bytes())[field]) if folder else None
        return None

    found = recorded(stages["prepare"], "settings") or _facts(built())
    stages["prepare"] = replace(stages["prepare"], settings=found)
    reads = _ancestors(analyses)
    for stage in _wanted(settings, analyses, found["implied"]):
        analysis = analyses[stage]
        upstream = {s: stages[s].key for s in stages if s in reads[stage]}
        section = analysis.section(settings) if analysis.section else settings.section(stage)
        code = keys.code(f"{analysis.package}.steps", "identiflow.engine.runner")
        later = [stage, *(other for other in reads if stage in reads[other]), "report"]
        stages[stage] = Plan(
            stage, keys.key(stage, section, upstream, code), section, upstream, {}, later
        )
        steps, efforts = recorded(stages[stage], "steps"), recorded(stages[stage], "efforts")
        if steps is None or efforts is None:
            steps, efforts = _count_tasks(plan, stage, built)
        recipes, recipe = [stages[earlier].recipe for earlier in upstream], ""
        if analysis.each_curve and all(recipes) and all(found["curves"]):
            each = {step: tasks // len(found["curves"]) for step, tasks in steps.items()}
            recipe = keys.key(stage, section, recipes, code, each)
        stages[stage] = replace(stages[stage], steps=steps, recipe=recipe, efforts=efforts)
    upstream = {stage: one.key for stage, one in stages.items()}
    stages["report"] = Plan(
        "report", keys.key(upstream, keys.library()), {}, upstream, {}, ["report"]
    )
    return plan


def _facts(built: Built) -> dict[str, Any]:
    if not all(problem.free for problem in built.study.problems.values()):
        raise InputError("every parameter is fixed, so there is nothing to find out")
    return {"implied": list(built.study.implied), "curves": built.curves}


def _ancestors(analyses: dict[str, catalogue.Analysis]) -> dict[str, set[str]]:
    """For each analysis, every stage whose results it may depend on."""
    found: dict[str, set[str]] = {}
    for name, analysis in analyses.items():
        direct = {*analysis.reads, *(other for other in found if name in analyses[other].feeds)}
        found[name] = direct.union(["prepare"], *(found.get(other, ()) for other in direct))
    return found


def _wanted(
    settings: StudySettings, analyses: dict[str, catalogue.Analysis], implied: list[str]
) -> list[str]:
    if settings.only_structure:
        return ["structure"]
    wanted = {*settings.asked_for(), *implied}
    for name, analysis in reversed(analyses.items()):
        if analysis.runs(settings) if analysis.runs else name in wanted:
            wanted |= {name, *analysis.needs}
        else:
            wanted.discard(name)
    return [name for name in analyses if name in wanted]


def _count_tasks(
    plan: StudyPlan, stage: str, built: Callable[[], Built]
) -> tuple[dict[str, int], dict[str, tuple[float, float]]]:
    from identiflow.engine.context import Context
    from identiflow.engine.store import Store

    context = Context(plan, stage, built().study, Store())
    sizes = {step: context.layout(step).size for step in context.steps}
    if max(sizes.values()) > MAX_TASKS:
        raise InputError(
            f"{stage} has {max(sizes.values()):,} tasks, and the limit is {MAX_TASKS:,}; ask for "
            "fewer points, or split the curves among studies"
        )
    return sizes, {name: (step.calls(context), step.fits) for name, step in context.steps.items()}
