"""The `noise` section of a study."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from identiflow.config.base import Number, Positive, Settings


def _number_or_estimated(given: Any, handler: ValidatorFunctionWrapHandler) -> Any:
    try:
        return handler(given)
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Input ").removeprefix("Value error, ")
        raise ValueError(f"{cause}, or the word `estimated`") from None


Size = Annotated[Positive | Literal["estimated"] | None, WrapValidator(_number_or_estimated)]
Correlation = Annotated[
    Annotated[Number, Field(ge=0, lt=1)] | Literal["estimated"] | None,
    WrapValidator(_number_or_estimated),
]


Distribution = Literal[
    "normal", "lognormal", "laplace", "student_t", "poisson", "negative_binomial"
]

_SIZES = ("sigma", "sigma_column", "relative_to_mean", "proportional")
_TAKES = {
    "normal": (*_SIZES, "correlation"),
    "lognormal": ("sigma", "correlation"),
    "laplace": _SIZES,
    "student_t": (*_SIZES, "degrees_of_freedom"),
    "poisson": (),
    "negative_binomial": ("dispersion",),
}


class NoiseSettings(Settings):
    """The scatter of the data. With several outputs, give it once or under each output's name."""

    distribution: Distribution | None = None
    """Omitted: `normal`. With no `noise` at all, the data choose, except in a FRAP study."""
    sigma: Size = None
    """The SD; for `lognormal` that of the natural log, and for `laplace` and `student_t` the scale.
    Omitted: estimated, unless one of the next three is given."""
    sigma_column: str | None = None
    """The data's column that holds each point's `sigma`. `sigma: estimated` scales them all."""
    relative_to_mean: Positive | None = None
    """`sigma` as a fraction of the mean of the data."""
    proportional: Size = None
    """`sigma` as a fraction of each prediction; adds to `sigma` itself in quadrature."""
    dispersion: Size = None
    """For `negative_binomial`, the φ of the variance μ + φμ². Omitted: estimated."""
    degrees_of_freedom: Positive | None = None
    """For `student_t`. Omitted: 4."""
    correlation: Correlation = None
    """Between one point and the next. Omitted: none, and intervals widen if the residuals show one;
    in a FRAP study, estimated if the size is."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        distribution = self.distribution or "normal"
        for key, value in self:
            if value and key not in ("distribution", *_TAKES[distribution]):
                takers = ", ".join(name for name, keys in _TAKES.items() if key in keys)
                raise ValueError(f"`{key}` is not for {distribution} noise, but for {takers}")
        if self.relative_to_mean and (self.sigma or self.sigma_column):
            other = "sigma" if self.sigma else "sigma_column"
            raise ValueError(f"give `{other}` or `relative_to_mean`, not both")
        if self.sigma_column and self.sigma not in (None, "estimated"):
            raise ValueError("give `sigma_column` or a number for `sigma`, not both")
        if self.sigma_column and self.sigma and self.proportional:
            raise ValueError(
                "with `sigma_column`, give `sigma: estimated` or `proportional`, not both"
            )
        return self
