"""Makes a FRAP curve's model anew, for other frames and other spots."""

from dataclasses import replace
from typing import Any

import numpy as np

from identiflow.arrays import Array
from identiflow.config.base import Positive, Settings
from identiflow.errors import InputError
from identiflow.frap.curves.curve import Curve
from identiflow.frap.problems import curve_problem
from identiflow.frap.settings import Bleach, FrapSettings
from identiflow.frap.solver.faded import Faded
from identiflow.frap.solver.geometry import Circle, area
from identiflow.frap.solver.model import checked_times
from identiflow.frap.study import FrapSetup, frap_study
from identiflow.problem.columns import UNCONDITIONED
from identiflow.problem.experiment import Experiment
from identiflow.problem.parameters import Parameter
from identiflow.problem.rebuild import (
    UNKNOWN_NOISE,
    Condition,
    Measured,
    Outputs,
    Rebuilder,
    unobserved,
)
from identiflow.report.wording import number

SIGNAL = "intensity"
LONGER, FASTER = 3, 2
"""The proposed records last this many times as long, or have this many times the frame rate."""
SPOTS = {"half as wide": 0.5, "twice as wide": 2.0}


class Spot(Settings):
    radius: Positive | None = None
    bleach: Bleach | None = None

    def given(self) -> Bleach | None:
        return Bleach(shape="circle", radius=self.radius) if self.radius else self.bleach


def signal_times(outputs: Outputs) -> Array:
    for name, _ in outputs:
        if name != SIGNAL:
            raise InputError(f"a FRAP model gives only `{SIGNAL}`, not '{name}'")
    return checked_times(np.concatenate([times for _, times in outputs]))


class FrapRebuilder(Rebuilder):
    takes_samples = False

    def measured(self, curve: str) -> list[Measured]:
        return [Measured(UNCONDITIONED, SIGNAL, self._curve(curve).times)]

    def predicted(self, curve: str, outputs: Outputs, condition: Condition) -> Experiment:
        """The same cell and bleach. It fades as it did under the curve's own frames."""
        setup, new = self._changed(curve, signal_times(outputs), condition)
        built = curve_problem(setup, replace(new, prebleach=np.empty(0))).experiments[0]
        model, times = built.model, self._curve(curve).times
        if "fading" in model.parameters:
            beyond = np.maximum(new.times - times[-1], 0) / (times[-1] - times[-2])
            model = Faded(model, np.interp(new.times, times, np.arange(len(times))) + beyond)
        return self.check(curve, unobserved(model, outputs, built.mapping))

    def recorded(
        self, curve: str, outputs: Outputs, condition: Condition
    ) -> tuple[Experiment, list[Parameter]]:
        """Another bleach has a level, depth, edge and cell of its own, as in a joint fit."""
        problem = curve_problem(*self._changed(curve, signal_times(outputs), condition))
        (built,) = problem.experiments
        signal = replace(built.series[0], noise=UNKNOWN_NOISE)
        own = [p for p in problem.free if p.role in ("amplitude", "nuisance")]
        return self.check(curve, replace(built, series=(signal, *built.series[1:]))), own

    def _curve(self, name: str) -> Curve:
        return frap_study(self.study).curves[list(self.study.problems).index(name)]

    def _changed(self, name: str, times: Array, condition: Condition) -> tuple[FrapSetup, Curve]:
        condition.check([UNCONDITIONED])
        setup, curve = frap_study(self.study).setup, self._curve(name)
        # The gap before the first frame limits the bleach's duration, and must stay as it was.
        before = curve.prebleach_times if curve.prebleach.size else -np.diff(curve.times[:2])
        level = np.interp(times, curve.times, curve.intensity)
        new = replace(curve, times=times, intensity=level, prebleach_times=before)
        if not (bleach := condition.read(Spot).given()):
            return setup, new
        if not setup.sized:
            raise InputError("another spot needs the size of this one, as the model's `bleach`")
        old = setup.model.bleach
        bleach = bleach.model_copy(update={"duration": old.duration if old else None})
        model = Condition(changes=dict(setup.model) | {"bleach": bleach, "postbleach": None})
        checked = model.read(FrapSettings).model_copy(update={"postbleach": setup.model.postbleach})
        if curve.drop:
            region = old.region() if old and not curve.radius else Circle(curve.radius or 0)
            share = curve.drop.share * area(bleach.region()) / area(region)
            if share >= 1:
                raise InputError("this spot would be larger than the cell")
            new = replace(new, drop=replace(curve.drop, share=share))
        return replace(setup, model=checked), replace(new, radius=None)

    def proposals(self, curve: str) -> dict[str, dict[str, Any]]:
        """An experiment that is only planned can still be changed. A real one gets a second."""
        own, planned = self._curve(curve), self.study.simulated
        times, second = own.times, "" if planned else "second "
        further = np.linspace(times[-1], LONGER * times[-1], (LONGER - 1) * (len(times) - 1) + 1)
        frames = np.arange(FASTER * (len(times) - 1) + 1) / FASTER
        faster = np.interp(frames, np.arange(len(times)), times)
        found: dict[str, dict[str, Any]] = {
            f"a {second}record of {number(further[-1])} s": {"times": [*times, *further[1:]]},
            f"a {second}record at twice the frame rate": {"times": faster.tolist()},
        }
        found = {name: one | {"instead": planned} for name, one in found.items()}
        bleach = Spot(radius=own.radius, bleach=frap_study(self.study).setup.model.bleach).given()
        for words, factor in SPOTS.items() if bleach else ():
            assert bleach
            lengths = bleach.model_dump(exclude={"shape", "duration"}, exclude_none=True)
            scaled = {"shape": bleach.shape} | {key: factor * n for key, n in lengths.items()}
            found[f"a second spot {words}"] = {"condition": {"bleach": scaled}}
            if planned:
                found[f"a spot {words}"] = {"condition": {"bleach": scaled}, "instead": True}
        return found
