"""The `fit` section of a study."""

from typing import Annotated

from pydantic import Field

from identiflow.config.base import Count, Settings


class FitSettings(Settings):
    """Fits from the sweep's best points and, unless those agree, four independent searches."""

    starts: Annotated[Count, Field(le=10_000)] = 20
    """How many fits. For two binding sites, the default is 60."""
    from_value: bool = True
    """Whether one fit to measured data starts from the parameters' own `value`."""
    evaluations: Annotated[Count, Field(ge=0, le=100_000_000)] | None = None
    """The budget of the searches together, in solutions of the model with its sensitivities.
    Omitted: 100 to 800 for each start, more with more parameters, and twice that while the
    fit misses the data. A larger budget only lengthens the same searches."""
