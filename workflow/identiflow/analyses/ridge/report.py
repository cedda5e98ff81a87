"""Whether two parameters lie in a valley, and how much of it fits the data."""

from collections import Counter

from identiflow.analyses.ridge.result import Ridge
from identiflow.analyses.ridge.sections import (
    base_table,
    fits_picture,
    plane_picture,
    profiles_picture,
)
from identiflow.report.blocks import Block, Caution, Section, Table
from identiflow.report.views import CurveView, Reporter, StudyView
from identiflow.report.wording import (
    Finding,
    counted,
    number,
)

ENDS = {
    "data": "",
    "bound": " (where a bound stops it)",
    "loop": " (on a closed loop)",
    "wide": " (where it opens into a plateau)",
    "lost": " (beyond which it could not be followed)",
}


def findings(view: CurveView) -> list[Finding]:
    ridge = view[Ridge]
    pair = view.named(ridge.parameters)
    if ridge.status == "valley":
        ends = [
            " and ".join(f"{view.called(name)} = {number(value)}" for name, value in end.at.items())
            + ENDS[end.ended_by]
            for end in ridge.stretch or ()
        ]
        text = f"{pair} lie in a valley. The data cannot tell its points apart from {ends[0]}"
        text += f" to {ends[1]}."
        if ridge.refitted == "plateau":
            text += " With the other parameters refitted, a wide region around it fits too."
        return [Finding("found", text)]
    if ridge.status == "missed":
        rise = ridge.base_rise
        reason = (
            "no point of it is within their bounds and can be computed"
            if rise is None
            else f"its best point is {number(rise)} above the best fit in −log L"
        )
        text = f"The transverse curve misses the valley of {pair}, if they have one: {reason}."
        remedy = " Use ridge.transversal: numerical." * (ridge.transversal == "paper")
        return [Finding("warning", text + remedy)]
    reasons = {
        "single": "There is no valley to trace, as only one parameter is free.",
        "bowl": f"There is no valley in {pair}: they are confined in every direction.",
        "plateau": f"There is no valley in {pair}: the fit is about as good in every direction.",
    }
    return [Finding("found", reasons[ridge.status])]


def study_findings(view: StudyView) -> list[Finding]:
    counts = Counter(curve[Ridge].status for curve in view.curves.values())
    curves = counted(counts.total(), "curve")
    text = f"Contour tracing found a valley for {counts['valley']} of {curves}."
    if counts["missed"]:
        text += f" The transverse curve missed it for {counts['missed']}."
    return [Finding("found", text)]


def sections(view: CurveView) -> list[Section]:
    ridge, (finding,) = view[Ridge], findings(view)
    blocks: list[Block] = [Caution(finding.text) if finding.kind == "warning" else finding.text]
    stored, problem = view.read("ridge"), view.problem
    if ridge.status != "single":
        blocks.append(plane_picture(stored, problem, view))
    if ridge.status == "valley":
        blocks += [
            profiles_picture(stored, view),
            base_table(view),
            fits_picture(view),
        ]
    return [Section("Contour tracing", blocks)]


def study_sections(view: StudyView) -> list[Section]:
    rows = [[name, findings(curve)[0].text] for name, curve in view.curves.items()]
    return [Section("Contour tracing", [Table(["Curve", "Result"], rows)])]


def methods(view: StudyView) -> list[str]:
    pair = view.named(next(iter(view.curves.values()))[Ridge].parameters)
    return [f"A valley of {pair} was sought by contour tracing (Ciocanel et al. 2024)."]


REPORT = Reporter(
    90,
    Ridge.read,
    findings,
    sections,
    study_findings=study_findings,
    study_sections=study_sections,
    methods=methods,
)
