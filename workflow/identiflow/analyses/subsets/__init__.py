"""Subset profiling (Eisenberg and Hayashi 2014)."""

from identiflow.catalogue import Analysis

ANALYSIS = Analysis(
    __name__,
    each_curve=True,
    reads=("fisher", "structure"),
    needs=("fisher",),
    section=lambda study: study.section("combinations"),
)
