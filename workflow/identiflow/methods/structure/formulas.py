"""The simplest combinations of each group, with whatever further symbols they need."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from identiflow.methods.combinations.formula import Formula
from identiflow.methods.combinations.search import Reach, search
from identiflow.methods.structure.algebra import Algebra
from identiflow.methods.structure.field import CHECK
from identiflow.methods.structure.limits import Budget
from identiflow.methods.structure.printing import node_of, readable, text_of
from identiflow.methods.structure.samples import Samples
from identiflow.methods.structure.spaces import ExactSpaces
from identiflow.methods.structure.taylor import Settled, Taylor
from identiflow.methods.subsets.columns import Subset

REACHES = (
    Reach(
        degree=2, monomials=500, over_monomials=150, ratio_monomials=0, patience=3, all_first=True
    ),
    Reach(
        degree=4, monomials=1000, over_monomials=0, ratio_monomials=0, patience=3, all_first=True
    ),
    Reach(
        degree=4, monomials=300, over_monomials=300, ratio_monomials=130, patience=4, all_first=True
    ),
    Reach(
        degree=8, monomials=6000, over_monomials=0, ratio_monomials=0, patience=2, all_first=True
    ),
    Reach(degree=8, monomials=2000, over_monomials=2000, ratio_monomials=1000, patience=6),
)
"""Each is tried with every choice of symbols before the next, which costs far more."""
LONG = 1000
"""A fraction whose two parts multiply to more is kept as a symbol if the first search fails: a
product of several such could not be read back from its residue."""
MOST_NODES = 30
"""In a function that is worth a symbol."""

Choice = tuple[Subset, Subset]
"""The nodes of the numbers, and of the functions, that formulas may use as symbols."""


@dataclass(frozen=True)
class Combination:
    text: str
    parameters: tuple[str, ...]
    formula: Formula | None
    """With a power for each parameter; None if it needs other symbols, such as exp(b)."""


def combinations(
    algebra: Algebra,
    outputs: Sequence[int],
    unknowns: Sequence[int],
    nuisances: int,
    groups: Sequence[tuple[Subset, int]],
    settled: Settled,
    budget: Budget,
    rng: np.random.Generator,
) -> list[list[Combination]]:
    """Those of each group, given as its members and rank."""
    loose = [unknowns[i] for members, _ in groups for i in members]
    numbers, functions = _further(algebra, outputs, loose)
    choices = dict.fromkeys([((), ()), ((), functions), (numbers, functions)])
    samples: dict[Choice, Samples] = {}
    progress: dict[tuple[Choice, int], list[Formula]] = defaultdict(list)
    found: list[list[tuple[Formula, list[int]]]] = [[] for _ in groups]
    for reach, choice, (i, (members, rank)) in itertools.product(
        REACHES, choices, enumerate(groups)
    ):
        if len(found[i]) == rank:
            continue
        variables, functions = [*unknowns, *choice[0]], choice[1]
        if choice not in samples:
            samples[choice] = Samples(algebra, outputs, variables, functions, settled, budget, rng)
        if samples[choice].first(1) and samples[choice].fresh:
            spaces = ExactSpaces(samples[choice], members, rank, reach, rng)
            progress[choice, i] = search(spaces, rng, progress[choice, i])
            if len(progress[choice, i]) > len(found[i]):
                found[i] = [(formula, [*variables, *functions]) for formula in progress[choice, i]]

    # A formula may hold parameters of another group, so it could repeat one of that group's.
    pairs = [(i, pair) for i, own in enumerate(found) for pair in own]
    taylor = Taylor(algebra, [node_of(algebra, *pair) for _, pair in pairs], unknowns)
    series = taylor.series(taylor.draw(CHECK, rng), 1, rng)
    gradients = taylor.slopes(CHECK, series, sorted(i for members, _ in groups for i in members))[0]
    named: list[list[Combination]] = [[] for _ in groups]
    for i, pair in (pairs[place] for place in CHECK.pivots(gradients.T)):
        named[i].append(_named(algebra, *pair, range(nuisances, len(unknowns))))
    return named


def _further(algebra: Algebra, outputs: Sequence[int], loose: Sequence[int]) -> Choice:
    """The model's long numbers, and the functions of its parameters that are not rational.

    With a free exponent n, each unidentifiable parameter to the power n is one of them, since a
    change in a state's unit reaches the parameters in that form.
    """
    numbers, functions, exponents = [], [], []
    for place in algebra.reachable(outputs):
        operation, operands, detail = algebra.nodes[place]
        if operation == "number" and abs(detail.numerator) * detail.denominator > LONG:
            numbers.append(place)
        rational = len(operands) != 1 or (operation == "power" and detail.denominator == 1)
        if not (rational or algebra.varies(place)):
            inside = [algebra.nodes[node].operation for node in algebra.reachable([place])]
            if len(inside) <= MOST_NODES and "constant" not in inside:
                functions.append(place)
        if operation == "exp" and algebra.nodes[operands[0]].operation == "mul":
            a, b = algebra.nodes[operands[0]].operands
            exponents += [n for n, log in ((a, b), (b, a)) if algebra.nodes[log].operation == "log"]
    for n in dict.fromkeys(n for n in exponents if algebra.nodes[n].operation == "unknown"):
        functions += [algebra.exp(algebra.mul(n, algebra.log(base))) for base in loose if base != n]
    return tuple(numbers), tuple(dict.fromkeys(functions))


def _named(algebra: Algebra, formula: Formula, symbols: Sequence[int], own: range) -> Combination:
    """`own` are the places of the parameters among the symbols."""
    node, names = (
        node_of(algebra, formula, symbols),
        [algebra.nodes[symbols[i]].detail for i in own],
    )
    inside = algebra.reachable([node])
    parameters = tuple(name for i, name in zip(own, names, strict=True) if symbols[i] in inside)
    if any(i not in own for i in np.flatnonzero(formula.powers.any(axis=0)).tolist()):
        return Combination(text_of(algebra, node), parameters, None)
    plain = readable(formula.within(own))
    return Combination(plain.text(names), parameters, plain)
