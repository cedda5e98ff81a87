"""The `sweep`, `fit` and `profile` sections of a study."""

import math
from typing import Annotated, Self

from pydantic import Field, model_validator

from identiflow.config.base import Count, Number, Settings

MAX_SWEEP_POINTS = 100_000_000


class SweepSettings(Settings):
    """The search for starting points. `sweep: false` skips it."""

    points: Count | None = None
    """The size of a space-filling sample. Omitted: 4,096 for FRAP, 128 for Python, else 512."""
    grid: dict[str, Annotated[list[Number], Field(min_length=1)]] | None = None
    """The values of each parameter to combine, in place of a sample. Others stay at `value`."""
    block: Annotated[Count, Field(le=1_000_000)] | None = None
    """The most points in one task. Omitted: an eighth of them, up to 50,000."""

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


class FitSettings(Settings):
    """Bounded fits from the best distinct points of the sweep."""

    starts: Annotated[Count, Field(le=10_000)] = 20
    """How many fits. For two binding sites, the default is 60."""
    from_value: bool = True
    """Whether one fit to measured data starts from the parameters' own `value`."""


class ProfileSettings(Settings):
    """Profile likelihoods and their 95% limits."""

    points: Annotated[Count, Field(ge=3, le=10_000)] = 21
    """Grid points for each quantity. The limits are found by root finding, whatever this is."""
    parameters: Annotated[list[str], Field(min_length=1)] | None = None
    """The parameters and derived quantities to profile. Omitted: all."""
