"""A quick form of `design`, for "What to do next" in a study that leaves something open."""

from functools import partial
from typing import TYPE_CHECKING

from identiflow.analyses.model_files import with_model_files
from identiflow.catalogue import Analysis

if TYPE_CHECKING:
    from identiflow.config.study import StudySettings


def _runs(settings: "StudySettings") -> bool:
    """A user's own code may be slow, so for that `design` must be asked for."""
    asked = settings.asked_for()
    return "profile" in asked and "design" not in asked and not settings.user_code()


ANALYSIS = Analysis(
    __name__, reads=("fit", "profile"), section=partial(with_model_files, "advice"), runs=_runs
)
