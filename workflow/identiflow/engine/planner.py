"""Works out a study's stages, with their keys and tasks, before any job starts."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from identiflow import catalogue
from identiflow.config.study import StudySettings
from identiflow.engine import keys
from identiflow.engine.plan import Plan, StudyPlan
from identiflow.errors import InputError

if TYPE_CHECKING:
    from identiflow.problem.study import Study

MAX_TASKS = 5_000_000
"""In one step."""


def plan_study(
    name: str,
    settings: StudySettings,
    seed: int,
    build: "Callable[[StudyPlan], Study]",
    folder: Path | None = None,
) -> StudyPlan:
    """The study is built only if a stage has no plan in `folder`, so a rerun starts quickly."""
    analyses = catalogue.analyses(settings.kind)
    digests = {str(path): keys.digest(path) for path in settings.files()}
    modelled = settings.model_dump(
        mode="json", exclude={"shared", "analyses", "resources", *analyses}
    )
    code = keys.code("identiflow.problem.build", catalogue.KINDS[settings.kind].partition(":")[0])
    key = keys.key(name, seed, modelled, digests, code)
    stages = {"prepare": Plan("prepare", key, {}, {}, {}, list(catalogue.STAGES))}
    given = settings.model_dump(mode="json", exclude_unset=True)
    plan = StudyPlan(
        name, settings.kind, seed, given, digests, [*map(str, settings.user_code())], stages
    )
    study = cache(lambda: build(plan))

    def recorded(stage: Plan, field: str) -> dict[str, Any] | None:
        with suppress(OSError, ValueError, KeyError):
            return dict(json.loads((folder / stage.file).read_bytes())[field]) if folder else None
        return None

    found = recorded(stages["prepare"], "settings") or _facts(study())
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
        steps = recorded(stages[stage], "steps") or _count_tasks(plan, stage, study)
        stages[stage] = replace(stages[stage], steps=steps)
    upstream = {stage: one.key for stage, one in stages.items()}
    stages["report"] = Plan(
        "report", keys.key(upstream, keys.library()), {}, upstream, {}, ["report"]
    )
    return plan


def _facts(study: "Study") -> dict[str, Any]:
    if not all(problem.free for problem in study.problems.values()):
        raise InputError("every parameter is fixed, so there is nothing to find out")
    return {"implied": list(study.implied), "curves": len(study.problems)}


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
    asked = settings.analyses
    if asked is None:
        asked = [*settings.default_analyses(), *settings.model_fields_set]
    wanted = {*asked, *implied}
    for name, analysis in reversed(analyses.items()):
        if analysis.runs(settings) if analysis.runs else name in wanted:
            wanted |= {name, *analysis.needs}
        else:
            wanted.discard(name)
    return [name for name in analyses if name in wanted]


def _count_tasks(plan: StudyPlan, stage: str, study: "Callable[[], Study]") -> dict[str, int]:
    from identiflow.engine.context import Context
    from identiflow.engine.store import Store

    context = Context(plan, stage, study(), Store())
    sizes = {step: context.layout(step).size for step in context.steps}
    if max(sizes.values()) > MAX_TASKS:
        raise InputError(
            f"{stage} has {max(sizes.values()):,} tasks, and the limit is {MAX_TASKS:,}; ask for "
            "fewer points, or split the curves among studies"
        )
    return sizes
