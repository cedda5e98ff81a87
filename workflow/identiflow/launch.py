"""Runs Snakemake for the `identiflow` command, in this process, so that the two end together."""

import io
import os
import sys
from contextlib import nullcontext, redirect_stderr
from itertools import takewhile
from pathlib import Path

from identiflow.catalogue import STAGES
from identiflow.engine import files
from identiflow.errors import InputError, suggestion

_PACKAGE = Path(__file__).parent
WORKFLOW = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parents[1]
"""The folder of the Snakefile: inside the package once installed, and above it in a checkout."""

_NO_RUN = {
    *("-n", "--dry-run", "--dryrun", "--report", "--dag", "--rulegraph", "--filegraph"),
    *("-S", "--summary", "-l", "--list", "--lint"),
}
_OWN_OUTPUT = {"-q", "--quiet", "-p", "--verbose", "--sdm", "--use-conda", "--logger"}
"""With any of these options, or of those that run nothing, Snakemake prints as it usually does."""
_NEED_THE_RULES = {"--report", "--dag", "--rulegraph", "--profile", "-e", "--executor"}
"""With any of these, a study is never given to one job on this machine."""
_USAGE_ERROR = 2


def launch(config: Path, slurm: bool, rest: list[str]) -> int:
    """`rest` holds stages and Snakemake's own options. Returns the exit status."""
    if not config.is_file():
        raise InputError(f"there is no config '{config}'; `identiflow init` writes one")
    for word in takewhile(lambda word: word[:1] != "-", rest):
        if word not in (*STAGES, "all") and not word.startswith(f"{files.RESULTS}/"):
            raise InputError(f"there is no stage '{word}'; {suggestion(word, list(STAGES))}")
    options = {word.partition("=")[0] if word[:2] == "--" else word[:2] for word in rest}
    # Targets come first, as Snakemake's options swallow the words that follow them.
    words = [*rest, "--snakefile", str(WORKFLOW / "Snakefile")]
    if "--workflow-profile" not in options:
        words += ["--workflow-profile", str(WORKFLOW / "profiles/default")]
    if slurm:
        words += ["--profile", str(WORKFLOW / "profiles/slurm")]
    elif not options & {"-c", "--cores", "-j", "--jobs", "--profile"}:
        words += ["--cores", "all"]
    # With --configfile, Snakemake would read the file too, and so would every cluster job.
    os.environ["IDENTIFLOW_CONFIG"] = str(config)
    os.environ["IDENTIFLOW_ONE_JOB"] = "" if options & _NEED_THE_RULES else "1"
    return _snakemake(
        words, runs=not options & _NO_RUN, brief=not options & (_NO_RUN | _OWN_OUTPUT)
    )


def _snakemake(words: list[str], runs: bool, brief: bool) -> int:
    from snakemake.cli import main

    from identiflow.engine.supervisor import Supervisor

    Supervisor.alone, hidden = brief, io.StringIO()
    try:
        with redirect_stderr(hidden) if brief else nullcontext():
            main([*words, "--quiet", "rules", "host", "reason"] if brief else words)
    except SystemExit as stop:
        status = stop.code
    if isinstance(status, str):  # the Snakefile's own refusal
        raise InputError(status.removeprefix("identiflow: "))
    supervisor = Supervisor.latest
    if supervisor and runs and (supervisor.started or not status):
        supervisor.finish()  # Snakemake calls no handler if it had nothing to do
    elif status == _USAGE_ERROR and brief:
        raise InputError(hidden.getvalue().rpartition(": error: ")[2].strip())
    elif status:
        print(hidden.getvalue(), end="", file=sys.stderr)
    return status or 0
