"""A model beside its observations and their noise."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from identiflow.arrays import Array
from identiflow.models.model import Model
from identiflow.problem.noise import Noise
from identiflow.problem.noise.correlation import Restriction, whiten
from identiflow.problem.noise.family import Each
from identiflow.problem.noise.likelihood import cost


@dataclass(frozen=True, eq=False)
class Series:
    """One observed output over time."""

    name: str
    rows: slice
    """Which of the model's outputs predict it."""
    times: Array
    observed: Array
    noise: Noise
    offset: float = 0.0
    """Added to the negative log-likelihood: the Jacobian of a transformation of the data."""
    restriction: Restriction | None = None

    @cached_property
    def constant(self) -> float:
        return self.noise.family.constant(self.observed) + self.offset


@dataclass(frozen=True)
class Errors:
    """One series at one point. Derivatives are (slot, point), by natural values."""

    standard: Array
    """(predicted − observed) / sd"""
    rho: float
    mean_slopes: Array
    """d(predicted) / sd"""
    size_slopes: Array
    """d(log sd), with a single column when all points have the same."""
    sd: Each


@dataclass(frozen=True, eq=False)
class Experiment:
    """A model, the study's names for its parameters, and what was observed.

    Its methods take one value for each of its `slots`, on the natural scale.
    """

    name: str
    model: Model
    series: tuple[Series, ...]
    mapping: Mapping[str, str | float] = field(default_factory=dict)
    """For a parameter of the model: the study's name for it, if that differs, or a constant."""
    own_test: Callable[[Array], list[str]] | None = None
    """For data that are no plain series in time, in place of the general tests of the residuals:
    from the model's outputs to a sentence for each way in which they miss the data."""
    resolution: float = 0.0
    """The least change in the objective that fits and profiles need to resolve. An approximate
    model with flat valleys sets it, since following those to their ends would gain nothing."""

    @cached_property
    def slots(self) -> tuple[str | float, ...]:
        """The model's parameters, then those of the noise."""
        return (*(self.mapping.get(name, name) for name in self.model.parameters), *self._noise)

    @cached_property
    def _noise(self) -> dict[str, int]:
        names = dict.fromkeys(name for s in self.series for name in s.noise.parameters)
        return {name: slot for slot, name in enumerate(names, len(self.model.parameters))}

    @cached_property
    def _width(self) -> int:
        return len(self.model.parameters)

    def outputs(self, values: Array) -> Array:
        return self.model.simulate(values[..., : self._width] if self._noise else values)

    def nll(self, outputs: Array, values: Array, restricted: bool) -> Array:
        """The negative log-likelihood of the model's outputs, for one point or a row of each."""
        total: Each = 0.0
        for series in self.series:
            noise, spread = series.noise, self._spread(series, outputs, values)
            terms = noise.family.terms(series.observed, outputs[..., series.rows], spread)
            rho = self._term(noise.correlation, values) if noise.correlation else None
            total += cost(*terms, series.constant, rho, series.restriction if restricted else None)[
                0
            ]
        return np.asarray(total)

    def errors(self, values: Array) -> list[Errors]:
        """Each series' standardised errors and their derivatives."""
        outputs, slopes = self._slopes(values)
        errors = []
        for series in self.series:
            family, mean = series.noise.family, outputs[series.rows]
            spread, size = self._spread_slopes(series, outputs, slopes, values)
            on_mean, on_spread = family.information(mean, spread)
            standard = family.terms(series.observed, mean, spread)[0]
            rho = float(self._term(series.noise.correlation, values))
            means, sizes = slopes[:, series.rows] * on_mean, size * (on_spread / math.sqrt(2))
            errors.append(Errors(standard, rho, means, sizes, 1 / on_mean))
        return errors

    def linearise(self, values: Array) -> tuple[float, Array, Array]:
        """The restricted negative log-likelihood, its gradient, and a root of its curvature.

        With t the log of a point's innovation SD and r its whitened residual, a point costs
        r²/2 + t. The (slot, row) root holds each ∇r and ∇t, so its square is the Gauss-Newton
        curvature, whose expectation is the Fisher matrix.
        """
        outputs, slopes = self._slopes(values)
        total, gradient, root = 0.0, np.zeros(len(values)), []
        for series in self.series:
            value, slope, rows = self._linearise(series, outputs, slopes, values)
            if series.restriction and (weight := series.restriction.weight) != 1:
                slope, rows = weight * slope, [math.sqrt(weight) * row for row in rows]
            total += value
            gradient += slope
            root += rows
        return total, gradient, np.concatenate(root, axis=1)

    def _linearise(
        self, series: Series, outputs: Array, slopes: Array, values: Array
    ) -> tuple[float, Array, list[Array]]:
        noise, reml, mean = series.noise, series.restriction, outputs[series.rows]
        spread, size = self._spread_slopes(series, outputs, slopes, values)
        standard, sizes = noise.family.terms(series.observed, mean, spread)
        by_mean, by_spread, growth = noise.family.slopes(series.observed, mean, spread, standard)
        n, rho = len(mean), float(self._term(noise.correlation, values))
        total, white = cost(
            standard, sizes, series.constant, rho if noise.correlation else None, reml
        )
        jacobian, size = slopes[:, series.rows] * by_mean + size * by_spread, size * growth
        repeats = n / size.shape[1]
        gradient = (reml.kept if reml else 1.0) * repeats * size.sum(axis=1)
        if noise.correlation:
            jacobian = whiten(jacobian, rho)
        if isinstance(noise.correlation, str):
            slot, shrink = self._noise[noise.correlation], rho / (1 - rho * rho)
            jacobian[slot, 1:] = shrink * white[1:] - standard[:-1] / (1 - rho**2) ** 0.5
            gradient[slot] += (reml.slope(rho) if reml else 0.0) - (n - 1) * shrink
            size[slot] = -shrink
        return float(total), gradient + jacobian @ white, [jacobian, math.sqrt(repeats) * size]

    def information(self, values: Array) -> Array:
        """A (row, slot) matrix A whose AᵀA is the Fisher matrix.

        It starts with the whitened sensitivities of the data points. Later rows carry what the
        scatter itself tells, when the noise depends on parameters.
        """
        means, scatter = [], []
        for series, at in zip(self.series, self.errors(values), strict=True):
            n, rho = len(at.standard), at.rho
            means.append(whiten(at.mean_slopes, rho))
            size = np.broadcast_to(at.size_slopes, at.mean_slopes.shape).copy()
            # Whitened point i is u[i] plus a part of u[i-1], so both of their SDs enter.
            lag = np.diff(size, axis=1) * rho
            if isinstance(series.noise.correlation, str):
                slot = self._noise[series.noise.correlation]
                size[slot, 1:] -= rho / (1 - rho * rho)
                lag[slot] += 1
            if n and (size.any() or lag.any()):
                scatter += [math.sqrt(2) * size, lag / math.sqrt(1 - rho * rho)]
        return np.concatenate(means + scatter, axis=1).T

    def sd(self, series: Series, outputs: Array, values: Array) -> Array:
        """The standard deviation of each of a series' points."""
        return np.broadcast_to(self._spread(series, outputs, values), series.observed.shape)

    def _term(self, term: Each | str, values: Array) -> Each:
        if not isinstance(term, str):
            return term
        slot = self._noise[term]
        return values[slot] if values.ndim == 1 else values[:, slot, None]

    def _spread(self, series: Series, outputs: Array, values: Array) -> Each:
        noise = series.noise
        if isinstance(noise.sigma, slice):
            return outputs[..., noise.sigma]
        sigma = self._term(noise.sigma, values)
        if not noise.proportional:
            return sigma
        return np.hypot(sigma, self._term(noise.proportional, values) * outputs[..., series.rows])

    def _slopes(self, values: Array) -> tuple[Array, Array]:
        """The outputs, and their (slot, output) derivatives."""
        outputs, sensitivities = self.model.sensitivities(values[: self._width])
        slopes = np.zeros((len(values), len(outputs)))
        slopes[: self._width] = sensitivities.T
        return outputs, slopes

    def _spread_slopes(
        self, series: Series, outputs: Array, slopes: Array, values: Array
    ) -> tuple[Each, Array]:
        """The spread, and d(log spread), with a single column when all points have the same."""
        noise, predicted = series.noise, outputs[series.rows]
        sd = self._spread(series, outputs, values)
        if isinstance(noise.sigma, slice):
            size = slopes[:, noise.sigma] / sd
        elif noise.proportional:
            share = self._term(noise.proportional, values)
            size = slopes[:, series.rows] * (share * share * predicted / sd**2)
            if isinstance(noise.proportional, str):
                size[self._noise[noise.proportional]] += share * (predicted / sd) ** 2
        else:
            size = np.zeros((len(values), 1))
        if isinstance(noise.sigma, str):
            slot = self._noise[noise.sigma]
            size[slot] += values[slot] / sd**2
        return sd, size
