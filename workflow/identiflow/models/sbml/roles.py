"""Tells a study's scale factors, offsets and noise from the parameters of its network."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import casadi as ca

from identiflow.models.ode.symbols import column, names_in, symbol
from identiflow.problem.parameters import Parameter


def with_roles(
    parameters: Sequence[Parameter],
    dynamic: Collection[str],
    predictions: Sequence[ca.SX],
    of_noise: Collection[str] = (),
) -> list[Parameter]:
    """The `dynamic` names reach the states, and those `of_noise` the formulas of the noise.

    One that reaches no state, and in which every prediction is a straight line, is a scale factor
    or an offset. A binding constant that only a prediction holds is therefore still of the model.
    """
    predicted, shown = column(predictions), set(names_in(predictions))
    # With no dynamics to estimate, what the predictions hold is the model.
    has_dynamics = any(p.name in dynamic for p in parameters if not p.fixed)

    def with_role(p: Parameter) -> Parameter:
        if p.name in dynamic:
            return p
        if p.name not in shown:
            return replace(p, role="noise") if p.name in of_noise else p
        if has_dynamics and ca.is_linear(predicted, symbol(p.name)):
            return replace(p, role="observation")
        return p

    return [with_role(p) for p in parameters]
