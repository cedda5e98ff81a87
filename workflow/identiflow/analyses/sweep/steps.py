"""The sweep, in blocks: a grid, or a space-filling sample."""

import math

import numpy as np

from identiflow.analyses.sweep.settings import SweepSettings
from identiflow.arrays import Array
from identiflow.engine.context import Context
from identiflow.engine.step import (
    Labels,
    Layout,
    Record,
    Step,
    Task,
    Variable,
    curve_layout,
    per_parameter,
)
from identiflow.errors import InputError, suggestion
from identiflow.methods import sweep

KEPT = 64
"""The best points of each block, which are all that the fits read."""


def _block_size(settings: SweepSettings, points: int) -> int:
    return settings.block or min(max(math.ceil(points / 8), 16), 50_000)


def _axes(settings: SweepSettings) -> tuple[dict[str, Labels], dict[str, Labels]]:
    """The dimensions that tell blocks apart, and those within a block."""
    if not settings.grid:
        assert settings.points
        blocks = math.ceil(settings.points / _block_size(settings, settings.points))
        return {"block": range(blocks)}, {"point": range(math.ceil(settings.points / blocks))}
    axes = list(settings.grid.items())
    sizes = [len(values) for _, values in axes]
    most = _block_size(settings, math.prod(sizes))
    split = next((i for i in range(len(axes)) if math.prod(sizes[i:]) <= most), len(axes) - 1)
    return dict(axes[:split]), dict(axes[split:])


def _layout(context: Context) -> Layout:
    settings = context.settings(SweepSettings)
    for problem in context.study.problems.values() if settings.grid else ():
        free = {p.name: p for p in problem.free}
        for name, values in (settings.grid or {}).items():
            if name not in free:
                hint = suggestion(name, list(free))
                raise InputError(f"sweep.grid: '{name}' is not a free parameter; {hint}")
            if not free[name].lower <= min(values) <= max(values) <= free[name].upper:
                bounds = f"[{free[name].lower:g}, {free[name].upper:g}]"
                raise InputError(f"sweep.grid: a value of '{name}' is outside its bounds {bounds}")
    blocks, within = _axes(settings)
    variables = {
        "nll": Variable("negative log-likelihood; infinite where the model failed", tuple(within)),
        "parameter_values": per_parameter(
            "the point, with amplitude and noise SD at their best", *within
        ),
        "best_nll": Variable("negative log-likelihood of the block's best points", ("rank",)),
        "best_values": per_parameter("the block's best points", "rank"),
    }
    return curve_layout(context, variables, within, **blocks)


def _block(context: Context, task: Task) -> Record:
    settings, problem = context.settings(SweepSettings), context.problem(task.curve)
    blocks, within = _axes(settings)
    shape = tuple(len(labels) for labels in within.values())
    chosen = sweep.swept(problem)
    if settings.grid:
        values = np.tile(problem.natural(problem.start), (math.prod(shape), 1))
        axes = [[labels[i]] for labels, i in zip(blocks.values(), task.index[1:], strict=True)]
        mesh = np.meshgrid(*axes, *within.values(), indexing="ij")
        for name, column in zip(settings.grid, mesh, strict=True):
            values[:, problem.names.index(name)] = column.ravel()
            chosen[problem.names.index(name)] = True
        points = problem.coordinates(values)
    else:
        points = sweep.sample(problem, shape[0], task.rng)
    points, nll = sweep.score(problem, points, chosen)
    values, best = problem.natural(points), np.argsort(nll, kind="stable")[:KEPT]
    return {
        "nll": nll.reshape(shape),
        "parameter_values": values.reshape(*shape, -1),
        "best_nll": nll[best],
        "best_values": values[best],
    }


def candidates(context: Context, curve: int) -> tuple[Array, Array]:
    """The best points of every block, as coordinates, with their negative log-likelihoods."""
    stored, problem = context.row(curve, "sweep"), context.problem(curve)
    values = stored["best_values"].values.reshape(-1, len(problem.free))
    return problem.coordinates(values), stored["best_nll"].values.ravel()


def _block_points(context: Context) -> int:
    return math.prod(map(len, _axes(context.settings(SweepSettings))[1].values()))


STEPS = (Step("sweep_blocks", _layout, _block, fits=0, calls=_block_points),)
