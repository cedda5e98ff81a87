"""Puts a study's problems where its jobs find them."""

import pickle
from pathlib import Path

from identiflow.engine.plan import Plan, install


def prepare(path: Path) -> None:
    """The planner has built the study already, unless that means calling a user's model."""
    plan = Plan.cached_as(path)
    content = plan.cached(".pkl").read_bytes()
    if plan.watched:
        from identiflow.problem.build import build

        plan.check_watched()
        content = pickle.dumps(build(plan.study, pickle.loads(content), plan.seed))
    install(plan, content, path.parents[1])
