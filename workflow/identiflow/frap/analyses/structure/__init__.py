"""Differential algebra on the kinetics (Ciocanel et al., section 5.1)."""

from identiflow.catalogue import Analysis

ANALYSIS = Analysis(__name__, each_curve=True, kinds=("frap",))
