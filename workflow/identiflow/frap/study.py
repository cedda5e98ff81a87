"""What a FRAP study holds beyond its problems."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

from identiflow.config.noise import NoiseSettings
from identiflow.config.parameters import ParameterSettings
from identiflow.frap.curves.curve import Curve
from identiflow.frap.postbleach.spot import PostbleachFit
from identiflow.frap.settings import FrapSettings
from identiflow.frap.shape import Form
from identiflow.frap.solver.geometry import SharpEdge, SoftEdge
from identiflow.problem.study import Study


@dataclass(frozen=True)
class FrapSetup:
    """The choices that are made once for a study. With a curve, they give its problems."""

    model: FrapSettings
    """With `fading`, `immobile` and `cell` decided."""
    parameters: Mapping[str, ParameterSettings]
    noise: NoiseSettings | None
    profile: SoftEdge | SharpEdge | None
    sized: bool
    """Whether the spot's size is known. If not, the study's model is the empirical recovery."""
    shortest: int
    """Every curve has the same parameters, so the shortest decides on those of the noise."""
    levelled: bool
    """Whether any curve has pre-bleach frames."""
    immobile_unasked: bool
    """Whether `immobile` is there only to free the plateau from the pre-bleach level."""
    many: bool
    """Whether there are several curves. In closed cells, only their kinetics are then profiled."""
    form: Form
    """Of the empirical recovery."""
    record: float
    """The length of the median record, in seconds."""
    simulated: bool


@dataclass(frozen=True, kw_only=True)
class FrapStudy(Study):
    setup: FrapSetup
    curves: tuple[Curve, ...]
    """In the order of `problems`."""
    image: PostbleachFit | None = None

    advice: ClassVar[str] = "identiflow.frap.advice:FrapAdvice"

    def alone(self, curve: str) -> Study:
        own = self.curves[list(self.problems).index(curve)]
        return replace(frap_study(super().alone(curve)), curves=(own,))


def frap_study(study: Study) -> FrapStudy:
    """The study of an analysis that only FRAP has."""
    assert isinstance(study, FrapStudy)
    return study
