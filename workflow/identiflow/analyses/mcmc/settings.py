"""The `mcmc` section of a study."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from identiflow.config.base import Count, Number, Positive, Settings


class PriorSettings(Settings):
    """What is known of one parameter beforehand. Its bounds still apply."""

    type: Literal["normal", "lognormal"]
    """A `normal` prior takes `mean` and `sd`, and a `lognormal` one `median` and `sd`."""
    mean: Number | None = None
    """The centre of a normal prior."""
    median: Positive | None = None
    """The centre of a log-normal prior, as a value of the parameter."""
    sd: Positive
    """The standard deviation of the value or, for a log-normal prior, of its natural logarithm."""

    @model_validator(mode="after")
    def _centred(self) -> Self:
        centre, other = ("mean", "median") if self.type == "normal" else ("median", "mean")
        if getattr(self, centre) is None or getattr(self, other) is not None:
            raise ValueError(f"a {self.type} prior takes `{centre}` and `sd`")
        return self


class McmcSettings(Settings):
    """Markov chains that sample the posterior."""

    chains: Annotated[Count, Field(le=1000)] = 4
    """Independent chains, each with its own seed and start."""
    iterations: Annotated[Count, Field(ge=50, le=10_000_000)] = 10_000
    """The draws that each chain keeps. Its warm-up comes on top of these."""
    prior: Literal["uniform", "paper"] = "uniform"
    """`uniform` is uniform on each parameter's scale, within its bounds. `paper` is uniform in the
    value itself, within a factor of ten of the estimate (Ciocanel et al., section 5.2)."""
    priors: dict[str, PriorSettings] = Field(default_factory=dict)
    """Priors of single parameters, by name. Each replaces `prior`, and any in a PEtab problem."""
