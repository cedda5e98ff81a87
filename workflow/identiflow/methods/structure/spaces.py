"""One group's exact null spaces, as the search for formulas asks for them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from identiflow.methods.combinations.formula import Formula, Sum
from identiflow.methods.combinations.search import Reach
from identiflow.methods.structure.conditions import Conditions
from identiflow.methods.structure.denominators import denominators
from identiflow.methods.structure.field import CHECK, SEARCH
from identiflow.methods.structure.kernels import Residues
from identiflow.methods.structure.samples import Samples
from identiflow.methods.subsets.columns import Subset

QUESTION_WORK = 1e5


class ExactSpaces:
    def __init__(
        self, samples: Samples, members: Subset, rank: int, reach: Reach, rng: np.random.Generator
    ) -> None:
        self.members, self.rank, self.size, self.reach = members, rank, samples.size, reach
        self._samples, self._rng, self._base = samples, rng, samples.first(1)[0]
        self._gradients: dict[Formula, Residues] = {}
        self._unexplained: dict[tuple[Formula, ...], Residues] = {}
        self._offered: dict[Subset, Residues] = {}

    def conditions(self, symbols: Subset, unknowns: int) -> Conditions:
        return Conditions(self._samples, self.members, symbols, lambda: self._bottoms, self._rng)

    @cached_property
    def _bottoms(self) -> list[Sum]:
        return denominators(self._samples, self.members)

    def is_new(self, formula: Formula, chosen: Sequence[Formula], held: bool) -> bool:
        return self._beyond(self._gradient(formula)[None], chosen)

    def holds(self, formula: Formula) -> bool:
        if not (fresh := self._samples.fresh):
            return False
        return not CHECK.product(fresh.directions, fresh.gradient(formula)[:, None]).any()

    def variables(self) -> Subset:
        if not (moved := self._samples.moved):
            return ()
        # A formula that holds a parameter of another group must be constant along its directions.
        base, found = self._base.directions[:, : len(self._base.point.values)], set[int]()
        more = set(self.members)
        while more - found:
            found |= more
            rows = base[:, sorted(found)].any(axis=1)
            more = set(np.flatnonzero(base[rows].any(axis=0)).tolist())
            for i, points in moved.items():
                if any((p.directions[rows, : base.shape[1]] != base[rows]).any() for p in points):
                    more.add(i)
        self._turned = {
            i: np.vstack([self._base.directions, *(p.directions for p in moved[i])]) for i in found
        }
        return tuple(sorted(found))

    def symbols(self, variables: Subset) -> Subset:
        return self._samples.symbols(variables)

    def offers(self, variables: Subset, chosen: Sequence[Formula]) -> bool:
        """A formula's gradient stays as it is when a variable outside it moves, and must be
        orthogonal to the null space there too."""
        if not self._samples.affords(QUESTION_WORK):
            return False
        if variables not in self._offered:
            outside = (rows for i, rows in self._turned.items() if i not in variables)
            rows = np.vstack([self._base.directions, *outside])[:, list(variables)]
            null = SEARCH.null(rows)
            gradients = np.zeros((len(null), self.size), np.int64)
            gradients[:, list(variables)] = null
            self._offered[variables] = gradients[:, list(self.members)]
        return self._beyond(self._offered[variables], chosen)

    def _gradient(self, formula: Formula) -> Residues:
        """By the members."""
        if formula not in self._gradients:
            chain = self._base.chain[:, list(self.members)]
            self._gradients[formula] = SEARCH.product(self._base.gradient(formula)[None], chain)[0]
        return self._gradients[formula]

    def _beyond(self, gradients: Residues, chosen: Sequence[Formula]) -> bool:
        """Whether any of these gradients lies outside the span of the chosen formulas'."""
        if (key := tuple(chosen)) not in self._unexplained:
            rows = np.array([self._gradient(formula) for formula in chosen], np.int64)
            self._unexplained[key] = SEARCH.null(rows.reshape(-1, len(self.members))).T
        return bool(SEARCH.product(gradients, self._unexplained[key]).any())
