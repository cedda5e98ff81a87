"""The noise of a series: its family, its size and its correlation in time."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from identiflow.arrays import Array
from identiflow.problem.noise.censored import Censored
from identiflow.problem.noise.family import Each, Family
from identiflow.problem.noise.normal import Normal


@dataclass(frozen=True)
class Noise:
    """Errors of a family, with spread = factor · √(sigma² + (proportional · output)²).

    A text is the name of a parameter. A slice for `sigma` names the model's outputs that hold it.
    """

    sigma: float | Array | str | slice
    proportional: float | str = 0.0
    correlation: float | str = 0.0
    """Between one point and the next, as in an AR(1) process."""
    restrict: bool = False
    """Whether its parameters are estimated by REML, not by plain maximum likelihood."""
    family: Family = field(default_factory=Normal)
    factor: str | None = None

    chosen: bool = False
    """Whether the data choose the family. Until they have, it is normal with a constant SD."""
    presumed_independent: bool = False
    """Whether nothing was said of a correlation, so that the residuals may yet show one."""
    weight: float = 1.0
    """Multiplies the series' term of the objective, to allow for such a correlation."""
    rivals: tuple["Noise", ...] = ()
    """Other accounts that the data leave standing. The objective takes, at each point, whichever
    costs least over all the series that share them (Dauncey et al. 2015)."""
    handicaps: tuple[float, float] = 0.0, 0.0
    """What a rival pays on top of its cost: without the REML term, and with it."""

    @property
    def parameters(self) -> tuple[str, ...]:
        terms = (self.sigma, self.proportional, self.correlation, self.factor)
        return tuple(term for term in terms if isinstance(term, str))

    @property
    def distribution(self) -> Family:
        """The family of a new measurement, whatever was censored in these."""
        return self.family.family if isinstance(self.family, Censored) else self.family

    def spread(self, mean: Array, values: Mapping[str, float]) -> Each:
        """The spread at these outputs and parameter values, unless the model itself gives it."""
        assert not isinstance(self.sigma, slice)
        sigma, share, factor = (
            values[term] if isinstance(term, str) else term
            for term in (self.sigma, self.proportional, self.factor or 1.0)
        )
        return np.asarray(factor * np.hypot(sigma, share * mean))

    def renamed(self, names: Mapping[str, str]) -> "Noise":
        """The noise with other names for its parameters."""
        terms = {key: names.get(t, t) for key, t in vars(self).items() if isinstance(t, str)}
        rivals = tuple(rival.renamed(names) for rival in self.rivals)
        return replace(self, rivals=rivals, **terms)  # type: ignore[arg-type]
