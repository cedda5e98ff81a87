"""Runs the workflow for the `identiflow` command, and shows its progress."""

import os
import re
import signal
import subprocess
import sys
import time
import uuid
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path

from identiflow.catalogue import STAGES
from identiflow.engine import files
from identiflow.engine.closing import closing
from identiflow.engine.schedule import VARIABLE, Schedule, run_folder
from identiflow.errors import InputError, suggestion

_PACKAGE = Path(__file__).parent
WORKFLOW = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parents[1]
"""The folder of the Snakefile: inside the package once installed, and above it in a checkout."""

_DRY = {"-n", "--dry-run", "--dryrun"}
_NEED_THE_RULES = {
    "-U",
    "--until",
    "-O",
    "--omit-from",
    "--report",
    "--dag",
    "--rulegraph",
    "--profile",
    "-e",
    "--executor",
}
"""With any of these options, a study is never given to one job."""
_PROGRESS = re.compile(r"(\d+) of (\d+) steps")
_REFUSAL = re.compile(r"^(__main__.py|\S+ -m snakemake): error")
_CHATTER = re.compile(
    r"$|\[.*\]$|Using |Assuming |Building DAG|Provided |Rules claiming|Conda environments|"
    r"Job stats|job +count|-+ +-+$|\w+ +\d+$|Select jobs|Execute \d|Finished job|Removing |"
    r"Touching |Complete log|Elapsed time|"
    r"Job \d+ has been submitted|Cleaning up SLURM|SLURM run ID|"
    r"Both 'sacctmgr'|"
    r"usage: | {9,}\[|"
    r"RuleException:$|CalledProcessError in|Command 'set -euo|"
    r"WorkflowError:$|At least one job did not|Exiting because a job|Job failed, going on"
)


def launch(config: Path, slurm: bool, rest: list[str]) -> int:
    """`rest` holds stages and Snakemake's own options. Returns Snakemake's exit status."""
    if not config.is_file():
        raise InputError(f"there is no config '{config}'; `identiflow init` writes one")
    targets = list(takewhile(lambda word: word[:1] != "-", rest))
    for word in targets:
        if word not in (*STAGES, "all") and not word.startswith(f"{files.RESULTS}/"):
            raise InputError(f"there is no stage '{word}'; {suggestion(word, list(STAGES))}")
    options = {word.partition("=")[0] if word[:2] == "--" else word[:2] for word in rest}
    # Targets come first, as Snakemake's options swallow the words that follow them.
    command = [sys.executable, "-m", "snakemake", *rest]
    command += ["--snakefile", str(WORKFLOW / "Snakefile")]
    if "--workflow-profile" not in options:
        command += ["--workflow-profile", str(WORKFLOW / "profiles/default")]
    if slurm:
        command += ["--profile", str(WORKFLOW / "profiles/slurm")]
    elif not options & {"-c", "--cores", "-j", "--jobs", "--profile"}:
        command += ["--cores", "all"]
    brief = not options & {*_DRY, "-q", "--quiet", "-p", "--verbose"}
    command += ["--quiet", "rules", "host", "reason"] * brief
    # With --configfile, Snakemake would read the file too, and so would every cluster job.
    os.environ[VARIABLE] = uuid.uuid4().hex
    environment, started = os.environ | {"IDENTIFLOW_CONFIG": str(config)}, time.time()
    if set(targets) <= {*STAGES, "all"} and not options & _NEED_THE_RULES:
        environment["IDENTIFLOW_TARGETS"] = " ".join(targets or ["all"])
    log = subprocess.PIPE if brief else None
    with subprocess.Popen(command, env=environment, stderr=log, text=True, errors="replace") as run:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the terminal tells Snakemake itself
        signal.signal(signal.SIGTERM, lambda number, _: run.send_signal(number))
        _show(run.stderr or ())
    if run_folder().exists() and not options & _DRY:
        print(closing(Schedule.saved(), started))
    return run.returncode


def _show(lines: Iterable[str]) -> None:
    """Passes on all that Snakemake says but its chatter, with progress in steps of 5%."""
    shown, live = -1, sys.stderr.isatty()
    for line in lines:
        if counts := _PROGRESS.match(line):
            done, total = map(int, counts.groups())
            if live or 20 * done // total > shown:
                shown = 20 * done // total
                bar = f"[{'#' * shown:<20}] {done} of {total} jobs done"
                print(bar, end="\r" if live and done < total else "\n", file=sys.stderr, flush=True)
        elif not _CHATTER.match(line):
            line = _REFUSAL.sub("identiflow", line)
            print("\x1b[K" * live + line, end="", file=sys.stderr, flush=True)
