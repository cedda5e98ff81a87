"""Whether a movie shows binding, or is fitted as well by diffusion alone."""

from identiflow.catalogue import Analysis

ANALYSIS = Analysis(__name__, each_curve=True, reads=("fit",), kinds=("movie",), feeds=("profile",))
