"""What a report says that depends on the kind of model. A kind may have a subclass."""

from pathlib import Path
from typing import TYPE_CHECKING

from identiflow.arrays import Array
from identiflow.report.blocks import Block, Section
from identiflow.report.views import CurveView, StudyView, View

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Advice:
    signal = "observed"
    """What the measured values are called."""
    individual = "subject"
    """What gave one curve."""
    undrawn: tuple[str, ...] = ()
    """Series that get no panel in the figure of the fit."""
    variants = "model"
    """What `compare` chooses."""
    after_many_misfits = (
        "A curve that went wrong can be left out with `exclude`; a miss that all share needs "
        "another model."
    )

    def after_misfit(self, view: CurveView) -> str:
        return "change the model, or the noise if it was given too small"

    def next_steps(self, view: CurveView, loose: list[str]) -> list[str]:
        """`loose` names the parameters that more data could narrow."""
        return (
            [f"More data, or other conditions, may narrow {view.named(loose, 4)}."] if loose else []
        )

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
