"""One task for the whole study, which advises on its most typical curve."""

import math
from typing import Any

import numpy as np

from identiflow.analyses.design import judging
from identiflow.analyses.design.proposals import Proposal, Proposer
from identiflow.analyses.profile.rivals import allowed_by_rivals
from identiflow.analyses.rebuilding import known, rebuilder
from identiflow.engine.context import Context
from identiflow.engine.step import Layout, Record, Step, Task, Variable
from identiflow.methods.design.screen import Screen

MOST_TARGETS, TRUTHS, SAMPLES, MOST_PROPOSALS, MOST_CURVES = 3, 3, 3, 8, 25
"""Few of each, to keep it quick."""
EVERY = 3
"""One in so many of a profile's grid points is looked at."""
ENOUGH = 0.8
"""Fewer samples are advised if they give this share of the gain."""
PROMISING = math.log(1.1)
"""An experiment is profiled for a quantity if the quick estimate gives it this gain."""
SETTLED = 3.0
"""Unless samples halve an interval and leave it within this fold range, whole experiments are
weighed too."""

VARIABLES = {
    name: Variable(one.description, ("candidate", *one.dims), one.kind)
    for name, one in judging.VARIABLES.items()
} | {
    "example": Variable("the curve that the advice is for", (), str),
    "weighed": Variable("the quantities that it is for", ("quantity",), str),
    "tried": Variable("the kinds of experiment that were weighed", ("kind",), str),
}


def _example(context: Context) -> tuple[int, list[str]]:
    """The curve with the median number of loose parameters, and those."""
    places = range(0, len(context.curves), len(context.curves) // MOST_CURVES + 1)
    each = {curve: judging.loose(judging.of_interest(context, curve)) for curve in places}
    curve = sorted(each, key=lambda curve: len(each[curve]))[len(each) // 2]
    # Until the model is settled, that is what the next experiment must do.
    rivalled = not np.isnan(allowed_by_rivals(context, curve, each[curve])).all()
    return curve, [] if rivalled or judging.noise_is_vague(context, curve) else each[curve][
        :MOST_TARGETS
    ]


def _advise(context: Context, task: Task) -> Record | None:
    curve, names = _example(context)
    if not names or not (paths := judging.paths(context, curve, names, TRUTHS, EVERY)):
        return None
    proposer = Proposer(rebuilder(context), context.curves[curve], known(context, curve))
    screens, rows, tried = {name: Screen(path) for name, path in paths.items()}, [], []

    def judge(proposal: Proposal) -> None:
        """Profiles it, and leaves only the screens of the quantities that it does not settle."""
        own = {n: paths[n] for n, g in zip(screens, proposal.gains, strict=True) if g > PROMISING}
        if own:
            row = judging.judged(context, curve, own, proposer.planned(proposal.parts))
            rows.append(
                row | {"name": proposal.name, "experiment": judging.written(proposal.parts)}
            )
            for i, (name, at) in enumerate(zip(own, row["typical"], strict=True)):
                lower, upper = row["lower"][i, at], row["upper"][i, at]
                if row["gain"][i, at] > math.log(2) and 0 < upper / lower < SETTLED:
                    del screens[name]

    if samples := proposer.samples([*screens.values()], SAMPLES):
        tried.append("a few more samples")
        most = max(samples[-1].gains.mean(), 0)
        judge(next((one for one in samples if one.gains.mean() >= ENOUGH * most), samples[-1]))
    if screens and (whole := proposer.experiments([*screens.values()], MOST_PROPOSALS)):
        tried += [one.name for one in whole]
        judge(whole[0])
    return _stacked(rows) | {"example": context.curves[curve], "weighed": [*paths], "tried": tried}


def _stacked(rows: list[dict[str, Any]]) -> dict[str, Any]:
    """The experiments' records along a new first dimension, each padded to the largest."""
    record: dict[str, Any] = {}
    for name, variable in judging.VARIABLES.items() if rows else ():
        arrays = [np.asarray(row[name], dtype=object) for row in rows]
        missing = {str: "", int: -1, float: np.nan}[variable.kind]
        record[name] = np.full(
            (len(rows), *map(max, zip(*(a.shape for a in arrays), strict=True))), missing, object
        )
        for place, array in enumerate(arrays):
            record[name][place, *map(slice, array.shape)] = array[()]
    return record


STEPS = (
    Step(
        "advice_experiments",
        lambda context: Layout({"curve": ["all"]}, VARIABLES),
        _advise,
        fits=10,
    ),
)
