"""A model of `type: python`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import Field, PlainSerializer, PlainValidator, field_validator

from identiflow.config.base import Positive, Settings
from identiflow.config.data import DataSettings
from identiflow.config.study import StudySettings
from identiflow.tables.sources import source_files

if TYPE_CHECKING:
    from numpy.random import Generator

    from identiflow.problem.rebuild import Rebuilder
    from identiflow.problem.study import Study

SWEEP_POINTS = 128
"""Few, as a user's simulator may be slow."""


def locate(function: str) -> tuple[Path, str]:
    """The file and the name in `model.py:simulate`."""
    path, _, name = function.rpartition(":")
    return Path(path.strip()), name.strip()


def _function(given: Any) -> Any:
    if not callable(given):
        path, name = locate(str(given))
        if path.suffix != ".py" or not name.isidentifier():
            raise ValueError(f"expected a form such as model.py:simulate, not '{given}'")
    return given


def name_of(function: str | Callable[..., Any]) -> str:
    return function if isinstance(function, str) else getattr(function, "__name__", "the function")


Function = Annotated[
    str | Callable[..., Any],
    PlainValidator(_function, json_schema_input_type=str),
    PlainSerializer(name_of),
]


class PythonSettings(Settings):
    """The user's own simulator."""

    type: Literal["python"]
    """Selects this kind of model."""
    function: Function
    """`file.py:name` or, for `identiflow.run`, the function itself.
    It takes a dict of parameters and an array of times, and returns an array
    over those times, or a dict with one for each output."""
    sensitivities: Function | None = None
    """`file.py:name` of a function that takes the same, and returns a dict with the derivative of
    that result by each free parameter. Omitted: finite differences."""
    depends_on: list[Path] = Field(default_factory=list)
    """Files that compiled code or another program reads for the model. Editing one reruns the
    study, as editing any file that the model imports or opens from Python does."""
    timeout: Positive | None = None
    """Seconds after which one call is given up. Omitted: 30 times as long as a call takes at the
    parameters' values, and at least 10."""

    @field_validator("depends_on", mode="before")
    @classmethod
    def _listed(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    def files(self) -> list[Path]:
        functions = [
            locate(f)[0] for f in (self.function, self.sensitivities) if isinstance(f, str)
        ]
        return list(dict.fromkeys(functions + self.depends_on))


class PythonStudySettings(StudySettings):
    """A study of the user's own simulator."""

    kind: ClassVar[str] = "python"

    model: PythonSettings
    """The model."""
    data: DataSettings
    """Measured files, or the times at which to simulate."""

    @field_validator("analyses")
    @classmethod
    def _numerical_structure(cls, names: list[str] | None) -> list[str] | None:
        """Without equations, what `structure` reports comes from `combinations`."""
        return [*names, "combinations"] if names and "structure" in names else names

    def build(self, rng: "Generator") -> "Study":
        from identiflow.models.python.study import build

        return build(self, rng)

    @classmethod
    def how_solved(cls, given: dict[str, Any]) -> str:
        source = (
            "a function of its own" if given["model"].get("sensitivities") else "finite differences"
        )
        return f"Its sensitivities came from {source}."

    @classmethod
    def rebuilder(cls, study: "Study", given: dict[str, Any]) -> "Rebuilder":
        from identiflow.models.python.rebuild import PythonRebuilder

        return PythonRebuilder(study)

    def outline(self, rng: "Generator") -> "Study":
        from identiflow.models.python.study import outline

        return outline(self, rng)

    def user_code(self) -> list[Path]:
        return self.model.files()

    def files(self) -> list[Path]:
        return [*self.model.files(), *source_files(self.data)]

    def defaults(self, stage: str) -> dict[str, Any]:
        return {"points": SWEEP_POINTS} if stage == "sweep" else {}
