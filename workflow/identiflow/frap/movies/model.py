"""Diffusion and binding in a cell of any outline, mode by mode.

With uniform binding sites, eq. 1 of Ciocanel et al. (2024) separates over the eigenfunctions of
the cell's Laplacian. In the mode of eigenvalue λ the free and bound pools evolve by

    A(λ) = [[−Dλ − β₂, β₁], [β₂, −β₁]].

A mode's course is linear in its level before the bleach and in each pool's starting amplitude. So
is the response to whatever flows in across an open edge of the view. All of these are fitted by
least squares at each evaluation (Golub and Pereyra 1973), so no bleach shape is ever needed.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from identiflow.arrays import Array, Mask
from identiflow.frap.movies.courses import Courses
from identiflow.frap.solver.kinetics import KINETICS

INFLOW_SPACING = 3.0
"""Inflow is a sum of exponentials in time, whose rates are this factor apart."""
_RIDGE = 1e-10
"""Keeps the normal equations solvable where two pools' courses coincide."""
_STEP = 5e-7
_SLOWEST = 1e-14
"""Stands in for a rate of 0, which would leave the pools' shares undefined."""
_SETS_AT_ONCE = 32


@dataclass(frozen=True)
class _Design:
    """The linear problem at each of several sets of parameters, in units of the noise."""

    own: Array
    """(set, mode, amplitude, point): the courses that each mode scales for itself."""
    driven: Array
    """(set, mode, rate, point): a mode's response to an inflow that decays at each rate."""
    ties: Array
    """(set, amplitude, tie): sums of amplitudes that vanish at the core of the hole."""


