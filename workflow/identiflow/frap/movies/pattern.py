"""Whether a movie's residuals hold a pattern, and how much wider intervals must be if they do."""

from dataclasses import dataclass, replace

import numpy as np

from identiflow.arrays import Array
from identiflow.frap.movies.courses import Courses
from identiflow.frap.movies.model import MovieModel

SIGNIFICANT = 3.5
"""Standard errors: beyond them noise alone goes once in a few thousand movies."""
NEGLIGIBLE = 0.02
"""A pattern smaller than this share of the recovery widens the intervals, but is no misfit."""
MOST_CORRELATED = 0.9


@dataclass(frozen=True)
class Pattern:
    widening: float
    """The residuals' SD over long times, in units of the noise; 1 if they look like noise."""
    size: float
    """The root mean square of what noise does not explain, over that of the recovery."""

    @property
    def misfit(self) -> bool:
        return self.size > NEGLIGIBLE


def recovery(courses: Courses, fitted: Array) -> Array:
    """Each mode's squared change from its first level, summed over time, in units of the noise."""
    change = fitted - fitted[:, :1] * (fitted[0] / fitted[0, 0])
    return np.sum((change / courses.sd) ** 2, axis=1)


def find_pattern(courses: Courses, fitted: Array, amplitudes: int) -> Pattern:
    """For fitted (mode, point) courses, with so many starting amplitudes in all.

    The uniform mode of a closed cell is constant by construction, and is passed over.
    """
    first = 0 if courses.inflow.size else 1
    errors = ((fitted - courses.observed) / courses.sd)[first:]
    modes, points = errors.shape
    absorbed = 1 + amplitudes / len(fitted)
    freedom = max(modes * (points - absorbed) - courses.inflow.shape[1] * 4, 1)
    squares = float(np.sum(errors**2))
    # Each smooth course that is fitted takes about one unit from the sum of lagged products.
    lagged = (
        float(np.sum(errors[:, 1:] * errors[:, :-1])) + squares / freedom * modes * absorbed / 2
    )
    # The noise itself was estimated from the movie, which adds to the error of its square.
    too_large = squares / freedom > 1 + SIGNIFICANT * np.sqrt(4 / freedom)
    if not (too_large or lagged > SIGNIFICANT * np.sqrt(freedom)):
        return Pattern(1.0, 0.0)
    rho = float(np.clip(lagged / squares, 0, MOST_CORRELATED))
    variance = max(1.0, squares / freedom * (1 + rho) / (1 - rho))
    excess = max(squares - freedom, lagged)
    return Pattern(np.sqrt(variance), np.sqrt(excess / recovery(courses, fitted).sum()))


def signs_of_misfit(model: MovieModel, outputs: Array) -> list[str]:
    """The model's outputs are judged by the noise as it was measured, before any widening."""
    courses = model.courses
    measured = replace(courses, point_noise=courses.point_noise / courses.widening)
    pattern = find_pattern(measured, outputs[:-1].reshape(courses.sd.shape), model.amplitudes)
    if not pattern.misfit:
        return []
    return [
        "The residuals hold a pattern in space and time that noise cannot explain. It is "
        f"{pattern.size:.0%} as large as the recovery."
    ]
