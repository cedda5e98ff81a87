"""An analysis' typed result, from which its part of summary.json follows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, fields, is_dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from identiflow.report.interval import Interval


class Result:
    """A subclass is a dataclass. These methods tell the other analyses what they must know."""

    def summary(self, stage: str) -> dict[str, Any]:
        """The keys that it adds to summary.json."""
        return {stage: self}

    def intervals(self) -> Mapping[str, "Interval"]:
        """For the table of curves."""
        return {}

    def signs_of_misfit(self) -> Sequence[str]:
        """Sentences on how the study's model misses the data. They lead the answer."""
        return ()

    def may_be_noise(self) -> bool:
        """Whether correlated noise would explain all of those, and the intervals allow for it."""
        return False

    def labels(self) -> Mapping[str, str]:
        """New words for the parameters whose meaning it has changed."""
        return {}

    def rough(self) -> bool:
        """Whether its `intervals` come from a model of its own, which misses the data."""
        return False

    def challenged(self) -> bool:
        """Whether a simpler model fits as well, which explains why parameters are left open."""
        return False

    def in_doubt(self) -> bool:
        """Whether it asks for another run before anything is quoted."""
        return False


def known(value: Any) -> float | None:
    return float(value) if math.isfinite(value) else None


def plain(value: Any) -> Any:
    """For JSON. An unknown number is null, and an optional field that is None is absent."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if is_dataclass(value):
        own = ((field, getattr(value, field.name)) for field in fields(value))
        value = {f.name: item for f, item in own if item is not None or f.default is MISSING}
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return known(value) if isinstance(value, float) else value
