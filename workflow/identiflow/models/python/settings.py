"""A model of `type: python`."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field, field_validator

from identiflow.config.base import Positive, Settings


def locate(function: str) -> tuple[Path, str]:
    """The file and the name in `model.py:simulate`."""
    path, _, name = function.rpartition(":")
    return Path(path.strip()), name.strip()


class PythonSettings(Settings):
    """The user's own simulator."""

    type: Literal["python"]
    """Selects this kind of model."""
    function: str
    """`file.py:name`. It takes a dict of parameters and an array of times, and returns an array
    over those times, or a dict with one for each output."""
    sensitivities: str | None = None
    """`file.py:name` of a function that takes the same, and returns a dict with the derivative of
    that result by each free parameter. Omitted: finite differences."""
    depends_on: list[Path] = Field(default_factory=list)
    """Other files that the model reads or imports. Editing one reruns the study."""
    timeout: Positive | None = None
    """Seconds after which one call is given up. Omitted: 30 times as long as a call takes at the
    parameters' values, and at least 10."""

    @field_validator("function", "sensitivities")
    @classmethod
    def _names_a_function(cls, given: str | None) -> str | None:
        if given is not None:
            path, name = locate(given)
            if path.suffix != ".py" or not name.isidentifier():
                raise ValueError(f"expected a form such as model.py:simulate, not '{given}'")
        return given

    @field_validator("depends_on", mode="before")
    @classmethod
    def _listed(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    def files(self) -> list[Path]:
        functions = [locate(f)[0] for f in (self.function, self.sensitivities) if f]
        return list(dict.fromkeys(functions + self.depends_on))
