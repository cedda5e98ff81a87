"""The noise of a series: its family, its size and its correlation in time."""

from dataclasses import dataclass, field

from identiflow.arrays import Array
from identiflow.problem.noise.family import Family
from identiflow.problem.noise.normal import Normal


@dataclass(frozen=True)
class Noise:
    """Errors with spread² = sigma² + (proportional · output)², and AR(1) from point to point.

    A text is the name of a parameter. A slice for `sigma` names the model's outputs that hold it.
    """

    sigma: float | Array | str | slice
    proportional: float | str = 0.0
    correlation: float | str = 0.0
    restrict: bool = False
    """Whether its parameters are estimated by REML, not by plain maximum likelihood."""
    family: Family = field(default_factory=Normal)

    @property
    def parameters(self) -> tuple[str, ...]:
        terms = (self.sigma, self.proportional, self.correlation)
        return tuple(term for term in terms if isinstance(term, str))
