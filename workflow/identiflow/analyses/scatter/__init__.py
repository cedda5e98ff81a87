"""The noise of a study of many curves, which they choose together before each is fitted."""

from identiflow.catalogue import Analysis

ANALYSIS = Analysis(__name__, reads=("sweep",))
