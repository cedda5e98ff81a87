"""The files and libraries that a user's model turned out to read. A change redoes the study.

Only running the model shows which they are, so they cannot enter a key. The first job to meet one
records it, in a file of its own, as jobs on many nodes may do so at once.
"""

import json
from collections.abc import Mapping
from pathlib import Path

from identiflow.engine import files, keys
from identiflow.errors import InputError
from identiflow.models import opened

FOLDER = "plan/watched"


def record(folder: Path) -> None:
    """Adds what the model has read in this process to the records in the study's folder."""
    for name, state in opened.read.items():
        path = folder / FOLDER / f"{keys.key(name)}.json"
        if not path.exists():
            files.write(path, json.dumps({name: state}))
        elif json.loads(path.read_bytes()) != {name: state}:
            raise changed_during_the_run(name)


def recorded(folder: Path) -> dict[str, str]:
    paths = sorted(folder.glob(f"{FOLDER}/*.json"))
    return {name: state for p in paths for name, state in json.loads(p.read_bytes()).items()}


def changed(states: Mapping[str, str], environment: str = "") -> list[str]:
    """Those that are no longer as they were."""

    def now(name: str) -> str:
        if name.startswith(opened.LIBRARY):
            return keys.installed(name.removeprefix(opened.LIBRARY), environment)
        return keys.digest(Path(name)) if Path(name).is_file() else ""

    return [name for name, state in states.items() if now(name) != state]


def changed_during_the_run(name: str) -> InputError:
    return InputError(f"'{name}' changed during the run; run again to use the new one")
