"""What the analyses that rebuild the model have in common: `predict`, `design` and `advice`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import numpy as np

from identiflow.analyses.estimate import estimate
from identiflow.config.study import settings_of
from identiflow.engine.context import Context, remembered
from identiflow.errors import InputError
from identiflow.methods.profile.axis import THRESHOLD
from identiflow.methods.profile.direct import CLOSE, Known
from identiflow.methods.search.fits import Fits
from identiflow.problem.rebuild import Rebuilder

EVERY = 4
"""Of a profile's grid points, one in so many is a good fit to start from, besides its limits."""

Asked = TypeVar("Asked")


@remembered
def rebuilder(context: Context) -> Rebuilder:
    return settings_of(context.plans.kind).rebuilder(context.study, context.plans.settings)


@remembered
def asked(context: Context, kind: Callable[..., Asked], stage: str) -> Asked:
    """The section of a stage whose `Analysis.section` is `with_model_files`."""
    return kind(**context.plans.stages[stage].settings["asked"])


@contextmanager
def blaming(where: str) -> Iterator[None]:
    """Starts the message of any InputError with this part of the config."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


@remembered
def known(context: Context, curve: int) -> Known:
    """The estimate, with the good fits and the solutions that the profiles have met."""
    best, stored = estimate(context, curve), context.row(curve, "profile")
    problem = best.problem

    def points(values: np.ndarray) -> np.ndarray:
        rows = values.reshape(-1, len(problem.free))
        return problem.coordinates(rows[np.isfinite(rows).all(axis=1)])

    solutions = points(stored["solution_estimate"].values)
    inside = stored["delta_nll"].values < THRESHOLD
    met = [stored["reach_path"].values, stored["path"].values[inside][::EVERY]]
    fits = Fits.at(problem, np.vstack([solutions, *map(points, met), best.alternatives]))
    floor = min(float(problem.objective(best.x)), fits.lowest)
    fits = fits[fits.objectives < floor + THRESHOLD + CLOSE]
    return Known(problem, best.x, floor, fits, solutions[1:])
