"""What the equations allow any data to determine, in exact arithmetic."""

from typing import Any

from identiflow.analyses.structure.settings import ALONE, StructureSettings
from identiflow.catalogue import Analysis
from identiflow.config.study import StudySettings

_SERVED = {"structure", "subsets", "combinations"}
"""The last two call nothing structural without a proof, where one can be had."""


def _runs(study: StudySettings) -> bool:
    if study.analyses is None:
        return study.has_equations or "structure" in study.model_fields_set
    return bool(
        _SERVED & {*study.analyses} if study.has_equations else "structure" in study.analyses
    )


def _section(study: StudySettings) -> dict[str, Any]:
    return {
        "effort": study.section("structure")["effort"] or (ALONE if study.only_structure else 1)
    }


ANALYSIS = Analysis(
    __name__, each_curve=True, settings=StructureSettings, section=_section, runs=_runs
)
