"""Errors that are correlated from one point to the next, AR(1), and what a fit absorbs of them."""

from dataclasses import dataclass, field

import numpy as np

from identiflow.arrays import Array

FEWEST_FOR_CORRELATION = 12
"""A shorter series cannot tell a correlation from misfit, so none is estimated unasked."""


@dataclass(frozen=True)
class Restriction:
    """The REML term ½ log det(JᵀV⁻¹J) of one series, with J frozen at a good fit.

    A fit absorbs part of the noise, most of all its slow part, so plain maximum likelihood finds
    too small a size and correlation, and too narrow intervals. Column z of the basis that the
    fit absorbs has zᵀR⁻¹z = (total − 2ρ·lagged + ρ²·inner) / (1 − ρ²), and counts by its leverage.
    """

    leverage: Array
    total: Array = field(repr=False)
    lagged: Array = field(repr=False)
    inner: Array = field(repr=False)
    kept: float
    """The share of the series' degrees of freedom that the fit leaves."""
    weight: float = 1.0
    """Multiplies the series' whole term of the objective, to allow for few degrees of freedom."""

    @classmethod
    def of(cls, basis: Array, rho: float, counted: int) -> "Restriction":
        """From standardised sensitivities, scaled to be orthonormal over all whitened series.

        `counted` is the number of points that tell of the spread.
        """
        lag = basis[1:].T @ basis[:-1]
        basis = basis @ np.linalg.eigh(lag + lag.T)[1]
        leverage = np.sum(whiten(basis.T, rho) ** 2, axis=1)
        absorbed = leverage > 1e-9
        z = basis[:, absorbed] / np.sqrt(leverage[absorbed])
        total = np.sum(z * z, axis=0)
        inner = total - z[0] ** 2 - z[-1] ** 2
        kept = max(1 - leverage[absorbed].sum() / max(counted, 1), 0.0)
        return cls(leverage[absorbed], total, np.sum(z[1:] * z[:-1], axis=0), inner, kept)

    def value(self, rho: float | Array) -> Array:
        """The part that depends on the correlation. A column of correlations gives one each."""
        form = (self.total + rho * (rho * self.inner - 2 * self.lagged)) / (1 - rho * rho)
        return np.log(form) @ self.leverage / 2

    def slope(self, rho: float) -> float:
        form = self.total + rho * (rho * self.inner - 2 * self.lagged)
        return float(((rho * self.inner - self.lagged) / form + rho / (1 - rho**2)) @ self.leverage)


def whiten(errors: Array, rho: float | Array) -> Array:
    """Turns AR(1) errors of unit variance, along the last axis, into independent ones."""
    white = errors.copy()
    white[..., 1:] -= rho * errors[..., :-1]
    white[..., 1:] /= np.sqrt(1 - rho * rho)
    return white


def draw(sd: Array, rho: float, rng: np.random.Generator) -> Array:
    """Random errors with these standard deviations and lag-one correlation."""
    errors = rng.standard_normal(len(sd))
    for i in range(1, len(errors)):
        errors[i] = rho * errors[i - 1] + np.sqrt(1 - rho * rho) * errors[i]
    return sd * errors
