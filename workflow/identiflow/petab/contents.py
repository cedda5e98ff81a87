"""What a PEtab problem says, in one shape for both versions of the format.

In a formula here, each name is still a plain symbol, whatever it stands for.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import casadi as ca
import libsbml

LOG_OF_BASE = {"log": 1.0, "log10": math.log(10)}


@dataclass(frozen=True)
class ParameterRow:
    """Numbers that the table leaves out are NaN."""

    lower: float
    upper: float
    nominal: float
    estimate: bool
    scale: str
    """`lin`, `log` or `log10`. Version 2 has none."""
    prior: str
    """The table's own word for the distribution, if any."""
    prior_numbers: tuple[float, ...]
    usual: tuple[float, float] | None = None
    """Where its initialization prior has most of its weight."""


@dataclass(frozen=True)
class Observable:
    formula: ca.SX
    noise: ca.SX
    placeholders: tuple[str, ...]
    """Those of the formula, then those of the noise."""
    transformation: str
    """`lin`, `log` or `log10`."""
    distribution: str
    """`normal` or `laplace`."""
    texts: tuple[str, str]
    """The formula and the noise, as they were written."""


@dataclass(frozen=True, eq=False)
class Period:
    time: float
    """When it starts: minus infinity for a pre-equilibration."""
    changes: Mapping[str, ca.SX]

    def key(self) -> tuple[object, ...]:
        """Equal for periods that make the same changes, since readers keep one of each formula."""
        return self.time, frozenset((n, value.element_hash()) for n, value in self.changes.items())


@dataclass(frozen=True, eq=False)
class Overrides:
    """What fills an observable's placeholders. Measurements that agree in this share the record."""

    observable: str
    values: tuple[ca.SX, ...]


class Measurement(NamedTuple):
    overrides: Overrides
    time: float
    value: float


@dataclass(frozen=True)
class Protocol:
    """What was done in one experiment, and what was measured."""

    name: str
    periods: tuple[Period, ...]
    """In order of time. The last starts at a finite time."""
    measurements: list[Measurement]


@dataclass(frozen=True)
class Contents:
    version: int
    document: libsbml.SBMLDocument
    parameters: Mapping[str, ParameterRow]
    observables: Mapping[str, Observable]
    protocols: list[Protocol]
    conditions: list[Mapping[str, ca.SX]]
    """The changes of every condition, whether or not anything was measured under it."""
    renamed: Mapping[str, str]
    """The mapping table: from a name in the model to the name that the tables use."""
    notes: tuple[str, ...] = ()
