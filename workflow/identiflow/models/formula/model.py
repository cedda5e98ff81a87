"""Formulas in the parameters and some known variables, each at its own points."""

from dataclasses import dataclass

import numpy as np

from identiflow.arrays import Array
from identiflow.models import failures
from identiflow.models.formula.program import Program
from identiflow.models.ode.source import Source

UNDEFINED = "the formula is infinite or undefined"


@dataclass(frozen=True, eq=False)
class FormulaModel:
    """A fixed parameter's sensitivities are 0."""

    parameters: tuple[str, ...]
    outputs: tuple[tuple[Program, Array], ...]
    """Each formula, with its (variable, point) values. It takes the parameters, then those."""
    source: Source
    accuracy: float = 1e-14

    @property
    def has_steps(self) -> bool:
        operations = {name for program, _ in self.outputs for name, _ in program.code}
        return not operations.isdisjoint(("lt", "le", "floor"))

    def sharpened(self) -> "FormulaModel":
        return self

    @np.errstate(over="ignore")
    def simulate(self, values: Array) -> Array:
        inputs = list(values.T[..., None] if values.ndim > 1 else values)
        outputs = np.empty((*values.shape[:-1], self._size))
        for rows, program, variables in self._each():
            outputs[..., rows] = program.value([*inputs, *variables])
        failed = ~np.isfinite(outputs).all(axis=-1)
        for _ in range(int(failed.sum())):
            failures.record(UNDEFINED)
        outputs[failed] = np.nan
        return outputs

    @np.errstate(over="ignore")
    def sensitivities(self, values: Array) -> tuple[Array, Array]:
        outputs, slopes = np.empty(self._size), np.zeros((self._size, len(values)))
        for rows, program, variables in self._each():
            outputs[rows], derivatives = program.derivatives([*values, *variables])
            for column, derivative in derivatives.items():
                slopes[rows, column] = derivative
        if np.isfinite(outputs).all() and np.isfinite(slopes).all():
            return outputs, slopes
        failures.record(UNDEFINED)
        return np.full_like(outputs, np.nan), np.full_like(slopes, np.nan)

    @property
    def _size(self) -> int:
        return sum(variables.shape[1] for _, variables in self.outputs)

    def _each(self) -> list[tuple[slice, Program, Array]]:
        """Each output, with the rows that it fills."""
        parts, start = [], 0
        for program, variables in self.outputs:
            parts.append((slice(start, start + variables.shape[1]), program, variables))
            start += variables.shape[1]
        return parts