class MovieModel:
    """The fitted courses of a movie's modes, one after another, and then log(`outline_factor`).

    That factor multiplies every eigenvalue. As an output, it is held near 1 by an observation.

    Molecules move during the bleach, so stationary ones start with a deeper, sharper hole than
    free ones. `bound_depth` and `immobile_depth` are the depths of their holes at the core, over
    that of the first frame. With `own_starts` the free pool has one starting image and the
    stationary pools have another; without, all the pools' holes differ in depth alone.

    A share `refill` of the hole may vanish at `refill_rate` in all the modes alike, as it does if
    bleached molecules light up again or are slowly exchanged for fresh ones. Where the frames
    still hold their fading, they may also lack a share `blinding` that comes back at that rate.
    """

    accuracy = 1e-5

    def __init__(
        self,
        courses: Courses,
        *,
        kinetics: str,
        immobile: bool,
        fading: bool,
        own_starts: bool,
        refill: bool = False,
    ) -> None:
        self.courses = courses
        self.kinetics = KINETICS[kinetics]
        self._two_images = own_starts and bool(self.kinetics.sites or immobile)
        present = {
            "immobile": immobile,
            "bound_depth": bool(self.kinetics.sites),
            "immobile_depth": immobile,
            "fading": fading,
            "refill": refill,
            "blinding": refill and fading,
            "refill_rate": refill,
            "outline_factor": True,
        }
        self.parameters = (*self.kinetics.parameters, *(name for name in present if present[name]))
        self.amplitudes = len(courses.eigenvalues) * (2 if self._two_images else 1)
        """How many starting amplitudes are fitted."""

        self._after = (courses.times >= 0).astype(float)
        self._elapsed = np.maximum(courses.times, 0)
        self._data = courses.observed / courses.sd
        self._ridge = _RIDGE * float(np.sum(courses.point_noise**-2))
        core = courses.core * courses.mode_noise
        self._core = core / np.linalg.norm(core)
        self._inflow = courses.inflow / courses.mode_noise[:, None] * courses.mode_noise.min()
        first, last = self._elapsed[self._elapsed > 0][[0, -1]]
        count = round(np.log(last / first) / np.log(INFLOW_SPACING)) + 1
        self._inflow_rates = np.r_[0.0, np.geomspace(1.5 / last, 1 / first, count)]
        if not courses.inflow.size:
            self._inflow_rates = np.empty(0)

    def sharpened(self) -> Self:
        return self

    def simulate(self, values: Array) -> Array:
        sets = np.array(values, dtype=float, ndmin=2)
        outputs = np.full((len(sets), self._data.size + 1), np.nan)
        (valid,) = np.nonzero(self._valid(sets))
        for start in range(0, len(valid), _SETS_AT_ONCE):
            rows = valid[start : start + _SETS_AT_ONCE]
            design = self._design(sets[rows])
            solution = self._equations(design).solve(*self._pull(design))
            outputs[rows] = self._outputs(sets[rows], self._fitted(design, *solution))
        return outputs[0] if values.ndim == 1 else outputs

    def sensitivities(self, values: Array) -> tuple[Array, Array]:
        """By forward differences. The amplitudes at each neighbouring point come from one Newton
        step with the equations of the given one, which is exact to first order."""
        if not self._valid(values[None])[0]:
            return self.simulate(values), np.full((self._data.size + 1, len(values)), np.nan)
        floors = {
            "immobile": 0.1,
            "refill": 0.1,
            "blinding": 0.1,
            "fading": 1 / self.courses.frames[-1],
        }
        least = [floors.get(name, 10 * _SLOWEST) for name in self.parameters]
        steps = _STEP * np.maximum(np.abs(values), least)[:-1]
        sets = values + np.vstack(
            [np.zeros(len(values)), np.eye(len(values))[:-1] * steps[:, None]]
        )
        around = self._design(sets)
        here = _Design(around.own[:1], around.driven[:1], around.ties[:1])
        equations = self._equations(here)
        solution = equations.solve(*self._pull(here))
        change = equations.solve(*self._pull(around, solution))
        outputs = self._outputs(sets, self._fitted(around, *map(np.add, solution, change)))
        slopes = (outputs[1:] - outputs[0]) / steps[:, None]
        # The outline's factor, which comes last, acts on the courses just as D does.
        of_factor = np.r_[slopes[0, :-1] * values[0], 1] / values[-1]
        return outputs[0], np.vstack([slopes, of_factor]).T

    def _equations(self, design: _Design) -> "_Equations":
        return _Equations(design, self._core, self._inflow, self._ridge)

    def _valid(self, sets: Array) -> Mask:
        rates = sets[:, : len(self.kinetics.parameters)]
        return np.isfinite(sets).all(axis=1) & (rates >= 0).all(axis=1) & (sets[:, -1] > 0)

    def _outputs(self, sets: Array, fitted: Array) -> Array:
        return np.c_[(fitted * self.courses.sd).reshape(len(sets), -1), np.log(sets[:, -1])]

    def _design(self, sets: Array) -> _Design:
        value = dict(zip(self.parameters, sets.T, strict=True))
        sites = len(self.kinetics.sites)
        site_rates = np.maximum(sets[:, 1 : 1 + 2 * sites], _SLOWEST)
        spreading = np.outer(value["D"] * value["outline_factor"], self.courses.eigenvalues)
        shares, rates, mix = _relaxation(spreading, site_rates[:, ::2], site_rates[:, 1::2])
        decays = np.exp(-np.minimum(rates[..., None] * self._elapsed, 50)) * self._after
        pools = mix @ decays
        driven = self._driven(rates, mix[:, :, 0], decays)

        # Each stationary pool's share of the hole at its core.
        still = shares[:, 1:] * value.get("bound_depth", np.ones(len(sets)))[:, None]
        if "immobile" in value:
            stuck = value["immobile"][:, None]
            still = np.hstack([still * (1 - stuck), stuck * value["immobile_depth"][:, None]])
            pools = np.concatenate([pools, np.broadcast_to(self._after, pools[:, :, :1].shape)], 2)
        held = still.sum(axis=1, keepdims=True)
        if self._two_images:
            mixture = still / held if still.shape[1] > 1 else np.ones_like(still)
            pools = np.concatenate([pools[:, :, :1], mixture[:, None, None] @ pools[:, :, 1:]], 2)
            ties = np.hstack([-held, 1 - held, 0 * held])[..., None]
        else:
            pools = np.hstack([1 - held, still])[:, None, None] @ pools
            ties = np.zeros((len(sets), 2, 0))

        each = {name: values[:, None, None, None] for name, values in value.items()}
        weight = np.exp(-each.get("fading", 0) * self.courses.frames) / self.courses.point_noise
        if "refill" in each:
            waning = np.exp(-each["refill_rate"] * self._elapsed) * self._after
            # The uniform mode of a closed cell was divided by itself.
            pools[:, 0 if self._inflow.size else 1 :] *= 1 - each["refill"] * (1 - waning)
            weight = weight * (1 - each.get("blinding", 0) * waning)
        own = np.concatenate([pools, np.ones_like(pools[:, :, :1])], axis=2)
        return _Design(own * weight, driven * weight, ties)

    def _driven(self, rates: Array, free: Array, decays: Array) -> Array:
        """The free pool's course, Σ free·exp(−rate t), convolved with each exp(−μt)."""
        mu = self._inflow_rates[:, None]
        if not mu.size:
            return decays[:, :, :0]
        span = self._elapsed[-1]
        gap = rates[:, :, None, :] - mu
        factors = free[:, :, None, :] / np.where(np.abs(gap) * span < 1e-7, np.inf, gap)
        inflows = np.exp(-mu * self._elapsed) * self._after
        driven = factors.sum(axis=-1, keepdims=True) * inflows - factors @ decays
        resonant = np.sum(free[:, :, None, :] * (np.abs(gap) * span < 1e-7), axis=-1, keepdims=True)
        return (driven + resonant * self._elapsed * inflows) * (mu + 1 / span)

    def _fitted(self, design: _Design, amplitudes: Array, common: Array) -> Array:
        fitted = amplitudes[:, :, None, :] @ design.own
        if patterns := self._inflow.shape[1]:
            flows = common[:, design.ties.shape[2] :].reshape(len(common), patterns, -1)
            fitted += (self._inflow @ flows)[:, :, None, :] @ design.driven
        return fitted[:, :, 0]

    def _pull(
        self, design: _Design, solution: tuple[Array, Array] | None = None
    ) -> tuple[Array, Array]:
        """What the normal equations lack at a solution, or at zero: for the modes' own
        amplitudes, and for the unknowns that they have in common."""
        ties = design.ties.shape[2]
        residuals = self._data - self._fitted(design, *solution) if solution else self._data
        own = (design.own @ residuals[..., None])[..., 0]
        flows = self._inflow.T @ (design.driven @ residuals[..., None])[..., 0]
        common = np.hstack([np.zeros((len(own), ties)), flows.reshape(len(own), -1)])
        if solution:
            amplitudes, multipliers = solution[0], solution[1][:, :ties, None]
            own -= self._core[:, None] * (design.ties @ multipliers).mT
            own -= self._ridge * amplitudes
            common -= self._ridge * solution[1]
            common[:, :ties] = -((self._core @ amplitudes)[:, None] @ design.ties)[:, 0]
        return own, common


