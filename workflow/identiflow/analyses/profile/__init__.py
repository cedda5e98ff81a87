"""Profile likelihoods of the free parameters and the derived quantities."""

from identiflow.analyses.profile.settings import ProfileSettings
from identiflow.catalogue import Analysis

ANALYSIS = Analysis(__name__, each_curve=True, reads=("fit",), settings=ProfileSettings)
