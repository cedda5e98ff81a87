"""The `sweep` section of a study."""

import math
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from identiflow.config.base import Count, Number, Settings

MAX_SWEEP_POINTS = 100_000_000
USUAL_POINTS = 512


class SweepSettings(Settings):
    """The search for starting points."""

    points: Count | None = None
    """The size of a space-filling sample. Omitted: 4,096 for FRAP, 128 for Python, else 512."""
    grid: dict[str, Annotated[list[Number], Field(min_length=1)]] | None = None
    """The values of each parameter to combine, in place of a sample. Others stay at `value`."""
    block: Annotated[Count, Field(le=1_000_000)] | None = None
    """The most points in one task. Omitted: an eighth of them, up to 50,000."""

    skip: bool = False
    """Start the fits from random points instead. `sweep: false` is short for this."""

    @model_validator(mode="before")
    @classmethod
    def _on_or_off(cls, given: Any) -> Any:
        if str(given).lower() in ("false", "no", "off"):
            return {"skip": True}
        return {} if str(given).lower() in ("true", "yes", "on") else given

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        if self.points and self.grid:
            raise ValueError("give `points` or `grid`, not both")
        size = math.prod(map(len, self.grid.values())) if self.grid else self.points or 0
        if size > MAX_SWEEP_POINTS:
            raise ValueError(
                f"{size:,} points is past the limit of {MAX_SWEEP_POINTS:,}; ask for fewer, or "
                "narrow the bounds"
            )
        return self
