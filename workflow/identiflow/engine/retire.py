"""Puts a plan in force, after moving aside the results that it outdates. None is ever deleted."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path

from identiflow.catalogue import REPORT_FILES
from identiflow.engine import files, watched
from identiflow.engine.claim import claim
from identiflow.engine.plan import Plan
from identiflow.errors import InputError, suggestion


def install(plan: Plan, folder: Path, run: str) -> list[str]:
    """Afterwards, whatever lies in a study's folder was made under the plans that lie there too.

    It returns the names of what it moved to previous/. What was there moves to previous/<run>/.
    """
    moved, working = [], ["steps", "shards", "checkpoints", "logs"]
    if (folder / plan.file).exists():  # the same key again, so the stage is forced
        working.append("reuse")
    for stage in reversed(plan.retires):
        for old in folder.glob(f"plan/{stage}-*"):
            old.unlink(missing_ok=True)
        names = REPORT_FILES if stage == "report" else [f"{stage}.nc"]
        moved += [name for name in names if _move_aside(folder / name, run)]
        for kind in working:
            shutil.rmtree(folder / kind / stage, ignore_errors=True)
    if plan.stage == "prepare":
        shutil.rmtree(folder / watched.FOLDER, ignore_errors=True)
        watched.record(folder)
    files.write(folder / plan.file, json.dumps(asdict(plan) | {"format": files.FORMAT}, indent=1))
    return moved


def _move_aside(result: Path, run: str) -> bool:
    """Two stages' plans may retire the same report at once, and the first rename settles which."""
    if not result.exists():
        return False
    previous = result.parent / files.PREVIOUS
    previous.mkdir(exist_ok=True)
    taken = previous / f"{result.name}.{run}"
    try:
        result.rename(taken)
    except FileNotFoundError:
        return False
    if (previous / result.name).exists():
        (previous / run).mkdir(exist_ok=True)
        (previous / result.name).rename(previous / run / result.name)
    taken.rename(previous / result.name)
    return True


def clean(studies: list[str], dry: bool) -> None:
    """Deletes what runs have moved aside, for these studies or for all, and says what that was."""
    known = sorted(path.name for path in files.RESULTS.glob("[!.]*") if path.is_dir())
    for name in set(studies) - set(known):
        raise InputError(f"results/ has no study '{name}'; {suggestion(name, known)}")
    folders = [files.RESULTS / name / files.PREVIOUS for name in studies or known]
    if not (folders := [folder for folder in folders if folder.is_dir()]):
        print("Nothing has been moved aside.")
    elif not dry:
        claim()
    for folder in folders:
        sizes = [path.lstat().st_size for path in folder.rglob("*") if not path.is_dir()]
        if not dry:
            shutil.rmtree(folder)
        verb = "Would delete" if dry else "Deleted"
        print(f"{verb} {folder}: {len(sizes):,} files, {sum(sizes) / 1e6:,.1f} MB")
