"""Contour tracing (Ciocanel et al., section 6)."""

from identiflow.analyses.ridge.settings import RidgeSettings
from identiflow.catalogue import Analysis

ANALYSIS = Analysis(__name__, reads=("fit", "profile"), settings=RidgeSettings)
