"""Makes a FRAP curve's model anew, for other frames and other spots."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from identiflow.arrays import Array
from identiflow.config.base import Positive, Settings
from identiflow.errors import InputError
from identiflow.frap.curves.curve import Curve
from identiflow.frap.movies.foreseen import foreseen
from identiflow.frap.movies.parameters import movie_problem
from identiflow.frap.problems import curve_problem, region_of
from identiflow.frap.rivals import MARGIN, alike, rival_setup
from identiflow.frap.settings import Bleach, FrapSettings
from identiflow.frap.solver.cell import OUTLINE
from identiflow.frap.solver.faded import Faded
from identiflow.frap.solver.geometry import Region, area
from identiflow.frap.solver.kinetics import KINETICS
from identiflow.frap.solver.model import checked_times
from identiflow.frap.solver.same_cell import InSameCell
from identiflow.frap.study import FrapSetup, frap_study
from identiflow.problem.columns import UNCONDITIONED
from identiflow.problem.experiment import Experiment
from identiflow.problem.parameters import Parameter
from identiflow.problem.problem import Problem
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
MEDIAN_DIFFERENCE = 0.6745 * math.sqrt(6)
"""The median size of the second differences of normal noise, in its SDs."""
SPOTS = {"half as wide": 0.5, "twice as wide": 2.0}


class Spot(Settings):
    radius: Positive | None = None
    bleach: Bleach | None = None

    def given(self) -> Bleach | None:
        return Bleach(shape="circle", radius=self.radius) if self.radius else self.bleach


class Recording(Spot):
    movie: bool = False


def signal_times(outputs: Outputs) -> Array:
    for name, _ in outputs:
        if name != SIGNAL:
            raise InputError(f"a FRAP model gives only `{SIGNAL}`, not '{name}'")
    return checked_times(np.concatenate([times for _, times in outputs]))


def at_times(curve: Curve, times: Array) -> Curve:
    """The gap before the first frame limits the bleach's duration, and stays as it was."""
    before = curve.prebleach_times if curve.prebleach.size else -np.diff(curve.times[:2])
    level = np.interp(times, curve.times, curve.intensity)
    return replace(curve, times=times, intensity=level, prebleach_times=before)


def afresh(problem: Problem) -> list[Parameter]:
    """The parameters that describe one recording, and not the molecule."""
    return [p for p in problem.free if p.role in ("amplitude", "nuisance")]


