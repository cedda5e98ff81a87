"""What every model offers to the rest of the library."""

from typing import Protocol

from identiflow.arrays import Array


class Model(Protocol):
    """A map from parameter values, on the natural scale, to a fixed set of outputs.

    A model is built for its times and outputs, and knows no likelihood. It is pickled once and
    loaded by every job, so its pickle holds plain data and loading it imports little. A point at
    which it cannot be computed gives NaN, never an exception. Its results depend on the
    parameter values alone, not on earlier calls.
    """

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names of the values that it takes, in order."""

    @property
    def accuracy(self) -> float:
        """The error of a column of sensitivities, relative to that column's norm."""

    def simulate(self, values: Array) -> Array:
        """Outputs: (parameter,) gives (output,), and (set, parameter) gives (set, output)."""

    def sensitivities(self, values: Array) -> tuple[Array, Array]:
        """Outputs (output,) and their derivatives (output, parameter) at one point."""

    def sharpened(self) -> "Model":
        """The model at its most accurate, whatever that costs. Most give themselves."""
