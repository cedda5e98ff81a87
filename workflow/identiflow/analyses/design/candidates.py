"""From a candidate, as a config writes it, to the experiment that it plans."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from identiflow.analyses.design.settings import Candidate, CandidateNoise
from identiflow.analyses.rebuilding import FittedModel
from identiflow.arrays import Array
from identiflow.errors import InputError
from identiflow.methods.design.planned import Planned
from identiflow.problem.experiment import Experiment
from identiflow.problem.noise import Noise
from identiflow.problem.parameters import Parameter
from identiflow.problem.prediction import TrueCurve
from identiflow.problem.rebuild import Condition, Rebuilder, with_measured_noise

OUTLINE = 50
"""Times at which an output that was never measured is looked at, to learn its height."""

Parts = Sequence[Candidate]
"""Experiments that are done together. The first says how often, and whether `instead`."""


def rebuilt(
    rebuilder: Rebuilder, curve: str, candidate: Candidate
) -> list[tuple[Experiment, Sequence[Parameter], Condition]]:
    """An experiment for each of its conditions, with the parameters that it has afresh."""
    measured, found = rebuilder.measured(curve), []
    names = dict.fromkeys(one.condition for one in measured)
    for given in names if candidate.condition is None else [candidate.condition]:
        condition = Condition.of(given)
        alike = [one for one in measured if one.condition == condition.like]
        alike = alike or [one for one in measured if one.condition == measured[0].condition]
        usual: dict[str, Array] = {one.output: one.times for one in alike}
        every = np.unique(np.concatenate([*usual.values()]))
        outputs = [
            (text, np.array(candidate.times) if candidate.times else usual.get(text, every))
            for text in candidate.outputs.values() or usual
        ]
        experiment, afresh = rebuilder.recorded(curve, outputs, condition)
        if candidate.noise:
            experiment = _with_noise(experiment, [text for text, _ in outputs], candidate.noise)
        found.append((experiment, afresh, condition))
    return found


def _with_noise(experiment: Experiment, outputs: list[str], given: CandidateNoise) -> Experiment:
    if all(one.name not in outputs for one in experiment.series):
        raise InputError("this experiment works out its own noise; remove `noise`")
    noise = Noise(given.sigma or 0.0, given.proportional or 0.0)
    series = (replace(s, noise=noise) if s.name in outputs else s for s in experiment.series)
    return replace(experiment, series=tuple(series))


def planned(model: FittedModel, parts: Parts) -> Planned:
    rebuilder, curve, known = model.rebuilder, model.curve, model.known
    experiments, own, peaks = [], list[Parameter](), {}
    measured = {s.name for e in known.problem.experiments for s in e.series}
    for part in parts:
        for experiment, afresh, condition in rebuilt(rebuilder, curve, part):
            experiments.append(with_measured_noise(known.problem, experiment, condition.like))
            own += afresh
            for one in experiment.series:
                if one.name in measured or one.name not in part.outputs.values():
                    continue
                last = one.times[np.isfinite(one.times)].max(initial=rebuilder.origin)
                outputs = [(one.name, np.linspace(rebuilder.origin, last, OUTLINE))]
                whole = TrueCurve(rebuilder.predicted(curve, outputs, condition))
                peaks[one.name] = float(np.abs(whole.at(known.problem, known.best[None])).max())
    found = Planned.of(known, experiments, own, peaks)
    return replace(found, replicates=parts[0].replicates, instead=parts[0].instead)
