"""What `design` and the quick `advice` have in common: their targets, and their records."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from identiflow.analyses.design.candidates import Parts
from identiflow.analyses.design.settings import Candidate
from identiflow.analyses.intervals.variables import by_quantity
from identiflow.analyses.rebuilding import known
from identiflow.arrays import stacked
from identiflow.engine.context import Context
from identiflow.engine.step import Variable
from identiflow.methods.design.expected import expected, replicates_for, typical
from identiflow.methods.design.path import Path
from identiflow.methods.design.planned import Planned
from identiflow.methods.profile.axis import Axis
from identiflow.report.interval import Interval

VAGUE = 4.0
"""An SD may be this many times its estimate if about two points are left to estimate it from."""

_EACH = ("target", "truth")
VARIABLES = {
    "name": Variable("the experiment's name", (), str),
    "experiment": Variable("its parts, as JSON of what `candidates` would list", (), str),
    "target_name": Variable("the quantity to be narrowed", ("target",), str),
    "assumed": Variable("a value of it that fits the present data, taken as true", _EACH),
    "weight": Variable("the share of the likelihood that this value stands for", _EACH),
    "lower": Variable("the lower 95% limit to expect; NaN if there would be none", _EACH),
    "upper": Variable("the upper 95% limit to expect; NaN if there would be none", _EACH),
    "gain": Variable("the logarithm of the factor by which the interval narrows", _EACH),
    "typical": Variable("the truth whose interval is the one to expect", ("target",), int),
    "replicates": Variable("how many reach the `precision`; NaN if too many", ("target",)),
}


def of_interest(context: Context, curve: int) -> dict[str, Interval]:
    """The profiled parameters that describe the model, and not the apparatus or the noise."""
    entries = by_quantity(context.row(curve, "profile"))
    names = [p.name for p in context.problem(curve).free if p.role == "model" and p.name in entries]
    return {name: entries[name] for name in names or entries if entries[name].verdict != "failed"}


def noise_is_vague(context: Context, curve: int) -> bool:
    """Whether the data say too little of the size of the noise for any promise to rest on it."""
    entries = by_quantity(context.row(curve, "profile"))
    free = context.problem(curve).free
    sizes = [
        entries[p.name]
        for p in free
        if p.name in entries and p.role == "noise" and p.scale != "atanh"
    ]
    # Of a constant and a proportional part, either may be all but 0.
    return bool(sizes) and all((e.upper or np.inf) > VAGUE * (e.value or 0) for e in sizes)


def loose(entries: dict[str, Interval]) -> list[str]:
    """Those that are not determined, the nearest to it first."""

    def distance(name: str) -> tuple[bool, bool, float]:
        entry = entries[name]
        return entry.verdict == "flat", entry.unlimited, entry.fold_range or np.inf

    return sorted((n for n, entry in entries.items() if entry.grade != "determined"), key=distance)


def paths(
    context: Context, curve: int, names: Sequence[str], truths: int, every: int = 1
) -> dict[str, Path]:
    """The present profiles, from one in `every` of their grid points."""
    good, found = known(context, curve), {}
    problem, derived = good.problem, {q.name: q for q in good.problem.quantities}
    for name in names:
        stored = context.row(curve, "profile").sel(quantity=name)
        grid, ends = (
            problem.coordinates(rows[np.isfinite(rows).all(axis=1)])
            for rows in (stored["path"].values[::every], stored["reach_path"].values)
        )
        closed = (stored["ending"].values == "closed").tolist()
        axis = Axis(problem, derived.get(name) or name)
        if path := Path.of(good, axis, grid, ends, closed, truths):
            found[name] = path
    return found


def written(parts: Parts) -> str:
    return json.dumps([part.model_dump(mode="json", exclude_defaults=True) for part in parts])


def read(text: str) -> Parts:
    return [Candidate.model_validate(part) for part in json.loads(text)]


def judged(
    context: Context,
    curve: int,
    targets: dict[str, Path],
    planned: Planned,
    precision: float | None = None,
) -> dict[str, Any]:
    """The `VARIABLES` of one experiment, but for its name and parts."""
    good, tables, usual, replicates = known(context, curve), [], [], []
    for path in targets.values():
        each = [expected(good, path, planned, truth) for truth in path.truths]
        tables.append(np.c_[[(e.truth, e.lower, e.upper, e.gain) for e in each], path.weights])
        usual.append(typical(path, each))
        truth = path.truths[usual[-1]]
        count = replicates_for(precision, good, path, planned, truth) if precision else None
        replicates.append(count or np.nan)
    columns = np.moveaxis(stacked(tables, 5), -1, 0)
    record = dict(zip(("assumed", "lower", "upper", "gain", "weight"), columns, strict=True))
    return record | {"target_name": list(targets), "typical": usual, "replicates": replicates}
