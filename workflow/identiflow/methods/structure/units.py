"""The units that a model's equations imply, which split a search for formulas into small parts.

If a change of units leaves the equations as they are, then the terms of an identifiable sum that
share their units are identifiable on their own.
"""

from collections.abc import Sequence

import numpy as np

from identiflow.methods.structure.algebra import Algebra
from identiflow.methods.structure.field import SEARCH
from identiflow.methods.structure.kernels import Residues

MOST_ENTRIES = 3e6
"""A larger model is searched without the help of its units."""


def units(
    algebra: Algebra, outputs: Sequence[int], symbols: Sequence[int], rng: np.random.Generator
) -> Residues:
    """For each symbol, the power to which one random change of units raises it."""
    places, free = algebra.reachable([*outputs, *symbols]), set(symbols)
    fixed = ("number", "input")
    leaves = [p for p in places if not algebra.nodes[p].operands]
    leaves = [p for p in leaves if p in free or algebra.nodes[p].operation not in fixed]
    if len(places) * len(leaves) > MOST_ENTRIES:
        return np.zeros(len(symbols), np.int64)
    *axes, time = np.eye(len(leaves) + 1, dtype=np.int64)
    unit, none = dict(zip(leaves, axes, strict=True)), 0 * time
    balances, rates = [none], []
    for place in places:
        operation, operands, detail = algebra.nodes[place]
        terms = [unit[operand] for operand in operands if operand != algebra.zero]
        if operation == "state":
            rates.append((place, algebra.rates[place]))
            if (start := algebra.start[place]) != algebra.zero:
                balances.append(unit[place] - unit[start])
        elif operation == "input":
            unit[place] = unit[algebra.start[place]]
        elif operation in ("add", "sub"):
            unit[place] = terms[0]
            balances.append(terms[0] - terms[-1])
        elif operation == "mul":
            unit[place] = (terms[0] + terms[1]) % SEARCH.prime
        elif operation == "power":
            unit[place] = SEARCH.times(terms[0], np.array(SEARCH.of(detail)))
        else:
            unit.setdefault(place, none)
            balances += terms
    balances += [unit[x] - time - unit[rate] for x, rate in rates if rate != algebra.zero]
    changes = SEARCH.null(np.array(balances))
    change = SEARCH.product(SEARCH.draw((1, len(changes)), rng), changes)
    return SEARCH.product(np.array([unit[symbol] for symbol in symbols]), change.T)[:, 0]
