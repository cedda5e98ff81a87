"""An interval of which only the limits are known."""

import math

from identiflow.report.interval import Interval
from identiflow.report.result import known


def interval_between(value: float, lower: float, upper: float, verdict: str = "") -> Interval:
    """NaN stands for an open side."""
    verdict = verdict or ("identifiable" if upper >= lower else "practically_unidentifiable")
    fold_range = max(upper / lower, lower / upper) if lower * upper > 0 else None
    if lower == 0 < upper:  # all that keeps it from going lower is its sign
        fold_range = math.inf
    return Interval(verdict, known(value), known(lower), known(upper), fold_range)
