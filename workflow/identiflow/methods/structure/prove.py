"""What noiseless data from a model's outputs, at any times, could determine of its parameters.

The derivatives of the outputs' Taylor coefficients by the unknowns are computed at a random point,
modulo a prime. Their null space holds the directions that no such data can show.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from identiflow.methods.structure import flows
from identiflow.methods.structure.algebra import Algebra, NoProof
from identiflow.methods.structure.cures import Cure, further_outputs, known_values
from identiflow.methods.structure.field import SEARCH
from identiflow.methods.structure.flows import Flow, Writer
from identiflow.methods.structure.formulas import Combination, combinations
from identiflow.methods.structure.kernels import MOST_TERMS, Residues
from identiflow.methods.structure.steady import conserved, resting_point
from identiflow.methods.structure.taylor import (
    PATIENCE,
    TOO_LARGE,
    Budget,
    Point,
    Settled,
    Taylor,
    settle,
)
from identiflow.methods.subsets.columns import connected
from identiflow.symbolic import Symbolic

WORK = 4e9
"""For the rank, and as much again for the formulas and for the cures: a few seconds each."""
INSTRUCTION_WORK = 3e4
"""To write one instruction of a model."""
ANGLES = "the model takes trigonometric functions of values that may be related"


@dataclass(frozen=True)
class Setup:
    """One experiment's equations, and what each of their parameters stands for."""

    model: Symbolic
    parameters: Mapping[str, str | float]
    """An unknown's name, or a known value."""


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
    effort: float = 1.0,
) -> Proof:
    """`nuisances` are unknown too, but left out of the answer. Raises `NoProof`."""
    budget, algebra = Budget(effort * WORK), Algebra()
    # Nuisances come first, so that the directions that move nothing else are easily dropped.
    unknowns = [algebra.unknown(name) for name in (*nuisances, *names)]
    writers = [_writer(algebra, setup, budget) for setup in experiments]
    written = [writer.freed() for writer in writers]
    outputs = list(dict.fromkeys(output for flow in written for output in flow.outputs))
    states = max(len(flow.states) for flow in written)
    taylor = Taylor(algebra, outputs, unknowns)
    point = taylor.draw(SEARCH, rng)
    settled = settle(taylor, point, states, budget, rng)

    doubts = {reason for flow in written for reason in flow.freed}
    if flows.FROM_ZERO in doubts:
        again = taylor.slopes(
            SEARCH, taylor.series(point, settled.needed, rng), range(len(unknowns))
        )
        if SEARCH.product(again.reshape(-1, len(unknowns)), settled.null.T).any():
            raise NoProof(flows.FROM_ZERO)
    rank = len(unknowns) - len(settled.null)
    if doubts and _attained(algebra, writers, written, unknowns, rank, budget, rng):
        doubts.clear()
    if _related_angles(algebra, outputs):
        doubts.add(ANGLES)

    skipped = len(nuisances)
    null = settled.null[settled.null[:, skipped:].any(axis=1)]
    supports = [np.flatnonzero(direction[skipped:]) + skipped for direction in null]
    groups = [
        (members, len(members) - SEARCH.rank(null[:, list(members)]))
        for members in connected(tuple(support.tolist()) for support in supports)
    ]
    proof = Proof(tuple(names), len(names) - len(null), (), tuple(sorted(doubts)))
    if not groups:
        return proof
    found, stopped = combinations(
        algebra, outputs, unknowns, skipped, groups, settled, Budget(effort * WORK), rng
    )
    cures = []
    if not doubts:
        cures = known_values(null[:, skipped:], names)
        shown = _shown(algebra, written, unknowns, point, settled, null, Budget(effort * WORK), rng)
        cures = further_outputs(null[:, skipped:], shown, names) + cures
    named = (
        Group(tuple(names[i - skipped] for i in members), rank, tuple(own))
        for (members, rank), own in zip(groups, found, strict=True)
    )
    return replace(proof, groups=tuple(named), cures=tuple(cures), stopped_early=stopped)


def _writer(algebra: Algebra, setup: Setup, budget: Budget) -> Writer:
    model = setup.model
    if not budget.affords(INSTRUCTION_WORK * sum(len(p.instructions) for p in model.programs)):
        raise NoProof(TOO_LARGE)
    nodes = {
        name: algebra.unknown(given) if isinstance(given, str) else algebra.decimal(given)
        for name, given in setup.parameters.items()
    }
    return Writer(algebra, model, nodes | {n: algebra.input((model, n)) for n in model.inputs})


def _attained(
    algebra: Algebra,
    writers: Sequence[Writer],
    written: Sequence[Flow],
    unknowns: Sequence[int],
    rank: int,
    budget: Budget,
    rng: np.random.Generator,
) -> bool:
    """Whether the experiments' pieces already have the rank of the freed experiments."""
    exponents = sorted({node for flow in written for node in flow.exponents})
    whole = {node: 2 + i % 3 for i, node in enumerate(exponents)}
    try:
        outputs, rests = [], {}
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
        taylor = Taylor(algebra, [*dict.fromkeys(outputs), *totals, *rates], variables)
        point = taylor.draw(SEARCH, rng, held)
        if steady:
            point = resting_point(algebra, totals, rates, variables, len(steady), held, budget, rng)
        rank += len(steady)
        states = max(len(flow.states) for flow in written)
        rows = settle(taylor, point, states, budget, rng, None if exponents else rank).rows
    except NoProof:
        return False
    # The marked columns multiply log t, which no other column can make up for.
    return SEARCH.rank(rows[:, ~marked]) + SEARCH.rank(rows[:, marked]) >= rank


def _related_angles(algebra: Algebra, outputs: Sequence[int]) -> bool:
    """Sines of different values are taken as unrelated, which is sure only if there is one such
    value, or if each is a parameter."""
    arguments = {
        algebra.nodes[place].operands[0]
        for place in algebra.reachable(outputs)
        if algebra.nodes[place].operation in ("sin", "asin", "atan", "erf")
        and not algebra.varies(place)
    }
    plain = ("unknown", "constant")
    return len(arguments) > 1 and any(algebra.nodes[a].operation not in plain for a in arguments)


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
    pairs = [pair for flow in written for pair in flow.states.items()]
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
