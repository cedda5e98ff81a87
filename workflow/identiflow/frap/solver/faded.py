"""A recovery at times that are not the frames by which it fades."""

import numpy as np

from identiflow.arrays import Array
from identiflow.models.model import Model


class Faded:
    """A model's first outputs, each faded as it would be after so many `frames`."""

    def __init__(self, recovery: Model, frames: Array) -> None:
        self.recovery, self.frames = recovery, frames
        self.parameters, self.accuracy = recovery.parameters, recovery.accuracy
        self._column = self.parameters.index("fading")
        self._others = np.arange(len(self.parameters)) != self._column

    def sharpened(self) -> "Faded":
        return Faded(self.recovery.sharpened(), self.frames)

    def simulate(self, values: Array) -> Array:
        unfaded = self.recovery.simulate(values * self._others)[..., : len(self.frames)]
        return unfaded * self._left(values)

    def sensitivities(self, values: Array) -> tuple[Array, Array]:
        unfaded, slopes = self.recovery.sensitivities(values * self._others)
        left = self._left(values)
        curve, slopes = unfaded[: len(left)] * left, slopes[: len(left)] * left[:, None]
        slopes[:, self._column] = -self.frames * curve
        return curve, slopes

    def _left(self, values: Array) -> Array:
        return np.exp(-values[..., self._column, None] * self.frames)
