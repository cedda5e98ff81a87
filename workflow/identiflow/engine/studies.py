"""A built study is kept, so that each job need not read its data and parse its model again.

It is a pickle, and loading one can run code. So it lies in the user's own cache, never in the
project's folder, which may have come from someone else. A job that does not find it builds it.
"""

import hashlib
import io
import pickle
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, cast

from identiflow.engine import files, keys, watched
from identiflow.engine.plan import StudyPlan
from identiflow.models import opened

if TYPE_CHECKING:
    from identiflow.problem.study import Study

KEPT_SECONDS = 14 * 24 * 3600


@dataclass(frozen=True)
class Built:
    study: "Study"
    curves: list[str]
    """A digest of each curve. All are empty if the curves' results cannot be reused."""

    @classmethod
    def plain(cls, study: "Study") -> "Built":
        return cls(study, [""] * len(study.problems))


def cached(plan: StudyPlan, suffix: str) -> Path:
    name = keys.key(str(Path.cwd()), plan.stages["prepare"].key)
    return files.user_cache() / "studies" / f"{name}.{suffix}"


def load(plan: StudyPlan) -> Built:
    with suppress(OSError):
        built, read = pickle.loads(cached(plan, "pickle").read_bytes())
        if not watched.changed(read):
            return cast(Built, built)
    return rebuild(plan)


def rebuild(plan: StudyPlan) -> Built:
    from identiflow.config.study import StudySettings
    from identiflow.problem.build import build

    plan.check_unchanged(list(plan.digests))
    study = build(plan.name, StudySettings.model_validate(plan.settings), plan.seed)
    built, path = Built.plain(study), cached(plan, "pickle")
    if len(study.problems) > 1 and not plan.user_code:
        built = Built(study, [_digest(study.alone(curve)) for curve in study.problems])
    with suppress(OSError):  # a compute node may not write to the user's home
        files.write(path, pickle.dumps((built, opened.read)))
        for other in path.parent.iterdir():
            if other.stat().st_mtime < time.time() - KEPT_SECONDS:
                other.unlink()
    return built


class _InOrder(pickle.Pickler):
    """A set's order differs from one process to the next, so this writes each one sorted."""

    def persistent_id(self, part: object) -> object:
        return sorted(map(pickle.dumps, part)) if isinstance(part, set | frozenset) else None


def _digest(study: "Study") -> str:
    _InOrder(content := io.BytesIO()).dump(study)
    return hashlib.sha256(content.getbuffer()).hexdigest()[:16]
