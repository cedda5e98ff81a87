"""Parameters, and the coordinates in which methods move them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from identiflow.arrays import Array
from identiflow.problem.priors import Prior

Scale = Literal["log", "linear", "atanh"]


@dataclass(frozen=True)
class Parameter:
    """One named unknown. Its value and bounds are on the natural scale."""

    name: str
    value: float
    lower: float
    upper: float
    scale: Scale = "log"
    fixed: bool = False
    unit: str = ""
    label: str = ""
    """What it is in words, for reports."""
    role: Literal["model", "amplitude", "nuisance", "observation", "noise"] = "model"
    """The outputs are proportional to an amplitude. A nuisance describes the apparatus. An
    observation parameter is the scale factor or offset of some measurements."""
    prior: Prior | None = None
    physical_range: bool = False
    """Whether its bounds are known, as a fraction's are, or as the pre-bleach level confines C0."""
    usual: tuple[float, float] | None = None
    """The part of a very wide range that the data can resolve, where a sweep looks hardest."""
    own_bounds: bool = False
    """Whether the user chose its bounds. If one of those holds the fit, the report names it."""
    widest: tuple[float, float] | None = None
    """How far its default bounds may be moved out, where the data ask for that."""
    either_sign: bool = False
    """Whether it is on a log scale only because its first guess was positive."""
    known_positive: bool = False
    """Whether its log scale is a statement about its sign, as that of a PEtab problem is."""
    profiled: bool = True
    """False for a nuisance that is refitted in every profile, but has its own only if asked for."""
    open_above: bool = False
    """Whether its default upper bound is only where the search stops, unlike its lower one."""

    @property
    def extremes(self) -> tuple[float, float]:
        """The least and the most that any method may give it."""
        lower, upper = self.widest or (self.lower, self.upper)
        return -upper if self.either_sign else lower, upper

    @property
    def start(self) -> float:
        """Its value, within its bounds. A PEtab problem's nominal value may lie beyond them."""
        return min(max(self.value, self.lower), self.upper)

    @property
    def informed(self) -> bool:
        """Whether a prior adds to what the data say of it, in fits and profiles."""
        return self.prior is not None and not self.prior.flat

    def is_physical(self, bound: float) -> bool:
        """Whether this bound of it is a fact. Any other is only where the search stops."""
        if self.open_above and bound == self.upper and not self.own_bounds:
            return False
        return self.physical_range or self.role == "nuisance" or self.scale == "atanh" or bound == 0


class Scales:
    """Converts the last axis of an array between natural values and coordinates.

    A coordinate is the value's natural logarithm, the value itself, or, for a correlation, its
    inverse hyperbolic tangent.
    """

    def __init__(self, parameters: Sequence[Parameter]) -> None:
        self.log = np.array([p.scale == "log" for p in parameters], dtype=bool)
        self._atanh = np.array([p.scale == "atanh" for p in parameters], dtype=bool)
        self._correlated = bool(self._atanh.any())

    def natural(self, x: Array) -> Array:
        values = np.exp(x, out=np.array(x, dtype=float), where=self.log)
        if self._correlated:
            np.tanh(x, out=values, where=self._atanh)
        return values

    def coordinates(self, values: Array) -> Array:
        x = np.log(values, out=np.array(values, dtype=float), where=self.log)
        return np.arctanh(values, out=x, where=self._atanh)

    def stretch(self, values: Array) -> Array:
        """d(value)/d(coordinate), at these natural values."""
        stretch = np.where(self.log, values, 1.0)
        if self._correlated:
            np.subtract(1.0, values * values, out=stretch, where=self._atanh)
        return stretch
