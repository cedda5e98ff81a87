"""What a model predicts, as quantities that can be profiled (Kreutz, Raue and Timmer 2012)."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from identiflow.arrays import Array
from identiflow.problem.experiment import Experiment
from identiflow.problem.noise.family import Each, Family, normal_log_cdf
from identiflow.problem.problem import Problem
from identiflow.problem.quantity import Quantity

SCORE = "(score of a new measurement)"
"""A parameter that says how many SDs from the true curve a new measurement falls."""
CORNER = 0.002
"""If a parabola through the highest three points rises this share of the curve's range above
them, the peak is a corner or a jump, and is taken as it stands."""
_STEP = 1e-5
"""Of differences in a quantile's arguments, in units of the noise."""

Feature = Literal["peak", "peak_time", "area"]


class Predictions(ABC):
    """Several quantities that come from one solve of an experiment's first series."""

    def __init__(self, experiment: Experiment, count: int, further: Sequence[str] = ()) -> None:
        self.experiment, self.series, self.count = experiment, experiment.series[0], count
        slots = (*experiment.slots, *further)
        self.inputs = tuple(dict.fromkeys(slot for slot in slots if isinstance(slot, str)))
        self._route = np.array([[s == name for name in self.inputs] for s in slots], dtype=float)
        self._route = self._route.reshape(len(slots), len(self.inputs))
        self._constants = np.array([0.0 if isinstance(slot, str) else slot for slot in slots])
        self._last: tuple[bytes, tuple[Array, Array]] | None = None

    @abstractmethod
    def _values(self, slots: Array) -> Array:
        """(quantity,)"""

    @abstractmethod
    def _derivatives(self, slots: Array) -> tuple[Array, Array]:
        """(quantity,) and (slot, quantity)"""

    def at(self, problem: Problem, points: Array) -> Array:
        """(point, quantity), without the cost of derivatives."""
        named = (problem.values(x) for x in points)
        rows = [self._values(self._slots(np.array([v[n] for n in self.inputs]))) for v in named]
        return np.reshape(rows, (len(points), self.count))

    def derivatives(self, values: Array) -> tuple[Array, Array]:
        """(quantity,) and (input, quantity). A profile asks for one point several times over."""
        if self._last is None or self._last[0] != values.tobytes():
            found, slopes = self._derivatives(self._slots(values))
            self._last = values.tobytes(), (found, self._route.T @ slopes)
        return self._last[1]

    def quantity(self, index: int) -> Quantity:
        return Quantity(self.series.name, _One(self, index), "linear")

    def _slots(self, values: Array) -> Array:
        return self._route @ values + self._constants


@dataclass(frozen=True)
class _One:
    predictions: Predictions
    index: int

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.predictions.inputs

    def __call__(self, values: Array) -> tuple[float, Array]:
        found, slopes = self.predictions.derivatives(values)
        return float(found[self.index]), slopes[:, self.index]


class TrueCurve(Predictions):
    """The output at each of its times."""

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment, len(experiment.series[0].times))

    def _values(self, slots: Array) -> Array:
        return self.experiment.outputs(slots)[self.series.rows]

    def _derivatives(self, slots: Array) -> tuple[Array, Array]:
        outputs, slopes = self.experiment.sensitivities(slots)
        return outputs[self.series.rows], slopes[:, self.series.rows]


class NewMeasurement(Predictions):
    """A measurement at each time, which lies at the noise's quantile for the parameter `SCORE`."""

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment, len(experiment.series[0].times), [SCORE])
        self._family = self.series.noise.family
        self.counts = _gives_counts(self._family)

    def _values(self, slots: Array) -> Array:
        outputs = self.experiment.outputs(slots[:-1])
        spread = self.experiment.spread(self.series, outputs, slots[:-1])
        return self._quantile(outputs[self.series.rows], spread, np.full(self.count, slots[-1]))

    def _derivatives(self, slots: Array) -> tuple[Array, Array]:
        outputs, slopes = self.experiment.sensitivities(slots[:-1])
        spread, size = self.experiment.spread_slopes(self.series, outputs, slopes, slots[:-1])
        mean, steps = outputs[self.series.rows], _STEP * np.eye(4)[1:, :, None]
        unit = np.nan_to_num(self._family.sd(mean, spread))
        here, *moved = self._quantile(
            mean + unit * steps[0], spread * (1 + steps[1]), slots[-1] + steps[2] + 0 * mean
        )
        by_mean, by_spread, by_score = (moved - here) / _STEP
        by_mean = np.divide(by_mean, unit, out=np.ones(self.count), where=unit > 0)
        return here, np.vstack([slopes[:, self.series.rows] * by_mean + size * by_spread, by_score])

    def _quantile(self, mean: Array, spread: Each, scores: Array) -> Array:
        """A count is spread evenly over the unit around it, so that a profile can move smoothly."""
        family = self._family
        mean = np.maximum(mean, 0) if family.positive else mean
        found = family.quantile(mean, spread, scores)
        if not self.counts:
            return found
        below, above = (np.exp(family.log_tail(found, mean, spread, side)) for side in (-1, 1))
        share = (np.exp(normal_log_cdf(scores)) - below) / np.maximum(1 - below - above, 1e-300)
        return found + np.clip(share, 0, 1) - 0.5


def _gives_counts(family: Family) -> bool:
    """Whether one value can have a chance of its own."""
    one = np.ones(1)
    return bool(sum(np.exp(family.log_tail(one, one, 1.0, side)) for side in (-1, 1)) < 1 - 1e-9)


class Features(Predictions):
    """Of a curve whose times are close enough for its area to be that of their trapezoids."""

    def __init__(self, experiment: Experiment, names: Sequence[Feature]) -> None:
        super().__init__(experiment, len(names))
        self.names = names
        self._areas = np.convolve(np.diff(self.series.times), [0.5, 0.5])

    def _values(self, slots: Array) -> Array:
        return self._features(self.experiment.outputs(slots)[self.series.rows])[0]

    def _derivatives(self, slots: Array) -> tuple[Array, Array]:
        outputs, slopes = self.experiment.sensitivities(slots)
        found, by_curve = self._features(outputs[self.series.rows])
        return found, slopes[:, self.series.rows] @ by_curve.T

    def _features(self, curve: Array) -> tuple[Array, Array]:
        """Each feature, and its derivatives by the points of the curve."""
        times, top = self.series.times, int(curve.argmax())
        when, by_time, by_height = times[top], np.zeros(len(curve)), np.zeros(len(curve))
        by_height[top] = 1
        if 0 < top < len(curve) - 1:
            near, unit = slice(top - 1, top + 2), times[top + 1] - times[top - 1]
            to_parabola = np.linalg.inv(np.vander((times[near] - when) / unit, 3))
            a, b, _ = to_parabola @ curve[near]
            if a < 0 and -b * b / (4 * a) < CORNER * np.ptp(curve):
                vertex = -b / (2 * a)
                when += unit * vertex
                by_height[near] = [vertex**2, vertex, 1] @ to_parabola
                by_time[near] = -unit / (2 * a) * ([2 * vertex, 1, 0] @ to_parabola)
        found = {
            "peak": (by_height @ curve, by_height),
            "peak_time": (when + 0 * curve[top], by_time),  # NaN where the model fails
            "area": (self._areas @ curve, self._areas),
        }
        values, slopes = zip(*(found[name] for name in self.names), strict=True)
        return np.array(values), np.array(slopes)
