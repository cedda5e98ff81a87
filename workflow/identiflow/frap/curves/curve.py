"""One recovery curve as it will be fitted."""

from dataclasses import dataclass, field

import numpy as np

from identiflow.arrays import Array


@dataclass(frozen=True, eq=False)
class Curve:
    """The bleached region's intensity, less any background and over any reference."""

    name: str
    times: Array
    """Seconds since the first post-bleach frame: 0 first, then strictly increasing."""
    intensity: Array
    """Over the pre-bleach mean; on the file's own scale if there are no pre-bleach frames."""
    prebleach_times: Array = field(default_factory=lambda: np.empty(0))
    """Negative, on the same clock as `times`."""
    prebleach: Array = field(default_factory=lambda: np.empty(0))
    """On the same scale as `intensity`, so its mean is 1."""
    referenced: bool = False
    """Whether a reference region has corrected it for fading (double normalisation)."""
    group: str | None = None
    day: str | None = None
    radius: float | None = None
    source: str = ""
    """The file that it came from."""
    found: tuple[str, ...] = ()
    """Sentences on how the file was understood."""
    warnings: tuple[str, ...] = ()
    """Sentences on what casts doubt on a fit."""
