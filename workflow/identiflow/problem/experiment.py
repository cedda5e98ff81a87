"""A model beside its observations and their noise."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from identiflow.arrays import Array
from identiflow.models.model import Model
from identiflow.problem.noise import Noise
from identiflow.problem.noise.censored import Censored
from identiflow.problem.noise.correlation import Restriction, whiten
from identiflow.problem.noise.family import Each
from identiflow.problem.noise.likelihood import cost

Contest = tuple[tuple[str, ...], tuple[float, ...]]
"""What the series that share a choice of noise have in common: its parameters and handicaps."""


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

    @property
    def counted(self) -> int:
        """How many of its points were measured, and not censored."""
        return self.noise.family.counted(self.observed)

    @property
    def censored(self) -> Array | None:
        """−1 for a value under its limit, +1 for one over it, and else 0; or None."""
        family = self.noise.family
        return family.sides if isinstance(family, Censored) else None

    @cached_property
    def contenders(self) -> tuple["Series", ...]:
        """The series under its own noise and then under each rival; none if there is no contest."""
        if not self.noise.rivals:
            return ()
        return (self, *(replace(self, noise=rival) for rival in self.noise.rivals))

    def under(self, place: int) -> "Series":
        """With only that contender's noise, or with its own if it has fewer."""
        noise = self.contenders[place].noise if place < len(self.contenders) else self.noise
        return replace(self, noise=replace(noise, rivals=()))

    @cached_property
    def contest(self) -> Contest:
        restricted = self.restriction is not None
        return self.noise.parameters, tuple(s.noise.handicaps[restricted] for s in self.contenders)

    def continued_by(self, other: "Series") -> "Series | None":
        """The two as one, if they are adjacent outputs with independent errors, whose sizes are
        known or are one parameter."""
        for own in (self, other):
            noise = own.noise
            if own.restriction or noise.correlation or noise.rivals or own.censored is not None:
                return None
            if own.rows.step:
                return None
        sigma, other_sigma = self.noise.sigma, other.noise.sigma
        if isinstance(sigma, np.ndarray) and isinstance(other_sigma, np.ndarray):
            sigma = np.concatenate([sigma, other_sigma])
        elif not (isinstance(sigma, str) and isinstance(other_sigma, str) and sigma == other_sigma):
            return None
        alike = replace(self.noise, sigma=1.0) == replace(other.noise, sigma=1.0)
        if not alike or self.rows.stop != other.rows.start:
            return None
        times, observed = np.hstack([(own.times, own.observed) for own in (self, other)])
        rows, offset = slice(self.rows.start, other.rows.stop), self.offset + other.offset
        return Series(self.name, rows, times, observed, replace(self.noise, sigma=sigma), offset)

    @cached_property
    def weight(self) -> float:
        """Of its term in the objective."""
        return self.noise.weight * (self.restriction.weight if self.restriction else 1.0)


