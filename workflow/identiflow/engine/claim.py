"""Locks that say which runs are alive. Each lasts as long as its process, so none is ever stale.

They replace Snakemake's own lock, which a killed run leaves behind.
"""

import fcntl
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from identiflow.engine import files
from identiflow.errors import InputError

ALIVE = "alive"
"""The file in a run's folder that its main process holds."""


def hold(path: Path) -> bool:
    """False if another process holds the file. A file system without locks gives True."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        os.close(lock)
        return not isinstance(error, BlockingIOError | PermissionError)
    return True


def claim() -> None:
    if not hold(files.RESULTS / ".lock"):
        raise InputError(
            "another run is working in this folder; wait for it, or run in another folder"
        )


def end_after(wait: Callable[[], object]) -> None:
    """Ends this process when `wait` returns, so that no work goes on for a run that was killed."""

    def watch() -> None:
        with suppress(OSError):  # a file system without locks
            wait()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def end_with(run: Path) -> None:
    """Ends this process when the main process of that run has ended."""
    end_after(lambda: fcntl.lockf(os.open(run / ALIVE, os.O_RDONLY), fcntl.LOCK_SH))
