"""The `profile` section of a study."""

from typing import Annotated

from pydantic import Field

from identiflow.config.base import Count, Settings


class ProfileSettings(Settings):
    """Profile likelihoods and their 95% limits."""

    points: Annotated[Count, Field(ge=3, le=10_000)] = 21
    """Grid points for each quantity. The limits are found by root finding, whatever this is."""
    parameters: Annotated[list[str], Field(min_length=1)] | None = None
    """The parameters and derived quantities to profile. Omitted: all."""
