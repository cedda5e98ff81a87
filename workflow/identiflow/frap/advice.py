"""What a report says only of FRAP."""

from typing import ClassVar

from matplotlib.figure import Figure

from identiflow.analyses.compare.result import Comparison
from identiflow.analyses.fit.result import Fit
from identiflow.analyses.joint.result import Joint
from identiflow.frap.curves.curve import Curve
from identiflow.frap.methods import PAPERS, methods
from identiflow.frap.postbleach.section import image_section
from identiflow.frap.solver.cell import DROP, SPREAD
from identiflow.frap.study import FrapStudy, frap_study
from identiflow.report.advice import Advice
from identiflow.report.blocks import Block, Section
from identiflow.report.views import CurveView, StudyView, View

WIDE = 3.0
"""The fold range of D above which an unmeasured bleach edge is worth measuring."""
IMAGE = (
    "An image of the first post-bleach frame would narrow D, because the bleach's edge is now "
    "estimated from the curve alone: give its `image` and `pixel_size` under `postbleach` "
    "(`--image`, `--pixel-size`)."
)


class FrapAdvice(Advice):
    signal = "intensity"
    individual = "cell"
    by_day = True
    undrawn = (DROP, SPREAD)
    variants = "kinetics"
    after_many_misfits = (
        "Drift or fading needs a reference region; a cell that moved can be left out with "
        "`exclude`; a miss that all share needs other kinetics."
    )

    papers: ClassVar[dict[str, str]] = PAPERS

    def methods(self, view: StudyView) -> list[Block]:
        return methods(view)

    def after_misfit(self, view: CurveView) -> str:
        more = (
            "" if view.get(Comparison) else ", and add `compare` to `analyses` for other kinetics"
        )
        return f"check the reference, background and spot size{more}"

    def next_steps(self, view: CurveView) -> list[str]:
        return [IMAGE] if _edge_blurs(view) else []

    def study_steps(self, view: StudyView) -> list[str]:
        shared = view[Joint].shared if view.get(Joint) else []
        wide = sum(map(_edge_blurs, view.curves.values()))
        return [IMAGE] if 2 * wide >= len(view.curves) and "edge" not in shared else []

    def add_to_fit(self, view: CurveView, figure: Figure) -> str:
        curve, (above, below) = _curve(view), figure.axes
        below.set_xlabel("time since the first post-bleach frame (s)")
        if not curve.prebleach.size:
            return ""
        above.set_ylabel("intensity / pre-bleach mean")
        text = " The frames before the bleach are fitted too."
        fitted = view.problem.simulate(view[Fit].parameters)
        for series in view.problem.experiments[0].series[1:]:
            seen, given = series.observed.item(), fitted[series.rows].item()
            text += f" So is the {series.name}: {seen:.3g} is seen, and the fit has {given:.3g}."
        return text

    def sketched(self, view: CurveView) -> tuple[slice, float | None]:
        curve = _curve(view)
        before = len(curve.prebleach)
        return slice(before, before + len(curve.times)), 1.0 if before else None

    def on_variants(self, names: list[str]) -> list[str]:
        if not any(name.endswith("+immobile") for name in names):
            return ["An immobile fraction cannot be tested without pre-bleach frames."]
        return [
            "In a table that was normalised without a reference region, the light that the bleach "
            "took from the whole cell looks like an immobile fraction."
        ]

    def sections(self, view: View) -> list[Section]:
        image = frap_study(view.study).image
        return [image_section(image)] if image else []


def _curve(view: CurveView) -> Curve:
    return frap_study(view.study).curves[view.index]


def _edge_blurs(curve: CurveView) -> bool:
    estimated = "edge" in curve[Fit].parameters and "edge" not in curve[Fit].fixed
    if isinstance(curve.study, FrapStudy) and curve.study.image:
        return False
    diffusion = curve.intervals.get("D")
    return bool(estimated and diffusion and not 0 < (diffusion.fold_range or 0) <= WIDE)
