"""Models that are a formula in one variable, with nothing to integrate."""
