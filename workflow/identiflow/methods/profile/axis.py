"""The quantity that a profile holds, and the best fit at one value of it."""

import math
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from identiflow.arrays import Array
from identiflow.methods.bounds import on_bound
from identiflow.methods.fit import BETTER
from identiflow.methods.optimise import Status, minimise, solve
from identiflow.problem.linearisation import Linearisation
from identiflow.problem.parameters import Scales
from identiflow.problem.problem import Problem
from identiflow.problem.quantity import Quantity

THRESHOLD = 3.841458820694124 / 2
"""The rise in -log L at a pointwise 95% limit: half the χ² quantile with one degree of freedom."""


def deviations(rise: float) -> float:
    """How many SDs from its optimum a parabola has risen this far."""
    return math.sqrt(2 * max(rise, 0))


@dataclass(frozen=True)
class Point:
    """The best fit found with the quantity held at `position`, on the quantity's own scale."""

    position: float
    x: Array
    value: float
    slope: float = 0.0
    """The profile's derivative here."""
    status: Status = "converged"


class Axis:
    """A parameter, by name, or a derived quantity of a problem."""

    def __init__(self, problem: Problem, quantity: str | Quantity, tolerance: float = 1e-5) -> None:
        self.problem = problem
        self.tolerance = max(tolerance, problem.resolution)
        """The change in the objective that its fits resolve."""
        self.better = max(BETTER, 10 * problem.resolution)
        """A refit that gains less has found nothing new."""
        self.quantity = None if isinstance(quantity, str) else quantity
        self.held = np.array([name == quantity for name in problem.names], dtype=bool)
        if self.quantity:
            self.ends = (-math.inf, math.inf)
            self.linear = self.quantity.scale == "linear"
        else:
            self.column = int(self.held.argmax())
            self.ends = (problem.lower[self.column], problem.upper[self.column])
            self.linear = problem.free[self.column].scale == "linear"

    @cached_property
    def _scales(self) -> Scales:
        return Scales([self.problem.free[self.column]])

    def tightened(self) -> "Axis":
        """The axis with fits that are fine enough to place a limit."""
        return Axis(self.problem, self.quantity or self.problem.names[self.column], 1e-6)

    def of(self, problem: Problem) -> "Axis":
        """The same quantity, of another problem."""
        return Axis(problem, self.quantity or self.problem.names[self.column])

    def locate(self, x: Array) -> tuple[float, Array]:
        """A point's position, and the gradient of that."""
        if not self.quantity:
            return float(x[self.column]), self.held.astype(float)
        with np.errstate(all="ignore"):
            value, gradient = self.problem.derive(self.quantity, x)
            if self.quantity.scale == "linear":
                return value, gradient
            rest = 1 - value if self.quantity.scale == "logit" else 1.0
            return float(np.log(np.divide(value, rest))), gradient / (value * rest)

    def positions(self, points: Array) -> list[float]:
        """The position of each row."""
        if self.quantity:
            return [self.locate(x)[0] for x in points]
        return list(points[:, self.column].tolist())

    def natural(self, position: float) -> float:
        """The quantity's natural value at a position."""
        if not self.quantity:
            return float(self._scales.natural(np.array([position]))[0])
        if self.quantity.scale == "linear":
            return position
        odds = float(np.exp(position))
        return odds / (1 + odds) if self.quantity.scale == "logit" else odds

    def position(self, value: float) -> float:
        """The inverse of `natural`."""
        if not self.quantity:
            return float(self._scales.coordinates(np.array([value]))[0])
        if self.quantity.scale == "linear":
            return value
        return float(np.log(np.divide(value, 1 - value if self.quantity.scale == "logit" else 1)))

    def value(self, x: Array) -> float:
        """The quantity's natural value at a point."""
        return self.natural(self.locate(x)[0])

    def width(self, x: Array) -> float:
        """A bold step along the axis."""
        return float(np.linalg.norm(self.locate(x)[1] * self.problem.widths))

    def tangent(self, x: Array) -> tuple[Array, float]:
        """How the coordinates best follow a unit step along the axis, and the Wald SD of a step."""
        problem, gradient = self.problem, self.locate(x)[1]
        with np.errstate(all="ignore"):
            at = problem.linearise(x)
            if at.value == math.inf or not gradient.any():
                return gradient, math.inf
            free = ~on_bound(problem, x) | (gradient != 0)
            direction = solve(at, free, gradient, problem.widths, 0.01)
            variance = float(direction @ gradient)
            return direction / variance, math.sqrt(abs(variance))

    def refit(
        self,
        position: float,
        start: Array,
        spacing: float,
        slope: float = 0.0,
        budget: int = 150,
        goal: float = math.inf,
    ) -> Point:
        """The best fit at a position, from one start; given up if it will not reach `goal`.

        A derived quantity is held by an augmented Lagrangian, to a small part of `spacing`, with
        `slope` as the first guess of its multiplier. Wherever that ends is an exact point of the
        profile, so the result states the position that it reached.
        """
        problem = self.problem
        descend = partial(minimise, box=problem, tolerance=self.tolerance, budget=budget, goal=goal)
        if not self.quantity:
            start = np.where(self.held, position, start)
            best = descend(problem.linearise, start, held=self.held)
            slope = best.at.gradient[self.column]
            return Point(float(best.x[self.column]), best.x, best.value, slope, best.status)

        stiffness = 100 / spacing**2

        def augmented(x: Array) -> Linearisation:
            at, (here, gradient) = problem.linearise(x), self.locate(x)
            miss = here - position
            if not math.isfinite(miss + gradient.sum()):
                return Linearisation(math.inf, at.gradient, at.curvature)
            return at.penalised(
                miss * (stiffness * miss / 2 - slope), stiffness * miss - slope, stiffness, gradient
            )

        for _ in range(3):
            best = descend(augmented, start)
            if best.status == "failed":
                return Point(position, best.x, math.inf, 0.0, "failed")
            start, miss = best.x, self.locate(best.x)[0] - position
            value = best.value - miss * (stiffness * miss / 2 - slope)
            slope -= stiffness * miss
            if abs(miss) < 0.02 * spacing:
                break
        return Point(position + miss, best.x, value, slope, best.status)
