"""How accurately an ODE is solved."""

from typing import NamedTuple


class Tolerances(NamedTuple):
    """All are relative. The step's error estimate is of order 6 and the step itself of order 11,
    so true errors lie far below `step`, and Newton's method must go further."""

    step: float
    states: float
    """For Newton's method."""
    slope_step: float
    slopes: float
    steps: int
    """The most that one solve may try. Each requested time adds a 500th, and each jump a 50th."""
    events: int
    """The most that one solve may execute."""
    accuracy: float
    """The error that these leave in a column of sensitivities, if the rates are smooth."""


COARSE = Tolerances(1e-3, 1e-7, 1e-2, 1e-4, 3_000, 1_000, 1e-3)
FITTING = Tolerances(1e-6, 1e-12, 1e-5, 1e-8, 10_000, 20_000, 1e-6)
SHARP = Tolerances(1e-10, 1e-14, 1e-9, 1e-13, 100_000, 20_000, 1e-10)
