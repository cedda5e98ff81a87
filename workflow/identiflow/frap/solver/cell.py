"""A FRAP curve in a closed cell, after a bleach that takes time.

The cell is a box around the bleached region, of any area, shape and position:

- `cell_area` is S times the region's. The box is S^cell_shape times as long as the region along x,
  and S^(1 - cell_shape) times along y. So a `cell_shape` of 0 or 1 makes the bleach a strip.
- `offset_x` and `offset_y` run from 0, with the region in the middle, to 1, against the wall.

The bleach lasts for `duration`, and ends `delay` before the first frame. Its profile is the one
that it leaves in molecules that stay put. Free molecules leave the region meanwhile, and others
enter it.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from identiflow.arrays import Array
from identiflow.frap.solver.contour import hyperbola
from identiflow.frap.solver.differenced import DifferencedModel
from identiflow.frap.solver.geometry import Region, SharpEdge, SoftEdge, area, stand_in
from identiflow.frap.solver.hole import TAUS, Q, to_weights

OUTLINE = ("cell_area", "cell_shape", "offset_x", "offset_y")
DROP = "whole-cell drop"
"""The share of the whole cell's light that the bleach took."""
SPREAD = "spread of the hole"
"""All the light that the first frame lacks, over that which it lacks inside the region."""
BRIEFEST = 1e-3
"""A bleach that takes this share of the time between two frames is as good as instant."""
PULSES = 6
"""The bleach is taken as this many equal pulses, as a scanning laser gives it."""
_DIGITS = 12.0


def offset(distance: float, half: float, side: float) -> float:
    """`offset_x` for a region of this half-side whose centre is so far from the cell's middle."""
    if side <= 2 * half:
        return 0.0
    return min(math.log(1 - 2 * abs(distance) / side) / math.log(2 * half / side), 1) ** 2


class CellModel(DifferencedModel):
    """The curve at given times since the first post-bleach frame.

    `lead` is the most that `duration` and `delay` may add up to; with 0, the bleach is instant and
    they are no parameters. With `whole_cell_normalised`, the curve is divided by the cell's mean.
    The curve is followed by the `extras`, each of which is DROP or SPREAD.
    """

    def __init__(
        self,
        times: Array,
        *,
        kinetics: str,
        immobile: bool,
        bleach: Region,
        postbleach: SoftEdge | SharpEdge | None,
        free_p: bool,
        fading: bool,
        lead: float,
        whole_cell_normalised: bool,
        extras: Sequence[str] = (),
    ) -> None:
        super().__init__(
            times,
            kinetics,
            bleach,
            postbleach,
            immobile=immobile,
            free_p=free_p,
            fading=fading,
            apparatus=(*OUTLINE, "duration", "delay") if lead else OUTLINE,
            extras=len(extras),
        )
        self.lead = lead
        self.whole_cell_normalised = whole_cell_normalised
        self.extras = tuple(extras)
        self._outline_units = np.array([area(bleach), 1, 1, 1])

    def _unit(self, sets: Array) -> Array:
        confine, transforms, matrix = self._solver
        depletion, first = self._depletion(sets), self._column["cell_area"]
        recovery, lasting = confine(depletion, sets[:, first : first + 4] / self._outline_units)
        rows = transforms(sets, recovery @ to_weights(), depletion, lasting)
        outputs: Array = rows @ matrix
        if SPREAD in self.extras:
            depth = 1 - outputs[:, 0] * (1 - self.whole_cell_normalised * rows[:, -1])
            times_as_large = sets[:, first] / self._outline_units[0]
            outputs[:, len(self.times) + self.extras.index(SPREAD)] *= times_as_large / depth
        return outputs

    @cached_property
    def _solver(self) -> tuple[Callable[..., Any], Callable[..., Array], Array]:
        """The kernels with their tables, and the matrix that inverts the rows of `transforms`."""
        from identiflow.frap.solver.cell_kernel import confine, transforms

        times, unit = self.times, float(min(self.bleach.half_sides))
        later = times[times > 0] if times[-1] > 0 else np.ones(1)
        first = min(later[0], BRIEFEST * self.lead / (4 * PULSES) if self.lead else math.inf)
        s, factor = hyperbola(first, later[-1] + self.lead, _DIGITS)
        terms = factor[:, None] * np.exp(np.outer(s, times)) * (times + self.lead > 0)
        matrix = np.zeros((2 * len(s) + 2, len(self._frames)))
        matrix[:-2:2, self._lit], matrix[1:-2:2, self._lit] = terms.real, -terms.imag
        matrix[-2], matrix[-1] = self._lit, ~self._lit
        columns = [self._column.get(name, -1) for name in ("p", "immobile", "duration")]
        layout = np.array([len(self.kinetics.sites), PULSES, self.whole_cell_normalised, *columns])
        return (
            partial(confine, np.array(stand_in(self.bleach)) / unit, TAUS),
            partial(transforms, layout, unit**2, Q, np.array([s, factor])),
            matrix,
        )