@dataclass(frozen=True)
class Errors:
    """One series at one point. Derivatives are (slot, point), by natural values."""

    standard: Array
    """The family's residual r, which for normal errors is (predicted − observed) / sd."""
    rho: float
    mean_slopes: Array
    """d(predicted) / sd"""
    size_slopes: Array
    """d(log sd), with a single column when all points have the same."""
    sd: Each
    mean: Array
    spread: Each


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

    @cached_property
    def _pooled(self) -> list[Series]:
        """The same likelihood in fewer series, since a short one costs as much as a long one."""
        pooled = list(self.series[:1])
        for series in self.series[1:]:
            both = pooled[-1].continued_by(series)
            pooled[-1:] = [both] if both else [pooled[-1], series]
        return pooled

    def outputs(self, values: Array) -> Array:
        return self.model.simulate(values[..., : self._width] if self._noise else values)

    def nll(self, outputs: Array, values: Array, restricted: bool) -> Array:
        """The negative log-likelihood of the model's outputs, for one point or a row of each.

        If it is `restricted`, series that have contenders are left out, for the problem to add.
        """
        total: Each = 0.0
        for series in self._pooled:
            if not (restricted and series.contenders):
                total = total + self.cost(series, outputs, values, restricted)
        return np.asarray(total)

    def cost(self, series: Series, outputs: Array, values: Array, restricted: bool) -> Array:
        """One series' term of the objective if `restricted`, and else of the plain likelihood."""
        noise, spread = series.noise, self.spread(series, outputs, values)
        family = noise.family if restricted else noise.family.exact()
        terms = family.terms(series.observed, outputs[..., series.rows], spread)
        rho = self._term(noise.correlation, values) if noise.correlation else None
        if restricted:
            return series.weight * cost(*terms, series.constant, rho, series.restriction)[0]
        return cost(*terms, series.constant, rho, None)[0]

    def errors(self, values: Array) -> list[Errors]:
        """Each series' standardised errors and their derivatives."""
        outputs, slopes = self.sensitivities(values)
        errors = []
        for series in self.series:
            family, mean = series.noise.family, outputs[series.rows]
            spread, size = self.spread_slopes(series, outputs, slopes, values)
            on_mean, on_spread = family.information(mean, spread)
            standard = family.terms(series.observed, mean, spread)[0]
            rho = float(self._term(series.noise.correlation, values))
            means, sizes = slopes[:, series.rows] * on_mean, size * (on_spread / math.sqrt(2))
            errors.append(
                Errors(standard, rho, means, sizes, family.sd(mean, spread), mean, spread)
            )
        return errors

    def linearise(
        self, values: Array, outputs: Array, slopes: Array, taken: Mapping[Contest, int]
    ) -> tuple[float, Array, Array]:
        """The restricted negative log-likelihood, its gradient, and a root of its curvature.

        With t the log of a point's innovation SD and r its whitened residual, a point costs
        r²/2 + t. The (slot, row) root holds each ∇r and ∇t, so its square is the Gauss-Newton
        curvature, whose expectation is the Fisher matrix.

        `outputs` and `slopes` are from `sensitivities`, and `taken` says which contender counts.
        """
        total, gradient, root = 0.0, np.zeros(len(values)), []
        for own in self._pooled:
            series = own.contenders[taken[own.contest]] if own.contenders else own
            value, slope, rows = self._linearise(series, outputs, slopes, values)
            if (weight := series.weight) != 1:
                value, slope = weight * value, weight * slope
                rows = [math.sqrt(weight) * row for row in rows]
            total += value
            gradient += slope
            root += rows
        return total, gradient, np.concatenate(root, axis=1)

    def _linearise(
        self, series: Series, outputs: Array, slopes: Array, values: Array
    ) -> tuple[float, Array, list[Array]]:
        noise, reml, mean = series.noise, series.restriction, outputs[series.rows]
        spread, size = self.spread_slopes(series, outputs, slopes, values)
        standard, sizes = noise.family.terms(series.observed, mean, spread)
        by_mean, by_spread, growth = noise.family.slopes(series.observed, mean, spread, standard)
        n, rho = len(mean), float(self._term(noise.correlation, values))
        total, white = cost(
            standard, sizes, series.constant, rho if noise.correlation else None, reml
        )
        scatter, size = size * by_spread, size * growth
        jacobian = slopes[:, series.rows] * by_mean + scatter
        repeats = n / size.shape[1]
        gradient = (reml.kept if reml else 1.0) * repeats * size.sum(axis=1)
        if noise.correlation:
            jacobian = whiten(jacobian, rho)
        if isinstance(noise.correlation, str):
            slot, shrink = self._noise[noise.correlation], rho / (1 - rho * rho)
            jacobian[slot, 1:] = shrink * white[1:] - standard[:-1] / (1 - rho**2) ** 0.5
            gradient[slot] += (reml.slope(rho) if reml else 0.0) - (n - 1) * shrink
            size[slot] = -shrink
        gradient += jacobian @ white
        if (stiffness := noise.family.stiffness(spread, standard, by_mean)) is not None:
            jacobian = slopes[:, series.rows] * stiffness + scatter
        return float(total), gradient, [jacobian, math.sqrt(repeats) * size]

    def information(self, values: Array) -> Array:
        """A (row, slot) matrix A whose AᵀA is the Fisher matrix.

        It starts with the whitened sensitivities of the data points. Later rows carry what the
        scatter itself tells, when the noise depends on parameters.
        """
        means, scatter = [], []
        for series, at in zip(self.series, self.errors(values), strict=True):
            n, rho, share = len(at.standard), at.rho, math.sqrt(series.noise.weight)
            means.append(share * whiten(at.mean_slopes, rho))
            size = np.broadcast_to(at.size_slopes, at.mean_slopes.shape).copy()
            # Whitened point i is u[i] plus a part of u[i-1], so both of their SDs enter.
            lag = np.diff(size, axis=1) * rho
            if isinstance(series.noise.correlation, str):
                slot = self._noise[series.noise.correlation]
                size[slot, 1:] -= rho / (1 - rho * rho)
                lag[slot] += 1
            if n and (size.any() or lag.any()):
                scatter += [share * math.sqrt(2) * size, share * lag / math.sqrt(1 - rho * rho)]
        return np.concatenate(means + scatter, axis=1).T

    def sd(self, series: Series, outputs: Array, values: Array) -> Array:
        """The SD of each of a series' points, or that of normal errors which tell as much."""
        sd = series.noise.family.sd(outputs[series.rows], self.spread(series, outputs, values))
        return np.broadcast_to(sd, series.observed.shape)

    def scores(self, series: Series, outputs: Array, values: Array) -> Array:
        """The data minus the predictions, on the common scale of a standard normal."""
        spread = self.spread(series, outputs, values)
        return series.noise.family.scores(series.observed, outputs[series.rows], spread)

    def _term(self, term: Each | str, values: Array) -> Each:
        if not isinstance(term, str):
            return term
        slot = self._noise[term]
        return values[slot] if values.ndim == 1 else values[:, slot, None]

    def spread(self, series: Series, outputs: Array, values: Array) -> Each:
        """The spread of a series' family, for one point or a row of each."""
        noise = series.noise
        if isinstance(noise.sigma, slice):
            return outputs[..., noise.sigma]
        sigma = self._term(noise.sigma, values)
        if noise.proportional:
            share = self._term(noise.proportional, values)
            sigma = np.hypot(sigma, share * outputs[..., series.rows])
        return sigma * self._term(noise.factor, values) if noise.factor else sigma

    def sensitivities(self, values: Array) -> tuple[Array, Array]:
        """The outputs, and their (slot, output) derivatives."""
        outputs, sensitivities = self.model.sensitivities(values[: self._width])
        slopes = np.zeros((len(values), len(outputs)))
        slopes[: self._width] = sensitivities.T
        return outputs, slopes

    def spread_slopes(
        self, series: Series, outputs: Array, slopes: Array, values: Array
    ) -> tuple[Each, Array]:
        """The spread, and d(log spread), with a single column when all points have the same."""
        noise, predicted = series.noise, outputs[series.rows]
        spread = self.spread(series, outputs, values)
        factor = self._term(noise.factor or 1.0, values)
        sd = spread / factor if noise.factor else spread
        if isinstance(noise.sigma, slice):
            size = slopes[:, noise.sigma] / sd
        elif noise.proportional:
            share = self._term(noise.proportional, values)
            sd = np.where(sd, sd, np.inf)  # a certain zero has no spread, and no slope either
            size = slopes[:, series.rows] * (share * share * (predicted / sd) / sd)
            if isinstance(noise.proportional, str):
                size[self._noise[noise.proportional]] += share * (predicted / sd) ** 2
        else:
            size = np.zeros((len(values), 1))
        if isinstance(noise.sigma, str):
            slot = self._noise[noise.sigma]
            size[slot] += values[slot] / sd**2
        if noise.factor:
            size[self._noise[noise.factor]] += 1 / factor
        return spread, size
