"""Finds the surfaces across which the objective jumps, as where a dose's time passes a sample.

No derivative shows such a wall. A fit that meets one stops there, though it could have gone on
along it, and a profile would rise too soon. So walls are found by bisection, which needs no model.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from identiflow.arrays import Array, Mask
from identiflow.methods.bounds import Box
from identiflow.problem.linearisation import Linearisation

LEAST_JUMP = 0.01
"""A smaller one moves no limit by more than 0.3%."""
THICKNESS = 1e-10
"""In bold steps: a rise over so short a way is a jump."""
SHIFT = 1e-6
"""In bold steps: how far along a wall its slant is measured, so that little else changes."""
STEEPEST = 100.0
"""The most that a wall is taken to recede for each unit of that shift."""
SQUARE = 1e-3
"""A wall lies straight across a direction if it slants by less than this."""
CLEARANCE = 1e-3
"""In bold steps: how far from a wall a fit follows it, which leaves room for the wall to curve."""
SPRING = 1e7
"""Stiff enough to keep that clearance against a slope of 10,000."""


@dataclass(frozen=True)
class Wall:
    inside: Array
    outside: Array
    """Next to `inside`, but past the jump."""
    halfway: float
    """A value of the objective between those of the two sides."""
    objective: Callable[[Array], float]
    box: Box

    @classmethod
    def between(
        cls, objective: Callable[[Array], float], box: Box, inside: Array, outside: Array
    ) -> "Wall | None":
        """The wall on a straight line, if a jump makes a good part of the rise along it."""
        low, high = objective(inside), objective(outside)
        least = max(LEAST_JUMP, (high - low) / 20)
        while least < high - low < math.inf:
            if np.abs((outside - inside) / box.widths).max() < THICKNESS:
                return cls(inside, outside, (low + high) / 2, objective, box)
            value = objective(middle := (inside + outside) / 2)
            if value > (low + high) / 2:
                outside, high = middle, value
            else:
                inside, low = middle, value
        return None

    def normal(self, free: Mask) -> Array:
        """The gradient of the distance past the wall, in bold steps, by the `free` coordinates."""
        widths, gap = self.box.widths, self.outside - self.inside
        across = gap * (SHIFT / np.linalg.norm(gap / widths))
        inward = np.where(self.inside < (self.box.lower + self.box.upper) / 2, 1.0, -1.0)

        def is_past(x: Array) -> bool:
            return self.objective(x) > self.halfway

        slants = np.zeros(len(gap))
        for i in np.flatnonzero(free):
            shift = np.where(np.arange(len(gap)) == i, inward * SHIFT * widths, 0.0)
            if is_past(self.outside + shift) and not is_past(self.inside + shift):
                continue
            before, past = -STEEPEST, STEEPEST
            while past - before > THICKNESS / SHIFT:
                middle = (before + past) / 2
                if is_past(self.inside + shift + middle * across):
                    past = middle
                else:
                    before = middle
            slants[i] = -inward[i] * past
        return slants / widths / (np.linalg.norm(slants) or 1.0)

    def with_spring(
        self, linearise: Callable[[Array], Linearisation], normal: Array
    ) -> Callable[[Array], Linearisation]:
        """The objective plus a penalty that holds a fit at the `CLEARANCE` from the wall."""

        def sprung(x: Array) -> Linearisation:
            miss = float(normal @ (x - self.inside)) + CLEARANCE
            return linearise(x).penalised(SPRING * miss**2 / 2, SPRING * miss, SPRING, normal)

        return sprung

    def way_round(self, along: Array) -> Array | None:
        """The step that recedes from the wall by a bold one, and keeps what has this gradient.

        None if the wall lies straight across that gradient, so that there is no way round.
        """
        widths = self.box.widths
        normal, along = self.normal(widths > 0) * widths, along * widths
        aside = normal - along * (along @ normal) / (along @ along)
        return -aside * widths / (aside @ aside) if aside @ aside > SQUARE**2 else None
