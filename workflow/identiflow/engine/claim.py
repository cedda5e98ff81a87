"""Makes a folder this run's own."""

import fcntl
import os

from identiflow.engine import files
from identiflow.errors import InputError


def claim() -> None:
    """The lock is held until the process ends, however it ends, so it is never stale.

    It replaces Snakemake's own, which a killed run leaves behind.
    """
    files.RESULTS.mkdir(exist_ok=True)
    lock = os.open(files.RESULTS / ".lock", os.O_RDWR | os.O_CREAT, 0o666)
    try:
        fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        raise InputError(
            "another run is working in this folder; wait for it, or run in another folder"
        ) from None
    except OSError:  # a file system without locks
        pass
