"""How Snakemake was called. This is the only code that looks inside its `workflow` object.

tests/workflow/test_invocation.py checks each thing that it reads, and the one that it changes.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from identiflow.catalogue import STAGES
from identiflow.engine.plan import Plan

RULES_WITHOUT_STEPS = {"prepare": "prepare_study", "report": "write_report"}


@dataclass(frozen=True)
class Invocation:
    main: bool
    """False within a cluster job, which reads the Snakefile too."""
    as_module: bool
    config_files: list[Path]
    overrides: dict[str, Any]
    """From --config."""
    conda: bool

    @classmethod
    def of(cls, workflow: Any) -> "Invocation":
        deployed = workflow.deployment_settings.deployment_method
        return cls(
            main=workflow.is_main_process,
            as_module=not workflow.modifier.is_main_snakefile(),
            config_files=list(workflow.overwrite_configfiles or ()),
            overrides=dict(workflow.config_settings.config),
            conda=any(method.name == "CONDA" for method in deployed),
        )


@dataclass(frozen=True)
class Targets:
    """Snakemake knows these only once it has read the Snakefile, so an input function must ask."""

    as_module: bool
    forced: list[str]
    """The rules and files that are to be made again."""
    force_all: bool
    stages: list[str]
    """The stages that are wanted. Empty if single files or rules are, which need their own jobs."""

    @classmethod
    def of(cls, workflow: Any, as_module: bool) -> "Targets":
        dag = workflow.dag_settings
        named = sorted(map(str, dag.targets)) or ["all"]
        forced = [*map(str, dag.forcerun), *(named if dag.forcetargets else ())]
        stages = ["report" if name == "all" else name for name in named]
        if as_module or dag.until or dag.omit_from or not set(stages) <= set(STAGES):
            stages = []
        return cls(as_module, forced, dag.forceall, stages)

    def forces(self, study: str, plan: Plan) -> bool:
        """A stage's target makes no file, so Snakemake alone would redo nothing for it."""
        rules = [plan.stage, RULES_WITHOUT_STEPS.get(plan.stage, plan.stage), *plan.steps]
        endings = [f"/{study}/{name}" for name in plan.results]
        if self.as_module:  # its rules have a prefix
            endings += [f"_{rule}" for rule in rules]
        named = any(name in rules or name.endswith(tuple(endings)) for name in self.forced)
        return self.force_all or named


def give_up(workflow: Any, number: int) -> None:
    """Makes a running job's attempt its last. Snakemake itself retries every failure alike."""
    for job in list(workflow.scheduler.running):
        if job.jobid == number:
            job.attempt = job.restart_times + 1
