"""Finds the states that need no solving under a condition, and so the parameters that need none."""

from collections.abc import Collection, Iterable, Mapping

import casadi as ca
import numpy as np

from identiflow.models.ode.symbols import column, insert


def constant_states(
    rates: Mapping[str, ca.SX], initial: Mapping[str, ca.SX], jumping: Collection[str]
) -> dict[str, float]:
    """The states that keep their starting number whatever the parameters, such as a knocked-out
    protein and its complexes.

    All that start at a number are supposed to. Those whose rate is then not 0 are struck off, until
    the rest bear the supposition out.
    """
    supposed = {
        state: float(initial[state])
        for state in rates
        if state not in jumping and initial[state].is_constant()
    }
    while supposed:
        found = ca.sparsify(insert(column(rates[state] for state in supposed), supposed))
        if not found.nnz():
            break
        for state in np.array([*supposed])[found.row()]:
            del supposed[state]
    return supposed


def upstream(states: Iterable[str], uses: Mapping[str, Collection[str]]) -> set[str]:
    """These states and all that they depend on. `uses` gives the states in each one's rate."""
    found, waiting = set(), list(states)
    while waiting:
        if (state := waiting.pop()) not in found:
            found.add(state)
            waiting += uses[state]
    return found
