"""What a report says that depends on the kind of model. A kind may have a subclass."""

from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from identiflow.arrays import Array
from identiflow.config.study import settings_of
from identiflow.report.blocks import Block, Equation, Section
from identiflow.report.equations import written
from identiflow.report.views import CurveView, StudyView, View

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Advice:
    signal = "observed"
    """What the measured values are called."""
    individual = "subject"
    """What gave one curve."""
    of_own_points = ""
    """The caption of a figure of the `own_points`, whose residuals are over their own SD."""
    by_day = False
    """Whether results are known to vary with the day of the experiment."""
    undrawn: tuple[str, ...] = ()
    """Series that get no panel in the figure of the fit."""
    variants = "model"
    """What `compare` chooses."""
    after_many_misfits = (
        "A curve that went wrong can be left out with `exclude`; a miss that all share needs "
        "another model."
    )

    papers: ClassVar[dict[str, str]] = {}
    """Those that only this kind's Methods cite."""

    def methods(self, view: StudyView) -> list[Block]:
        """The model and the data, which open the Methods."""
        plans, study = view.context.plans, view.study
        sentences = [
            f"The model was {study.description[0].lower()}{study.description[1:]}",
            settings_of(plans.kind).how_solved(plans.settings),
            f"Of the curves, {len(study.set_aside)} had been set aside." * bool(study.set_aside),
        ]
        lines = [*study.equations, *written(plans.settings)]
        return [" ".join(filter(None, sentences)), *[Equation("\n".join(lines))] * bool(lines)]

    def on_noise(self, view: StudyView) -> str:
        """The Methods' sentences on the noise, if the problem's own series do not tell it."""
        return ""

    def after_misfit(self, view: CurveView) -> str:
        return "change the model, or the noise if it was given too small"

    def next_steps(self, view: CurveView) -> list[str]:
        """Besides further experiments, which the quick design weighs."""
        return []

    def study_steps(self, view: StudyView) -> list[str]:
        return []

    def fit_blocks(self, view: CurveView) -> list[Block]:
        """Pictures of the data and the fit, if the usual figure of series does not suit them."""
        return []

    def add_to_fit(self, view: CurveView, figure: "Figure") -> str:
        """Draws on the figure of the fit, and returns what its caption should say of that."""
        return ""

    def sketched(self, view: CurveView) -> tuple[slice, float | None]:
        """Which observations a small sketch shows, and a level to mark in it."""
        return slice(None), None

    def own_points(self, view: CurveView) -> Array | None:
        """Times, data and fit in three rows, for a sketch of something other than observations."""
        return None

    def on_variants(self, names: list[str]) -> list[str]:
        """Paragraphs under the comparison of these variants."""
        return []

    def sections(self, view: View) -> list[Section]:
        return []

    def write_files(self, view: StudyView, folder: Path) -> None:
        """Saves any tables that this kind of study has beside its report."""
