"""Each group's typical values, and the contrasts between groups."""

from identiflow.catalogue import Analysis

ANALYSIS = Analysis(__name__, reads=("profile",), needs=("profile",))
