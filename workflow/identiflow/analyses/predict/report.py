"""Which predictions hold, in words."""

import numpy as np

from identiflow.analyses.doubts import doubt
from identiflow.analyses.predict.result import Predicted, Prediction
from identiflow.analyses.predict.sections import FEATURES, sections, study_sections
from identiflow.analyses.predict.typical import TypicalCurves
from identiflow.analyses.profile.result import Profiles
from identiflow.report.interval import WEAK
from identiflow.report.views import CurveView, Reporter, StudyView, View
from identiflow.report.wording import Finding, counted, limits, listed, number, stated

MOST_TOLD, MOST_TIMES = 6, 3
"""Predictions, and times of each, that the answer spells out. The report has them all."""
SLIGHT = 0.1
"""An interval narrower than this share of the curve's height is narrow, however near it is to 0."""


def findings(view: CurveView) -> list[Finding]:
    predicted, warning = view[Predicted].by_name, doubt(view)
    found = []
    if view[Predicted].overtaken:
        text = "A prediction's profile met a much better fit; raise `fit.evaluations`."
        found.append(Finding("unconfirmed", text))
    for name, one in list(predicted.items())[:MOST_TOLD]:
        text = " ".join([_told(view, one), *_features(view, one), warning]).rstrip()
        found.append(Finding("found", text, f"Predicted {name}"))
    if (rest := len(predicted) - MOST_TOLD) > 0:
        found.append(Finding("found", f"The report has {counted(rest, 'more prediction')}."))
    entries = view[Profiles].by_name
    loose = [n for n, e in entries.items() if view.role(n) == "model" and e.grade != "determined"]
    if loose and not warning and (firm := [n for n, one in predicted.items() if holds(one)]):
        text = (
            f"Although the data do not pin down {view.named(loose, 4)}, they do determine the "
            f"predicted {listed(firm, 4)}."
        )
        found.append(Finding("found", text))
    return found


def holds(one: Prediction) -> bool:
    """Whether it is determined at every time."""
    width, nearer = one.upper - one.lower, np.minimum(np.abs(one.lower), np.abs(one.upper))
    narrow = (width <= (WEAK - 1) * nearer) & (one.lower * one.upper > 0)
    return bool((narrow | (width <= SLIGHT * np.abs(one.value).max())).all())


def _told(view: View, one: Prediction, measurement: str = "a new measurement") -> str:
    def at(place: int) -> str:
        return f"at {view.study.variable} {number(one.times[place])}"

    def interval(place: int) -> str:
        new = f", and {measurement} {limits(one.interval(place, new=True))}"
        return f"{at(place)}, {stated(one.interval(place))}{new * one.measurable}"

    if (count := len(one.times)) <= MOST_TIMES:
        return "; ".join(map(interval, range(count))) + "."
    failed, parts = np.array(one.verdict) == "failed", []
    for words, missing in (
        ("unbounded above", np.isnan(one.upper) & ~failed),
        ("unbounded below", np.isnan(one.lower) & ~failed),
        ("not established", failed),
    ):
        if missing.any():
            where = f"{missing.sum()} of the {count} points, first {at(int(missing.argmax()))}"
            parts.append(f"{words} at {'every point' if missing.all() else where}")
    if parts:
        return "; ".join(parts) + "."
    return f"bounded throughout, and widest {interval(int(np.argmax(one.upper - one.lower)))}."


def _features(view: CurveView, one: Prediction) -> list[str]:
    if not (one.features and one.span):
        return []
    each = "; ".join(f"{FEATURES[name]} {stated(entry)}" for name, entry in one.features.items())
    return [f"From {view.study.variable} {number(one.span[0])} to {number(one.span[1])}: {each}."]


def study_findings(view: StudyView) -> list[Finding]:
    whole, one = view[TypicalCurves], view.advice.individual
    if not whole.by_name:
        text = f"the report has each {one}'s. For the typical one's, give `times` under `predict`."
        return [Finding("found", text, "Predictions")]
    warning = f" Do not rely on this, as the model or its fit is in doubt for many {one}s."
    return [
        Finding(
            "found",
            _told(view, made, f"a measurement in a new {one}") + warning * (name in whole.doubted),
            f"Predicted {name}, typical {one}",
        )
        for name, made in list(whole.by_name.items())[:MOST_TOLD]
    ]


def methods(view: StudyView) -> list[str]:
    return [
        "Intervals for predictions came from their own profile likelihoods (Kreutz et al. 2012)."
    ]


REPORT = Reporter(
    44,
    Predicted.read,
    findings,
    sections,
    overall=TypicalCurves.read,
    study_findings=study_findings,
    study_sections=study_sections,
    methods=methods,
)
