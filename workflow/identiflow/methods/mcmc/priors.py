"""A problem's priors, as chains see them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from identiflow.arrays import Array, Mask
from identiflow.problem.parameters import Parameter
from identiflow.problem.priors import Prior
from identiflow.problem.problem import Problem


@dataclass(frozen=True)
class Posterior:
    """A problem whose bounds and `Prior`s are those of the posterior."""

    problem: Problem
    of_value: Mask
    """Whose prior is a density of the natural value."""
    of_log: Mask
    """Whose prior is a density of its logarithm. The rest are uniform in their coordinates."""

    @classmethod
    def of(
        cls, problem: Problem, priors: Mapping[str, Prior] = {}, around: Array | None = None
    ) -> "Posterior":
        """`priors` replace the problem's own. `around`, an estimate, asks for the paper's prior."""
        values = {} if around is None else problem.values(around)
        parameters, windowed = [], set()
        for p in problem.parameters:
            p = replace(p, prior=priors.get(p.name, p.prior))
            if values and not (p.fixed or p.prior or p.role == "noise"):
                p = _window(p, values[p.name])
                windowed.add(p.name)
            parameters.append(p)
        problem = Problem(parameters, problem.experiments, twins=problem.twins)
        free = problem.free
        of_log = np.array([bool(p.prior and p.prior.of_log and not p.prior.jacobian) for p in free])
        stated = np.array([bool(p.prior) or p.name in windowed for p in free])
        return cls(problem, stated & ~of_log, of_log)

    def log_jacobian(self, x: Array) -> Array | float:
        """What turns the priors into densities of the coordinates, for each row."""
        stated = self.of_value | self.of_log
        if not stated.any():
            return 0.0
        values = self.problem.natural(x)
        stretch = self.problem.scales.stretch(values) / np.where(self.of_log, values, 1.0)
        return np.log(stretch[:, stated]).sum(axis=1)


def _window(parameter: Parameter, estimate: float) -> Parameter:
    """Within a factor of ten of the estimate, and C0 at most 1 above it (section 5.2)."""
    lower, upper = sorted((estimate / 10, estimate * 10))
    if parameter.role == "amplitude":
        upper = estimate + 1
    lower, upper = max(lower, parameter.lower), min(upper, parameter.upper)
    if lower >= upper:  # an estimate of 0 has no order of magnitude
        return parameter
    return replace(parameter, value=estimate, lower=lower, upper=upper)
