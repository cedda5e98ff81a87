"""A quick estimate of how far an experiment would narrow a profile, with no fit.

If the truth is one point of the present profile, new data raise each other point by half the χ²
between what the two predict, less what refitting the other parameters would absorb. Only that
refit is linearised, so plateaus and separate solutions along the profile are seen as they are.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from identiflow.arrays import Array
from identiflow.methods.design.path import Path
from identiflow.methods.design.planned import Planned
from identiflow.methods.profile.axis import THRESHOLD

LEEWAY = 2.0
"""The SD, in bold steps, within which a linearised refit may move what the data leave free."""
FINER = 16
"""Pieces into which each step of a profile is cut, to find its new limits."""
WORTHWHILE = 0.02
"""A further sample must narrow the intervals by this share."""


@dataclass
class _Evidence:
    """In SDs of the noise."""

    misses: Array
    """(point, truth, row): what the point predicts, less what the truth does."""
    slopes: Array
    """(point, direction, row): by each direction in which the point can be refitted, in its SD."""


class Screen:
    """For one quantity. A `gain` is the logarithm of the factor by which its interval narrows."""

    def __init__(self, path: Path) -> None:
        self.path = path
        count = len(path.positions)
        fine = np.arange(FINER * (count - 1) + 1) / FINER
        self._spread = np.array([np.interp(fine, np.arange(count), own) for own in np.eye(count)])
        self._positions = path.positions @ self._spread
        self._rises = (np.sqrt(path.rises) @ self._spread) ** 2
        self._now = self._widths(self._rises)

    def gain(self, planned: Planned) -> float:
        """Of a whole experiment, on average over the truths."""
        return float(self.by_truth(planned) @ self.path.weights)

    def by_truth(self, planned: Planned) -> Array:
        evidence = self.evidence(planned, together=True)
        misses, slopes = evidence.misses, evidence.slopes
        pulls = misses @ slopes.mT
        stiffness = np.eye(slopes.shape[1]) + slopes @ slopes.mT
        absorbed = np.vecdot(pulls @ np.linalg.pinv(stiffness, hermitian=True), pulls)
        added = (np.vecdot(misses, misses) - absorbed) / 2
        return self.gains(added[..., None], planned.instead)[0]

    def gains(self, added: Array, instead: bool = False) -> Array:
        """(experiment, truth), from the (point, truth, experiment) rises that each adds."""
        totals = (np.sqrt(np.maximum(added, 0)).T @ self._spread) ** 2
        widths = self._widths(totals if instead else totals + self._rises)
        return np.asarray(np.log(self._now / widths))

    def _widths(self, rises: Array) -> Array:
        inside = rises < rises.min(axis=-1, keepdims=True) + THRESHOLD
        first = np.maximum(inside.argmax(axis=-1) - 1, 0)
        last = -np.maximum(inside[..., ::-1].argmax(axis=-1), 1)
        return np.maximum(self._positions[last] - self._positions[first], 1e-9 * self.path.width)

    def evidence(self, planned: Planned, together: bool = False) -> _Evidence:
        """If the rows are measured `together`, their correlation lessens what each tells."""
        path, probe, size = self.path, planned.probe, len(self.path.points[0])
        means, sds, slopes = [], [], []
        for x, root in zip(path.points, self._roots[planned.instead], strict=True):
            parts = []
            for place, (_, _, at, columns, own) in enumerate(
                probe.sensitivities(planned.lifted(x))
            ):
                noise, full = planned.series[place].noise, np.zeros((len(probe.free), len(at.mean)))
                rho = float(noise.correlation) if together and len(at.mean) > 1 else 0.0
                worth = planned.replicates * noise.weight * min((1 - rho) / (1 + rho), 1)
                full[columns] = own
                parts.append(np.vstack([at.mean, planned.sd(place, at.mean) / worth**0.5, full]))
            mean, sd, *_ = rows = np.hstack(parts)
            afresh = LEEWAY * probe.widths[size:, None] * rows[2 + size :]
            means.append(mean)
            sds.append(sd)
            slopes.append(np.vstack([root.T @ rows[2 : 2 + size], afresh]) / sd)
        mean, variance = np.array(means), np.array(sds) ** 2
        between = np.sqrt((variance[:, None] + variance[path.truths]) / 2)
        misses = (mean[:, None] - mean[path.truths]) / between
        # Where the model fails, an experiment is taken to tell nothing.
        return _Evidence(
            *(np.nan_to_num(a, posinf=0, neginf=0).clip(-1e6, 1e6) for a in (misses, slopes))
        )

    @cached_property
    def _roots(self) -> tuple[list[Array], list[Array]]:
        """At each point, a root of the covariance of the parameters with the quantity held: given
        the present data, and without them."""
        problem, found = self.path.axis.problem, (list[Array](), list[Array]())
        for x in self.path.points:
            along = np.nan_to_num(self.path.axis.locate(x)[1] * problem.widths, posinf=0, neginf=0)
            across = np.linalg.svd(along[None])[2][1:].T * problem.widths[:, None]
            curvature = np.nan_to_num(across.T @ (problem.linearise(x).curvature @ across))
            spectrum, axes = np.linalg.eigh(curvature.clip(-1e100, 1e100))
            found[0].append(across @ axes / np.sqrt(np.maximum(spectrum, 0) + LEEWAY**-2))
            found[1].append(across * LEEWAY)
        return found


def best_samples(
    screens: Sequence[Screen], offered: Planned, count: int
) -> list[tuple[int, Array]]:
    """Up to `count` of the offered rows, each the best to add to those before it.

    Each comes with the gain of every quantity once it is added.
    """
    evidence = [screen.evidence(offered) for screen in screens]
    added = [np.zeros((*one.misses.shape[:2], 1)) for one in evidence]
    chosen: list[tuple[int, Array]] = []
    for _ in range(count):
        variances = [1 + np.sum(one.slopes**2, axis=1)[:, None] for one in evidence]
        trials = [
            a + e.misses**2 / (2 * v) for a, e, v in zip(added, evidence, variances, strict=True)
        ]
        gains = np.array(
            [s.gains(own) @ s.path.weights for s, own in zip(screens, trials, strict=True)]
        )
        # The limits move in steps. Of rows that tie, or gain nothing alone, the most telling wins.
        telling = sum(np.log1p(own).mean(axis=(0, 1)) for own in trials)
        row = int(np.argmax(gains.mean(axis=0) + WORTHWHILE * telling / len(trials)))
        chosen.append((row, gains[:, row]))
        added = [own[..., row, None] for own in trials]
        for one, variance in zip(evidence, variances, strict=True):  # as a Kalman filter does
            taken, total = one.slopes[..., row, None], variance[..., row, None]
            shared = taken.mT @ one.slopes
            one.misses = one.misses - one.misses[..., row, None] * shared / total
            one.slopes = one.slopes - taken * shared / (total + np.sqrt(total))
    return chosen
