"""The mean fluorescence of a bleached region over time (Ciocanel et al. 2024, sections 3.1-3.2).

From settings: `bleach=settings.bleach.region()` and `postbleach=settings.profile()`. Where
`settings.image` is not None, the profile is `fit_postbleach(...).profile` instead.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from identiflow.arrays import Array
from identiflow.errors import InputError
from identiflow.frap.solver.contour import inversion
from identiflow.frap.solver.geometry import (
    MAX_ESTIMATED_ALPHA,
    Region,
    SharpEdge,
    SoftEdge,
    edge_limits,
)
from identiflow.frap.solver.kinetics import KINETICS
from identiflow.frap.solver.weights import weights

_NO_JACOBIAN = np.empty((0, 0))


def checked_times(times: Array) -> Array:
    steps = np.diff(times, prepend=0)
    if not (len(steps) and np.all(np.isfinite(steps) & (steps >= 0))):
        raise InputError("FRAP times count from the bleach, so they must increase from 0 on")
    return np.array(times, dtype=float)


class FrapModel:
    """A FRAP curve at given times since an instant bleach, in a plane or in the paper's box.

    `postbleach=None` makes `alpha` and `edge` parameters. With `fading`, frame i is multiplied by
    exp(-fading i). With `whole_cell_normalised` and a domain, the curve is divided by the domain's
    mean, as double normalisation divides the data.
    """

    # docs/frap-method.md says where this holds.
    accuracy = 1e-8

    def __init__(
        self,
        times: Array,
        *,
        kinetics: str,
        immobile: bool,
        bleach: Region,
        postbleach: SoftEdge | SharpEdge | None,
        domain: float | None,
        free_p: bool,
        fading: bool,
        whole_cell_normalised: bool,
    ) -> None:
        self.times = checked_times(times)
        self.kinetics = KINETICS[kinetics]
        self.bleach = bleach
        self.postbleach = postbleach
        self.domain = domain
        self.whole_cell_normalised = whole_cell_normalised
        present = {
            "p": free_p and bool(self.kinetics.sites),
            "immobile": immobile,
            "C0": True,
            "alpha": postbleach is None,
            "edge": postbleach is None,
            "depth": isinstance(postbleach, SharpEdge),
            "fading": fading,
        }
        self.parameters = (*self.kinetics.parameters, *(name for name in present if present[name]))

    def sharpened(self) -> "FrapModel":
        return self

    def simulate(self, values: Array) -> Array:
        """Curves: (parameter,) gives (time,), and (set, parameter) gives (set, time)."""
        evaluate, tables = self._solver
        sets = self._sets(values)
        curves = np.empty((len(sets), len(self.times)))
        evaluate(sets, curves, _NO_JACOBIAN, *tables)
        return curves[0] if values.ndim == 1 else curves

    def sensitivities(self, values: Array) -> tuple[Array, Array]:
        """The curve (time,) and its derivatives (time, parameter) at one point."""
        evaluate, tables = self._solver
        curves = np.empty((1, len(self.times)))
        jacobian = np.empty((len(self.times), len(self.parameters)))
        evaluate(self._sets(values)[:1], curves, jacobian, *tables)
        return curves[0], jacobian

    def _sets(self, values: Array) -> Array:
        """A copy in the one array type that is compiled for, checked as compiled code does not."""
        sets = np.array(values, dtype=float, order="C", ndmin=2)
        if sets.shape[1] != len(self.parameters):
            raise ValueError(f"expected values for {self.parameters}, not shape {values.shape}")
        return sets

    @cached_property
    def _solver(self) -> tuple[Callable[..., None], tuple[Any, ...]]:
        """The kernel and its tables, made on first use: planning a study needs neither."""
        from identiflow.frap.solver.kernel import OPTIONAL, evaluate

        names = self.parameters
        positions = [names.index(name) if name in names else -1 for name in OPTIONAL]
        layout = np.array([len(self.kinetics.sites), self.whole_cell_normalised, *positions])
        lengths = float(edge_limits(self.bleach)[0]), float(min(self.bleach.half_sides)) ** 2
        space = weights(self.bleach, self.postbleach, self.domain)
        return evaluate, (
            layout,
            MAX_ESTIMATED_ALPHA,
            *lengths,
            space.q,
            space.levels,
            space.table,
            *inversion(self.times),
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_solver"}
