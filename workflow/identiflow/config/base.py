"""What all settings have in common."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from identiflow.errors import suggestion


def _not_a_truth_value(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"expected a number, not {str(value).lower()}")
    return value


Number = Annotated[float, BeforeValidator(_not_a_truth_value), Field(allow_inf_nan=False)]
Positive = Annotated[Number, Field(gt=0)]
Whole = Annotated[int, BeforeValidator(_not_a_truth_value)]
Count = Annotated[Whole, Field(ge=1)]


class Settings(BaseModel):
    """A frozen section of the config. An attribute's docstring is its entry in the reference."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, BaseModel):
            return given
        known = [field.alias or name for name, field in cls.model_fields.items()]
        given = {} if given is None else given  # a section whose lines are all commented out
        if not isinstance(given, dict):
            keys = ", ".join(known[:4])
            hint = "; write `{file: …}` for a file" * ("file" in known and isinstance(given, str))
            raise ValueError(
                f"expected a section with keys such as {keys}, not {given!r:.60}{hint}"
            )
        for key in given:
            if key not in known:
                raise ValueError(f"unknown key '{key}'; {suggestion(str(key), known)}")
        return given

    @field_validator("*")
    @classmethod
    def _from_home(cls, value: Any) -> Any:
        """No shell reads a config, so a path's `~` is expanded here."""
        if isinstance(value, list):
            return [cls._from_home(item) for item in value]
        return (
            value.expanduser() if isinstance(value, Path) and value.parts[:1] == ("~",) else value
        )

    def files(self) -> list[Path]:
        """The files that this section names. Their bytes are part of a study's key."""
        return []
