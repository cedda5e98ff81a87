"""Markov chains, and the posterior that they sample."""

from identiflow.analyses.mcmc.settings import McmcSettings
from identiflow.catalogue import Analysis

ANALYSIS = Analysis(__name__, each_curve=True, reads=("fit", "profile"), settings=McmcSettings)
