"""What jobs ask of a cluster. Changing it never redoes a result."""

from pathlib import Path

from pydantic import Field, field_validator

from identiflow.catalogue import STAGES
from identiflow.config.base import Count, Settings
from identiflow.errors import suggestion


class StageResources(Settings):
    """What the jobs of one stage need, where that differs from the rest."""

    account: str | None = None
    """The SLURM account to charge."""
    partition: str | None = None
    """The SLURM partition to submit to."""
    runtime: Count = 30
    """Minutes for each job. Each retry doubles it, up to the partition's limit."""
    mem_mb: Count = 2000
    """Megabytes for each job. Each retry doubles it, up to the partition's limit."""
    threads: Count = 1
    """Cores for each job, for a model that uses several."""


class Resources(StageResources):
    """At the top of the config, for every study; within a study, for that one."""

    environment: Path | None = None
    """A conda or virtual environment, with identiflow's requirements, in which to run the jobs."""
    stages: dict[str, StageResources] = Field(default_factory=dict)
    """Other values for single stages, as `{mcmc: {runtime: 600}}`."""

    @field_validator("stages")
    @classmethod
    def _known_stages(cls, stages: dict[str, StageResources]) -> dict[str, StageResources]:
        for name in stages.keys() - set(STAGES):
            raise ValueError(f"there is no stage '{name}'; {suggestion(name, list(STAGES))}")
        return stages
