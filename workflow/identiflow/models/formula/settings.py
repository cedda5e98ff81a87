"""A model of `type: formula`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import Field

from identiflow.config.base import Settings
from identiflow.config.data import DataSettings
from identiflow.config.formula import Formula
from identiflow.config.study import StudySettings
from identiflow.tables.sources import source_files

if TYPE_CHECKING:
    from numpy.random import Generator

    from identiflow.problem.rebuild import Rebuilder
    from identiflow.problem.study import Study


class FormulaSettings(Settings):
    """Curves that are written out, such as a dose-response curve, with no equation to solve."""

    type: Literal["formula"]
    """Selects this kind of model."""
    variable: str = "t"
    """What the curves run over, such as `dose`. The data's column of that name holds its values."""
    outputs: Annotated[dict[str, Formula], Field(min_length=1)]
    """What is measured, as formulas in the variable and the parameters."""
    expressions: dict[str, Formula] = Field(default_factory=dict)
    """Named formulas that any other may use, in any order."""


class FormulaCondition(Settings):
    """How one experiment differs from a formula as it is written."""

    parameters: dict[str, Formula] = Field(default_factory=dict)
    """What a name stands for here: a number, or a formula in the parameters."""


class FormulaStudySettings(StudySettings):
    """A study of curves that are written out."""

    kind: ClassVar[str] = "formula"
    has_equations: ClassVar[bool] = True

    model: FormulaSettings
    """The model."""
    data: DataSettings | None = None
    """Measured files, or the values of the variable at which to simulate."""
    conditions: dict[str, FormulaCondition] = Field(default_factory=dict)
    """Experiments that share the parameters."""

    def build(self, rng: "Generator") -> "Study":
        from identiflow.models.formula.study import build, build_without_data

        return build(self, rng) if self.data else build_without_data(self)

    @classmethod
    def rebuilder(cls, study: "Study", given: dict[str, Any]) -> "Rebuilder":
        from identiflow.models.formula.rebuild import FormulaRebuilder

        return FormulaRebuilder(study, cls.model_validate(given))

    def files(self) -> list[Path]:
        return source_files(self.data) if self.data else []
