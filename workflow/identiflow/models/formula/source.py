"""The outputs of a formula model, in the form that the exact analysis of structure reads."""

from collections.abc import Iterable, Mapping

import casadi as ca

from identiflow.models.ode.source import Source
from identiflow.problem.symbolic import Instruction, Symbolic

FAR_LEFT = -1e9
"""The variable plays the part of time. It may be negative, so its course starts here."""


def source_of(
    outputs: Iterable[ca.SX], variable: str, covariates: Mapping[str, float | None]
) -> Source:
    """A covariate has its one value, or None if it may be anything."""
    meanings = {variable: Instruction("time")}
    for name, value in covariates.items():
        if value is not None:
            meanings[name] = Instruction("number", value=value)
    outline = Symbolic(start=FAR_LEFT, inputs=tuple(n for n in covariates if n not in meanings))
    return Source(outline, meanings).with_formulas(outputs=outputs)
