"""How Snakemake was called. This is the only code that looks inside its `workflow` object.

It reads settings and changes none. tests/workflow/test_invocation.py checks each of them.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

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
    forced: list[str]
    """The rules and files that are to be made again."""
    force_all: bool

    @classmethod
    def of(cls, workflow: Any) -> "Invocation":
        dag, deployed = workflow.dag_settings, workflow.deployment_settings.deployment_method
        forced = [*dag.forcerun, *(dag.targets if dag.forcetargets else ())] if dag else []
        return cls(
            main=workflow.is_main_process,
            as_module=not workflow.modifier.is_main_snakefile(),
            config_files=list(workflow.overwrite_configfiles or ()),
            overrides=dict(workflow.config_settings.config),
            conda=any(method.name == "CONDA" for method in deployed),
            forced=[*map(str, forced)],
            force_all=bool(dag and dag.forceall),
        )

    def forces(self, study: str, plan: Plan) -> bool:
        """A stage's target makes no file, so Snakemake alone would redo nothing for it."""
        rules = [plan.stage, RULES_WITHOUT_STEPS.get(plan.stage, plan.stage), *plan.steps]
        endings = [f"/{study}/{name}" for name in plan.results]
        if self.as_module:  # its rules have a prefix
            endings += [f"_{rule}" for rule in rules]
        named = any(name in rules or name.endswith(tuple(endings)) for name in self.forced)
        return self.force_all or named
