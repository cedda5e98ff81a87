"""The `design` section of a study."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from identiflow.config.base import Count, Number, Positive, Settings
from identiflow.config.data import listed
from identiflow.config.planned import NamedOutputs, Times


class CandidateNoise(Settings):
    """Normal noise of known size. With both keys, their variances add."""

    sigma: Positive | None = None
    """Its SD."""
    proportional: Positive | None = None
    """Its SD as a share of the output."""

    @model_validator(mode="after")
    def _has_a_size(self) -> Self:
        if not (self.sigma or self.proportional):
            raise ValueError("give `sigma`, `proportional` or both")
        return self


class Candidate(Settings):
    """An experiment that could be done. Whatever it leaves out is as in the present data."""

    times: Times | None = None
    """A list, or `{start, stop, step}`; for a formula, values of its variable."""
    outputs: NamedOutputs = Field(default_factory=dict)
    """What it measures: outputs, states or formulas, as a list or each under a name."""
    condition: str | dict[str, Any] | None = None
    """One of the study's conditions, or what differs in a new one, such as `doses`."""
    replicates: Annotated[Count, Field(le=100_000)] = 1
    """How many times it is done."""
    noise: CandidateNoise | None = None
    """Omitted: that of the data, in proportion for an output that was never measured."""
    instead: bool = False
    """Whether it replaces the present data, as when a simulated experiment is still being
    planned."""


class DesignSettings(Settings):
    """Which experiment to do next."""

    model_config = ConfigDict(serialize_by_alias=True)

    targets: Annotated[list[str], BeforeValidator(listed)] = Field(
        default_factory=list, alias="for"
    )
    """The parameters or derived quantities to narrow. Omitted: whatever is not yet determined."""
    candidates: Annotated[dict[str, Candidate], Field(max_length=1000)] = Field(
        default_factory=dict
    )
    """Experiments to rank, each under a name. Omitted: the analysis proposes its own."""
    measurements: Annotated[Count, Field(le=50)] = 3
    """How many further samples make up the best set."""
    precision: Annotated[Number, Field(gt=1)] | None = None
    """A fold range, such as 1.5. Each candidate then says how many replicates would reach it."""

    def new_conditions(self) -> list[dict[str, Any]]:
        return [c.condition for c in self.candidates.values() if isinstance(c.condition, dict)]
