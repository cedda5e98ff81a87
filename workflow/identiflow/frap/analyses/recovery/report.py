"""The half-time and the mobile fraction, and what they lack."""

from identiflow.analyses.profile.result import Profiles
from identiflow.frap.analyses.recovery.result import Recovery
from identiflow.frap.analyses.recovery.steps import problem_of
from identiflow.report.blocks import Block, Caution, Cell, Picture, Section, Table, brief
from identiflow.report.figures import BLUE, GREY, VERMILION, panels
from identiflow.report.views import CurveView, Reporter, StudyView, View
from identiflow.report.wording import (
    Finding,
    held,
    stated,
)

MEANING = (
    "The half-time and the mobile fraction come from an empirical curve: two exponential phases "
    "and the long tail of diffusion. It describes the data and assumes no mechanism. The "
    "half-time is when half of the recovery is done, counted from the first post-bleach frame; "
    "it changes with the size of the spot. The mobile fraction is the share of the bleached signal "
    "that returns. A second phase much slower than the record is long counts as immobile."
)


def findings(view: CurveView) -> list[Finding]:
    recovery = view[Recovery]
    found = _caveats(view, [recovery])
    for name, entry in recovery.intervals().items():
        # With no spot size they are the study's own parameters, and have their verdicts already.
        if (profiles := view.get(Profiles)) and name in profiles.by_name:
            continue
        text = " ".join([f"{stated(entry, view.unit(name))}.", *held(entry)])
        if recovery.misfit:
            text += " Rough only, since the empirical curve misses the data."
        found.append(Finding("found" if recovery.misfit else entry.grade, text, name))
    return found


def study_findings(view: StudyView) -> list[Finding]:
    return _caveats(view, [curve[Recovery] for curve in view.curves.values()])


def _caveats(view: View, recoveries: list[Recovery]) -> list[Finding]:
    found = []
    if "immobile" in view.quantities and recoveries[0].mobile_fraction:
        text = (
            "immobile and mobile_fraction need not add up to 1. The first belongs to the kinetic "
            "model; the second is read off the curve with no mechanism assumed."
        )
        found.append(Finding("found", text))
    if not recoveries[0].spot_size_known:
        text = (
            "Give the size of the bleached spot (--radius, or `bleach` in the model) to get the "
            "diffusion coefficient and the binding rates, and to compare kinetic models. A "
            "half-time holds only for this spot size."
        )
        found.append(Finding("next", text))
    if not all(recovery.mobile_fraction for recovery in recoveries):
        found.append(Finding("found", "A curve with no pre-bleach frames has no mobile fraction."))
    if "fading" in recoveries[0].parameters:
        text = (
            "Measure the whole cell as a `reference`. Without one, fading has to be fitted, and "
            "the light that the bleach took from the cell lowers the mobile fraction."
        )
        found.append(Finding("next", text))
    return found


def sections(view: CurveView) -> list[Section]:
    recovery, problem = view[Recovery], problem_of(view.context, view.index)
    rows: list[list[str | Cell]] = [
        [view.heading(name), brief(entry, not recovery.misfit)]
        for name, entry in recovery.intervals().items()
    ]
    blocks: list[Block] = [MEANING, Table(["Quantity", "Estimate (95% interval)"], rows)]
    blocks += [
        Caution(f"The empirical curve misses these data. {text}") for text in recovery.misfit
    ]
    if recovery.spot_size_known:  # otherwise the study's own fit is this one
        figure, (axes,) = panels(1, columns=2, height=2.6)
        times, half = problem.experiments[0].series[0].times, recovery.half_time
        axes.plot(times, problem.observed, ".", color=GREY, rasterized=len(times) > 2000)
        axes.plot(times, problem.simulate(recovery.parameters), color=BLUE)
        if half and half.upper is not None and half.value and half.value < times[-1]:
            axes.axvline(half.value, color=VERMILION, linewidth=1)
        axes.set(xlabel="time since the first post-bleach frame (s)", ylabel="intensity")
        blocks.append(Picture("recovery", figure, "The fit, with a line at the half-time."))
    return [Section("Half-time and mobile fraction", blocks)]


def study_sections(view: StudyView) -> list[Section]:
    return [Section("Half-time and mobile fraction", [MEANING])]


REPORT = Reporter(
    50,
    Recovery.read,
    findings,
    sections,
    study_findings=study_findings,
    study_sections=study_sections,
)
