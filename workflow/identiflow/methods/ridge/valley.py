"""The valley through a point, traced with a predictor and a corrector (Figs. 9 and 10).

The paper steps along the slope field by forward Euler, which drifts off the floor. Here each step
is followed by a fit, with whichever of the pair is changing faster held where the step put it.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from identiflow.arrays import Array
from identiflow.methods.bounds import on_arbitrary_bound
from identiflow.methods.checkpoint import Checkpoint
from identiflow.methods.optimise import Optimum, minimise
from identiflow.methods.profile.axis import THRESHOLD, deviations
from identiflow.methods.ridge.plane import Plane

End = Literal["data", "bound", "loop", "wide", "lost"]
"""What ends a stretch: the data, a bound, its own start, a plateau, or a floor that was lost."""
Shape = Literal["valley", "bowl", "plateau"]

CEILING = {False: 5 * THRESHOLD, True: 1.5 * THRESHOLD}
"""A trace ends this far above the optimum; sooner if the other parameters are refitted."""
LONGEST, SHORTEST = 0.25, 1e-7
MOST_STEPS = 600


@dataclass(frozen=True)
class Valley:
    x: Array
    """(point, coordinate), in order along the floor."""
    rise: Array
    """The objective, above that of the best fit."""
    stretch: tuple[int, int]
    """The first and last points that the data cannot tell from the best fit."""
    distant: tuple[int, int]
    """Those two or, on a loop, two points of it that lie far apart."""
    ends: tuple[End, End]
    shape: Shape
    """A bowl is too short to be a valley, and a plateau too wide."""


@dataclass
class _Trail:
    """One side of the floor, as far as it has been followed."""

    heading: Array
    """How every coordinate followed the last step, for each unit of its length in the plane."""
    lead: int
    """Which of the pair the corrector holds."""
    step: float
    finest: float
    points: list[tuple[Array, float]]
    end: End | None = None
    tries: int = 0


def trace(
    plane: Plane, origin: Array, floor: float, refitted: bool, checkpoint: Checkpoint | None = None
) -> Valley:
    """The floor through `origin`, with the other parameters `refitted` or held.

    `floor` is the objective of the best fit.
    """
    checkpoint = checkpoint or Checkpoint()
    (soft, stiff), (along, _) = plane.stiffness(origin, refitted)
    along = np.nan_to_num(along * np.sign(along[np.abs(along).argmax()]), nan=math.sqrt(0.5))
    heading = plane.through(np.zeros(len(origin)), along * plane.widths)
    lead = int(np.abs(along).argmax())
    settled = _correct(plane, origin, lead, refitted)
    start = (settled.x, settled.value - floor)
    step = min(LONGEST / 4, 0.2 / math.sqrt(soft + 1e-9))
    trails = checkpoint.load(_Trail) or [
        _Trail(side * heading, lead, step, step / 20, [start]) for side in (-1, 1)
    ]
    for trail in trails:
        if trails[0].end == "loop":
            trail.end = "loop"
        while not trail.end:
            _extend(plane, trail, floor, refitted)
            checkpoint.save(trails)
    points = trails[0].points[:0:-1] + trails[1].points
    x, rise = np.array([p[0] for p in points]), np.array([p[1] for p in points])
    fitting = np.flatnonzero(rise <= max(THRESHOLD + 0.01, start[1]))
    first, last = int(fitting[0]), int(fitting[-1])
    ends = (
        _end(plane, trails[0].end if first == 0 else "data", x[first], start[0]),
        _end(plane, trails[1].end if last == len(x) - 1 else "data", x[last], start[0]),
    )
    pieces = np.diff(x[first : last + 1, plane.pair], axis=0) / plane.widths
    length = float(np.linalg.norm(pieces, axis=1).sum())
    width = 2 * math.sqrt(2 * THRESHOLD / (stiff + 1e-300))
    long = length > 1 or "data" not in ends
    shape: Shape = "bowl" if not long else "valley" if length > 2 * width else "plateau"
    if shape == "plateau" and ends == ("data", "data"):
        shape = "bowl"
    farthest = max(range(first, last + 1), key=lambda i: _distance(plane, x[i], x[first]))
    distant = first, farthest if "loop" in ends else last
    return Valley(x, rise, (first, last), distant, ends, shape)


def _extend(plane: Plane, trail: _Trail, floor: float, refitted: bool) -> None:
    """Tries one step. One that bends or climbs too much is taken again, shorter."""
    problem, (last, risen), first = plane.problem, trail.points[-1], len(trail.points) == 1
    heading, here, trail.tries = trail.heading[plane.pair], last[plane.pair], trail.tries + 1
    room = (np.where(heading > 0, plane.box[1], plane.box[0]) - here) / heading
    # A floor that starts on a bound may run along it.
    room[(heading == 0) | (first & (np.arange(2) != trail.lead))] = np.inf
    if room.min() < SHORTEST or risen > CEILING[refitted]:
        trail.end = "data" if risen > CEILING[refitted] else "bound"
        return
    if trail.step < SHORTEST or trail.tries > MOST_STEPS:
        trail.end = "lost"
        return
    step = min(trail.step, room.min())
    predicted = (last + step * trail.heading).clip(problem.lower, problem.upper)
    fit = _correct(plane, predicted, trail.lead, refitted)
    rise = fit.value - floor
    bent, climb = _distance(plane, fit.x, predicted) / step, deviations(rise) - deviations(risen)
    # What is still a bend at the finest step is a corner, or a drop to a lower floor.
    if not (climb < 0.5 and (bent < 0.3 or step <= trail.finest)):
        trail.step = step / 3
    elif risen < THRESHOLD - 0.01 and rise > THRESHOLD + 0.01:  # land on the end of the stretch
        trail.step = step * (deviations(THRESHOLD) - deviations(risen)) / climb
    else:
        trail.points.append((fit.x, rise))
        if bent < 4:
            trail.heading = (fit.x - last) / _distance(plane, fit.x, last)
        pace = np.abs(trail.heading[plane.pair]) / plane.widths
        if pace.max() > 4 * pace[trail.lead]:
            trail.lead = int(pace.argmax())
            if plane.stiffness(fit.x, refitted)[0][1] < 1:  # with no walls, a turn means nothing
                trail.end = "wide"
        trail.step = min(LONGEST, step / np.clip(max(climb / 0.25, bent / 0.1), 0.5, 2))
        trail.step = max(trail.step, min(step, trail.finest))
        away = [_distance(plane, x, trail.points[0][0]) for x, _ in trail.points]
        if away[-1] < step < max(away) / 4:
            trail.end = "loop"


def _correct(plane: Plane, predicted: Array, lead: int, refitted: bool) -> Optimum:
    """The best fit with the leading one of the pair held where it was predicted."""
    held = np.full(len(predicted), not refitted)
    held[plane.pair] = np.arange(2) == lead
    return minimise(plane.problem.linearise, predicted, plane.problem, held, 1e-7, budget=80)


def _distance(plane: Plane, x: Array, other: Array) -> float:
    return float(np.linalg.norm((x - other)[plane.pair] / plane.widths))


def _end(plane: Plane, end: End | None, x: Array, origin: Array) -> End:
    """A floor that rose only after a parameter met its bound was not ended by the data."""
    problem = plane.problem
    if end == "data" and (pinned := on_arbitrary_bound(problem, x) & (x != origin)).any():
        pull = np.abs(problem.linearise(x).gradient * problem.widths)
        return "bound" if pull[pinned].max() > 0.1 * pull[plane.pair].max() else "data"
    return end or "lost"
