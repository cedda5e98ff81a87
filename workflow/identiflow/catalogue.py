"""The kinds of model and the analyses. Each is a folder, which is imported when it is needed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from identiflow.config.base import Settings
    from identiflow.config.study import StudySettings
    from identiflow.engine.step import Step

KINDS = {
    "frap": "identiflow.frap.settings:FrapStudySettings",
    "movie": "identiflow.frap.movies.settings:MovieStudySettings",
    "ode": "identiflow.models.ode.settings:OdeStudySettings",
    "formula": "identiflow.models.formula.settings:FormulaStudySettings",
    "sbml": "identiflow.models.sbml.settings:SbmlStudySettings",
    "python": "identiflow.models.python.settings:PythonStudySettings",
    "petab": "identiflow.petab.settings:PetabStudySettings",
}

ANALYSES = (
    "identiflow.analyses.structure",
    "identiflow.analyses.sweep",
    "identiflow.analyses.scatter",
    "identiflow.analyses.fit",
    "identiflow.frap.analyses.rivals",
    "identiflow.frap.movies.rivals",
    "identiflow.analyses.profile",
    "identiflow.analyses.fisher",
    "identiflow.analyses.subsets",
    "identiflow.analyses.combinations",
    "identiflow.analyses.ridge",
    "identiflow.analyses.mcmc",
    "identiflow.frap.analyses.structure",
    "identiflow.frap.analyses.recovery",
    "identiflow.analyses.predict",
    "identiflow.analyses.design",
    "identiflow.analyses.advice",
    "identiflow.analyses.compare",
    "identiflow.analyses.joint",
    "identiflow.analyses.groups",
)
"""In an order in which they can run. Of two with one name, the later serves its own `kinds`."""

STAGES = ("prepare", *dict.fromkeys(path.rpartition(".")[2] for path in ANALYSES), "report")
"""Each has a file of rules, `workflow/rules/<stage>.smk`, and is a target."""

REPORT_FILES = (
    *("summary.json", "report.html", "figures", "curves.csv", "curves.nc", "curves"),
    *("spot_curve.csv", "spot_numbers.csv"),
)
"""All that a report may write in a study's folder. They move aside together when it is redone."""


@dataclass(frozen=True)
class Analysis:
    """The `ANALYSIS` of a folder, whose steps.py has `STEPS` and whose report.py has `REPORT`."""

    package: str
    reads: tuple[str, ...] = ()
    """The stages whose datasets it reads, if the study runs them, and may read those of theirs."""
    needs: tuple[str, ...] = ()
    """Those that must run if it does."""
    feeds: tuple[str, ...] = ()
    """Later stages that read it without naming it, as it belongs to one kind of model."""
    kinds: tuple[str, ...] = ()
    """The kinds of model that it is for. Empty: all."""
    settings: "type[Settings] | None" = None
    """Its section of a study, which has its name. Giving the section asks for the analysis."""
    section: "Callable[[StudySettings], dict[str, Any]] | None" = None
    """The settings that its numbers depend on, if they are not just its own section."""
    runs: "Callable[[StudySettings], bool] | None" = None
    """Whether it runs, if `analyses` has no say in that."""
    each_curve: bool = False
    """Whether a curve's result depends on no other, and so can be reused when others change."""

    @property
    def name(self) -> str:
        return self.package.rpartition(".")[2]

    @property
    def steps(self) -> "dict[str, Step]":
        return {step.name: step for step in resolve_name(f"{self.package}.steps:STEPS")}


@cache
def analyses(kind: str) -> dict[str, Analysis]:
    """Those that a kind of model has, by name and in running order."""
    listed = (resolve_name(f"{package}:ANALYSIS") for package in ANALYSES)
    return {one.name: one for one in listed if kind in one.kinds or not one.kinds}
