"""The `fit` section of a study."""

from typing import Annotated

from pydantic import Field

from identiflow.config.base import Count, Settings


class FitSettings(Settings):
    """Bounded fits from the best distinct points of the sweep."""

    starts: Annotated[Count, Field(le=10_000)] = 20
    """How many fits. For two binding sites, the default is 60."""
    from_value: bool = True
    """Whether one fit to measured data starts from the parameters' own `value`."""
