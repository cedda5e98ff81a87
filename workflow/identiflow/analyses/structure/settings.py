"""The `structure` section of a study."""

from typing import Annotated

from pydantic import Field

from identiflow.config.base import Positive, Settings

ALONE = 5
"""The effort when nothing else waits for the answer."""


class StructureSettings(Settings):
    """The exact analysis of the equations."""

    effort: Annotated[Positive, Field(le=10_000)] | None = None
    """The work allowed. At 1 that is a few seconds for the rank, and as much again for the
    formulas. Omitted: 1, or 5 if `structure` is the only one of the `analyses`."""
