"""Calls sbatch for Snakemake, and waits for room at a limit on submitted jobs.

Snakemake's executor would count such a refusal as a failed job. So a run puts scripts/slurm, whose
`sbatch` calls this, first on its PATH.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

from identiflow.engine.claim import end_with
from identiflow.engine.schedule import run_folder, run_journal
from identiflow.engine.slurm.queue import AT_SUBMIT_LIMIT

LONGEST_WAIT = 30.0
"""Seconds between two tries."""


def submit(own_folder: str, *arguments: str) -> int:
    end_with(run_folder())
    folders = [f for f in os.environ["PATH"].split(os.pathsep) if Path(f) != Path(own_folder)]
    os.environ["PATH"] = os.pathsep.join(folders)
    script, wait, interrupted = sys.stdin.read(), 1.0, run_folder() / "interrupted"
    try:
        while not interrupted.exists():
            done = subprocess.run(
                ["sbatch", *arguments], input=script, capture_output=True, text=True
            )
            if not (done.returncode and AT_SUBMIT_LIMIT.search(done.stderr)):
                print(done.stdout, end="")
                print(done.stderr, end="", file=sys.stderr)
                return done.returncode
            limit = done.stderr.splitlines()[0].removeprefix("sbatch: error: ")
            run_journal().add(note=f"Waiting for room in SLURM's queue ({limit}).")
            time.sleep(wait)
            wait = min(2 * wait, LONGEST_WAIT)
    except KeyboardInterrupt:  # Snakemake still makes the submissions that it has lined up
        interrupted.touch()
    print("the run was interrupted", file=sys.stderr)
    return 1
