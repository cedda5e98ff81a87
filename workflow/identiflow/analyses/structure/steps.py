"""The proof, as one task for each curve, since subjects can differ in their doses and outputs."""

import math
from typing import TYPE_CHECKING

import numpy as np

from identiflow.analyses.combinations.terms import terms_record
from identiflow.analyses.structure.settings import StructureSettings
from identiflow.analyses.structure.stored import VARIABLES
from identiflow.engine.context import Context
from identiflow.engine.step import Record, Step, Task, curve_layout
from identiflow.methods.structure.limits import NoProof
from identiflow.problem.problem import Problem
from identiflow.problem.symbolic import Setup

if TYPE_CHECKING:
    from identiflow.methods.structure.prove import Proof


def prove_problem(problem: Problem, rng: np.random.Generator, effort: float = 1.0) -> "Proof":
    """For the free parameters, but for those of the noise. Raises `NoProof`."""
    sources = [getattr(experiment.model, "source", None) for experiment in problem.experiments]
    if not all(sources):
        raise NoProof("the model is a program, and not equations")
    from identiflow.methods.structure.prove import prove  # numba is slow to load

    values = {p.name: p.value for p in problem.parameters if p.fixed and math.isfinite(p.value)}

    def setup(index: int) -> Setup:
        experiment = problem.experiments[index]
        slots = zip(experiment.model.parameters, experiment.slots, strict=False)
        given = {
            name: values.get(slot, slot) if isinstance(slot, str) else slot for name, slot in slots
        }
        return Setup(experiment.model.source.symbolic, given)  # type: ignore[attr-defined]

    used = {s for e in problem.experiments for s in e.slots[: len(e.model.parameters)]}
    # The scatter of the data shows a parameter of the noise, wherever else that appears.
    scatter = {name for e in problem.experiments for s in e.series for name in s.noise.parameters}
    inside = [p for p in problem.parameters if p.name in used and p.name not in values]
    return prove(
        map(setup, range(len(sources))),
        [p.name for p in problem.free if p.role != "noise"],
        rng,
        nuisances=[p.name for p in inside if p.role == "noise"],
        known=[p.name for p in inside if p.fixed or p.name in scatter],
        effort=effort,
    )


def _prove(context: Context, task: Task) -> Record:
    problem, effort = context.problem(task.curve), context.settings(StructureSettings).effort
    analysed = ~problem.of_noise
    try:
        proof = prove_problem(problem, task.rng, effort or 1.0)
    except NoProof as refusal:
        return {"analysed": analysed, "reason": str(refusal)}

    def marks(sets: list[tuple[str, ...]]) -> np.ndarray:
        rows = [[name in chosen for name in problem.names] for chosen in sets]
        return np.array(rows, bool).reshape(len(sets), len(problem.names))

    found = [(i, one) for i, group in enumerate(proof.groups) for one in group.combinations]
    axes = np.eye(len(analysed))[analysed]
    return {
        "exact": not proof.doubts,
        "rank": proof.rank,
        "reason": ", and ".join(proof.doubts),
        "analysed": analysed,
        "group_members": marks([group.parameters for group in proof.groups]),
        "group_rank": [group.rank for group in proof.groups],
        "expression": [one.text for _, one in found],
        "combination_group": [i for i, _ in found],
        "uses": marks([one.parameters for _, one in found]),
        **terms_record(
            [one.formula and one.formula.mapped(axes) for _, one in found], axes.shape[1]
        ),
        "stopped_early": proof.stopped_early,
        "observe": [", ".join(cure.observe) for cure in proof.cures],
        "know": marks([cure.know for cure in proof.cures]),
        "smallest": [cure.smallest for cure in proof.cures],
    }


STEPS = (Step("structure_algebra", lambda context: curve_layout(context, VARIABLES), _prove),)
