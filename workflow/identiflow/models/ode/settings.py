"""A model of `type: ode`, and the `conditions` of its study."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from identiflow.config.base import Count, Number, Settings
from identiflow.config.data import Column, DataSettings
from identiflow.config.formula import Formula, formula_text
from identiflow.config.study import StudySettings
from identiflow.tables.sources import source_files

if TYPE_CHECKING:
    from numpy.random import Generator

    from identiflow.problem.rebuild import Rebuilder
    from identiflow.problem.study import Study

SOLVED = (
    "The equations and their sensitivities were integrated by Radau IIA collocation (Hairer and "
    "Wanner 1996)."
)
MAX_DOSES = 10_000
"""Doses under one condition."""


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
    str | InputTable, BeforeValidator(_input, json_schema_input_type=str | float | InputTable)
]


class DoseSettings(Settings):
    """An amount that is added to a state, once or at intervals. Its formulas may use parameters."""

    state: str
    """The state that receives it."""
    amount: Formula
    """How much, in that state's units."""
    time: Formula | None = None
    """When, or when first. Omitted: at the model's `start`."""
    every: Formula | None = None
    """The interval between repeats."""
    count: Annotated[Count, Field(le=MAX_DOSES)] = 1
    """How many doses in all, the first included."""
    duration: Formula | None = None
    """Infuse the amount evenly over this time. Omitted: all at once."""

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if re.search(r"\d+([-/.])\d+\1\d+", self.time or ""):
            raise ValueError("give a dose's time as a number in the model's unit, not as a date")
        if self.every is not None and "count" not in self.model_fields_set:
            raise ValueError("with `every`, give the number of doses as `count`")
        if self.every is None and self.count > 1:
            raise ValueError("with `count`, give the interval between doses as `every`")
        return self


class DoseTable(Settings):
    """A table with a row for each dose.

    It has the columns `time` and `amount`, and may have `state`, `every`, `count`, `duration`,
    `condition` and `subject`, or NONMEM's `rate`, `ii` and `addl`.
    """

    file: Path
    """The table."""
    state: str | None = None
    """The state that receives the doses for which the table names none."""
    lag: Formula = "0"
    """Added to each time."""
    fraction: Formula = "1"
    """Multiplies each amount, as a bioavailability does."""


def _dose(given: Any) -> DoseSettings | DoseTable:
    if isinstance(given, str | Path):
        return DoseTable(file=Path(given))
    if isinstance(given, DoseTable) or (isinstance(given, dict) and "file" in given):
        return DoseTable.model_validate(given)
    return DoseSettings.model_validate(given)


def _listed(given: Any) -> Any:
    if given is None:
        return []
    return given if isinstance(given, list | tuple) else [given]


_OneDose = Annotated[DoseSettings | DoseTable, BeforeValidator(_dose)]
Doses = Annotated[
    list[_OneDose],
    BeforeValidator(_listed, json_schema_input_type=list[_OneDose] | _OneDose | Path),
]


class EventSettings(Settings):
    """New values for some states, each time that a condition turns true."""

    when: Formula
    """The condition, such as `blood > 500` or `t >= onset`."""
    set: Annotated[dict[str, Formula], Field(min_length=1)]
    """Each state's new value, computed from the values just before."""


Events = Annotated[
    list[EventSettings],
    BeforeValidator(_listed, json_schema_input_type=list[EventSettings] | EventSettings),
]


def table_files(inputs: dict[str, Input], doses: Doses | None) -> list[Path]:
    tables = [*inputs.values(), *(doses or [])]
    return [one.file for one in tables if isinstance(one, InputTable | DoseTable) and one.file]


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
    """Known functions of time, each a formula or a table. For `identiflow structure`, one may be
    the word `arbitrary`."""
    doses: Doses = Field(default_factory=list)
    """Amounts added to states at known times: a list of doses, or a table of them."""
    events: Events = Field(default_factory=list)
    """Jumps in the states that happen when a condition turns true."""
    start: Number = 0
    """The time at which the states have their `initial` values."""

    def files(self) -> list[Path]:
        return table_files(self.inputs, self.doses)


class ConditionSettings(Settings):
    """How one experiment differs from the model as written."""

    initial: dict[str, Formula] = Field(default_factory=dict)
    """Other starting values."""
    inputs: dict[str, Input] = Field(default_factory=dict)
    """Other inputs."""
    parameters: dict[str, Formula] = Field(default_factory=dict)
    """What a name stands for here: a number, such as a dose, or a formula in the parameters."""
    doses: Doses | None = None
    """Doses in place of the model's. An empty list gives none."""
    events: Events | None = None
    """Events in place of the model's."""

    def files(self) -> list[Path]:
        return table_files(self.inputs, self.doses)


class OdeStudySettings(StudySettings):
    """A study of ODEs that are written in the config."""

    kind: ClassVar[str] = "ode"
    has_equations: ClassVar[bool] = True

    model: OdeSettings
    """The model."""
    data: DataSettings | None = None
    """Measured files, or the times at which to simulate."""
    conditions: dict[str, ConditionSettings] = Field(default_factory=dict)
    """Experiments, such as doses, that share the parameters."""

    def build(self, rng: "Generator") -> "Study":
        from identiflow.models.ode import study, unobserved

        return study.build(self, rng) if self.data else unobserved.build(self)

    @classmethod
    def how_solved(cls, given: dict[str, Any]) -> str:
        return SOLVED

    @classmethod
    def rebuilder(cls, study: "Study", given: dict[str, Any]) -> "Rebuilder":
        from identiflow.models.ode.rebuild import OdeRebuilder

        return OdeRebuilder(study, cls.model_validate(given))

    def files(self) -> list[Path]:
        tables = source_files(self.data) if self.data else []
        sections = (self.model, *self.conditions.values())
        return [*(path for one in sections for path in one.files()), *tables]