class FrapRebuilder(Rebuilder):
    takes_samples = False

    def measured(self, curve: str) -> list[Measured]:
        return [Measured(UNCONDITIONED, SIGNAL, self._curve(curve).times)]

    def predicted(self, curve: str, outputs: Outputs, condition: Condition) -> Experiment:
        """The same cell and bleach. It fades as it did under the curve's own frames."""
        setup, new = self._changed(curve, signal_times(outputs), condition)
        built = curve_problem(setup, replace(new, prebleach=np.empty(0))).experiments[0]
        model, times = built.model, self._curve(curve).times
        if condition.changes:
            model = InSameCell(model, self._region(curve), region_of(setup.model, new))
        if "fading" in model.parameters:
            beyond = np.maximum(new.times - times[-1], 0) / (times[-1] - times[-2])
            model = Faded(model, np.interp(new.times, times, np.arange(len(times))) + beyond)
        return self.check(curve, unobserved(model, outputs, built.mapping))

    def recorded(
        self, curve: str, outputs: Outputs, condition: Condition
    ) -> tuple[Experiment, list[Parameter]]:
        """Another bleach has a level, depth, edge and cell of its own, as in a joint fit."""
        spot = replace(
            condition, changes={k: v for k, v in condition.changes.items() if k != "movie"}
        )
        filmed, changed = (
            condition.read(Recording).movie,
            self._changed(curve, signal_times(outputs), spot),
        )
        problem = self._filmed(curve, *changed) if filmed else curve_problem(*changed)
        (built,) = problem.experiments
        series = (replace(s, noise=UNKNOWN_NOISE) if s.name == SIGNAL else s for s in built.series)
        mapping = {p.name: p.value for p in problem.parameters if p.fixed and p.name in OUTLINE}
        new = replace(built, series=tuple(series), mapping={**built.mapping, **mapping})
        return replace(new, own_test=None), afresh(problem)

    def rival(self, curve: str, name: str) -> "FrapRebuilder":
        study = frap_study(self.study)
        setup, own = rival_setup(study.setup, self._curve(curve), study.problems[curve], name)
        problems = {curve: curve_problem(setup, own)}
        return FrapRebuilder(replace(study, setup=setup, curves=(own,), problems=problems))

    def fits_as_well(self, behind: float, data: Problem, fitted: Array) -> bool:
        every = [series for experiment in data.experiments for series in experiment.series]
        recovery = np.concatenate([(s.times >= 0) & (s.name == SIGNAL) for s in every])
        return behind < MARGIN or bool(
            recovery.any() and alike(data.observed[recovery], fitted[recovery])
        )

    def _filmed(self, name: str, setup: FrapSetup, curve: Curve) -> Problem:
        frap, problem = setup.model, self.study.problems[name]
        if not setup.sized or KINETICS[frap.kinetics].carried:
            raise InputError(
                "a movie is fitted by diffusion and binding, from a spot of known size"
            )
        spot, values = area(region_of(frap, curve)), {p.name: p.value for p in problem.parameters}
        cell = values.get("cell_area") or (frap.domain or math.inf) ** 2
        # Second differences hold the frames' own noise, and neither the recovery nor any drift.
        sd = float(np.median(np.abs(np.diff(self._curve(name).intensity, 2)))) / MEDIAN_DIFFERENCE
        if setup.simulated:
            sd = float(
                np.mean(problem.experiments[0].series[0].noise.spread(curve.intensity, values))
            )
        present = area(self._region(name))
        model = foreseen(curve, sd, present, spot, cell, frap.kinetics, bool(frap.immobile))
        return movie_problem(name, model)

    def _place(self, name: str) -> int:
        return list(self.study.problems).index(name)

    def _curve(self, name: str) -> Curve:
        return frap_study(self.study).curves[self._place(name)]

    def _region(self, name: str) -> Region:
        return region_of(frap_study(self.study).setup.model, self._curve(name))

    def _changed(self, name: str, times: Array, condition: Condition) -> tuple[FrapSetup, Curve]:
        condition.check([UNCONDITIONED])
        setup, curve = frap_study(self.study).setup, self._curve(name)
        new = at_times(curve, times)
        if not (bleach := condition.read(Spot).given()):
            return setup, new
        if not setup.sized:
            raise InputError("another spot needs the size of this one, as the model's `bleach`")
        old = setup.model.bleach
        bleach = bleach.model_copy(update={"duration": old.duration if old else None})
        # A flow that is only a rival has the study's cell, which the settings would refuse.
        plain = {"bleach": bleach, "postbleach": None, "kinetics": "diffusion"}
        Condition(changes=dict(setup.model) | plain).read(FrapSettings)
        checked = setup.model.model_copy(update={"bleach": bleach})
        if curve.drop:
            share = curve.drop.share * area(bleach.region()) / area(self._region(name))
            if share >= 1:
                raise InputError("this spot would be larger than the cell")
            new = replace(new, drop=replace(curve.drop, share=share))
        return replace(setup, model=checked), replace(new, radius=None)

    def proposals(self, curve: str) -> dict[str, dict[str, Any]]:
        own = self._curve(curve)
        bleach = Spot(radius=own.radius, bleach=frap_study(self.study).setup.model.bleach).given()
        movie = {"condition": {"movie": True}, "instead": True}
        return self._recordings(curve, "record", bleach) | {"fitting the whole movie": movie}

    def _recordings(self, curve: str, noun: str, bleach: Bleach | None) -> dict[str, Any]:
        """An experiment that is only planned can still be changed. A real one gets a second."""
        own, planned = self._curve(curve), self.study.simulated
        times, second = own.times, "" if planned else "second "
        further = np.linspace(times[-1], LONGER * times[-1], (LONGER - 1) * (len(times) - 1) + 1)
        frames = np.arange(FASTER * (len(times) - 1) + 1) / FASTER
        faster = np.interp(frames, np.arange(len(times)), times)
        found: dict[str, dict[str, Any]] = {
            f"a {second}{noun} of {number(further[-1])} s": {"times": [*times, *further[1:]]},
            f"a {second}{noun} at twice the frame rate": {"times": faster.tolist()},
        }
        found = {name: one | {"instead": planned} for name, one in found.items()}
        for words, factor in SPOTS.items() if bleach else ():
            assert bleach
            lengths = bleach.model_dump(exclude={"shape", "duration"}, exclude_none=True)
            scaled = {"shape": bleach.shape} | {key: factor * n for key, n in lengths.items()}
            found[f"a second spot {words}"] = {"condition": {"bleach": scaled}}
            if planned:
                found[f"a spot {words}"] = {"condition": {"bleach": scaled}, "instead": True}
        return found
