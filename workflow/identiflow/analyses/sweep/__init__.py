"""The sweep, which finds where fits should start (Ciocanel et al., section 3.3)."""

from typing import Any

from identiflow.analyses.sweep.settings import USUAL_POINTS, SweepSettings
from identiflow.catalogue import Analysis
from identiflow.config.study import StudySettings


def _section(study: StudySettings) -> dict[str, Any]:
    section = study.section("sweep")
    return section | {"points": None if section["grid"] else section["points"] or USUAL_POINTS}


ANALYSIS = Analysis(
    __name__,
    each_curve=True,
    settings=SweepSettings,
    section=_section,
    runs=lambda study: not study.section("sweep")["skip"],
)
