"""Makes a folder this run's own, and clears up after a run that was killed there."""

import fcntl
import os

from identiflow.engine import files, shards
from identiflow.engine.schedule import SAVED, Schedule
from identiflow.errors import InputError


def claim(schedule: Schedule) -> None:
    files.RESULTS.mkdir(exist_ok=True)
    # The lock is not under .snakemake, which users delete. It is held until the process ends,
    # however it ends, so Snakemake's own lock can only be one that a killed run left.
    lock = os.open(files.RESULTS / ".lock", os.O_RDWR | os.O_CREAT, 0o666)
    try:
        fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        raise InputError(
            "another run is working in this folder; wait for it, or run in another folder"
        ) from None
    except OSError:  # a file system without locks: Snakemake's own must do
        pass
    else:
        for stale in files.CACHE.parent.glob("locks/*"):
            stale.unlink()
    current = {plan.cached().stem for s in schedule.studies.values() for plan in s.plans.values()}
    for cached in files.CACHE.glob("[!.]*"):
        if cached.stem not in current and cached != SAVED:
            cached.unlink()
    for name in schedule.studies:
        shards.discard_damaged(files.RESULTS / name)
    schedule.save()
