# Reads the config into a schedule of plans and jobs.

import gc
import os
import re
import sys
import time
from functools import cache, partial
from inspect import signature
from pathlib import Path
from shlex import quote

from snakemake.settings.types import DeploymentMethod

ROOT = Path(workflow.current_basedir.get_path_or_uri(secret_free=True)).resolve().parents[1]
# A checkout runs its own copy of the library, whichever is installed.
sys.path.insert(0, str(ROOT / "workflow"))

from identiflow.errors import InputError
from identiflow.engine import files
from identiflow.stages import graph
from identiflow.engine.schedule import Schedule

STARTED = time.time()
# Nearly all that Snakemake makes for a job lives to the end, so collecting often only costs time.
gc.set_threshold(1_000_000)


def read_schedule():
    if not workflow.is_main_process:
        return Schedule.saved()
    from identiflow.config.load import load, validate
    from identiflow.engine.planner import schedule

    if workflow.modifier.is_main_snakefile():
        # Snakemake's own loader merges studies, and reads 1e-3 as text and NO as false.
        settings = load(
            workflow.overwrite_configfiles or [unnamed_config()], workflow.config_settings.config
        )
    else:
        settings = validate(config, "the module's config")
    # A profile's `config:` would beat the user's file, so `set-scatter` marks a cluster.
    return schedule(settings, "cluster_jobs" in workflow.resource_settings.overwrite_scatter)


def unnamed_config():
    """The one that `identiflow run` was given, or else the example."""
    path = Path(os.environ.get("IDENTIFLOW_CONFIG", "config/config.yaml"))
    if not path.exists():
        raise InputError("name a config with --configfile; `identiflow init` writes one")
    return path


@cache
def claim_folder():
    """Runs while the first job is worked out: the earliest that a real run can be told apart."""
    if not (workflow.is_main_process and workflow.executor_plugin):
        return
    from identiflow.engine.claim import claim

    try:
        if SCHEDULE.cluster or workflow.non_local_exec:
            SCHEDULE.refuse_names_for_a_shell()
        if not workflow.dryrun:
            claim(SCHEDULE)
    except (InputError, OSError) as error:
        sys.exit(f"identiflow: {error}")


def closing_words():
    from identiflow.report.closing import closing

    return closing(SCHEDULE, STARTED)


try:
    SCHEDULE = read_schedule()
except (InputError, OSError) as error:
    sys.exit(f"identiflow: {error}")  # a WorkflowError would print a stack frame
for note in SCHEDULE.notes if workflow.is_main_process else ():
    print(note, file=sys.stderr)
