"""A user's simulator as a model."""

from dataclasses import dataclass, replace

import numpy as np

from identiflow.arrays import Array, Indices
from identiflow.errors import InputError
from identiflow.models import failures
from identiflow.models.python.differences import LADDER, Differences
from identiflow.models.python.runner import Runner

MARGIN = 10
"""Errors are measured at one point, and may be this much larger at others."""
BEST_ACCURACY = 1e-10


@dataclass(frozen=True, eq=False)
class PythonModel:
    """Some of the function's outputs, each at its own times. `calibrated` completes it."""

    runner: Runner
    picks: tuple[tuple[str, Indices], ...]
    """An output, and which of the simulator's times."""
    differences: Differences
    step: float | None = None
    """That of central differences. None: extrapolate from the whole ladder."""
    accuracy: float = 1.0
    best_accuracy: float = 1.0

    @property
    def parameters(self) -> tuple[str, ...]:
        return self.runner.simulator.parameters

    def sharpened(self) -> "PythonModel":
        return replace(self, step=None, accuracy=self.best_accuracy)

    def simulate(self, values: Array) -> Array:
        outputs = self._call(np.atleast_2d(values), sensitive=False)
        return outputs if values.ndim == 2 else outputs[0]

    def sensitivities(self, values: Array) -> tuple[Array, Array]:
        outputs = self.simulate(values)
        slopes = np.zeros((len(outputs), len(values)))
        if np.isnan(outputs).any():
            return outputs, slopes * np.nan
        if self.runner.simulator.derivatives:
            free = self._call(values[None], sensitive=True)[0]
        elif self.step:
            free = self.differences.central(self.simulate, values, outputs, self.step)
        else:
            free = self.differences.extrapolated(self.simulate, values, outputs)[0]
        slopes[:, self.differences.columns] = free
        return outputs, slopes

    def calibrated(self, values: Array) -> "PythonModel":
        """With the step that suits the simulator's noise, and the accuracy that it allows."""
        centre = self.simulate(values)
        slopes, errors, plain = self.differences.extrapolated(self.simulate, values, centre)
        error = max(errors.max(), self.differences.roughness(self.simulate, values, slopes))
        if self.runner.simulator.derivatives:
            given = self._call(values[None], sensitive=True)[0]
            norms = np.linalg.norm(slopes, axis=0)
            # Differences cannot see an effect that is lost in the rounding of the outputs.
            negligible = 1e-9 * np.linalg.norm(centre) / self.differences.sizes(values)
            gaps = np.linalg.norm(given - slopes, axis=0) / (
                norms + (norms == 0) * negligible + 1e-300
            )
            for column in np.flatnonzero(~(gaps <= max(1e-2, MARGIN * error))):
                raise InputError(
                    f"the sensitivities by '{self.runner.simulator.free[column]}' disagree with "
                    "finite differences; they must be derivatives by the value itself"
                )
            accuracy = _stated(gaps.max())
            return replace(self, accuracy=accuracy, best_accuracy=accuracy)
        # A smaller step than noise needs would be thrown by the solver's next change of course.
        worst = plain.max(axis=0) + error * LADDER[0] / LADDER
        return replace(
            self,
            step=float(LADDER[worst.argmin()]),
            accuracy=_stated(worst.min()),
            best_accuracy=_stated(error),
        )

    def _call(self, rows: Array, sensitive: bool) -> Array:
        count = sum(len(times) for _, times in self.picks)
        width = [len(self.differences.columns)] * sensitive
        results = np.full((len(rows), count, *width), np.nan)
        for row, answer in enumerate(self.runner.call(rows, sensitive)):
            if isinstance(answer, str):
                failures.record(f"the model {answer.partition(':')[0]}")
            elif not all(name in answer for name, _ in self.picks):
                failures.record("the model left out an output")
            elif np.isfinite(values := np.concatenate([answer[n][i] for n, i in self.picks])).all():
                results[row] = values
            else:
                failures.record("the model returned NaN or infinity")
        return results


def _stated(error: float) -> float:
    return float(np.clip(MARGIN * error, BEST_ACCURACY, 1.0))
