"""The `data:` section of a study."""

import math
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PlainValidator, field_validator, model_validator

from identiflow.config.base import Number, Positive, Settings

MAX_POINTS = 100_000
"""Time points in one curve."""
MAX_CURVES = 5_000
"""Curves in one study."""
MAX_FILE_BYTES = 100_000_000
MAX_TABLE_CELLS = 20_000_000
"""Rows times columns, empty cells included."""


def _column(given: object) -> int | str:
    if isinstance(given, str) or (type(given) is int and given >= 1):
        return given
    raise ValueError(
        f"expected a column's name (in quotes if need be) or its number from 1, not {given!r}"
    )


def listed(given: object) -> list[object]:
    return list(given) if isinstance(given, list | tuple) else [given]


Column = Annotated[int | str, PlainValidator(_column, json_schema_input_type=int | str)]
Columns = Annotated[
    list[Column],
    Field(min_length=1),
    BeforeValidator(listed, json_schema_input_type=Column | list[Column]),
]


class TimeRange(Settings):
    """Evenly spaced times."""

    start: Number = 0
    """The first time."""
    stop: Number
    """The last time, which is included if a step lands on it."""
    step: Positive
    """The spacing."""

    @model_validator(mode="after")
    def _check_length(self) -> Self:
        if self.stop < self.start:
            raise ValueError(f"stop ({self.stop:g}) comes before start ({self.start:g})")
        if (self.stop - self.start) / self.step >= MAX_POINTS:
            raise ValueError(f"this gives more than {MAX_POINTS:,} times; take a longer step")
        return self

    def points(self) -> list[float]:
        steps = math.floor((self.stop - self.start) / self.step + 1e-9)
        return [min(self.start + k * self.step, self.stop) for k in range(steps + 1)]


class DataSettings(Settings):
    """Where a study's data come from: exactly one of `times`, `file` and `samples`.

    A column is given by its name or by its number, counted from 1. Those left out are found.
    """

    times: TimeRange | list[Number] | None = None
    """Simulate data at the parameters' values: `{start, stop, step}`, or an increasing list."""
    add_noise: bool = False
    """Add the study's noise to simulated data."""
    file: Path | list[Path] | None = None
    """A table (CSV, TSV, xlsx, xls), a folder of tables, or a list of either."""
    samples: Path | None = None
    """A sample sheet, with the column `file` and optionally `curve`, `group`, `day`, `radius`."""
    sheet: str | None = None
    """Which table to read where a file holds several (sheets of a workbook, or channels one below
    the other): its name, its number from 1 or, for many curves, `all`."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, for a file whose numbers (such as 1,234) could be read either way."""
    time: Column | None = None
    """The column of times or dates; for a formula, that of its `variable`."""
    time_zero: datetime | None = None
    """The date, as 2020-03-01, that is time 0 in a column of dates. Omitted: each curve's first."""
    signal: Column | list[Column] | dict[str, Column] | None = None
    """The measured column, or a list with one for each cell, or `all` for every column that has
    no other role. For ODE and Python models, a mapping from each output to its column."""
    curve: Columns | None = None
    """In a long table, the column (or columns) naming the cell or subject that each row belongs to.
    Outside FRAP, `file` makes each file a subject, and `column` each measured column."""
    group: Column | None = None
    """Outside FRAP, the column naming each subject's group, such as its treatment."""
    covariates: dict[str, Column] = Field(default_factory=dict)
    """Known numbers that the model uses, such as each subject's dose: a list of columns, or a
    mapping from the model's name for each to its column."""
    condition: Column | None = None
    """For an ODE model, the column naming the condition that each row belongs to."""
    time_file: Path | None = None
    """A second table that holds the time of each row."""
    time_unit: Literal["s", "ms", "min", "h", "d"] | None = None
    """The unit of the times. Omitted: the one in the header, or else for FRAP seconds. FRAP times
    are converted to seconds; for other models it labels the axes, and dates are counted in it."""
    exclude: Annotated[list[str], BeforeValidator(listed)] = Field(default_factory=list)
    """Names of curves or files to set aside; `*` stands for any text."""

    @field_validator("times", mode="before")
    @classmethod
    def _read_times(cls, given: Any) -> TimeRange | list[float] | None:
        # Choosing the form here gives one message, where the union would give one for each form.
        if given is None:
            return None
        if not isinstance(given, list | tuple):
            if not isinstance(given, dict | TimeRange):
                raise ValueError("expected {start, stop, step} or a list of times")
            return TimeRange.model_validate(given)
        if not 1 <= len(given) <= MAX_POINTS:
            raise ValueError(f"expected between 1 and {MAX_POINTS:,} times")
        try:
            times = [float(str(time)) for time in given]
        except ValueError:
            times = [math.nan]
        if not all(map(math.isfinite, times)):
            raise ValueError("every time must be a finite number")
        for earlier, later in pairwise(times):
            if later <= earlier:
                raise ValueError(f"times must increase, but {later:g} follows {earlier:g}")
        return times

    @field_validator("signal", mode="before")
    @classmethod
    def _read_signal(cls, given: Any) -> Any:
        if given is not None:
            for column in given.values() if isinstance(given, dict) else listed(given):
                _column(column)
        return given

    @field_validator("covariates", mode="before")
    @classmethod
    def _read_covariates(cls, given: Any) -> Any:
        return given if isinstance(given, dict) else {str(name): name for name in listed(given)}

    @field_validator("time_zero", mode="before")
    @classmethod
    def _read_date(cls, given: Any) -> Any:
        try:
            return None if given is None else datetime.fromisoformat(str(given))
        except ValueError:
            raise ValueError("expected a date such as 2020-03-01 or 2020-03-01 14:30") from None

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        sources = [key for key in ("times", "file", "samples") if getattr(self, key) is not None]
        if len(sources) != 1:
            given = f", not {' and '.join(sources)}" if sources else ""
            raise ValueError(f"give exactly one of times (to simulate), file and samples{given}")
        if self.times is not None:
            for key, value in self:
                if key not in ("times", "add_noise", "time_unit") and value not in (None, [], {}):
                    raise ValueError(f"{key} describes a file, but times asks for simulated data")
        elif self.add_noise:
            raise ValueError("add_noise is for simulated data, not for measured files")
        if (self.group is not None) and not (self.curve or self.samples):
            raise ValueError("group sorts subjects; name their column too, as `curve`")
        for key in ("file", "signal"):
            if getattr(self, key) in ([], {}):
                raise ValueError(f"{key} is empty")
        return self

    def time_points(self) -> list[float]:
        """The times of simulated data."""
        assert self.times is not None
        return self.times.points() if isinstance(self.times, TimeRange) else list(self.times)

    def paths(self) -> list[Path]:
        """`file`, as a list of files and folders."""
        if self.file is None:
            return []
        return self.file if isinstance(self.file, list) else [self.file]
