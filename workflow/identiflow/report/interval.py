"""A quantity's estimate and 95% interval, and the one grade that it gets everywhere."""

from dataclasses import dataclass
from typing import Literal

WEAK = 10.0
"""An interval that spans more than this factor determines its quantity only weakly."""

Grade = Literal["determined", "weak", "undetermined"]


@dataclass(frozen=True)
class Hold:
    """Where a side of a profile ends because other parameters have met their bounds."""

    at: float
    by: list[str]


@dataclass(frozen=True)
class Interval:
    verdict: str
    """identifiable, practically_unidentifiable, flat or failed; empty if it was not profiled."""
    value: float | None
    lower: float | None
    """None where that side is open."""
    upper: float | None
    fold_range: float | None
    lower_held: Hold | None = None
    upper_held: Hold | None = None
    reach: list[float] | None = None
    """For a failed profile, the farthest values that fit."""
    gaps: list[list[float]] | None = None
    """Stretches between the limits that the data reject."""

    @property
    def unlimited(self) -> bool:
        return self.lower is None and self.upper is None

    @property
    def grade(self) -> Grade:
        if self.verdict in ("flat", "failed") or self.unlimited:
            return "undetermined"
        if self.verdict != "identifiable" or (self.fold_range or 0) > WEAK or self.gaps:
            return "weak"
        return "determined"

    def rating(self, reliable: bool) -> str:
        """The grade, unless it comes from a model that misses the data."""
        return self.grade if reliable else "unreliable"
