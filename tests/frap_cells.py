"""FRAP experiments with known answers, from the finite-difference solver, as tables."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from finite_differences import Grid, recover


@dataclass
class Recording:
    """A cell of (width, height), with a bleach at `centre` of this radius or [width, height]."""

    cell: tuple
    bleach: object
    centre: tuple
    truth: dict
    frame: float
    frames: int
    before: int
    noise: float
    elliptical: bool = True
    whole_cell: bool = True
    """Whether the reference is the whole cell, and not a neighbouring one."""
    pixel: float = 0.25
    drift: float = 0.0
    """The share by which the spot's signal has risen at the end, for no reason."""
    laser: dict = field(default_factory=lambda: {"dose": 1.6, "edge": 0.6})

    @property
    def settings(self):
        if isinstance(self.bleach, list):
            return {"type": "frap", "bleach": {"shape": "rectangle", "size": self.bleach}}
        return {"type": "frap", "bleach": {"shape": "circle", "radius": self.bleach}}

    @cached_property
    def noiseless(self):
        grid = Grid(*self.cell, self.pixel)
        cell = grid.ellipse(*self.cell) if self.elliptical else grid.rectangle(*self.cell)
        if isinstance(self.bleach, list):
            region = grid.rectangle(*self.bleach, self.centre)
        else:
            region = grid.ellipse(2 * self.bleach, 2 * self.bleach, self.centre)
        times = self.frame * np.arange(self.frames)
        self.first_frame = np.ones(cell.shape)
        means = recover(
            grid, cell, region, times, **self.truth, **self.laser, image=self.first_frame
        )
        return np.hstack([np.ones((2, self.before)), means])

    def write(self, path, rng):
        """One noisy repeat, in a detector's counts."""
        spot, whole = self.noiseless
        reference = whole if self.whole_cell else np.ones(len(spot))
        noise = self.noise * rng.standard_normal((2, len(spot))) * [[1], [0.2]]
        times = self.frame * np.arange(-self.before, self.frames)
        spot = spot * (1 + self.drift * np.linspace(0, 1, len(spot)))
        table = np.column_stack([times, *(1000 * (noise + np.array([spot, reference])))])
        np.savetxt(path, table, "%.6g", ",", header="time,bleach,reference", comments="")
        return path


_BINDING = {"D": 4.0, "k_off": 0.08, "k_on": 0.06}
WITHOUT_BINDING = {
    "round": Recording((20, 20), 2.0, (3, 2), {"D": 5.0}, 0.1, 200, 20, 0.01),
    "at the edge": Recording((20, 20), 2.0, (0, 8), {"D": 5.0}, 0.1, 200, 20, 0.01),
    "elongated": Recording(
        (50, 18), [6.6, 10.8], (12, 0), {"D": 10.0}, 0.1, 300, 20, 0.01, pixel=0.4
    ),
    "half-bleached": Recording(
        (16, 16), [8, 16], (4, 0), {"D": 5.0}, 0.1, 300, 20, 0.01, elliptical=False
    ),
}
WITH_BINDING = {
    "example": Recording(
        (60, 60), 2.0, (0, 0), _BINDING, 0.5, 120, 10, 0.01, whole_cell=False, pixel=0.4,
        laser={"dose": 2.4, "edge": 0.8},
    ),
    "nucleus": Recording(
        (18, 13), 2.0, (3, 1), _BINDING, 0.5, 120, 10, 0.0125,
        laser={"dose": 1.6, "edge": 0.4, "duration": 0.5},
    ),
}  # fmt: skip
WITH_FLOW = Recording(
    (50, 24), 2.5, (-8, 0), {"D": 1.0, "flow": 0.5}, 0.2, 150, 20, 0.005,
    elliptical=False, whole_cell=False,
)  # fmt: skip


def write_unreferenced(path, rng, recovery, cells=6, fading=0.0, spread=0.1, noise=0.02):
    """A table of cells with no reference. `recovery` gives the share that is back at a time.

    Each cell's clock runs at its own rate, whose geometric mean is 1. The record of 200 s loses
    the share `fading` to imaging.
    """
    times = 2.0 * np.arange(-3, 100)
    columns = [times]
    for rate in rng.lognormal(0, spread, cells):
        level = np.where(times < 0, 1, 0.1 + 0.9 * recovery(np.maximum(times, 0) * rate))
        columns.append(level * (1 - fading) ** (times / 200) + rng.normal(0, noise, len(times)))
    header = ",".join(["time", *(f"cell{i}" for i in range(cells))])
    np.savetxt(path, np.transpose(columns), "%.6g", ",", header=header, comments="")
    return path
