"""How strongly a trace drops at a frame, measured against its own noise."""

import numpy as np

from identiflow.arrays import Array

WINDOW = 7
"""The frames that make up the level just before a drop."""


def scatter(values: Array) -> float:
    """The noise's standard deviation, from second differences, which a smooth curve lacks."""
    bends = np.sort(np.abs(np.diff(values, 2)))
    typical = bends[len(bends) // 2]
    if typical == 0:  # Whole numbers that seldom change.
        typical = bends[: max(1, int(0.9 * len(bends)))].mean()
    return float(max(1.4826 * typical / 6**0.5, 1e-9 * np.abs(values).max(), 1e-100))


def without_spikes(values: Array) -> Array:
    """A lone frame far from two neighbours that agree, such as a lost frame, is not a bleach."""
    left, middle, right = values[:-2], values[1:-1], values[2:]
    noise = scatter(values)
    distance = np.abs(middle - (left + right) / 2)
    lone = (distance > 6 * noise) & (np.abs(left - right) < np.minimum(4 * noise, distance / 3))
    return np.concatenate([values[:1], np.where(lone, (left + right) / 2, middle), values[-1:]])


def falls(values: Array) -> Array:
    """How far each frame lies below the level before it; 0 where it has not stepped down."""
    steps = values[:-1] - values[1:]
    windows = np.arange(len(steps))[:, None] - np.arange(WINDOW)
    earlier = np.sort(values.take(windows, mode="clip"))[:, WINDOW // 2]
    # Steady fading is no drop. It is judged nearby, since it is steepest at the start.
    fading = np.sort(steps.take(np.abs(windows + WINDOW // 2), mode="clip"))[:, WINDOW // 2]
    abrupt = steps > 2 * np.maximum(fading, 0)
    return np.append(0, np.where(abrupt, np.clip(earlier - values[1:], 0, 3 * np.abs(steps)), 0))


def bleach_scores(values: Array, frames: list[int]) -> Array:
    """For each frame, twice the log-likelihood ratio of a jump there to no jump; < 0 for a rise.

    The shape is a level that jumps and then relaxes exponentially, plus steady fading. Using the
    whole recovery finds bleaches that the one step would lose in the noise. The noise is AR(1),
    or else its slow swings would pass for jumps.
    """
    values = (values - values.mean()) / scatter(values)
    fits = np.array([_fit(values, frame, 0)[0] for frame in frames])
    best = fits[np.argmin((fits**2).sum(axis=1))]
    rho = best[1:] @ best[:-1] / max(best @ best, 1e-100)
    # Fitting five numbers takes correlation out of the residuals.
    rho = float(np.clip(rho + (2 + 6 * max(rho, 0)) / len(values), 0, 0.98))
    plain = _fit(values, 0, rho)[0]
    scores = []
    for frame in frames:
        residuals, jump = _fit(values, frame, rho)
        ratio = float(plain @ plain + 1e-6) / float(residuals @ residuals + 1e-6)
        scores.append(-np.sign(jump) * max(len(values) - 5, 1) * np.log(max(ratio, 1)))
    return np.array(scores)


def _fit(values: Array, frame: int, rho: float) -> tuple[Array, float]:
    """The whitened residuals and the jump, for the best of a few recovery times."""
    count = len(values)
    since = np.arange(count) - frame
    taus = 1.5 * (count / 3) ** np.linspace(0, 1, 6)
    columns = np.empty((len(taus), 5, count))
    columns[:, 0] = 1
    columns[:, 1] = since / count
    columns[:, 2] = since >= 0
    columns[:, 3] = (since >= 0) * np.exp(-np.minimum(np.abs(since) / taus[:, None], 50))
    columns[:, 4] = values
    columns[..., 1:] -= rho * columns[..., :-1]
    columns[..., 0] *= (1 - rho**2) ** 0.5
    design, whitened = columns[:, :4], columns[:, 4:]
    normal = design @ design.transpose(0, 2, 1) + 1e-9 * np.eye(4)
    weights = np.linalg.solve(normal, design @ whitened.transpose(0, 2, 1))
    residuals = (whitened - weights.transpose(0, 2, 1) @ design)[:, 0]
    best = int(np.argmin((residuals**2).sum(axis=1)))
    return residuals[best], float(weights[best, 2:].sum())
