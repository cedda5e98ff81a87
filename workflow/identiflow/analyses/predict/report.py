"""Which predictions hold, in words."""

import numpy as np

from identiflow.analyses.doubts import doubt
from identiflow.analyses.predict.result import Predicted, Prediction
from identiflow.analyses.predict.sections import FEATURES, sections, study_sections
from identiflow.analyses.profile.result import Profiles
from identiflow.report.interval import WEAK
from identiflow.report.views import CurveView, Reporter, StudyView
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


def _told(view: CurveView, one: Prediction) -> str:
    def at(place: int) -> str:
        return f"at {view.study.variable} {number(one.times[place])}"

    def interval(place: int) -> str:
        new = f", and a new measurement {limits(one.interval(place, new=True))}"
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
    each = [(curve, curve[Predicted].by_name) for curve in view.curves.values()]
    names = list(dict.fromkeys(name for _, own in each for name in own))
    found = []
    for name in names[:MOST_TOLD]:
        made = [(curve, own[name]) for curve, own in each if name in own]
        firm = sum(holds(one) and not doubt(curve) for curve, one in made)
        text = f"determined for {firm} of {counted(len(made), view.advice.individual)}."
        if doubted := sum(bool(doubt(curve)) for curve, _ in made):
            text += f" For {doubted}, the model or its fit is in doubt."
        found.append(Finding("found", text, f"Predicted {name}"))
    return found


def methods(view: StudyView) -> list[str]:
    return [
        "Intervals for predictions came from their own profile likelihoods (Kreutz et al. 2012)."
    ]


REPORT = Reporter(
    44,
    Predicted.read,
    findings,
    sections,
    study_findings=study_findings,
    study_sections=study_sections,
    methods=methods,
)
