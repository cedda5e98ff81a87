"""A study of a PEtab problem."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import model_validator

from identiflow.config.study import StudySettings
from identiflow.models.ode.settings import SOLVED
from identiflow.models.sbml.settings import RATES
from identiflow.petab.files import petab_files

if TYPE_CHECKING:
    from numpy.random import Generator

    from identiflow.problem.rebuild import Rebuilder
    from identiflow.problem.study import Study


class PetabStudySettings(StudySettings):
    """A study of a PEtab problem."""

    kind: ClassVar[str] = "petab"
    has_equations: ClassVar[bool] = True

    petab: Path
    """A PEtab problem's YAML file, in place of `model`, `data` and `noise`."""

    @model_validator(mode="before")
    @classmethod
    def _brings_its_own(cls, given: Any) -> Any:
        for key in ("model", "data", "noise", "conditions"):
            if isinstance(given, dict) and given.get(key):
                raise ValueError(f"a PEtab problem brings its own `{key}`; remove that key")
        return given

    def build(self, rng: "Generator") -> "Study":
        from identiflow.petab.study import build

        return build(self, rng)

    def in_file(self, parameters: Collection[str]) -> dict[str, Any]:
        from identiflow.petab.study import in_file

        return in_file(self, parameters)

    @classmethod
    def how_solved(cls, given: dict[str, Any]) -> str:
        return (
            "Its equations, observables, noise, bounds and priors were those of the PEtab files "
            f"(Schmiester et al. 2021). {RATES} {SOLVED}"
        )

    @classmethod
    def rebuilder(cls, study: "Study", given: dict[str, Any]) -> "Rebuilder":
        from identiflow.petab.rebuild import PetabRebuilder

        return PetabRebuilder(study, cls.model_validate(given).petab)

    def files(self) -> list[Path]:
        return petab_files(self.petab)

    def default_analyses(self) -> list[str]:
        return ["fisher", "profile"]
