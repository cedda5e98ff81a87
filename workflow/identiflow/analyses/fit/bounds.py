"""What the answer says of bounds: those that were moved, and those that still hold the fit."""

from collections.abc import Sequence

from identiflow.analyses.fit.result import Fit
from identiflow.report.views import CurveView, StudyView
from identiflow.report.wording import Finding, listed, number

MOST_NAMED = 4


def findings(view: CurveView) -> list[Finding]:
    fit, found = view[Fit], []
    if fit.held:
        bounds = [f"the {h.side} bound of {h.parameter} ({number(h.bound)})" for h in fit.held]
        text = (
            f"The fit is held by {listed(bounds, MOST_NAMED)}, which you gave. The data would take "
            "it further, so the other estimates and limits may depend on that."
        )
        step = "Widen the `bounds` that hold the fit, unless you know them to be true."
        found += [Finding("warning", text), Finding("next", step)]
    if fit.negative:
        found.append(Finding("warning", _negative(fit.negative)))
    if fit.at_zero:
        text = (
            f"The fit takes {listed(fit.at_zero, MOST_NAMED)} to 0, and negative values do not fit "
            "clearly better. If they make sense, allow them with `scale: linear`."
        )
        found.append(Finding("found", text))
    if fit.widened:
        text = f"The data called for a wider search range for {listed(fit.widened, MOST_NAMED)}."
        found.append(Finding("found", text, aside=True))
    return found


def study_findings(view: StudyView) -> list[Finding]:
    fits, found = [curve[Fit] for curve in view.curves.values()], []

    def among(count: int) -> str:
        return f"{count} of the {len(fits)} curves"

    if held := [fit.held for fit in fits if fit.held]:
        bounds = dict.fromkeys(f"the {h.side} bound of {h.parameter}" for own in held for h in own)
        text = f"The fit is held by {listed(bounds, MOST_NAMED)}, which you gave."
        found.append(Finding("warning", text, among(len(held))))
    if negative := [fit.negative for fit in fits if fit.negative]:
        names = list(dict.fromkeys(name for own in negative for name in own))
        found.append(Finding("warning", _negative(names), among(len(negative))))
    return found


def _negative(names: Sequence[str]) -> str:
    return (
        f"Your first guess for {listed(names, MOST_NAMED)} was positive, but a negative value fits "
        "clearly better, and was taken. If that makes no sense, the model lacks something; "
        "`scale: log` keeps a parameter positive."
    )
