"""Puts a plan in force, after moving aside the results that it outdates."""

import json
import shutil
import uuid
from dataclasses import asdict
from pathlib import Path

from identiflow.engine import files
from identiflow.engine.plan import Plan


def install(plan: Plan, folder: Path) -> None:
    """Afterwards, whatever lies in a study's folder was made under the plans that lie there too."""
    for stage in reversed(plan.retires):
        for old in folder.glob(f"plan/{stage}-*"):
            old.unlink(missing_ok=True)
        for name in files.REPORT_FILES if stage == "report" else [f"{stage}.nc"]:
            _keep_as_previous(folder / name)
        for kind in ("steps", "shards", "checkpoints", "logs", "costs"):
            shutil.rmtree(folder / kind / stage, ignore_errors=True)
    files.write(folder / plan.file, json.dumps(asdict(plan) | {"format": files.FORMAT}, indent=1))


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
