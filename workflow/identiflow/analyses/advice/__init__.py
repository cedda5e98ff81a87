"""A quick form of `design`, for "What to do next" in a study that leaves something open."""

from functools import partial
from typing import TYPE_CHECKING

from identiflow.analyses.model_files import with_model_files
from identiflow.catalogue import Analysis, analyses

if TYPE_CHECKING:
    from identiflow.config.study import StudySettings


def _runs(settings: "StudySettings") -> bool:
    asked = settings.asked_for()
    needed = {n for one in analyses(settings.kind).values() if one.name in asked for n in one.needs}
    return "profile" in (*asked, *needed) and "design" not in asked


ANALYSIS = Analysis(
    __name__, reads=("fit", "profile"), section=partial(with_model_files, "advice"), runs=_runs
)
