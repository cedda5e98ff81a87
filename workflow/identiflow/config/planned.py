"""Settings that say what is to be predicted or measured, and when."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from identiflow.config.base import Number
from identiflow.config.data import MAX_POINTS, TimeRange, listed
from identiflow.config.formula import Formula, formula_text


def _times(given: Any) -> Any:
    return TimeRange.model_validate(given).points() if isinstance(given, dict) else listed(given)


def _by_name(given: Any) -> Any:
    if isinstance(given, dict):
        return given
    return {text: text for text in map(formula_text, listed(given))}


Times = Annotated[
    list[Number],
    Field(min_length=1, max_length=MAX_POINTS),
    BeforeValidator(_times, json_schema_input_type=list[float] | float | TimeRange),
    AfterValidator(sorted),
]
NamedOutputs = Annotated[
    dict[str, Formula],
    BeforeValidator(_by_name, json_schema_input_type=dict[str, str] | list[str] | str),
]
"""Outputs, states or formulas. In a list, each is its own name."""
