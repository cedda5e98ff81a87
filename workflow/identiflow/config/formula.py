"""A setting that holds a number or a formula."""

from typing import Annotated, Any

from pydantic import PlainValidator

MAX_FORMULA = 100_000
"""Characters in one formula."""


def formula_text(given: Any) -> str:
    if isinstance(given, bool) or not isinstance(given, str | int | float):
        raise ValueError("expected a number or a formula; within { }, quote one that has commas")
    if len(str(given)) > MAX_FORMULA:
        raise ValueError(f"a formula may have at most {MAX_FORMULA:,} characters")
    return str(given)


Formula = Annotated[str, PlainValidator(formula_text, json_schema_input_type=str | float)]
