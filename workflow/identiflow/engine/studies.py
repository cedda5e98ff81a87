"""A built study is kept, so that each job need not read its data and parse its model again.

It is a pickle, and loading one can run code. So it lies in the user's own cache, never in the
project's folder, which may have come from someone else. A job that does not find it builds it.
"""

import pickle
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from identiflow.engine import files, keys
from identiflow.engine.plan import StudyPlan

if TYPE_CHECKING:
    from identiflow.problem.study import Study

KEPT_SECONDS = 14 * 24 * 3600


def _path(plan: StudyPlan) -> Path:
    return files.user_cache() / "studies" / keys.key(str(Path.cwd()), plan.stages["prepare"].key)


def load(plan: StudyPlan) -> "Study":
    try:
        study: Study = pickle.loads(_path(plan).read_bytes())
    except OSError:
        return rebuild(plan)
    return study


def rebuild(plan: StudyPlan) -> "Study":
    from identiflow.config.study import StudySettings
    from identiflow.problem.build import build

    plan.check_unchanged(list(plan.digests))
    study, path = (
        build(plan.name, StudySettings.model_validate(plan.settings), plan.seed),
        _path(plan),
    )
    with suppress(OSError):  # a compute node may not write to the user's home
        files.write(path, pickle.dumps(study))
        for other in path.parent.iterdir():
            if other.stat().st_mtime < time.time() - KEPT_SECONDS:
                other.unlink()
    return study