class _Equations:
    """The normal equations, with each mode's own amplitudes eliminated (a Schur complement).

    The unknowns in common are a Lagrange multiplier for each tie, and then the inflows.
    """

    def __init__(self, design: _Design, core: Array, inflow: Array, ridge: float) -> None:
        own, driven, ties = design.own, design.driven, design.ties.shape[2]
        sets, modes, count = own.shape[:3]
        gram = own @ own.mT
        # The inverse of the Cholesky factor loses half as many digits as that of the matrix.
        self.root = np.linalg.inv(np.linalg.cholesky(gram + ridge * np.eye(count)))
        crossed = inflow[:, None, :, None] * (own @ driven.mT)[:, :, :, None, :]
        coupling = np.concatenate(
            [core[:, None, None] * design.ties[:, None], crossed.reshape(sets, modes, count, -1)], 3
        )
        size = coupling.shape[3]
        self.reduced = (self.root @ coupling).reshape(sets, modes * count, size)
        self.schur = -self.reduced.mT @ self.reduced
        if inflow.size:
            patterns, rates = inflow.shape[1], driven.shape[2]
            pairs = (inflow[:, :, None] * inflow[:, None, :]).reshape(modes, -1)
            block = pairs.T @ (driven @ driven.mT).reshape(sets, modes, -1)
            block = block.reshape(sets, patterns, patterns, rates, rates).swapaxes(2, 3)
            block = block.reshape(sets, size - ties, size - ties)
            self.schur[:, ties:, ties:] += block + ridge * np.eye(size - ties)

    def solve(self, own: Array, common: Array) -> tuple[Array, Array]:
        own = self.root @ own[..., None]
        rest = common - (own.reshape(len(own), 1, -1) @ self.reduced)[:, 0]
        if len(self.schur) == 1:
            common = np.linalg.solve(self.schur[0], rest.T).T
        else:
            common = np.linalg.solve(self.schur, rest[..., None])[..., 0]
        own = own - (self.reduced @ common[..., None]).reshape(own.shape)
        return (self.root.mT @ own)[..., 0], common


def _relaxation(spreading: Array, off: Array, on: Array) -> tuple[Array, Array, Array]:
    """The pools' shares at equilibrium (set, pool), each mode's rates (set, mode, rate), and how
    much of a unit start in each pool decays at each rate (set, mode, pool, rate).

    `spreading` is Dλ. Scaling each pool by the root of its share makes A(λ) symmetric.
    """
    shares = np.hstack([np.ones((len(on), 1)), on / off])
    shares /= shares.sum(axis=1, keepdims=True)
    sites = np.arange(1, shares.shape[1])
    matrix = np.zeros((*spreading.shape, shares.shape[1], shares.shape[1]))
    matrix[..., 0, 0] = spreading + on.sum(axis=1, keepdims=True)
    matrix[..., sites, sites] = off[:, None]
    matrix[..., sites, 0] = -np.sqrt(on * off)[:, None]
    rates, vectors = np.linalg.eigh(matrix)
    root = np.sqrt(shares)[:, None, :, None]
    return shares, rates, vectors / root * np.sum(vectors * root, axis=2, keepdims=True)
