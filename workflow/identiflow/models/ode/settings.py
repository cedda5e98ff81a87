"""A model of `type: ode`, and the `conditions` of its study."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, PlainValidator, model_validator

from identiflow.config.base import Number, Settings
from identiflow.config.data import Column, DataSettings
from identiflow.config.formula import Formula, formula_text
from identiflow.config.study import StudySettings
from identiflow.tables.sources import source_files

if TYPE_CHECKING:
    from numpy.random import Generator

    from identiflow.problem.study import Study


class InputTable(Settings):
    """A known input, as `times` and `values` or as a `file`. Its end values hold beyond it."""

    times: list[Number] | None = None
    """Increasing times."""
    values: list[Number] | None = None
    """The input at each of them."""
    file: Path | None = None
    """A table that holds both."""
    time: Column = 1
    """The file's column of times."""
    value: Column | None = None
    """The file's column of values. Omitted: the one with the input's name, or the only other."""
    interpolation: Literal["linear", "step"] = "linear"
    """Join the values by lines, or hold each until the next."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.file) == bool(self.times or self.values):
            raise ValueError("give either `file`, or `times` and `values`")
        if len(self.times or []) != len(self.values or []):
            raise ValueError("`times` and `values` must be equally long")
        return self


def _input(given: Any) -> str | InputTable:
    if isinstance(given, dict | InputTable):
        return InputTable.model_validate(given)
    return formula_text(given)


Input = Annotated[
    str | InputTable, PlainValidator(_input, json_schema_input_type=str | float | InputTable)
]


def _table_files(inputs: dict[str, Input]) -> list[Path]:
    return [given.file for given in inputs.values() if isinstance(given, InputTable) and given.file]


class OdeSettings(Settings):
    """Ordinary differential equations in the time `t`."""

    type: Literal["ode"]
    """Selects this kind of model."""
    equations: Annotated[dict[str, Formula], Field(min_length=1)]
    """Each state's rate of change."""
    initial: dict[str, Formula] = Field(default_factory=dict)
    """Each state's value at `start`: a number, or a formula in the parameters."""
    outputs: Annotated[dict[str, Formula], Field(min_length=1)]
    """What is measured, as formulas in the states and parameters."""
    expressions: dict[str, Formula] = Field(default_factory=dict)
    """Named formulas that any other may use, in any order."""
    inputs: dict[str, Input] = Field(default_factory=dict)
    """Known functions of time, each a formula or a table."""
    start: Number = 0
    """The time at which the states have their `initial` values."""

    def files(self) -> list[Path]:
        return _table_files(self.inputs)


class ConditionSettings(Settings):
    """How one experiment differs from the model as written."""

    initial: dict[str, Formula] = Field(default_factory=dict)
    """Other starting values."""
    inputs: dict[str, Input] = Field(default_factory=dict)
    """Other inputs."""
    parameters: dict[str, Formula] = Field(default_factory=dict)
    """What a name stands for here: a number, such as a dose, or a formula in the parameters."""

    def files(self) -> list[Path]:
        return _table_files(self.inputs)


class OdeStudySettings(StudySettings):
    """A study of ODEs that are written in the config."""

    kind: ClassVar[str] = "ode"

    model: OdeSettings
    """The model."""
    data: DataSettings
    """Measured files, or the times at which to simulate."""
    conditions: dict[str, ConditionSettings] = Field(default_factory=dict)
    """Experiments, such as doses, that share the parameters."""

    def build(self, rng: "Generator") -> "Study":
        from identiflow.models.ode.study import build

        return build(self, rng)

    def files(self) -> list[Path]:
        sections = (self.model, *self.conditions.values())
        return [*(path for one in sections for path in one.files()), *source_files(self.data)]
