"""The posterior's density, in the coordinates `z` in which chains move.

These are the problem's own, but for an amplitude: z holds log(C0 × RMS of the curve at C0 = 1).
The data fix that product whatever the other parameters are, so a thin curved sheet becomes flat.
The change is a shear, whose Jacobian is 1.
"""

import numpy as np

from identiflow.arrays import Array, Mask
from identiflow.methods.bounds import on_bound
from identiflow.methods.checkpoint import Checkpoint
from identiflow.methods.mcmc.priors import Posterior
from identiflow.methods.mcmc.replay import Replay

PIECE = 256
"""The points in one call of the model. This many make Python's cost for a call negligible, and a
killed job loses only the call that it was making."""


class Target:
    def __init__(self, posterior: Posterior, checkpoint: Checkpoint | None = None) -> None:
        self.posterior = posterior
        self.problem = problem = posterior.problem
        self.replay = Replay(checkpoint or Checkpoint())
        self.evaluations = 0
        amplitude = np.array([p.role == "amplitude" and p.scale == "log" for p in problem.free])
        self.sheared: Mask = amplitude & (amplitude.sum() == len(problem.experiments) == 1)
        self._lower = np.where(self.sheared, -np.inf, problem.lower)
        self._upper = np.where(self.sheared, np.inf, problem.upper)

    def __call__(self, z: Array) -> tuple[Array, Array]:
        """The log density of each row, -inf beyond the bounds or where the model fails, and x."""
        found = np.full((len(z), 2), (-np.inf, 0.0))
        inside = self.admits(z)
        found[inside] = self._ask(z[inside])
        return found[:, 0], z - found[:, 1:] * self.sheared

    def admits(self, z: Array) -> Mask:
        """The rows that may have a density, as far as can be told without calling the model."""
        inside = np.asarray(((z >= self._lower) & (z <= self._upper)).all(axis=1))
        # Each labelling of twin sites is a copy of the same posterior. Chains keep to one.
        return inside & self.problem.in_order(z) if self.problem.twins else inside

    def shear(self, x: Array) -> Array:
        """The z of each row of the problem's coordinates."""
        if not self.sheared.any():
            return x
        return x + self._ask(x)[:, 1:] * self.sheared

    def spread(self, x: Array, length: Array | float) -> Array | None:
        """The covariance of z around a good fit: Laplace's, kept within `length` and the box."""
        problem = self.problem
        at = problem.linearise(x)
        if at.value == np.inf:
            return None
        # On a bound the density falls off with the slope, not with the curvature.
        pinned = on_bound(problem, x)
        walls = 12 / (problem.upper - problem.lower) ** 2 + pinned * at.gradient**2
        walls += ~self.sheared / np.square(length)
        precision = at.curvature @ np.eye(len(x)) + np.diag(walls)
        size = np.outer(*[np.sqrt(precision.diagonal())] * 2)
        covariance = np.linalg.inv(precision / size + 1e-12 * np.eye(len(x))) / size
        steps = 1e-5 * problem.widths * np.where(2 * x > problem.lower + problem.upper, -1, 1)
        z = self.shear(np.vstack([x, x + np.diag(steps)]))
        slopes = (z[1:] - z[0]) / steps[:, None]
        return slopes.T @ covariance @ slopes if np.isfinite(slopes).all() else None

    def _ask(self, z: Array) -> Array:
        self.evaluations += len(z)
        pieces = [self.replay(self._evaluate, z[i : i + PIECE]) for i in range(0, len(z), PIECE)]
        return np.concatenate(pieces) if pieces else np.empty((0, 2))

    def _evaluate(self, z: Array) -> Array:
        """Columns: the log density, and z − x for the amplitude."""
        problem, x, shift = self.problem, z, np.zeros(len(z))
        if self.sheared.any():
            ((experiment, values),) = problem.each(np.where(self.sheared, 0.0, z))
            unit = experiment.outputs(values)
            shift = np.log(np.vecdot(unit, unit) / unit.shape[1]) / 2
            x = z - shift[:, None] * self.sheared
            objective = problem.objective(x, [unit * np.exp(x[:, self.sheared])])
            objective[((x < problem.lower) | (x > problem.upper)).any(axis=1)] = np.inf
        else:
            objective = problem.objective(x)
        density = np.fmax(self.posterior.log_jacobian(x) - objective, -np.inf)
        return np.stack([density, shift], axis=1)
