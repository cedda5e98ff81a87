"""Ranks experiments by how far they would narrow the intervals."""

from functools import partial

from identiflow.analyses.design.settings import DesignSettings
from identiflow.analyses.model_files import with_model_files
from identiflow.catalogue import Analysis

ANALYSIS = Analysis(
    __name__,
    each_curve=True,
    reads=("fit", "profile"),
    needs=("profile",),
    settings=DesignSettings,
    section=partial(with_model_files, "design"),
)
