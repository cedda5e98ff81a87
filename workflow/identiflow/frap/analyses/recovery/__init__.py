"""The half-time and the mobile fraction, from an empirical model that needs no spot size."""

from identiflow.catalogue import Analysis

ANALYSIS = Analysis(__name__, each_curve=True, kinds=("frap", "movie"), feeds=("groups",))
