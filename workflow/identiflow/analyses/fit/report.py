"""Whether the fit can be trusted, and what it assumed."""

from collections import Counter

from identiflow.analyses.fit.each_curve import each_curve
from identiflow.analyses.fit.result import Fit
from identiflow.analyses.fit.sections import sections
from identiflow.analyses.fit.tables import write_tables
from identiflow.report.views import CurveView, Reporter, StudyView
from identiflow.report.wording import (
    Finding,
    counted,
    listed,
    number,
    with_unit,
)

MOST_MISFITS = 3
MOST_WARNINGS = 3


def findings(view: CurveView) -> list[Finding]:
    fit = view[Fit]
    found = _misfit(view) + [Finding("warning", text) for text in view.origin.warnings]
    if aside := [curve.name for curve in view.study.set_aside]:
        found.append(Finding("found", f"Set aside, and not fitted: {listed(aside, 4)}."))
    if view.study.simulated and not (view.context.ran("profile") and view.sound):
        found.append(Finding("headline", "The data are simulated."))
    if not view.context.ran("profile"):
        values = [
            with_unit(f"{name} = {number(value)}", view.unit(name))
            for name, value in fit.parameters.items()
            if name not in fit.fixed and view.of_interest(name)
        ]
        found += [
            Finding("headline", "No profiles were run, so no parameter has a verdict."),
            *[Finding("found", f"The best fit has {listed(values)}.")] * bool(values),
            Finding("next", "Add `profile` to `analyses` for a 95% interval on each parameter."),
        ]
    if fit.fixed:
        text = f"Held fixed, as if known exactly: {listed(fit.fixed, 6)}."
        found.append(Finding("found", text))
    if fit.in_doubt():
        text = (
            f"{'Only one' if fit.reached else 'None'} of the {fit.starts} starts reached the "
            "best fit, so a better one may exist: raise `fit.starts` and compare."
        )
        found.append(Finding("next", text))
    return found


def _misfit(view: CurveView) -> list[Finding]:
    if view.sound:
        return []
    signs = [sign for result in view.results.values() for sign in result.signs_of_misfit()]
    if len(signs) > MOST_MISFITS:
        signs = [
            *signs[: MOST_MISFITS - 1],
            f"There are {len(signs) - MOST_MISFITS + 1} more such.",
        ]
    return [
        Finding("warning", " ".join(signs)),
        Finding("warning", "So do not rely on any estimate or interval below."),
        Finding(
            "next", f"See where the residuals depart from 0. Then {view.advice.after_misfit(view)}."
        ),
    ]


def study_findings(view: StudyView) -> list[Finding]:
    curves, found = view.curves, []
    if misfits := [name for name, curve in curves.items() if not curve.sound]:
        text = (
            f"The model does not fit {len(misfits)} of the {len(curves)} curves "
            f"({listed(misfits, 4)}), so their intervals are unreliable."
        )
        step = f"Look at the curves that misfit. {view.advice.after_many_misfits}"
        found += [Finding("warning", text), Finding("next", step)]
    if aside := [curve.name for curve in view.study.set_aside]:
        text = f"Set aside, and not fitted: {listed(aside, 3)}. The report says why."
        found.append(Finding("warning", text))
    warnings = Counter(text for curve in curves.values() for text in curve.origin.warnings)
    found += [
        Finding("warning", text, f"{count} of the {len(curves)} curves")
        for text, count in warnings.most_common(MOST_WARNINGS)
        if 4 * count > len(curves)
    ]
    within = f", in {groups} groups," if (groups := len(view.study.groups)) > 1 else ""
    found.append(Finding("headline", f"{counted(len(curves), 'curve')}{within} were fitted."))
    return found + [Finding("next", step) for step in view.advice.study_steps(view)]


REPORT = Reporter(
    10,
    Fit.read,
    findings,
    sections,
    study_findings=study_findings,
    study_sections=each_curve,
    study_files=write_tables,
)
