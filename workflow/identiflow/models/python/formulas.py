"""Formulas in what a user's function returns."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import casadi as ca
import numpy as np

from identiflow.arrays import Array
from identiflow.errors import InputError, suggestion
from identiflow.models.formula.program import Program
from identiflow.models.formula.scope import CONSTANTS
from identiflow.models.ode.formula import parse
from identiflow.models.python.model import PythonModel


@dataclass(frozen=True)
class Formula:
    """Its program takes the model's parameters, the time, and then the outputs that it `uses`."""

    program: Program
    uses: list[str]
    times: Array

    @classmethod
    def of(
        cls, text: str, times: Array, parameters: Sequence[str], returned: Collection[str]
    ) -> "Formula":
        symbols = {name: ca.SX.sym(name) for name in ("t", *parameters)}
        symbols |= {name: ca.SX.sym(f"'{name}'") for name in returned}

        def meaning(name: str) -> ca.SX:
            if name not in (known := CONSTANTS | symbols):
                hint = suggestion(name, [*returned, *parameters])
                raise InputError(f"the function neither returns nor takes '{name}'; {hint}")
            return known[name]

        formula = symbols[text] if text in returned else parse(text, meaning, f"'{text}'")
        uses = [name for name in returned if ca.depends_on(formula, symbols[name])]
        uses = uses or [*returned][:1]
        inputs = [*parameters, "t", *(symbols[name].name() for name in uses)]
        return cls(Program.of(formula, inputs, {*inputs} - {"t"}), uses, times)


@dataclass(frozen=True, eq=False)
class InFormulas:
    """A model whose outputs are, formula by formula, those that each uses."""

    model: PythonModel
    formulas: Sequence[Formula]

    @property
    def parameters(self) -> tuple[str, ...]:
        return self.model.parameters

    @property
    def accuracy(self) -> float:
        return self.model.accuracy

    def sharpened(self) -> "InFormulas":
        return replace(self, model=self.model.sharpened())

    def simulate(self, values: Array) -> Array:
        if values.ndim > 1:
            return np.array([self.simulate(row) for row in values])
        each = zip(self.formulas, self._split(self.model.simulate(values)), strict=True)
        return np.concatenate(
            [one.program.value([*values, one.times, *used]) + 0 * used[0] for one, used in each]
        )

    def sensitivities(self, values: Array) -> tuple[Array, Array]:
        outputs, slopes = [], []
        inner = map(self._split, self.model.sensitivities(values))
        for one, used, moves in zip(self.formulas, *inner, strict=True):
            value, partials = one.program.derivatives([*values, one.times, *used])
            outputs.append(value + 0 * used[0])
            slopes.append(0 * moves[0])
            for by, partial in partials.items():
                move = np.eye(len(values))[by] if by < len(values) else moves[by - len(values) - 1]
                slopes[-1] += np.reshape(partial, (-1, 1)) * move
        return np.concatenate(outputs), np.concatenate(slopes)

    def _split(self, rows: Array) -> list[Array]:
        """For each formula, an array whose first axes are (output, time)."""
        shapes = [(len(one.uses), len(one.times)) for one in self.formulas]
        parts = np.split(rows, np.cumsum(np.prod(shapes, axis=1))[:-1])
        return [p.reshape(*shape, *rows.shape[1:]) for p, shape in zip(parts, shapes, strict=True)]
