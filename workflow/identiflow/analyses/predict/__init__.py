"""Profile intervals for what the model predicts, and for new measurements."""

from functools import partial

from identiflow.analyses.model_files import with_model_files
from identiflow.analyses.predict.settings import PredictSettings
from identiflow.catalogue import Analysis

ANALYSIS = Analysis(
    __name__,
    each_curve=True,
    reads=("fit", "profile"),
    needs=("profile",),
    settings=PredictSettings,
    section=partial(with_model_files, "predict"),
)
