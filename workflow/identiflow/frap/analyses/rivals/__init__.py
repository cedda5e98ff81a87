"""Whether a FRAP curve shows binding, or is fitted as well without any."""

from identiflow.catalogue import Analysis

ANALYSIS = Analysis(__name__, each_curve=True, reads=("fit",), kinds=("frap",), feeds=("profile",))
