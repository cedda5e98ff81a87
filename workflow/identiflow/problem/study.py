"""All that the stages need to know of one study."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from identiflow.config.parameters import NoiseSettings, ParameterSettings
    from identiflow.frap.curves.curve import Curve, SetAside
    from identiflow.frap.postbleach.spot import PostbleachFit
    from identiflow.frap.settings import FrapSettings
    from identiflow.frap.solver.geometry import SharpEdge, SoftEdge
    from identiflow.problem.problem import Problem


@dataclass(frozen=True)
class Study:
    """One problem for each curve. An ODE, Python or PEtab study has a single one, `data`."""

    problems: dict[str, Problem]
    description: str
    """The model and the data in a sentence, for the report."""
    simulated: bool = False
    notes: tuple[str, ...] = ()
    """What was found or assumed on the way, in plain sentences."""
    time_unit: str = ""
    implied: tuple[str, ...] = ()
    """Stages that these data call for, whatever the config asks."""


@dataclass(frozen=True)
class FrapSetup:
    """What every curve of a FRAP study has in common, from which a stage can build other models."""

    model: FrapSettings
    """With `fading` and `immobile` decided."""
    parameters: Mapping[str, ParameterSettings]
    noise: NoiseSettings | None
    profile: SoftEdge | SharpEdge | None
    sized: bool
    """Whether the spot's size is known. If not, the study's model is the empirical recovery."""
    shortest: int
    """Every curve has the same parameters, so the shortest decides on those of the noise."""
    levelled: bool
    """Whether any curve has pre-bleach frames."""


@dataclass(frozen=True, kw_only=True)
class FrapStudy(Study):
    setup: FrapSetup
    curves: tuple[Curve, ...]
    """In the order of `problems`."""
    set_aside: tuple[SetAside, ...] = ()
    image: PostbleachFit | None = None

    @cached_property
    def groups(self) -> dict[str, list[int]]:
        """The places of each group's curves. Groups are in the order in which they were listed."""
        rest = "ungrouped" if any(curve.group for curve in self.curves) else "all"
        groups: dict[str, list[int]] = {}
        for index, curve in enumerate(self.curves):
            groups.setdefault(curve.group or rest, []).append(index)
        return groups


def frap_study(study: Study) -> FrapStudy:
    """The study of a stage that the config allows for FRAP alone."""
    assert isinstance(study, FrapStudy)
    return study
