"""Charts that the page draws when they are opened, since matplotlib is too slow for hundreds.

templates/charts.js reads these records, by the names of their fields.
"""

import base64
import json
import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from identiflow.report.wording import Finding, digits_for


@dataclass(frozen=True)
class Mark:
    shape: Literal["dots", "line", "dashes", "box", "up", "down", "left", "right"]
    """A box has two corners. The last four are triangles that point that way."""
    colour: str
    x: ArrayLike
    y: ArrayLike


@dataclass(frozen=True)
class Scale:
    label: str
    low: float
    high: float
    log: bool = False
    linear_below: float = 0.0
    """Keeps a place for 0 on a log scale."""
    names: Sequence[str] = ()
    """What stands at 0, 1, 2 and so on, if the axis is not one of numbers."""

    @classmethod
    def around(cls, label: str, low: float, high: float, log: bool = False) -> "Scale":
        """One that has some length, even if the values are all the same."""
        margin = 0.0 if high > low else abs(low) / 10 or 1.0
        return cls(label, float(low - margin), float(high + margin), bool(log))


@dataclass(frozen=True)
class Chart:
    x: Scale
    y: Scale
    marks: Sequence[Mark]
    height: int
    """Of the area within its axes, in pixels."""
    title: str = ""
    key: Sequence[tuple[str, str]] = ()
    """Short texts above it, each with its colour."""


@dataclass(frozen=True)
class Drawing:
    name: str
    charts: Sequence[Chart]
    caption: str
    side_by_side: bool = False


@dataclass(frozen=True)
class Detail:
    """What a row of a table opens into."""

    name: str
    findings: Sequence[Finding]
    drawings: Sequence[Drawing]
    notes: Sequence[str]
    flagged: bool
    """Whether the row is one of the misfits."""


def packed(detail: Detail) -> str:
    """As compressed JSON in base64, which the browser leaves alone until the row is opened."""
    text = json.dumps(detail, default=_plain, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(zlib.compress(text.encode(), level=3)).decode()


def _plain(record: Any) -> dict[str, Any]:
    if isinstance(record, Mark):
        return vars(record) | {"x": _rounded(record.x), "y": _rounded(record.y)}
    return vars(record)


def _rounded(numbers: ArrayLike) -> list[float | None]:
    """To well within a pixel, on a linear or a log scale. A missing number breaks a line."""
    values = np.asarray(numbers, dtype=float).tolist()
    finite = [*filter(math.isfinite, values)]
    # The range of a few numbers says nothing of the chart's.
    if len(finite) <= 2 or (low := min(finite)) == (high := max(finite)):
        return [value if math.isfinite(value) else None for value in values]
    form = f"%.{digits_for(low, high) + 1}g"
    return [float(form % value) if math.isfinite(value) else None for value in values]
