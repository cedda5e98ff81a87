"""A model of `type: sbml`."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import Field

from identiflow.config.base import Number, Settings
from identiflow.config.data import DataSettings
from identiflow.config.formula import Formula
from identiflow.config.study import StudySettings
from identiflow.models.ode.settings import (
    SOLVED,
    ConditionSettings,
    Doses,
    Events,
    Input,
    table_files,
)
from identiflow.models.sbml.files import sbml_files
from identiflow.tables.sources import source_files

if TYPE_CHECKING:
    from numpy.random import Generator

    from identiflow.problem.rebuild import Rebuilder
    from identiflow.problem.study import Study

RATES = "A reaction's rate is in amounts, and a species is a concentration unless marked otherwise."


class SbmlSettings(Settings):
    """An SBML file. Those of its parameters that the study lists are estimated; if none, all."""

    type: Literal["sbml"]
    """Selects this kind of model."""
    file: Path
    """The SBML file."""
    outputs: Annotated[dict[str, Formula], Field(min_length=1)]
    """What is measured, as formulas in the file's names and the study's parameters."""
    initial: dict[str, Formula] = Field(default_factory=dict)
    """Starting values in place of the file's: numbers, or formulas in the parameters."""
    expressions: dict[str, Formula] = Field(default_factory=dict)
    """Named formulas that any other in the config may use."""
    inputs: dict[str, Input] = Field(default_factory=dict)
    """Known functions of time. One with the name of a constant in the file takes its place."""
    doses: Doses = Field(default_factory=list)
    """Additions to species at known times: a list of doses, or a table of them."""
    events: Events = Field(default_factory=list)
    """Events beside the file's own."""
    start: Number = 0
    """The time at which the model has its starting values."""

    def files(self) -> list[Path]:
        return [*sbml_files(self.file), *table_files(self.inputs, self.doses)]


class SbmlStudySettings(StudySettings):
    """A study of an SBML model, with ordinary tables of data."""

    kind: ClassVar[str] = "sbml"
    has_equations: ClassVar[bool] = True

    model: SbmlSettings
    """The model."""
    data: DataSettings | None = None
    """Measured files, or the times at which to simulate."""
    conditions: dict[str, ConditionSettings] = Field(default_factory=dict)
    """Experiments, such as doses, that share the parameters."""

    def build(self, rng: "Generator") -> "Study":
        from identiflow.models.sbml.study import build

        return build(self, rng)

    def in_file(self, parameters: Collection[str]) -> dict[str, Any]:
        from identiflow.models.sbml.study import in_file

        return in_file(self, parameters)

    @classmethod
    def how_solved(cls, given: dict[str, Any]) -> str:
        return f"It was read from SBML (Hucka et al. 2003). {RATES} {SOLVED}"

    @classmethod
    def rebuilder(cls, study: "Study", given: dict[str, Any]) -> "Rebuilder":
        from identiflow.models.sbml.rebuild import SbmlRebuilder

        return SbmlRebuilder(study, cls.model_validate(given))

    def files(self) -> list[Path]:
        tables = source_files(self.data) if self.data else []
        sections = (self.model, *self.conditions.values())
        return [*(path for one in sections for path in one.files()), *tables]
