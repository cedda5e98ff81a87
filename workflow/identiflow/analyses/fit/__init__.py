"""The best fit, from many starts."""

from identiflow.analyses.fit.settings import FitSettings
from identiflow.catalogue import Analysis

ANALYSIS = Analysis(
    __name__,
    each_curve=True,
    reads=("sweep", "scatter"),
    settings=FitSettings,
    runs=lambda study: True,
)
