"""The parameters of the cell's outline and of the bleach's timing: given, or else nuisances."""

import math
from dataclasses import replace

from identiflow.errors import InputError
from identiflow.frap.curves.curve import Curve
from identiflow.frap.settings import Cell, FrapSettings
from identiflow.frap.solver.cell import BRIEFEST, offset
from identiflow.frap.solver.geometry import Region, area, stand_in
from identiflow.problem.parameters import Parameter
from identiflow.problem.priors import Prior

LARGEST_CELL = 1e4
"""A cell of this many times the bleach's area is as good as unbounded."""
SMALLEST_UNSEEN = 1.8
"""Unless its drop or its size says otherwise, a cell is not bleached by much more than half."""
AWAY = Prior("normal", location=0, scale=1)
"""Against a wall, a spot recovers much as a larger one does. This prior costs a half for each wall,
so that of two fits which are about as good, the estimate is the one away from the walls."""
USUAL_CELL = 100.0
"""Where the search starts, in the same unit, if nothing tells the cell's area."""


def closed_cell(model: FrapSettings, region: Region) -> Cell | None:
    """The cell that the settings describe; None for an instant bleach in the paper's geometry."""
    if isinstance(model.cell, Cell):
        return model.cell
    if model.domain and model.domain <= 2 * max(region.half_sides):
        return Cell(size=(model.domain, model.domain))
    if model.bleach and model.bleach.duration:
        side = model.domain or math.sqrt(LARGEST_CELL * area(region))
        return Cell(size=(side, side), offset=(0, 0))
    return None


def outline(cell: Cell, region: Region, curve: Curve) -> list[Parameter]:
    """`cell_area`, `cell_shape`, `offset_x` and `offset_y`."""
    spot = area(region)
    least = 1.0 if curve.drop or cell.area or cell.size else SMALLEST_UNSEEN
    guess = min(1 / curve.drop.share if curve.drop else USUAL_CELL, LARGEST_CELL)
    usual = (guess / 2, guess * 2) if curve.drop else (least, 10 * USUAL_CELL)
    parameters = [
        replace(
            _nuisance("cell_area", spot * guess, spot * least, spot * LARGEST_CELL, "cell's area"),
            scale="log",
            unit="µm²",
            usual=(spot * usual[0], spot * usual[1]),
        ),
        _nuisance("cell_shape", 0.6, 0, 1, "cell's shape"),
        *(
            replace(_nuisance(f"offset_{a}", 0.1, 0, 1, f"bleach's place along {a}"), prior=AWAY)
            for a in "xy"
        ),
    ]
    known = [cell.area] if cell.area else []
    if cell.size:
        try:
            cell.check_holds(region)
        except ValueError as error:  # This curve's radius is from the sample sheet.
            raise InputError(f"'{curve.name}': {error}") from None
        halves = stand_in(region)
        along, across = (
            math.log(side / (2 * half)) for side, half in zip(cell.size, halves, strict=True)
        )
        known = [math.prod(cell.size), along / (along + across) if along + across > 0 else 0.5]
        if cell.offset:
            known += map(offset, cell.offset, halves, cell.size)
    return [*map(_fixed, parameters, known), *parameters[len(known) :]]


def timing(model: FrapSettings, curve: Curve, estimated: bool) -> list[Parameter]:
    """`duration` and `delay`, or neither for an instant bleach that the first frame shows.

    With `estimated`, the bleach lies somewhere in the gap between two frames. Neither parameter
    can stand for the other: a long bleach takes more of the free molecules, and a long delay hides
    more of their recovery.
    """
    given = model.bleach.duration if model.bleach else None
    if not (given or estimated):
        return []
    gap, later = _gap(curve), delay(curve, given or 0)
    briefest, longest = BRIEFEST * gap, gap + (given or 0)
    duration = _nuisance("duration", gap / 4, briefest, longest, "bleach's duration", "s")
    return [
        duration if given is None else _fixed(duration, max(given, briefest)),
        later if estimated else _fixed(later, 0),
    ]


def delay(curve: Curve, duration: float = 0.0) -> Parameter:
    """The time from the bleach's end to the first frame: at most the rest of the gap."""
    # A record whose clock stood still during the bleach shows a gap that is shorter than it.
    spare = max(_gap(curve) - duration, BRIEFEST * _gap(curve))
    return _nuisance("delay", spare / 4, 0, spare, "time to the first frame", "s")


def _gap(curve: Curve) -> float:
    """The time between the frames on either side of the bleach."""
    before = curve.prebleach_times
    return float(-before[-1] if before.size else curve.times[:2][-1] - curve.times[0]) or 1.0


def _nuisance(
    name: str, value: float, least: float, most: float, label: str, unit: str = ""
) -> Parameter:
    return Parameter(
        name, value, least, most, "linear", unit=unit, label=label, role="nuisance", profiled=False
    )


def _fixed(parameter: Parameter, value: float) -> Parameter:
    return replace(parameter, value=value, upper=max(parameter.upper, value), fixed=True)
