"""A few squared wavenumbers q that stand for all Fourier modes, and the fit of their weights.

Under pure diffusion the bleached share of the region is Σ w exp(-qτ), plus a constant in a closed
domain. Weights that reproduce it at all τ serve every kinetics, since binding only changes how long
a molecule has spent diffusing. Lengths are in units of the region's smaller half-side.
"""

import math

import numpy as np

from identiflow.arrays import Array

# Steps in log q. An oscillating spectrum is resolved to exp(-π²/2 step), and a power-law tail to
# exp(-π²/step).
_FINE, _TAIL = 0.2, 0.32
# Between these values of q, and so of 1/τ, the tails keep their relative accuracy.
_LOWEST, _HIGHEST = 1e-10, 1e10
# The lowest modes of a closed square, as m² + n². They are too far apart to interpolate.
_BOX_MODES = np.array([1.0, 2, 4, 5, 8, 9, 10, 13, 16, 18, 20])


def _tail(start: float, stop: float) -> list[float]:
    """Values of log q from `start` to `stop`, and then ever sparser ones for a few decades."""
    direction = math.copysign(1, stop)
    nodes, step = [start], _FINE
    while (beyond := direction * (nodes[-1] - stop)) < 14:
        step = min(step * 1.06, _TAIL) if beyond < 0 else step * 1.25
        nodes.append(nodes[-1] + direction * step)
    return nodes[1:]


class Spectrum:
    """The wavenumbers for profiles whose features have lengths from `shortest` to `longest`."""

    def __init__(self, shortest: float, longest: float, side: float | None, sharp: bool) -> None:
        lowest = np.empty(0) if side is None else (2 * np.pi / side) ** 2 * _BOX_MODES
        low = math.log(0.05 / longest**2) if side is None else math.log(lowest[-1]) + _FINE
        logs = list(np.arange(low, math.log(2000 / shortest**2), _FINE))
        if side is None:
            logs = _tail(logs[0], math.log(_LOWEST))[::-1] + logs
        if sharp:
            logs += _tail(logs[-1], math.log(_HIGHEST))
        self.q = np.append(lowest, np.exp(logs))
        first, last = (0.1 if sharp else 0.01) / self.q[-1], 30 / self.q[0]
        self.taus = np.exp(np.arange(math.log(first), math.log(max(last, 2)), 0.75 * _FINE))
        self.early = self.taus < 1

        # Each row is divided by its usual size, so that a recovery that has barely begun, or is
        # nearly over, is still fitted to many digits. Sensitivities there depend on it.
        begun = np.sqrt(np.maximum(self.taus, 100 / _HIGHEST)) if sharp else self.taus
        left = 1 / np.clip(self.taus, 1, max(1, 0.01 / max(self.q[0], _LOWEST)))
        self._sizes = np.append(1, np.where(self.early, begun, left))[:, None]
        exponent = -np.outer(self.taus, self.q)
        decay = np.where(self.early[:, None], np.expm1(exponent), np.exp(exponent))
        design = np.vstack([np.ones_like(self.q), decay]) / self._sizes
        norms = np.linalg.norm(design, axis=0)
        u, singular, vt = np.linalg.svd(design / norms, full_matrices=False)
        # The two factors stay apart: their product would lose ten digits to rounding.
        self._project = u.T
        self._solve = vt.T * (singular / (singular**2 + 1e-24)) / norms[:, None]

    def fit(self, start: Array, early: Array, late: Array) -> Array:
        """Weights (q, profile) for the part of each profile's depletion that recovers.

        It is given at τ = 0, as its change by each early τ, and as its value at each late τ.
        """
        return self._solve @ (self._project @ (np.vstack([start, early, late]) / self._sizes))
