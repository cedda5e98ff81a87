"""What noiseless data from a model's outputs, at any times, could determine of its parameters.

The derivatives of the outputs' Taylor coefficients by the unknowns are computed at a random point,
modulo a prime. Their null space holds the directions that no such data can show.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from identiflow.methods.structure.algebra import Algebra
from identiflow.methods.structure.attained import attained
from identiflow.methods.structure.cures import Cure, further_outputs, known_values
from identiflow.methods.structure.field import SEARCH
from identiflow.methods.structure.flows import FROM_ZERO, Flow, Writer
from identiflow.methods.structure.formulas import Combination, combinations
from identiflow.methods.structure.independence import RELATED, unrelated
from identiflow.methods.structure.kernels import MOST_TERMS, Residues
from identiflow.methods.structure.limits import TOO_LARGE, Budget, NoProof
from identiflow.methods.structure.taylor import PATIENCE, Point, Settled, Taylor, settle
from identiflow.methods.subsets.columns import connected
from identiflow.problem.symbolic import Setup

WORK = 3e9
"""For the rank, and as much again for the formulas and for the cures: a few seconds each."""


@dataclass(frozen=True)
class Group:
    """Parameters that make up for each other. One of rank 0 has no effect at all."""

    parameters: tuple[str, ...]
    rank: int
    combinations: tuple[Combination, ...] = ()


@dataclass(frozen=True)
class Proof:
    parameters: tuple[str, ...]
    rank: int
    groups: tuple[Group, ...]
    """Every parameter in them is unidentifiable."""
    doubts: tuple[str, ...]
    """Why the true rank may be lower, and more be unidentifiable; empty if the rank is exact."""
    cures: tuple[Cure, ...] = ()
    stopped_early: bool = False
    """Whether the search for formulas ran out of work."""


def prove(
    experiments: Iterable[Setup],
    names: Sequence[str],
    rng: np.random.Generator,
    nuisances: Sequence[str] = (),
    known: Sequence[str] = (),
    effort: float = 1.0,
) -> Proof:
    """Raises `NoProof`.

    `nuisances` are unknown too, but left out of the answer. The `known` ones, which may be among
    either, are known apart from the outputs, but have no value here.
    """
    budget = Budget(effort * WORK)
    algebra = Algebra(budget)
    # The names come last, so that the directions that move none of them are easily dropped.
    others = [name for name in dict.fromkeys([*known, *nuisances]) if name not in names]
    unknowns = [algebra.unknown(name) for name in (*others, *names)]
    measured, skipped = [algebra.unknown(name) for name in known], len(others)
    writers = [_writer(algebra, setup) for setup in experiments]
    written = [writer.freed() for writer in writers]
    outputs = list(dict.fromkeys([*(y for flow in written for y in flow.outputs), *measured]))
    taylor = Taylor(algebra, outputs, unknowns)
    point = taylor.draw(SEARCH, rng)
    settled = settle(taylor, point, max(len(flow.states) for flow in written), budget, rng)

    doubts = sorted({reason for flow in written for reason in flow.freed})
    if FROM_ZERO in doubts and not _for_any_steps(taylor, point, settled, rng):
        raise NoProof(FROM_ZERO)
    rank = len(unknowns) - len(settled.null)
    if not doubts:
        doubts = [] if unrelated(algebra, outputs, budget, rng) else [RELATED]
    elif attained(algebra, writers, written, unknowns, measured, rank, budget, rng):
        doubts = []
    elif budget.refused:
        doubts = [TOO_LARGE]

    null = settled.null[settled.null[:, skipped:].any(axis=1)]
    supports = [np.flatnonzero(direction[skipped:]) + skipped for direction in null]
    groups = [
        (members, len(members) - SEARCH.rank(null[:, list(members)]))
        for members in connected(tuple(support.tolist()) for support in supports)
    ]
    proof = Proof(tuple(names), len(names) - len(null), (), tuple(doubts))
    if not groups:
        return proof
    searching = Budget(effort * WORK)
    found = combinations(algebra, outputs, unknowns, skipped, groups, settled, searching, rng)
    cures = []
    if not doubts:
        shown = _shown(algebra, written, unknowns, point, settled, null, Budget(effort * WORK), rng)
        own = null[:, skipped:]
        cures = further_outputs(own, shown, names) + known_values(own, names)
    named = (
        Group(tuple(names[i - skipped] for i in members), rank, tuple(formulas))
        for (members, rank), formulas in zip(groups, found, strict=True)
    )
    return replace(proof, groups=tuple(named), cures=tuple(cures), stopped_early=searching.refused)


def _writer(algebra: Algebra, setup: Setup) -> Writer:
    model = setup.model
    nodes = {
        name: algebra.unknown(given) if isinstance(given, str) else algebra.decimal(given)
        for name, given in setup.parameters.items()
    }
    return Writer(algebra, model, nodes | {n: algebra.input((model, n)) for n in model.inputs})


def _for_any_steps(
    taylor: Taylor, point: Point, settled: Settled, rng: np.random.Generator
) -> bool:
    """Whether the null space is the same after other steps of Euler's method, and so after none."""
    width = len(point.values)
    again = taylor.slopes(SEARCH, taylor.series(point, settled.needed, rng), range(width))
    return not SEARCH.product(again.reshape(-1, width), settled.null.T).any()


def _shown(
    algebra: Algebra,
    written: Sequence[Flow],
    unknowns: Sequence[int],
    point: Point,
    settled: Settled,
    null: Residues,
    budget: Budget,
    rng: np.random.Generator,
) -> dict[str, Residues]:
    """How each state, were it measured in every experiment, would change along the null directions.

    It is empty if that is too much work.
    """
    pairs = [pair for flow in written for pair in flow.states.items() if pair[0][0] != "("]
    loose = np.flatnonzero(null.any(axis=0)).tolist()
    try:
        taylor = Taylor(algebra, [node for _, node in pairs], unknowns)
        order = max(settled.order, min(len(loose) + len(written[0].states) + PATIENCE, MOST_TERMS))
        if not (pairs and budget.affords(taylor.work(order, len(loose)))):
            return {}
        slopes = taylor.slopes(SEARCH, taylor.series(point, order, rng), loose)
    except NoProof:
        return {}
    changes = SEARCH.product(slopes.reshape(-1, len(loose)), null[:, loose].T)
    changes, owners = changes.reshape(order, len(pairs), -1), np.array([name for name, _ in pairs])
    return {str(n): changes[:, owners == n].reshape(-1, len(null)) for n in dict.fromkeys(owners)}
