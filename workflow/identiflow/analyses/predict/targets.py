"""The curves that a study's `predict` section asks for."""

from dataclasses import dataclass

import numpy as np

from identiflow.analyses.predict.settings import PredictSettings
from identiflow.arrays import Array
from identiflow.errors import InputError
from identiflow.problem.rebuild import Condition, Rebuilder

USUAL_TIMES = 21
MAX_PREDICTIONS = 2000


@dataclass(frozen=True)
class Target:
    name: str
    """With its condition in brackets, if there are several."""
    formula: str
    condition: Condition
    times: Array
    span: tuple[float, float]
    """Within which its features are taken."""


def targets(settings: PredictSettings, rebuilder: Rebuilder, curve: str) -> list[Target]:
    measured = rebuilder.measured(curve)
    conditions = {name: Condition.of(given) for name, given in settings.conditions.items()}
    conditions = conditions or {one.condition: Condition(one.condition) for one in measured}
    outputs = settings.of or {one.output: one.output for one in measured}
    if settings.of or settings.conditions:
        pairs = [(name, label) for name in outputs for label in conditions]
    else:
        pairs = [(one.output, one.condition) for one in measured]
    if len(pairs) > MAX_PREDICTIONS:
        raise InputError(
            f"this asks for {len(pairs):,} curves, and the limit is {MAX_PREDICTIONS:,}; name "
            "fewer under `of` or `conditions`"
        )
    found = []
    for name, label in pairs:
        alike = [one for one in measured if one.condition == conditions[label].like] or measured
        times = np.array(settings.times or _across(np.concatenate([one.times for one in alike])))
        span = settings.span or (min(rebuilder.origin, times[0]), times[-1])
        if settings.features and not span[0] < span[1] < np.inf:
            raise InputError("give the `span` of time within which to take the features")
        title = f"{name} ({label})" if len(conditions) > 1 else name
        found.append(Target(title, outputs[name], conditions[label], times, span))
    return found


def _across(times: Array) -> Array:
    """Times that are closest where the data's are. Infinity stands for the steady state."""
    finite = np.unique(times[np.isfinite(times)])
    if not len(finite):
        return times[:1]
    places = np.linspace(0, len(finite) - 1, USUAL_TIMES)
    return np.unique(np.interp(places, np.arange(len(finite)), finite))
