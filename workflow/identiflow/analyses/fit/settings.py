"""The `fit` section of a study."""

from typing import Annotated

from pydantic import Field

from identiflow.config.base import Count, Settings, Whole


class FitSettings(Settings):
    """Fits from the sweep's best points and, unless those agree, four independent searches."""

    starts: Annotated[Count, Field(le=10_000)] = 20
    """How many fits. For two binding sites, the default is 60."""
    from_value: bool = True
    """Whether one fit to measured data starts from the parameters' own `value`."""
    evaluations: Annotated[Whole, Field(ge=0, le=100_000_000)] | None = None
    """What the searches spend together, in solutions of the model with its sensitivities. More
    only lengthens the same searches, and 0 leaves the starts alone. Omitted: they stop when they
    agree, or after 100 to 800 for each start, or twice that while the fit misses the data."""
