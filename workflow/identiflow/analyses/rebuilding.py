"""What the analyses that rebuild the model have in common: `predict`, `design` and `advice`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from identiflow.analyses.estimate import estimate
from identiflow.arrays import Array
from identiflow.config.study import settings_of
from identiflow.engine.context import Context, remembered
from identiflow.errors import InputError
from identiflow.methods.profile.axis import THRESHOLD
from identiflow.methods.profile.direct import CLOSE, Known
from identiflow.methods.search.fits import Fits
from identiflow.problem.problem import Problem
from identiflow.problem.rebuild import Rebuilder

EVERY = 4
"""Of a profile's grid points, one in so many is a good fit to start from, besides its limits."""

RIVAL_STARTS = 2
"""Of a rival's other fits, so many stand for valleys of their own, as other outlines do."""

Asked = TypeVar("Asked")


@dataclass(frozen=True)
class FittedModel:
    """A model of one curve: what is known of its fit, and how to make it anew."""

    rebuilder: Rebuilder
    curve: str
    known: Known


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
def fitted_model(context: Context, curve: int) -> FittedModel:
    """The study's own, with its estimate and its other solutions."""
    best, stored = estimate(context, curve), context.row(curve, "profile")
    problem = best.problem
    solutions = Fits.at(problem, points(problem, stored["solution_estimate"].values))
    floor = min(float(problem.objective(best.x)), solutions.lowest)
    known = Known(problem, best.x, floor, solutions, solutions.ends[1:])
    return FittedModel(rebuilder(context), context.curves[curve], known)


@remembered
def with_good_fits(context: Context, curve: int) -> FittedModel:
    """The same, with the good fits that the search and the profiles have met."""
    model, stored = fitted_model(context, curve), context.row(curve, "profile")
    problem, inside = model.known.problem, stored["delta_nll"].values < THRESHOLD
    met = [stored["reach_path"].values, stored["path"].values[inside][::EVERY]]
    ends = [*(points(problem, rows) for rows in met), estimate(context, curve).alternatives]
    fits = model.known.fits + Fits.at(problem, np.vstack(ends))
    floor = min(model.known.floor, fits.lowest)
    good = fits[fits.objectives < floor + THRESHOLD + CLOSE]
    return replace(model, known=replace(model.known, floor=floor, fits=good))


@remembered
def standing_rivals(context: Context, curve: int) -> list[FittedModel]:
    """The other models that fit this curve as well as the study's own."""
    if not context.ran("rivals"):
        return []
    stored, name, found = context.row(curve, "rivals"), context.curves[curve], []
    for place in np.flatnonzero(stored["fits"].values):
        again = rebuilder(context).rival(name, str(stored["rival"].values[place]))
        problem = again.study.problems[name]
        ends = stored["points"].values[place, :, : len(problem.free)]
        problem = problem.restricted(ends[0])
        fits = Fits.at(problem, ends[1:][np.isfinite(ends[1:, 0])])
        floor = float(fits.objectives[0])
        fits = fits[fits.objectives < floor + THRESHOLD + CLOSE]
        others = fits.varied(problem, 1 + RIVAL_STARTS).ends[1:]
        found.append(FittedModel(again, name, Known(problem, ends[1], floor, fits, others)))
    return found


def points(problem: Problem, values: Array) -> Array:
    """The coordinates of stored rows of natural values, without the empty ones."""
    rows = values.reshape(-1, len(problem.free))
    return problem.coordinates(rows[np.isfinite(rows).all(axis=1)])
