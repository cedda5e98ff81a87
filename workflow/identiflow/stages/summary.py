"""summary.json: every stage's findings, on the natural scale."""

import importlib
import json
import math
from collections import Counter
from dataclasses import asdict
from typing import Any

import numpy as np

from identiflow.engine import files
from identiflow.engine.context import Context
from identiflow.problem.study import FrapStudy


def summarise(context: Context) -> dict[str, Any]:
    """A single curve's findings are at the top. Many curves have theirs under `curves`."""
    study = context.study
    stages = [s for s in context.plan.upstream if s != "prepare"]
    modules = [importlib.import_module(f"identiflow.stages.{stage}") for stage in stages]
    curves: dict[str, dict[str, Any]] = {name: {} for name in context.curves}
    for index, found in enumerate(curves.values()):
        for module in modules:
            if hasattr(module, "summarise"):
                found |= module.summarise(context, index)
    if isinstance(study, FrapStudy):
        for curve in study.curves:
            curves[curve.name]["warnings"] = curve.warnings
    problem = context.problem(0)
    summary = {
        "format": files.FORMAT,
        "study": context.plan.study,
        "description": study.description,
        "simulated": study.simulated,
        "notes": study.notes,
        "set_aside": [asdict(c) for c in study.set_aside] if isinstance(study, FrapStudy) else [],
        "quantities": {
            **{
                p.name: {"label": p.label, "unit": p.unit, "role": p.role}
                for p in problem.parameters
            },
            **{
                q.name: {"label": q.label, "unit": q.unit, "role": "derived"}
                for q in problem.quantities
            },
        },
        **(curves[context.curves[0]] if len(curves) == 1 else {"curves": curves}),
    }
    for module in modules:
        if hasattr(module, "summarise_study"):
            summary |= module.summarise_study(context)
    failures: Counter[str] = Counter()
    for stage in stages:
        for step in context.plan_of(stage).steps:
            failures.update(json.loads(context.read(stage, step).attrs["failed_calls"]))
    plain: dict[str, Any] = _plain(summary | {"failed_calls": dict(failures.most_common())})
    return plain


def _plain(value: Any) -> Any:
    """As JSON can hold it. A number that is missing or infinite becomes null."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
