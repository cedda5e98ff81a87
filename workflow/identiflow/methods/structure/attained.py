"""Shows that experiments which had to be freed lose nothing by it: see `flows`."""

from collections.abc import Sequence

import numpy as np

from identiflow.methods.structure.algebra import Algebra
from identiflow.methods.structure.field import SEARCH
from identiflow.methods.structure.flows import Flow, Writer
from identiflow.methods.structure.independence import unrelated
from identiflow.methods.structure.limits import Budget, NoProof
from identiflow.methods.structure.steady import Rest, conserved, resting_point
from identiflow.methods.structure.taylor import Taylor, settle

WHOLE_POWERS = (2, 3, 4)
"""Taken in turn by the free exponents. They are low, since a high power delays the series."""


def attained(
    algebra: Algebra,
    writers: Sequence[Writer],
    freed: Sequence[Flow],
    unknowns: Sequence[int],
    known: Sequence[int],
    rank: int,
    budget: Budget,
    rng: np.random.Generator,
) -> bool:
    """Whether the experiments' pieces already have the `rank` of the freed experiments."""
    exponents = sorted({node for flow in freed for node in flow.exponents})
    whole = {node: WHOLE_POWERS[i % len(WHOLE_POWERS)] for i, node in enumerate(exponents)}
    try:
        outputs, rests = [*known], dict[Rest, None]()
        for writer in writers:
            rest, before = writer.rest(whole) or (None, [])
            outputs += [y for piece in writer.pieces(before, whole) for y in piece.outputs]
            if rest and rest.states:
                rests[rest] = None
        steady = [state for rest in rests for state in rest.states]
        variables = [*unknowns, *steady]
        marked = np.isin(variables, exponents)
        held = dict.fromkeys(np.flatnonzero(marked).tolist(), 1)
        totals = [total for rest in rests for total in conserved(algebra, rest, variables, rng)]
        rates = [rate for rest in rests for rate in rest.rates]
        results = [*dict.fromkeys(outputs), *totals, *rates]
        if not unrelated(algebra, results, budget, rng):
            return False
        taylor = Taylor(algebra, results, variables)
        point = taylor.draw(SEARCH, rng, held)
        if steady:
            point = resting_point(algebra, totals, rates, variables, len(steady), held, budget, rng)
        rank += len(steady)
        states = max(len(flow.states) for flow in freed)
        rows = settle(taylor, point, states, budget, rng, None if exponents else rank).rows
    except NoProof:
        return False
    # The marked columns multiply log t, which no other column can make up for.
    return SEARCH.rank(rows[:, ~marked]) + SEARCH.rank(rows[:, marked]) >= rank
