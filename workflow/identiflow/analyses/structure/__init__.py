"""What the equations allow any data to determine, in exact arithmetic."""

from identiflow.analyses.structure.settings import StructureSettings
from identiflow.catalogue import Analysis
from identiflow.config.study import StudySettings

_SERVED = {"structure", "subsets", "combinations"}
"""The last two call nothing structural without a proof, where one can be had."""


def _runs(study: StudySettings) -> bool:
    if study.analyses is None:
        return study.has_equations or "structure" in study.model_fields_set
    return bool(_SERVED & {*study.analyses} if study.has_equations else "structure" in study.analyses)


ANALYSIS = Analysis(__name__, settings=StructureSettings, runs=_runs)
