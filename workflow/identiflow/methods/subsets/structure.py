"""Steps 1 to 3 of Eisenberg and Hayashi: ranks, insensitive parameters and subsets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from identiflow.arrays import Array, Mask
from identiflow.methods.fisher import EXACT, Spectrum
from identiflow.methods.subsets.columns import Columns, Subset
from identiflow.methods.subsets.probe import Probe, around
from identiflow.problem.problem import Problem

Kind = Literal["structural", "practical"]
"""Null to numerical accuracy at the problem's times, or only lost in the noise."""

MOST_SETS_TO_MEASURE = 20
DISTANT, DISTANT_TRIES = 6.0, 40
"""A doubtful rank is tried again at this many points, up to exp(DISTANT) times away."""


@dataclass(frozen=True)
class Component:
    """Parameters, by their place among the free ones, that can make up for each other."""

    kind: Kind
    members: Subset
    rank: int
    """How many combinations of them the data determine."""
    proved: bool | None = None
    """For a structural one: True if no times could split it, and False if other times would."""

    @property
    def nullity(self) -> int:
        return len(self.members) - self.rank


@dataclass(frozen=True)
class Search:
    """What was found within one component."""

    component: Component
    subsets: list[Subset]
    """Nearly full rank: dependent, but not without any one member."""
    all_subsets: bool
    to_measure: list[Subset]
    """Each of these sets, if known, would make the other members identifiable."""
    all_to_measure: bool


@dataclass(frozen=True)
class Structure:
    generic_rank: int
    """Away from the estimate. It is higher than at the estimate if that is a special point."""
    inert: Mask
    """No effect on the data at all."""
    insensitive: Mask
    """Undetermined even with every other parameter held (step 2)."""
    searches: list[Search]


def structure(
    problem: Problem,
    x: Array,
    rng: np.random.Generator,
    most_subsets: int = 100,
    proved: Sequence[Component] = (),
    all_proved: bool = False,
) -> Structure | None:
    """None if the model's sensitivities fail at `x`.

    The `proved` components come from the equations, which may also show that there are no others.
    """
    problem = problem.sharpened()
    if not (here := Probe.at(problem, x)):
        return None
    generic = _generic(problem, here, rng)
    spectrum = generic.spectrum
    inert = spectrum.norms == 0
    exact = Columns(generic.effects / np.where(inert, np.inf, spectrum.norms), _gap(spectrum))
    searches = []
    for members in exact.components(np.flatnonzero(~inert).tolist()):
        if len(members) > 1:
            whole = _component("structural", exact, members)
            # The equations' proof leaves out the parameters of the noise.
            refutable = all_proved and not problem.of_noise[list(members)].any()
            parts = _judged(whole, exact, proved, refutable)
            searches += [_search(part, exact, most_subsets) for part in parts]
    noisy = Columns(here.effects, 1.0)
    insensitive = np.linalg.norm(here.effects, axis=0) <= 1
    # Parameters that are each insensitive can matter together, so the whole matrix decides first.
    if len(x) - len(noisy.null(range(len(x)))) < spectrum.rank:
        searches += [
            _search(_component("practical", noisy, members), noisy, most_subsets)
            for members in noisy.components(
                np.flatnonzero(~insensitive & ~problem.of_noise).tolist()
            )
            if len(members) > len(noisy.null(members)) > len(exact.null(members))
        ]
    return Structure(spectrum.rank, inert, insensitive, searches)


def _generic(problem: Problem, here: Probe, rng: np.random.Generator) -> Probe:
    """A point free of the coincidences that round values bring, such as two equal rates."""
    rank = here.spectrum.rank
    if rank == len(here.x):
        return here
    nearby = (Probe.at(problem, around(problem, here.x, 0.3, rng)) for _ in range(3))
    ranked = sorted(filter(None, nearby), key=lambda probe: probe.spectrum.rank)
    typical = ranked[(len(ranked) - 1) // 2] if ranked else here
    typical = typical if typical.spectrum.rank >= rank else here
    return _elsewhere(problem, typical, rng) or typical


def _elsewhere(problem: Problem, near: Probe, rng: np.random.Generator) -> Probe | None:
    """A distant point that plainly has a higher rank, if this one's seems short of digits.

    A direction that is only too weak to resolve here, as fast binding's is, is not structural.
    One such point could be a solver gone astray, so it takes two.
    """
    usual, found = near.spectrum, []
    dropped = usual.singular[~usual.kept].max(initial=0.0)
    if problem.accuracy > EXACT or dropped < usual.tolerance / 1e3:
        return None
    for _ in range(DISTANT_TRIES):
        if probe := Probe.at(problem, around(problem, near.x, DISTANT, rng)):
            there = probe.spectrum
            # What is left of an effect that has all but died out is error.
            alive = np.all(there.norms >= 1e-3 * usual.norms)
            found += [probe] * bool(alive and there.singular[usual.rank] > 10 * there.tolerance)
        if len(found) == 2:
            return min(found, key=lambda probe: probe.spectrum.rank)
    return None


def _gap(spectrum: Spectrum) -> float:
    """A tolerance that gives the same rank, but lies well under the least singular value kept.

    A weak direction just above the tolerance could else be taken for the null one.
    """
    least = spectrum.singular[spectrum.kept].min(initial=1.0)
    null = spectrum.singular[~spectrum.kept].max(initial=0.0)
    return min(spectrum.tolerance, max(float(np.sqrt(least * null)), least / 1e3))


def _component(kind: Kind, columns: Columns, members: Subset) -> Component:
    return Component(kind, members, len(members) - len(columns.null(members)))


def _judged(
    whole: Component, columns: Columns, proved: Sequence[Component], refutable: bool
) -> list[Component]:
    """The proved components within a numerical one, and then that one if it is more than they."""
    inside = [
        replace(part, proved=True)
        for part in proved
        if {*part.members} <= {*whole.members}
        and _component("structural", columns, part.members).rank == part.rank
    ]
    if sum(part.nullity for part in inside) == whole.nullity:
        return inside
    return [*inside, replace(whole, proved=False if refutable else None)]


def _search(component: Component, columns: Columns, most: int) -> Search:
    return Search(
        component,
        *columns.circuits(component.members, most),
        *columns.removals(component.members, MOST_SETS_TO_MEASURE),
    )
