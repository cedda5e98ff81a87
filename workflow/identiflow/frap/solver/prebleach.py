"""A recovery together with the frames before its bleach."""

import numpy as np

from identiflow.arrays import Array
from identiflow.models.model import Model


class WithPrebleach:
    """Puts `frames` outputs at the unbleached level C0 before those of a model of the recovery.

    Only these frames tell an immobile fraction from a lower C0. As data, they bring their own
    noise, and the fading that took place among them.
    """

    def __init__(self, recovery: Model, frames: int) -> None:
        self.recovery = recovery
        self.parameters = recovery.parameters
        self.accuracy = recovery.accuracy
        self._ahead = np.arange(frames, 0.0, -1)
        self._level = self.parameters.index("C0")
        self._fading = self.parameters.index("fading") if "fading" in self.parameters else None

    def sharpened(self) -> "WithPrebleach":
        return WithPrebleach(self.recovery.sharpened(), len(self._ahead))

    def simulate(self, values: Array) -> Array:
        before = values[..., self._level, None] * self._brighter(values)
        return np.concatenate([before, self.recovery.simulate(values)], axis=-1)

    def sensitivities(self, values: Array) -> tuple[Array, Array]:
        after, slopes = self.recovery.sensitivities(values)
        early = np.zeros((len(self._ahead), len(values)))
        early[:, self._level] = self._brighter(values)
        before = values[self._level] * early[:, self._level]
        if self._fading is not None:
            early[:, self._fading] = self._ahead * before
        return np.concatenate([before, after]), np.concatenate([early, slopes])

    def _brighter(self, values: Array) -> Array:
        """Each frame's brightness, relative to that of the first one after the bleach."""
        if self._fading is None:
            return np.ones(len(self._ahead))
        return np.exp(values[..., self._fading, None] * self._ahead)
