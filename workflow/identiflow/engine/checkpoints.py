"""A long task's progress, kept in a file so that a killed job can go on from it."""

import json
import time
import zipfile
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from identiflow.engine import files
from identiflow.methods.checkpoint import Checkpoint
from identiflow.models import failures

SECONDS_BETWEEN = 2.0


class FileCheckpoint(Checkpoint):
    """It is not among a job's outputs, which Snakemake deletes when the job fails."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.due = time.monotonic() + SECONDS_BETWEEN

    def load(self, *records: type) -> Any:
        makers = {"ndarray": np.array} | {record.__name__: record for record in records}

        def restore(saved: dict[str, Any]) -> Any:
            return makers[saved.pop("type")](**saved)

        try:
            with zipfile.ZipFile(self.path) as archive:
                state, tally = json.loads(archive.read("state.json"), object_hook=restore)
        except (FileNotFoundError, zipfile.BadZipFile, KeyError):
            return None
        failures.tally.clear()
        failures.tally.update(dict(tally))
        print(f"resumed from {self.path}", flush=True)
        return state

    def save(self, state: Any) -> None:
        if (began := time.monotonic()) < self.due:
            return
        content = json.dumps([state, list(failures.tally.items())], default=_plain)
        with files.replacing(self.path) as partial, zipfile.ZipFile(partial, "w") as archive:
            archive.writestr("state.json", content)
        # A slow disk or a large state must not take more than a twentieth of the time.
        self.due = began + max(SECONDS_BETWEEN, 20 * (time.monotonic() - began))


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray):
        return {"type": "ndarray", "object": value.tolist()}
    return {"type": type(value).__name__} | {f.name: getattr(value, f.name) for f in fields(value)}
