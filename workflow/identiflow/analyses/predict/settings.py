"""The `predict` section of a study."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from identiflow.config.base import Number, Settings
from identiflow.config.data import listed
from identiflow.config.planned import NamedOutputs, Times

MAX_TIMES = 1000


class PredictSettings(Settings):
    """Intervals for the true curve, for a new measurement, and for features of the curve."""

    of: NamedOutputs = Field(default_factory=dict)
    """Outputs, states or formulas in them: a list, or a mapping from a name to each. Omitted:
    whatever was measured."""
    times: Times | None = None
    """A list, or `{start, stop, step}`; for a formula, values of its variable. Omitted: 21 across
    the data."""
    conditions: dict[str, str | dict[str, Any]] = Field(default_factory=dict)
    """A list of the study's conditions, or a mapping from a name to what differs in a new one,
    such as `doses`. Omitted: those that were measured."""
    features: Annotated[list[Literal["peak", "peak_time", "area"]], BeforeValidator(listed)] = (
        Field(default_factory=list)
    )
    """Any of `peak`, `peak_time` and `area`, each within the `span`."""
    span: tuple[Number, Number] | None = None
    """The first and last time for features. Omitted: from the model's start to the last of
    `times`."""

    def new_conditions(self) -> list[dict[str, Any]]:
        return [one for one in self.conditions.values() if isinstance(one, dict)]

    @field_validator("conditions", mode="before")
    @classmethod
    def _named(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return {name: {} if own is None else own for name, own in given.items()}
        return {str(name): name for name in listed(given)}

    @field_validator("times")
    @classmethod
    def _few_enough(cls, times: list[float] | None) -> list[float] | None:
        if times and len(times) > MAX_TIMES:
            raise ValueError(f"each time gets a profile, so give at most {MAX_TIMES:,}")
        return times and sorted(set(times))

    @field_validator("span")
    @classmethod
    def _forward(cls, span: tuple[float, float] | None) -> tuple[float, float] | None:
        if span and span[0] >= span[1]:
            raise ValueError("give the first time, and then a later one")
        return span
