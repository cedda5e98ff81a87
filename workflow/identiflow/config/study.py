"""A whole config, and one study in it."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from identiflow.analyses.combinations.settings import CombinationsSettings
from identiflow.analyses.compare.settings import CompareSettings
from identiflow.analyses.mcmc.settings import McmcSettings
from identiflow.analyses.ridge.settings import RidgeSettings
from identiflow.analyses.sweep.settings import FitSettings, ProfileSettings, SweepSettings
from identiflow.config.base import Count, Settings
from identiflow.config.cluster import Resources
from identiflow.config.data import DataSettings
from identiflow.config.parameters import NoiseSettings, ParameterSettings
from identiflow.errors import suggestion
from identiflow.frap.settings import FrapSettings
from identiflow.models.ode.settings import ConditionSettings, OdeSettings
from identiflow.models.python.settings import PythonSettings

MODELS: dict[str, type[Settings]] = {
    "frap": FrapSettings,
    "ode": OdeSettings,
    "python": PythonSettings,
}

SWEEP_POINTS = {"frap": 4096, "python": 128, "ode": 512, "petab": 512}
TWO_SITE_STARTS = 60
"""Twenty miss the optimum of about one such curve in thirty."""

Analysis = Literal[
    "sweep", "fit", "fisher", "profile", "subsets", "combinations", "ridge", "mcmc",
    "structure", "recovery", "compare",
]  # fmt: skip


class StudySettings(Settings):
    """One model, its data, and what to find out."""

    model: FrapSettings | OdeSettings | PythonSettings | None = None
    """The model. Its `type` is `frap`, `ode` or `python`."""
    petab: Path | None = None
    """A PEtab problem's YAML file, in place of `model`, `data` and `noise`."""
    parameters: dict[str, ParameterSettings] = Field(default_factory=dict)
    """Each parameter's value and range, by name."""
    data: DataSettings | None = None
    """Measured files, or the times at which to simulate."""
    conditions: dict[str, ConditionSettings] = Field(default_factory=dict)
    """For an ODE model: experiments, such as doses, that share the parameters."""
    noise: NoiseSettings | dict[str, NoiseSettings] | None = None
    """Omitted: estimated from measured data, and 10% of the mean for simulated data."""
    shared: list[str] = Field(default_factory=list)
    """For many FRAP curves: the parameters to fit jointly within each group."""
    analyses: list[Analysis] | None = None
    """What to run after the fit. Omitted: `fisher` and `profile`; with `recovery` for measured FRAP
    curves, and `combinations` for ODE and Python models."""
    sweep: SweepSettings | None = Field(default_factory=SweepSettings)
    """The search for starting points, or `false` to skip it."""
    fit: FitSettings = Field(default_factory=FitSettings)
    """The multistart fit."""
    profile: ProfileSettings = Field(default_factory=ProfileSettings)
    """The profile likelihoods."""
    combinations: CombinationsSettings = Field(default_factory=CombinationsSettings)
    """Subset profiling and the search for formulas."""
    ridge: RidgeSettings = Field(default_factory=RidgeSettings)
    """Contour tracing."""
    mcmc: McmcSettings = Field(default_factory=McmcSettings)
    """The chains."""
    compare: CompareSettings = Field(default_factory=CompareSettings)
    """The comparison of FRAP kinetics."""
    resources: Resources = Field(default_factory=Resources)
    """What this study's jobs need, where that differs from the config's `resources`."""

    # These validate only the form that was meant, so that an error has one cause.

    @field_validator("model", mode="wrap")
    @classmethod
    def _by_type(cls, given: Any, _union: Any) -> Any:
        if given is None or isinstance(given, Settings):
            return given
        if not isinstance(given, dict) or "type" not in given:
            raise ValueError(f"needs a `type`: {', '.join(MODELS)}")
        if (kind := str(given["type"])) not in MODELS:
            raise ValueError(f"unknown type '{kind}'; {suggestion(kind, list(MODELS))}")
        return MODELS[kind].model_validate(given)

    @field_validator("noise", mode="wrap")
    @classmethod
    def _one_or_each(cls, given: Any, _union: Any) -> Any:
        if given is None:
            return None
        if isinstance(given, dict) and given and all(isinstance(v, dict) for v in given.values()):
            return {str(output): NoiseSettings.model_validate(v) for output, v in given.items()}
        return NoiseSettings.model_validate(given)

    @field_validator("sweep", mode="before")
    @classmethod
    def _on_or_off(cls, given: Any) -> Any:
        word = str(given).lower()
        return (
            None
            if word in ("false", "no", "off")
            else {}
            if word in ("true", "yes", "on", "none")
            else given
        )

    @field_validator("analyses", "shared", mode="before")
    @classmethod
    def _listed(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.petab:
            for key in ("model", "data", "noise", "conditions"):
                if getattr(self, key):
                    raise ValueError(f"a PEtab problem brings its own `{key}`; remove that key")
        elif not (self.model and self.data):
            raise ValueError("needs `model` and `data`, or else `petab`")
        elif self.kind == "frap" and self.data.times and self.data.time_unit not in (None, "s"):
            raise ValueError("simulated FRAP times are in seconds; remove `time_unit`")
        if self.conditions and self.kind != "ode":
            raise ValueError("`conditions` are for ODE models")
        for name in ["shared"] * bool(self.shared) + list(self.analyses or []):
            if name in ("shared", "structure", "recovery", "compare") and self.kind != "frap":
                raise ValueError(f"`{name}` is for FRAP models")
        return self

    @property
    def kind(self) -> str:
        return self.model.type if self.model else "petab"

    @property
    def wanted(self) -> list[str]:
        """The analyses, with their default."""
        if self.analyses is not None:
            return list(self.analyses)
        measured = self.data is not None and self.data.times is None
        extra = {"frap": ["recovery"] * measured, "petab": []}.get(self.kind, ["combinations"])
        # Giving a stage's settings shows that it is wanted.
        set_up = {"ridge", "mcmc", "compare", "combinations"} & self.model_fields_set
        return ["fisher", "profile", *extra, *sorted(set_up)]

    def section(self, stage: str) -> dict[str, Any]:
        """The settings that a stage's numbers depend on, with the defaults that suit the model."""
        if stage == "joint":
            return {"shared": self.shared, "points": self.profile.points}
        given = getattr(self, "combinations" if stage == "subsets" else stage, None)
        section: dict[str, Any] = given.model_dump(mode="json") if given else {}
        if stage == "sweep" and self.sweep and not (self.sweep.grid or self.sweep.points):
            section["points"] = SWEEP_POINTS[self.kind]
        two_sites = isinstance(self.model, FrapSettings) and self.model.kinetics == "two_sites"
        if stage == "fit" and two_sites and "starts" not in self.fit.model_fields_set:
            section["starts"] = TWO_SITE_STARTS
        return section

    @property
    def noise_outputs(self) -> list[str]:
        """The outputs that have a `noise` section of their own."""
        return list(self.noise) if isinstance(self.noise, dict) else []

    def noise_of(self, output: str) -> NoiseSettings | None:
        return self.noise.get(output) if isinstance(self.noise, dict) else self.noise


class Config(Settings):
    """The top of a config file."""

    seed: Annotated[int, Field(ge=0)] = 1
    """Every random number follows from it."""
    points_per_job: Count | None = None
    """Tasks in one job: grid points, sweep blocks, fits or chains. Omitted: on SLURM 1, unless a
    step would pass `max_jobs`; on one machine, as few jobs as keep the cores busy."""
    max_jobs: Count = 1000
    """On SLURM without `points_per_job`, the most jobs in one step."""
    resources: Resources = Field(default_factory=Resources)
    """The SLURM account and partition, and what each job asks for."""
    studies: Annotated[dict[str, StudySettings], Field(min_length=1, max_length=1000)]
    """Each study, under the name of its folder in `results/`."""

    @field_validator("studies")
    @classmethod
    def _folder_names(cls, studies: dict[str, StudySettings]) -> dict[str, StudySettings]:
        for name in studies:
            unsafe = name != name.strip() or name.startswith(".") or set(name) & set("/\\{}<>")
            if unsafe or not name.isprintable() or not 0 < len(name.encode()) <= 200:
                raise ValueError(
                    f"{name!r} cannot name a folder: use 1 to 200 characters, none of "
                    "/ \\ { } < >, no dot in front and no space at either end"
                )
        if len({name.casefold() for name in studies}) < len(studies):
            raise ValueError(
                "two names differ only in case, and would share a folder on some disks"
            )
        return studies

    def resources_of(self, study: str) -> Resources:
        own = self.studies[study].resources
        return self.resources.model_copy(update=own.model_dump(exclude_unset=True))
