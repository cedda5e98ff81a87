"""A formula in the parameters alone, as a derived quantity needs it."""

from dataclasses import dataclass

import numpy as np

from identiflow.arrays import Array
from identiflow.models.formula.program import Program


@dataclass(frozen=True)
class Expression:
    inputs: tuple[str, ...]
    program: Program

    def __call__(self, values: Array) -> tuple[float, Array]:
        value, slopes = self.program.derivatives(list(values))
        return float(value), np.array([slopes.get(i, 0.0) for i in range(len(values))])
