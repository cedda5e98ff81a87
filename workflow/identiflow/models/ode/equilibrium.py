"""The sensitivities of a steady state, from the implicit function theorem.

They solve J·S = −∂f/∂p, while each conserved total keeps the sensitivities that it started with.
That is far quicker than integrating them, but holds only if the totals pin the steady state down.
The end of an epidemic, for one, depends on the whole way there.
"""

import numpy as np

from identiflow.arrays import Array
from identiflow.models.ode.space import NEGLIGIBLE
from identiflow.models.ode.trajectory import FIRST_ROW, Dynamics, Solution

MOST_STATES = 500
"""Beyond this, the dense solve costs more than it saves."""
ROUNDING = 10 * np.finfo(float).eps


def slopes_at_rest(
    dynamics: Dynamics, rest: Solution, parameters: Array, initial: Array, accuracy: float
) -> Array | None:
    """(state, parameter), like the `initial` ones. None if they cannot be had to this accuracy."""
    n, width = initial.shape
    states, laws = rest.states[-1], dynamics.pattern.laws
    if n > MOST_STATES:
        return None
    seeds = np.eye(n, width + n, width)[None]
    end = Solution(rest.times[-1:], rest.terms[-1:], rest.states[-1:], seeds, rest.peaks)
    slopes = end.evaluate(dynamics.rates, parameters, FIRST_ROW, width + n)[1][0, :n]
    slopes[rest.dependent, :width], slopes[rest.dependent, width:] = -laws @ initial, laws

    sizes = np.abs(states) + NEGLIGIBLE * np.where(rest.peaks, rest.peaks, rest.peaks.max() or 1)
    with np.errstate(all="ignore"):
        matrix = slopes[:, width:] * sizes
        fluxes = np.abs(matrix).sum(axis=1, keepdims=True)
        try:
            inverse = np.linalg.inv(matrix / fluxes)
        except np.linalg.LinAlgError:
            return None
        # With rows and columns scaled so, this is Skeel's condition number, which has no units.
        if not np.abs(inverse).sum(axis=1).max() * ROUNDING < accuracy:
            return None
        return np.asarray(inverse @ (slopes[:, :width] / -fluxes) * sizes[:, None])
