"""How an analysis describes its work: steps in order, each a table of independent tasks."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from identiflow.engine.context import Context
from identiflow.methods.checkpoint import Checkpoint

if TYPE_CHECKING:
    from xarray import Dataset

SIDES = ("lower", "upper")
Labels = Sequence[Any]
Record = Mapping[str, Any]
"""A task's value for each variable. One that is left out, or too short, is padded as missing."""


@dataclass(frozen=True)
class Variable:
    """One variable of a dataset. Its dimensions there are the table's, and then `dims`."""

    description: str
    dims: tuple[str, ...] = ()
    kind: type = float
    """float, int, bool or str; missing values are NaN, -1, False and the empty text."""
    units: str = "1"


@dataclass(frozen=True)
class Layout:
    """A step's table and its dataset. It depends on the study and settings, never on results."""

    table: dict[str, Labels]
    """There is a task for each combination of these labels. The first dimension is `curve`."""
    variables: dict[str, Variable]
    coords: dict[str, Labels] = field(default_factory=dict)
    """Labels for other dimensions. One without labels is as long as its longest record."""
    labels: dict[str, tuple[str, Labels]] = field(default_factory=dict)
    """Further coordinates, such as units, each with the dimension that it lies along."""

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(labels) for labels in self.table.values())

    @property
    def size(self) -> int:
        return math.prod(self.shape)


@dataclass(frozen=True)
class Task:
    index: tuple[int, ...]
    """Its place along each dimension of the table."""
    seed: tuple[int, ...]
    checkpoint: Checkpoint

    @property
    def curve(self) -> int:
        return self.index[0]

    @cached_property
    def rng(self) -> np.random.Generator:
        """The same for every curve, so a curve's result does not depend on the others beside it."""
        return np.random.default_rng([*self.seed, *self.index[1:]])


@dataclass(frozen=True)
class Step:
    name: str
    """The name of its rule, such as `profile_points`."""
    layout: Callable[[Context], Layout]
    """Called before any job starts, so it is where a wrong setting raises InputError."""
    run: Callable[[Context, Task], Record | None]
    """None leaves the task's slot empty."""
    publish: Callable[[Context, Any], Any] | None = None
    """Turns the gathered xarray Dataset into the Dataset or DataTree to store; only assembles."""
    fits: float = 1.0
    """About how many fits one task takes. This and `calls` serve only to estimate a run's work."""
    calls: Callable[[Context], float] = lambda _context: 0
    """About how many calls of the model one task makes outside its fits."""


def record_of(dataset: "Dataset", names: Iterable[str]) -> dict[str, Any]:
    """These variables of one curve's dataset, as a record."""
    return {name: dataset.variables[name].values for name in names}


def per_parameter(description: str, *dims: str) -> Variable:
    """Natural values along `parameter`, whose units are in the coordinate `parameter_unit`."""
    return Variable(description, (*dims, "parameter"), units="parameter_unit")


def curve_layout(
    context: Context,
    variables: dict[str, Variable],
    coords: Mapping[str, Labels] = {},
    **table: Labels,
) -> Layout:
    """The usual layout: a table over `curve` and more, with the free parameters as a dimension."""
    free = context.problem(0).free
    return Layout(
        table={"curve": context.curves, **table},
        variables=variables,
        coords={"parameter": [p.name for p in free], **coords},
        labels={"parameter_unit": ("parameter", [p.unit for p in free])},
    )
