"""The Fisher matrix at the estimate."""

from identiflow.catalogue import Analysis

ANALYSIS = Analysis(__name__, each_curve=True, reads=("fit", "profile"))
