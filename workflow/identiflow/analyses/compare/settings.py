"""The `compare` section of a study."""

from identiflow.config.base import Settings


class CompareSettings(Settings):
    """The comparison of FRAP kinetics by AICc and BIC. It has no settings of its own."""
