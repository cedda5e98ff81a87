"""The `ridge` section of a study."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from identiflow.config.base import Count, Settings


class RidgeSettings(Settings):
    """The valley along which two parameters can be traded (Ciocanel et al., section 6)."""

    parameters: tuple[str, str] | None = None
    """The two. Omitted: `beta1` and `beta2` of a FRAP model, or else the pair whose changes best
    cancel at the estimate."""
    transversal: Literal["numerical", "paper"] = "numerical"
    """The curve across the valley: built from the slope field through the estimate, or eq. 28."""
    points: Annotated[Count, Field(ge=3, le=10_000)] = 21
    """Grid points in the profiles of s and of each other parameter."""
    surface: Annotated[Count, Field(ge=3, le=500)] = 41
    """Points along each side of the error surface."""

    @field_validator("parameters", mode="before")
    @classmethod
    def _a_pair(cls, given: Any) -> Any:
        pair = isinstance(given, list | tuple) and len(given) == 2 and given[0] != given[1]
        if given is not None and not pair:
            raise ValueError("give two different parameters, as [beta1, beta2]")
        return given
