"""Intervals for what a model predicts."""
