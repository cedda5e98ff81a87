"""Settings of a study of FRAP movies."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from identiflow.config.base import Count, Number, Positive, Settings
from identiflow.config.data import listed
from identiflow.config.study import StudySettings
from identiflow.frap.movies.selection import Selection

if TYPE_CHECKING:
    from numpy.random import Generator

    from identiflow.problem.rebuild import Rebuilder
    from identiflow.problem.study import Study

SWEEP_POINTS, STARTS = 256, 6
"""For each binding site. A movie's likelihood has few valleys."""


class MovieData(Selection):
    """The movies: exactly one of `file` and `samples`. Whatever is left out is read or found."""

    file: Annotated[list[Path], BeforeValidator(listed), Field(min_length=1)] | None = None
    """A movie (TIFF, LSM, CZI, LIF, ND2), a folder of frames or of movies, or a list. Files whose
    names differ only by `pre` and `post` are one movie."""
    samples: Path | None = None
    """A sample sheet, with the column `file` and optionally `group`, `day`, `curve` (a series)."""
    pixel_size: Positive | None = None
    """The side of a pixel, in µm."""
    frame_interval: Positive | None = None
    """The time between frames, in seconds."""
    prebleach_frames: Count | None = None
    """How many frames come before the first one after the bleach."""
    offset: Number | None = None
    """What the camera reads in the dark."""
    outline: Path | None = None
    """The bleached cell's outline before the bleach: an ImageJ ROI, or an image that is 0 outside
    it. For several movies, a folder of these, each named as its movie is."""
    permeable: bool = False
    """Whether molecules are known to cross the outline, as they do a droplet's. Otherwise it is
    taken as closed, unless the movie shows that it is not."""
    exclude: Annotated[list[str], BeforeValidator(listed)] = Field(default_factory=list)
    """Names of movies to set aside; `*` stands for any text."""

    covariates: ClassVar[tuple[str, ...]] = ()  # only tables have any

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.file is None) == (self.samples is None):
            raise ValueError("give exactly one of file and samples")
        return self


class MovieSettings(Settings):
    """Diffusion and binding in the cell's own outline, fitted to a whole FRAP movie."""

    type: Literal["movie"]
    """Selects this model."""
    kinetics: Literal["diffusion", "one_site", "two_sites"] = "one_site"
    """How many kinds of stationary site the diffusing molecules bind."""
    immobile: bool | None = None
    """Whether to fit `immobile`, the fraction of molecules that never move. Omitted: it is fitted,
    as a nuisance."""


class MovieStudySettings(StudySettings):
    """A study of FRAP movies."""

    kind: ClassVar[str] = "movie"

    model: MovieSettings
    """The model."""
    data: MovieData  # type: ignore[assignment]
    """The movies."""

    @model_validator(mode="after")
    def _has_no_noise(self) -> Self:
        if self.noise is not None:
            raise ValueError("a movie's noise is measured from its frames; remove `noise`")
        return self

    def build(self, rng: "Generator") -> "Study":
        from identiflow.frap.movies.build import build

        return build(self)

    @classmethod
    def rebuilder(cls, study: "Study", given: dict[str, Any]) -> "Rebuilder":
        from identiflow.frap.movies.rebuild import MovieRebuilder

        return MovieRebuilder(study)

    def files(self) -> list[Path]:
        from identiflow.frap.movies.sources import movie_files

        return movie_files(self.data)

    def default_analyses(self) -> list[str]:
        return ["fisher", "profile", "recovery"]

    def defaults(self, stage: str) -> dict[str, Any]:
        effort = 2 if self.model.kinetics == "two_sites" else 1
        defaults = {"sweep": {"points": effort * SWEEP_POINTS}, "fit": {"starts": effort * STARTS}}
        return defaults.get(stage, {})
