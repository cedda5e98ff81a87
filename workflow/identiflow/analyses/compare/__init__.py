"""Variants of the model on the same data, by AICc and BIC."""

from identiflow.catalogue import Analysis
from identiflow.config.base import Settings


class CompareSettings(Settings):
    """The comparison of models by AICc and BIC. It has no settings of its own."""


ANALYSIS = Analysis(__name__, each_curve=True, reads=("fit", "profile"), settings=CompareSettings)
