"""Contour tracing (Ciocanel et al., section 6)."""

from identiflow.analyses.ridge.settings import RidgeSettings
from identiflow.catalogue import Analysis

ANALYSIS = Analysis(__name__, each_curve=True, reads=("fit", "profile"), settings=RidgeSettings)
