"""What the models of a closed cell and of flow share: the level, fading and sensitivities."""

from abc import ABC, abstractmethod
from copy import copy
from typing import Any, Self

import numpy as np

from identiflow.arrays import Array
from identiflow.frap.solver.geometry import Region, SharpEdge, SoftEdge
from identiflow.frap.solver.hole import hole, shape_parameters
from identiflow.frap.solver.kinetics import KINETICS
from identiflow.frap.solver.model import checked_times

STEP = 2e-6
"""A forward difference's relative step, which balances its two errors in these models."""
SHARP_STEP, SHARP_ACCURACY = 1e-4, 2e-6
"""The same for extrapolated differences, which give ranks, and how good those are."""
FRACTIONS = ("p", "immobile", "depth", "cell_shape", "offset_x", "offset_y")
"""Parameters that run from 0 to 1."""
_FROM_ZERO = (*FRACTIONS, "delay")
"""These are often 0, so their step is not in proportion to their value."""
_NUMBERS_AT_ONCE = 200_000


class DifferencedModel(ABC):
    """C0 · exp(-fading · frame) times a unit curve, whose derivatives are forward differences.

    All of the steps are taken in one batch, in which each reuses what it does not change. After
    the curve come `extras` outputs that describe the bleach, and depend on neither C0 nor fading.
    """

    accuracy, _sharp = 1e-4, False

    def __init__(
        self,
        times: Array,
        kinetics: str,
        bleach: Region,
        postbleach: SoftEdge | SharpEdge | None,
        *,
        immobile: bool,
        free_p: bool,
        fading: bool,
        apparatus: tuple[str, ...] = (),
        extras: int = 0,
    ) -> None:
        self.times = checked_times(times)
        self.kinetics = KINETICS[kinetics]
        self.bleach = bleach
        self.postbleach = postbleach
        present = {"p": free_p and bool(self.kinetics.sites), "immobile": immobile, "C0": True}
        self.parameters = (
            *self.kinetics.parameters,
            *(name for name in present if present[name]),
            *shape_parameters(postbleach),
            *apparatus,
            *(("fading",) if fading else ()),
        )
        self._column = {name: i for i, name in enumerate(self.parameters)}
        self._shape = np.flatnonzero(np.isin(self.parameters, shape_parameters(postbleach)))
        stepped = [i for i, name in enumerate(self.parameters) if name not in ("C0", "fading")]
        self._stepped = np.eye(len(self.parameters) + 1)[[-1, *stepped], :-1]
        """(set, parameter): the first set is the point itself, and each other takes one step."""
        self._least = np.array([1.0 if name in _FROM_ZERO else 1e-8 for name in self.parameters])
        self._lit = np.arange(len(self.times) + extras) < len(self.times)
        self._frames = np.arange(len(self._lit)) * self._lit
        """For each output, how many frames have faded it."""

    @abstractmethod
    def _unit(self, sets: Array) -> Array:
        """The outputs (set, output) for a C0 of 1 and no fading."""

    def simulate(self, values: Array) -> Array:
        sets = np.array(values, dtype=float, ndmin=2)
        count = max(_NUMBERS_AT_ONCE // len(self._frames), 1)
        unit = np.concatenate([self._unit(sets[i : i + count]) for i in range(0, len(sets), count)])
        curves = unit * self._gain(sets)
        return curves[0] if values.ndim == 1 else curves

    def sensitivities(self, values: Array) -> tuple[Array, Array]:
        if not self._sharp:
            return self._differences(values, STEP)
        # Richardson's extrapolation cancels the first error of two longer steps.
        (curve, near), (_, far) = (self._differences(values, k * SHARP_STEP) for k in (1, 2))
        return curve, 2 * near - far

    def _differences(self, values: Array, step: float) -> tuple[Array, Array]:
        steps = step * np.maximum(values, self._least)
        curves, gain = self._unit(values + self._stepped * steps), self._gain(values)
        curve, level = curves[0] * gain, self._column["C0"]
        slopes = (self._stepped.T / steps[:, None]) @ (curves - curves[0])
        slopes *= gain
        slopes[level] = self._lit * curve / values[level]
        if "fading" in self._column:
            slopes[-1] = -self._frames * curve
        return curve, slopes.T

    def sharpened(self) -> Self:
        sharp = copy(self)
        sharp._sharp, sharp.accuracy = True, SHARP_ACCURACY
        return sharp

    def _gain(self, sets: Array) -> Array:
        level = np.where(self._lit, sets[..., self._column["C0"], None], 1.0)
        fades = "fading" in self._column
        return level * np.exp(-sets[..., -1:] * self._frames) if fades else level

    def _depletion(self, sets: Array) -> Array:
        """The hole that the bleach leaves in molecules that stay put, filling in an open plane."""
        return hole(self.bleach, self.postbleach).depletion(sets.take(self._shape, axis=1))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_solver"}
