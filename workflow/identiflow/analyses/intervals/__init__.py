"""Fanned-out profile intervals, for any analysis that needs some."""
