"""Whether the constants such as exp(a) and sin(b) in some formulas may be given unrelated values.

They may if no identity ties them. By Ax's theorem (1971, Annals of Mathematics 93:252), none does
when the arguments of the exponentials, together with the logarithms, are linearly independent up
to constants. The same goes for angles, together with the inverse trigonometric functions.
"""

from collections.abc import Sequence

import numpy as np

from identiflow.methods.structure.algebra import Algebra
from identiflow.methods.structure.field import SEARCH
from identiflow.methods.structure.limits import Budget
from identiflow.methods.structure.taylor import Taylor

RELATED = "the model takes exponentials, logarithms or sines of values that are related"

_FAMILIES = ((("exp",), ("log",)), (("sin", "cos"), ("asin", "atan", "erf")))
"""The functions whose arguments count, and those whose own values do."""


def unrelated(
    algebra: Algebra, results: Sequence[int], budget: Budget, rng: np.random.Generator
) -> bool:
    nodes = {p: algebra.nodes[p] for p in algebra.reachable(results) if not algebra.varies(p)}
    leaves = [place for place, node in nodes.items() if node.operation in ("unknown", "constant")]
    for forward, inverse in _FAMILIES:
        values = {node.operands[0] for node in nodes.values() if node.operation in forward}
        values |= {place for place, node in nodes.items() if node.operation in inverse}
        if len(values) > 1 and not _independent(algebra, sorted(values), leaves, budget, rng):
            return False
    return True


def _independent(
    algebra: Algebra, places: list[int], leaves: list[int], budget: Budget, rng: np.random.Generator
) -> bool:
    """Gathers their gradients at random points, until one adds nothing."""
    taylor, rank = Taylor(algebra, places, leaves), -1
    gradients = np.zeros((0, len(places)), np.int64)
    while True:
        budget.spend(taylor.work(1, len(leaves)))
        series = taylor.series(taylor.draw(SEARCH, rng), 1, rng)
        gradients = np.vstack([gradients, taylor.slopes(SEARCH, series, range(len(leaves)))[0].T])
        # Formulas that are written differently but are equal already get the same value.
        distinct = len(set(taylor.values(series)[gradients.any(axis=0)].tolist()))
        before, rank = rank, SEARCH.rank(gradients)
        if rank in (before, distinct):
            return rank == distinct
