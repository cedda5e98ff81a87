"""The search for the simplest independent formulas that are constant along some null spaces.

It decides which formulas to try, among which parameters, and which to keep. The linear algebra is
that of the null spaces: rounded for a model's sensitivities, exact for its equations.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from identiflow.arrays import Array
from identiflow.methods.combinations.formula import Formula, Sum
from identiflow.methods.subsets.columns import Subset

MOST_BOTTOMS = 60
"""With more monomials than this, the only ones tried as denominators are single symbols."""


@dataclass(frozen=True)
class Reach:
    """How far a search goes past products and plain sums."""

    degree: int
    monomials: int
    """In one polynomial."""
    over_monomials: int
    """In a polynomial over a monomial."""
    ratio_monomials: int
    """In each polynomial of a ratio."""
    patience: int
    """Sets of parameters that may be searched in vain."""
    all_first: bool = False
    """Whether to try all the parameters together before any small set. It needs cheap points."""


class Conditions(Protocol):
    """What a formula in some symbols must satisfy. Each method gives candidates."""

    def products(self) -> list[Formula]:
        """Products of powers."""

    def over(self, bottom: Sum, powers: Array) -> list[Formula]:
        """Sums of these monomials over a known denominator."""

    def ratios(self, powers: Array, rng: np.random.Generator) -> Iterator[list[Formula]]:
        """Sums of these monomials over denominators of several terms, in batches."""


class NullSpaces(Protocol):
    """The directions in which one component's parameters make up for each other, at many points."""

    members: Subset
    rank: int
    size: int
    """How many symbols a formula has a power for."""
    reach: Reach

    def conditions(self, symbols: Subset, unknowns: int) -> Conditions | None:
        """At enough points for so many unknown coefficients; None if those cannot be had."""

    def is_new(self, formula: Formula, chosen: Sequence[Formula], held: bool) -> bool:
        """Whether it is no function of the chosen ones. One that is `held` has passed before."""

    def holds(self, formula: Formula) -> bool:
        """The final check, at points that the search has not seen."""

    def variables(self) -> Subset:
        """The members, and any other parameter that turns their null space; empty to give up."""

    def symbols(self, variables: Subset) -> Subset:
        """These, and any functions of them that a formula may treat as symbols of their own."""

    def offers(self, variables: Subset, chosen: Sequence[Formula]) -> bool:
        """Whether there could be a new formula in these variables alone."""


def search(
    spaces: NullSpaces, rng: np.random.Generator, known: Sequence[Formula] = ()
) -> list[Formula]:
    """Products and plain sums first. Then harder formulas, among the few parameters each needs.

    The `known` formulas come from an earlier search with less reach.
    """
    pool, members = _Pool(spaces, list(known)), spaces.symbols(spaces.members)
    if conditions := spaces.conditions(members, len(members)):
        linear = next(families(members, spaces.size, spaces.reach))
        pool.offer(conditions.products() + conditions.over(Sum.monomial(linear[0]), linear))
    patience = spaces.reach.patience
    if not (pool.missing and patience and (everything := spaces.variables())):
        return pool.chosen

    tried: set[Subset] = set()
    if spaces.reach.all_first:
        tried.add(everything)
        for batch in _harder(spaces, spaces.symbols(everything), rng):
            pool.offer(batch)
            if not pool.missing:
                break
    while pool.missing and patience:
        smallest = _smallest(pool, everything, rng, tries=min(6 + 3 * pool.missing, 30))
        sets = [variables for variables in smallest if variables not in tried]
        if not sets and everything in tried:
            break
        for variables in sets or [everything]:
            tried.add(variables)
            if patience and pool.missing and (not sets or spaces.offers(variables, pool.chosen)):
                before = pool.missing
                for batch in _harder(spaces, spaces.symbols(variables), rng):
                    pool.offer(batch)
                    spent = pool.missing < before and not spaces.offers(variables, pool.chosen)
                    if spent or not pool.missing:
                        break
                patience -= pool.missing == before
    return pool.chosen


@dataclass
class _Pool:
    """The simplest independent formulas among those that have passed so far."""

    spaces: NullSpaces
    chosen: list[Formula] = field(default_factory=list)

    @property
    def missing(self) -> int:
        return self.spaces.rank - len(self.chosen)

    def offer(self, formulas: Sequence[Formula]) -> None:
        """Takes those that pass, and are new or simpler than what they can replace."""
        if not formulas:
            return
        held, self.chosen = self.chosen, []
        for formula in sorted([*held, *formulas], key=lambda f: f.order):
            new = self.missing and self.spaces.is_new(formula, self.chosen, formula in held)
            if new and (formula in held or self.spaces.holds(formula)):
                self.chosen.append(formula)


def _smallest(
    pool: _Pool, everything: Subset, rng: np.random.Generator, tries: int
) -> list[Subset]:
    """Sets that offer a new formula, but would not without any one member; smallest first."""
    found = set()
    for _ in range(tries):
        kept = set(everything)
        groups = [rng.permutation(everything).tolist()]
        while groups:
            group = groups.pop()
            if pool.spaces.offers(tuple(sorted(kept - set(group))), pool.chosen):
                kept -= set(group)
            elif len(group) > 1:
                groups += [group[: len(group) // 2], group[len(group) // 2 :]]
        found.add(tuple(sorted(kept)))
    return sorted(found, key=lambda variables: (len(variables), variables))


def _harder(
    spaces: NullSpaces, symbols: Subset, rng: np.random.Generator
) -> Iterator[list[Formula]]:
    """Batches of candidates, degree by degree."""
    if conditions := spaces.conditions(symbols, len(symbols)):
        yield conditions.products()
    # A ratio has two sums, so it waits for the polynomials that come next.
    none = np.zeros((0, spaces.size))
    degrees = itertools.chain([none], families(symbols, spaces.size, spaces.reach), [none])
    for lower, powers in itertools.pairwise(degrees):
        conditions = spaces.conditions(symbols, len(powers)) if len(powers) else None
        if conditions:
            yield conditions.over(Sum.monomial(powers[0]), powers)
        few = 0 < len(lower) <= spaces.reach.ratio_monomials
        if few and (wider := spaces.conditions(symbols, 3 * len(lower))):
            yield from wider.ratios(lower, rng)
        if conditions and len(powers) <= spaces.reach.over_monomials:
            bottoms = powers[1 : None if len(powers) <= MOST_BOTTOMS else len(symbols) + 1]
            yield [f for row in bottoms for f in conditions.over(Sum.monomial(row), powers)]


def families(symbols: Sequence[int], size: int, reach: Reach) -> Iterator[Array]:
    """The powers of all monomials up to each degree. Those without squares are far fewer."""
    count = len(symbols)
    for highest in range(1, reach.degree + 1):
        fewer = sum(math.comb(count, degree) for degree in range(highest + 1))
        if 2 < highest <= count and fewer <= reach.monomials:
            terms = (itertools.combinations(symbols, d) for d in range(highest + 1))
            yield _powers(itertools.chain(*terms), size)
        if highest == 1 or math.comb(count + highest, highest) <= reach.monomials:
            every = (
                itertools.combinations_with_replacement(symbols, d) for d in range(highest + 1)
            )
            yield _powers(itertools.chain(*every), size)


def _powers(terms: Iterable[Subset], size: int) -> Array:
    listed = list(terms)
    powers = np.zeros((len(listed), size))
    rows = np.repeat(range(len(listed)), [len(term) for term in listed])
    np.add.at(powers, (rows, np.fromiter(itertools.chain(*listed), int)), 1)
    return powers
