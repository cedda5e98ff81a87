"""A plan tells a stage's jobs what they need, and its key stands for all that they depend on."""

import json
import shutil
import uuid
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from identiflow.engine import files, keys
from identiflow.errors import InputError
from identiflow.stages import graph


@dataclass(frozen=True)
class Plan:
    study: str
    stage: str
    key: str
    seed: int
    settings: dict[str, Any]
    upstream: dict[str, str]
    """The key of each earlier stage that it may read."""
    watched: dict[str, str]
    """The digest of each file that jobs load for themselves, such as a user's Python model."""
    steps: dict[str, int]
    """The number of tasks in each step, in order."""
    curves: int = 1
    format: int = files.FORMAT

    @classmethod
    def read(cls, path: Path) -> "Plan":
        return cls(**json.loads(path.read_bytes()))

    @classmethod
    def cached_as(cls, path: Path) -> "Plan":
        """The plan that the planner has made ready for this path in a study's folder."""
        return cls.read(files.CACHE / f"{path.stem}.json")

    def check_watched(self) -> None:
        for name, digest in self.watched.items():
            if keys.digest(Path(name)) != digest:
                raise InputError(f"'{name}' changed during the run; run again to use the new one")

    def text(self) -> str:
        return json.dumps(asdict(self), indent=1)

    @property
    def name(self) -> str:
        return files.plan_name(self.stage, self.key)

    def cached(self, suffix: str = ".json") -> Path:
        return files.CACHE / f"{self.stage}-{self.key}{suffix}"

    def shards(self, step: str, per_job: int) -> list[str]:
        """Within a study's folder. Each is named by its first task and the one after its last."""
        batch, count = f"shards/{self.stage}/{step}-{self.key}", self.steps[step]
        return [f"{batch}/{i}-{min(i + per_job, count)}.zip" for i in range(0, count, per_job)]

    def dataset(self, step: str) -> str:
        return files.dataset_name(self.stage, step, last=step == list(self.steps)[-1])


def install(plan: Plan, content: bytes | str, folder: Path) -> None:
    """Puts a plan in force, after retiring all that its stage and the later ones had made.

    So whatever lies in a study's folder was made under the plans that lie there too.
    """
    for stage in reversed([plan.stage, *graph.descendants(plan.stage)]):
        for old in folder.glob(f"plan/{stage}-*"):
            old.unlink(missing_ok=True)
        for name in files.REPORT_FILES if stage == "report" else [f"{stage}.nc"]:
            _keep_as_previous(folder / name)
        for kind in ("steps", "shards", "checkpoints", "logs", "costs"):
            shutil.rmtree(folder / kind / stage, ignore_errors=True)
    files.write(folder / plan.name, content)


def _keep_as_previous(result: Path) -> None:
    """Two stages' plans may retire the same report at once, and the first rename settles which."""
    kept = result.parent / "previous" / result.name
    taken = result.with_name(f".{result.name}.{uuid.uuid4().hex}.part")
    try:
        result.rename(taken)
    except FileNotFoundError:
        return
    kept.parent.mkdir(exist_ok=True)
    shutil.rmtree(kept, ignore_errors=True)
    taken.replace(kept)
