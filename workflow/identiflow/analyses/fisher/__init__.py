"""The Fisher matrix at the estimate."""

from identiflow.catalogue import Analysis

ANALYSIS = Analysis(__name__, reads=("fit", "profile"))
