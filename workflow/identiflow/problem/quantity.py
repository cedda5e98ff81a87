"""Scalar functions of the parameters, which can be profiled as parameters are."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from identiflow.arrays import Array


class Formula(Protocol):
    """A picklable function of some parameters' natural values."""

    @property
    def inputs(self) -> tuple[str, ...]: ...

    def __call__(self, values: Array) -> tuple[float, Array]:
        """Its value and its gradient, given one value for each input."""


@dataclass(frozen=True)
class Quantity:
    """A derived quantity, such as a residence time or an identifiable combination."""

    name: str
    formula: Formula
    scale: Literal["log", "linear", "logit"] = "log"
    """The scale on which its profile is walked. `logit` suits a fraction."""
    unit: str = ""
    label: str = ""
    reciprocal_of: str = ""
    """The parameter of which it is the reciprocal, if it is one. Its profile then costs nothing."""


Term = tuple[float, Mapping[str, float]]
"""A coefficient, and the power of each parameter."""


class Rational:
    """One sum of monomials over another. Powers may be negative."""

    def __init__(self, numerator: list[Term], denominator: list[Term] | None = None) -> None:
        terms = numerator + (denominator or [(1.0, {})])
        self.inputs = tuple(dict.fromkeys(name for _, powers in terms for name in powers))
        self._powers = np.array([[p.get(name, 0.0) for name in self.inputs] for _, p in terms])
        self._sums = np.zeros((2, len(terms)))
        for term, (coefficient, _) in enumerate(terms):
            self._sums[int(term >= len(numerator)), term] = coefficient
        # Row j holds the powers of the derivative by input j, so that a value of 0 divides nothing.
        self._lowered = self._powers - np.eye(len(self.inputs))[:, None, :] * (self._powers != 0)

    def __call__(self, values: Array) -> tuple[float, Array]:
        top, bottom = self._sums @ np.prod(values**self._powers, axis=1)
        slopes = self._sums @ (np.prod(values**self._lowered, axis=2).T * self._powers)
        return top / bottom, (slopes[0] - top / bottom * slopes[1]) / bottom
