"""Formulas for the null spaces of a model's sensitivities, one component at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from identiflow.arrays import Array
from identiflow.methods.combinations.candidates import System
from identiflow.methods.combinations.check import MOST_PLAIN, Combination, check
from identiflow.methods.combinations.directions import Directions, Probes
from identiflow.methods.combinations.formula import Formula
from identiflow.methods.combinations.search import Reach, search
from identiflow.methods.combinations.supports import Supports
from identiflow.methods.subsets.columns import Subset
from identiflow.methods.subsets.structure import Component
from identiflow.problem.problem import Problem

SLACKS = (1e-4, 1e-3, 5e-3)
"""Errors allowed in turn to a practical formula, or with rough sensitivities: 5% at the check."""
STRUCTURAL = Reach(degree=4, monomials=260, over_monomials=260, ratio_monomials=60, patience=6)
PRACTICAL = replace(STRUCTURAL, degree=2, patience=2)


@dataclass(frozen=True)
class Explanation:
    """The formulas for one component. There are as many as its rank, unless some were not found."""

    component: Component
    combinations: list[Combination]
    stopped_early: bool
    """Whether the search was cut short by its limit on points or on work."""


def explain(
    problem: Problem,
    x: Array,
    components: Sequence[Component],
    rng: np.random.Generator,
    curves: Sequence[Array] = (),
    most_probes: int = 300,
    settled: Sequence[Component] = (),
) -> list[Explanation]:
    """`curves` are flat structural profiles, with a row of all free values for each point.

    The `settled` components need no formulas, but those of the others must respect them.
    """
    exact = [component for component in components if component.kind == "structural"]
    exact += [c for c in settled if not any({*c.members} & {*other.members} for other in exact)]
    loose = np.isin(range(len(x)), [member for c in exact for member in c.members])
    probes, found = Probes(problem, x, loose, rng, most_probes), []
    rough = [slack for slack in SLACKS if slack < probes.problem.accuracy]
    with np.errstate(all="ignore"):
        for component in components:
            probes.ran_out, probes.work, structural = False, 0, component in exact
            others = [c for c in exact if not set(c.members) & set(component.members)]
            chosen: list[Combination] = []
            for slack in [0, *rough] if structural else SLACKS:
                directions = Directions(probes, [component], slack)
                if len(chosen) < component.rank and directions.fresh and directions.near(1):
                    spaces = _Rounded(directions, others, curves if structural else ())
                    passed = [spaces.passed[formula] for formula in search(spaces, rng)]
                    chosen = max(chosen, passed, key=len)
            complete = len(chosen) == component.rank
            # Loose fits are cheap, so practical formulas count only as a complete set.
            chosen = chosen if structural or complete else []
            stopped = (probes.ran_out or probes.exhausted) and not complete
            found.append(Explanation(component, chosen, stopped))
    return found


class _Rounded:
    """Null spaces that are known to some error, as the search for formulas asks for them."""

    def __init__(
        self, directions: Directions, others: Sequence[Component], curves: Sequence[Array]
    ) -> None:
        self._directions, self._others, self._curves = directions, others, curves
        component = directions.component
        self.members, self.rank = component.members, component.rank
        self.size, self.reach = len(directions.probes.x), STRUCTURAL
        if component.kind == "practical":
            too_many = len(self.members) > MOST_PLAIN
            self.reach = replace(PRACTICAL, patience=0) if too_many else PRACTICAL
        self.passed: dict[Formula, Combination] = {}
        self._spans: dict[tuple[Formula, ...], Array] = {(): np.zeros((0, len(self.members)))}

    def conditions(self, symbols: Subset, unknowns: int) -> System | None:
        return System.of(self._directions, symbols, unknowns)

    def is_new(self, formula: Formula, chosen: Sequence[Formula], held: bool) -> bool:
        # Free constants could hide a slight, approximate term behind a known formula.
        least = 1e-2 if formula.constants else 10 * self._directions.base.error
        new = np.linalg.norm(self._beyond(formula, tuple(chosen)))
        return bool(new > max(0 if held else least, 1e-7))

    def holds(self, formula: Formula) -> bool:
        if passed := check(formula, self._directions, self._curves):
            self.passed[formula] = passed
        return bool(passed)

    def variables(self) -> Subset:
        # A formula may hold parameters of another component, and must then be constant along its
        # directions too.
        directions, others = self._directions, self._others
        self._supports = Supports(directions)
        while linked := [c for c in others if set(c.members) & set(self._supports.variables)]:
            others = [c for c in others if c not in linked]
            components = [*directions.components, *linked]
            directions = Directions(directions.probes, components, directions.slack)
            if not directions.near(1):
                return ()
            self._directions, self._supports = directions, Supports(directions)
            self._spans = {(): self._spans[()]}
        return self._supports.variables

    def symbols(self, variables: Subset) -> Subset:
        return variables

    def offers(self, variables: Subset, chosen: Sequence[Formula]) -> bool:
        return self._supports.offers(variables, self._span(tuple(chosen)))

    def _span(self, formulas: tuple[Formula, ...]) -> Array:
        """An orthonormal basis, in rows, of the formulas' gradients by the members."""
        if formulas not in self._spans:
            new = self._beyond(formulas[-1], formulas[:-1])
            self._spans[formulas] = np.vstack(
                [self._span(formulas[:-1]), new / np.linalg.norm(new)]
            )
        return self._spans[formulas]

    def _beyond(self, formula: Formula, others: tuple[Formula, ...]) -> Array:
        """The part of a formula's unit gradient that lies outside the span of the others'."""
        base, span = self._directions.base, self._span(others)
        gradient = formula(base.probe.values[None])[1][0] * base.scale
        gradient = gradient[list(self.members)] / np.linalg.norm(gradient)
        return np.asarray(gradient - span.T @ (span @ gradient))
