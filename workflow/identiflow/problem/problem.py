"""Experiments and parameters, joined into the one likelihood that every method sees."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from identiflow.arrays import Array, Indices, Mask
from identiflow.errors import InputError, suggestion
from identiflow.problem.contest import contests
from identiflow.problem.experiment import Errors, Experiment, Series
from identiflow.problem.linearisation import Linearisation, add_up, stack
from identiflow.problem.parameters import Parameter, Scales
from identiflow.problem.quantity import Quantity
from identiflow.problem.reml import Part, restrict

DENSE_LIMIT = 80
"""Above this many free parameters, a curvature that is mostly zeros is kept in sparse blocks."""


@dataclass(frozen=True)
class _Wiring:
    """Where an experiment's slots come from, and which free parameters they reach."""

    experiment: Experiment
    sources: Indices
    columns: Indices
    route: Array


class Problem:
    """A list of experiments that share parameters.

    Methods work on `x`, the coordinates of the free parameters in the order of `names`, between
    `lower` and `upper`. Where a method says so, `x` may hold one point in each row.
    """

    def __init__(
        self,
        parameters: Sequence[Parameter],
        experiments: Sequence[Experiment],
        quantities: Sequence[Quantity] = (),
        exact: bool = False,
        twins: Sequence[Sequence[str]] = (),
    ) -> None:
        self.parameters = tuple(parameters)
        self.experiments = tuple(experiments)
        self.quantities = tuple(quantities)
        self.exact = exact
        """The data are the model's own at `start`, without noise, so `start` is the estimate."""
        self.twins = tuple(twins)
        """Groups of parameters that can trade values with no effect, as two binding sites can."""

        self.free = tuple(p for p in parameters if not p.fixed)
        self.names = tuple(p.name for p in self.free)
        self.scales = Scales(self.free)
        self.start, self.lower, self.upper = self.scales.coordinates(
            np.array([(p.start, p.lower, p.upper) for p in self.free]).reshape(-1, 3).T
        )
        linear = np.array([p.scale == "linear" for p in self.free], dtype=bool)
        self.widths: Array = np.where(linear, (self.upper - self.lower) / 4, 1.0)
        """For each coordinate, a step as bold as a factor of e is on the log scale."""
        self.of_noise: Mask = np.array([p.role == "noise" for p in self.free], dtype=bool)
        self.accuracy = max(e.model.accuracy for e in experiments)
        self.resolution = max(e.resolution for e in experiments)

        constants = {s: None for e in experiments for s in e.slots if not isinstance(s, str)}
        self._values = np.array([*(p.value for p in parameters), *constants], dtype=float)
        self._position = {s: i for i, s in enumerate([*(p.name for p in parameters), *constants])}
        self._free = np.array([self._position[name] for name in self.names], dtype=np.intp)
        self._column = {name: i for i, name in enumerate(self.names)}
        self._wiring = [self._wire(experiment) for experiment in experiments]
        self._priors = [(i, p.prior) for i, p in enumerate(self.free) if p.prior and p.informed]
        self._twins = self._swappable()
        self._contested = any(s.contenders for e in experiments for s in e.series)
        entries = sum(len(wiring.columns) ** 2 for wiring in self._wiring)
        self._sparse = len(self.free) > DENSE_LIMIT and entries < len(self.free) ** 2 / 2

    def _swappable(self) -> Indices:
        """The twins' columns, unless fixed values, bounds or priors already tell them apart."""
        columns = np.array(
            [[self._column.get(n, -1) for n in twin] for twin in self.twins], np.intp
        )
        alike = columns.size and columns.min() >= 0
        alike = alike and not np.ptp([self.lower[columns], self.upper[columns]], axis=1).any()
        return (
            columns if alike and not any(self.free[i].prior for i in columns.flat) else columns[:0]
        )

    def _wire(self, experiment: Experiment) -> _Wiring:
        reached = [self._column.get(s, -1) if isinstance(s, str) else -1 for s in experiment.slots]
        columns = np.array(sorted(set(reached) - {-1}), dtype=np.intp)
        sources = np.array([self._position[s] for s in experiment.slots], dtype=np.intp)
        return _Wiring(experiment, sources, columns, np.equal.outer(reached, columns).astype(float))

    # By name, on the natural scale: for users.

    def simulate(self, values: Mapping[str, ArrayLike] | None = None) -> Array:
        """The prediction for each data point. Arrays of values give a row for each set."""
        return self._predict(self._named(values or {}))

    def nll(self, values: Mapping[str, ArrayLike] | None = None) -> float | Array:
        """The negative log-likelihood, with its constants and without any prior."""
        nll = self._nll(self._named(values or {}), restricted=False)
        return nll if nll.ndim else float(nll)

    @property
    def observed(self) -> Array:
        return np.concatenate([s.observed for e in self.experiments for s in e.series])

    @property
    def used(self) -> list[str]:
        """The free parameters, without any that the observed part of the model never takes."""
        slots = {slot for experiment in self.experiments for slot in experiment.slots}
        return [name for name in self.names if name in slots]

    def values(self, x: Array) -> dict[str, float]:
        """Every parameter's natural value, fixed ones included."""
        return {p.name: float(v) for p, v in zip(self.parameters, self._all(x), strict=False)}

    def _named(self, values: Mapping[str, ArrayLike]) -> Array:
        shapes = [np.shape(v) for v in values.values() if not isinstance(v, float | int)]
        shape = np.broadcast_shapes(*shapes) if shapes else ()
        if len(shape) > 1:
            raise InputError("give each parameter one number or a one-dimensional array")
        full = np.tile(self._values, (*shape, 1)) if shape else self._values.copy()
        for name, value in values.items():
            if name not in self._position:
                known = [p.name for p in self.parameters]
                raise InputError(f"unknown parameter '{name}'; {suggestion(name, known)}")
            full[..., self._position[name]] = value
        return full

    # By coordinates: for methods.

    def natural(self, x: Array) -> Array:
        """The free parameters' natural values, for one point or a row of each."""
        return self.scales.natural(x)

    def coordinates(self, values: Array) -> Array:
        """The inverse of `natural`. A value on a bound stays exactly on it, despite rounding."""
        x, slack = self.scales.coordinates(values), 1e-13 * self.widths
        x = np.where(x < self.lower + slack, self.lower, x)
        return np.where(x > self.upper - slack, self.upper, x)

    def relabel(self, x: Array) -> Array:
        """Of the points that differ only by swapping `twins`, the one ordered as `start` is."""
        if not self._twins.size:
            return x
        relabelled, leads = x.copy(), self._twins[:, 0]
        order = np.argsort(self.start[leads], kind="stable")
        relabelled[self._twins[order]] = x[self._twins[np.argsort(x[leads], kind="stable")]]
        return relabelled

    def in_order(self, x: Array) -> Mask:
        """For each row, whether `relabel` would leave it as it is."""
        if not self._twins.size:
            return np.ones(len(x), dtype=bool)
        leads = self._twins[:, 0]
        ranked = x[:, leads[np.argsort(self.start[leads], kind="stable")]]
        return np.asarray((ranked[:, 1:] >= ranked[:, :-1]).all(axis=1))

    def predict(self, x: Array) -> Array:
        """The prediction for each data point, for one point or a row of each."""
        return self._predict(self._all(x))

    def objective(self, x: Array, outputs: Sequence[Array] = ()) -> Array:
        """What methods minimise, for one point or a row of each; infinite where the model fails.

        It is the negative log-likelihood, plus any priors' penalties and any REML term. A caller
        that already has each experiment's `outputs` at `x` may pass them.
        """
        full = self._all(x)
        if self._contested:
            each = self.each(x)
            outputs = outputs or [experiment.outputs(values) for experiment, values in each]
        total = self._nll(full, restricted=True, known=outputs)
        if self._contested:
            total = total + sum(cost.min(axis=-1) for cost in contests(each, outputs).values())
        for column, prior in self._priors:
            total = total + prior.penalty(full[..., self._free[column]])
        return np.fmin(total, np.inf)

    def linearise(self, x: Array) -> Linearisation:
        """The objective at one point, with its gradient and Gauss-Newton curvature."""
        full = self._all(x)
        values = full[self._free]
        stretch = self.scales.stretch(values)
        total, gradient, roots = 0.0, np.zeros(len(x)), []
        solved, taken = [], {}
        if self._contested:
            each = self.each(x)
            solved = [experiment.sensitivities(own) for experiment, own in each]
            for contest, costs in contests(each, [outputs for outputs, _ in solved]).items():
                taken[contest] = int(costs.argmin())
                total += contest[1][taken[contest]]
        for i, wiring in enumerate(self._wiring):
            own = full[wiring.sources]
            outputs, slopes = solved[i] if solved else wiring.experiment.sensitivities(own)
            value, slope, root = wiring.experiment.linearise(own, outputs, slopes, taken)
            route = wiring.route * stretch[wiring.columns]
            total += value
            gradient[wiring.columns] += slope @ route
            roots.append((wiring.columns, route.T @ root))
            if not math.isfinite(total):
                break
        bends = np.zeros(len(x))
        for column, prior in self._priors:
            pull, bend = prior.derivatives(values[column])
            total += float(prior.penalty(values[column]))
            gradient[column] += pull * stretch[column]
            bends[column] = bend * stretch[column] ** 2
        curvature = add_up(roots, bends, self._sparse)
        if not math.isfinite(total + curvature.diagonal().sum()):
            total = math.inf

        def stacked() -> Array:
            return np.vstack([stack(roots, len(x)), np.diag(np.sqrt(bends))[bends > 0]])

        return Linearisation(total, gradient, curvature, None if self._sparse else stacked)

    def information(self, x: Array) -> Array:
        """A (row, coordinate) matrix A whose AᵀA is the data's Fisher matrix.

        Ranks come from its singular values, since forming AᵀA would square the gap between them.
        NaN where the model fails.
        """
        full = self._all(x)
        stretch = self.scales.stretch(full[self._free])
        blocks = []
        for wiring in self._wiring:
            block = wiring.experiment.information(full[wiring.sources]) @ wiring.route
            if len(self._wiring) > 1 and np.isfinite(block).all():
                block = np.asarray(np.linalg.qr(block, mode="r"))  # the same AᵀA in fewer rows
            blocks.append((wiring.columns, (block * stretch[wiring.columns]).T))
        return stack(blocks, len(x))

    def sensitivities(self, x: Array) -> Iterator[tuple[str, Series, Errors, Indices, Array]]:
        """Each series with its experiment's name and its errors, then the coordinates that it
        depends on and the (coordinate, point) slopes of its predictions, in SDs."""
        stretch = self.scales.stretch(self.natural(x))
        for wiring, (experiment, values) in zip(self._wiring, self.each(x), strict=True):
            route = wiring.route * stretch[wiring.columns]
            for series, at in zip(experiment.series, experiment.errors(values), strict=True):
                yield experiment.name, series, at, wiring.columns, route.T @ at.mean_slopes

    def derive(self, quantity: Quantity, x: Array) -> tuple[float, Array]:
        """A quantity's natural value, and its gradient by the coordinates."""
        full = self._all(x)
        sources = [self._position[name] for name in quantity.formula.inputs]
        value, slopes = quantity.formula(full[sources])
        gradient = np.zeros(len(full))
        gradient[sources] = slopes
        return float(value), gradient[self._free] * self.scales.stretch(full[self._free])

    def each(self, x: Array) -> list[tuple[Experiment, Array]]:
        """Each experiment, with the values of its slots at one point or a row of each."""
        full = self._all(x)
        return [(w.experiment, full.take(w.sources, axis=-1)) for w in self._wiring]

    # New problems.

    def fix(self, values: Mapping[str, float]) -> "Problem":
        """The problem with these parameters held at these natural values."""
        held = [
            replace(p, value=values[p.name], fixed=True) if p.name in values else p
            for p in self.parameters
        ]
        exact = self.exact and np.allclose(self._named(values), self._values, rtol=1e-12, atol=0)
        return Problem(held, self.experiments, self.quantities, exact, self.twins)

    def over(self, experiments: Sequence[Experiment]) -> "Problem":
        """The same parameters, with other experiments."""
        return Problem(self.parameters, experiments, self.quantities, self.exact, self.twins)

    def redeclared(self, parameters: Sequence[Parameter]) -> "Problem":
        """The same experiments, with other bounds, first guesses or labels for the parameters."""
        return Problem(parameters, self.experiments, self.quantities, self.exact, self.twins)

    def uncontested(self) -> Iterator["Problem"]:
        """The problem under its own noise alone, and then under each rival. None without rivals."""
        every = [series for experiment in self.experiments for series in experiment.series]
        for place in range(max(len(series.contenders) for series in every)):
            yield self.over(
                [
                    replace(e, series=tuple(s.under(place) for s in e.series))
                    for e in self.experiments
                ]
            )

    def sharpened(self) -> "Problem":
        """The problem with each model at its most accurate, whatever that costs: for ranks."""
        return self.over([replace(e, model=e.model.sharpened()) for e in self.experiments])

    def restricted(self, x: Array) -> "Problem":
        """The problem whose estimated noise allows for what a fit near `x` absorbs (REML).

        Only series whose noise asks for it change.
        """
        if not any(s.noise.restrict for e in self.experiments for s in e.series):
            return self
        stretch = self.scales.stretch(self.natural(x))
        parts = [
            Part(experiment, values, w.columns, w.route * stretch[w.columns])
            for w, (experiment, values) in zip(self._wiring, self.each(x), strict=True)
        ]
        return self.over(restrict(parts, self.upper - self.lower, self.names))

    def _all(self, x: Array) -> Array:
        full = self._values.copy() if x.ndim == 1 else np.tile(self._values, (len(x), 1))
        full.T[self._free] = self.scales.natural(x).T
        return full

    def _predict(self, full: Array) -> Array:
        parts = []
        for wiring in self._wiring:
            outputs = wiring.experiment.outputs(full.take(wiring.sources, axis=-1))
            for series in wiring.experiment.series:
                parts.append(outputs[..., series.rows])
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)

    def _nll(self, full: Array, restricted: bool, known: Sequence[Array] = ()) -> Array:
        total = None
        for i, wiring in enumerate(self._wiring):
            values = full.take(wiring.sources, axis=-1)
            outputs = known[i] if known else wiring.experiment.outputs(values)
            nll = wiring.experiment.nll(outputs, values, restricted)
            total = nll if total is None else total + nll
        return np.asarray(total)
