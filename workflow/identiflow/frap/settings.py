"""Settings of the FRAP model."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from identiflow.config.base import Count, Number, Positive, Settings
from identiflow.config.study import StudySettings
from identiflow.frap.curves.settings import FrapData
from identiflow.frap.movies.selection import SUFFIXES, Selection
from identiflow.frap.solver.geometry import (
    MAX_GIVEN_ALPHA,
    Circle,
    Rectangle,
    Region,
    SharpEdge,
    SoftEdge,
    area,
)
from identiflow.frap.solver.kinetics import KINETICS
from identiflow.tables.sources import source_files

if TYPE_CHECKING:
    from numpy.random import Generator

    from identiflow.problem.rebuild import Rebuilder
    from identiflow.problem.study import Study

SWEEP_POINTS = 4096
TWO_SITE_STARTS = 60
"""Twenty miss the optimum of about one such curve in thirty."""
# The solver's tables grow with the logarithm of the ratio of any two lengths.
_MAX_LENGTH_RATIO = 1e4


def _given(settings: Settings) -> set[str]:
    return {name for name, value in settings if value is not None}


class Bleach(Settings):
    """The bleached region, over which the signal is the mean. Its unit of length is that of D."""

    shape: Literal["circle", "square", "rectangle"]
    """A circle needs `radius`, a square `size`, and a rectangle `width` and `height`."""
    radius: Positive | None = None
    """The radius of a circle."""
    size: Positive | None = None
    """The side of a square. For a rectangle, `size: [width, height]` is accepted too."""
    width: Positive | None = None
    """The side of a rectangle along x."""
    height: Positive | None = None
    """The side of a rectangle along y."""
    duration: Annotated[float, Field(ge=0)] | None = None
    """How many seconds the bleach took. Omitted, with no `postbleach`: it is estimated, up to the
    time between the frames on either side of the bleach."""

    @model_validator(mode="before")
    @classmethod
    def _split_size(cls, given: Any) -> Any:
        if not (isinstance(given, dict) and isinstance(given.get("size"), list | tuple)):
            return given
        if given.get("shape") != "rectangle" or len(given["size"]) != 2:
            raise ValueError("`size` is one number for a square, or two for a rectangle")
        if "width" in given or "height" in given:
            raise ValueError("give a rectangle either `size` or `width` and `height`, not both")
        width, height = given["size"]
        return {**given, "size": None, "width": width, "height": height}

    @model_validator(mode="after")
    def _has_its_lengths(self) -> Self:
        needed = {"circle": ["radius"], "square": ["size"], "rectangle": ["width", "height"]}
        if _given(self) - {"duration"} != {"shape", *needed[self.shape]}:
            lengths = " and ".join(f"`{name}`" for name in needed[self.shape])
            raise ValueError(f"a {self.shape} needs {lengths}, and no other length")
        return self

    def region(self) -> Region:
        """The region as the model takes it."""
        if self.radius:
            return Circle(self.radius)
        width, height = self.width or self.size, self.height or self.size
        assert width and height
        return Rectangle(width, height)


class Cell(Settings):
    """What is known of the closed cell or nucleus. The rest is estimated."""

    size: tuple[Positive, Positive] | None = None
    """The sides, along x and y, of a box like the cell; one number for a square."""
    area: Positive | None = None
    """The cell's area, in place of `size`. Give this for a cell that is not like a box."""
    offset: tuple[Number, Number] | None = None
    """How far the bleach's middle lies from that of the box, along x and y. It needs `size`."""

    @field_validator("size", mode="before")
    @classmethod
    def _square(cls, given: Any) -> Any:
        return (given, given) if isinstance(given, int | float) else given

    @model_validator(mode="after")
    def _is_one_form(self) -> Self:
        if _given(self) not in (set(), {"area"}, {"size"}, {"size", "offset"}):
            raise ValueError("give `area`, or `size`, or `size` and `offset`")
        return self

    def check_holds(self, region: Region) -> None:
        """ValueError if the bleach does not fit inside."""
        if self.area and self.area < area(region):
            raise ValueError(
                f"`cell.area` is {self.area:g}, less than the bleach's {area(region):.3g}"
            )
        offsets = self.offset or (0, 0)
        for axis, side, half, offset in zip(
            "xy", self.size or (), region.half_sides, offsets, strict=False
        ):
            if half + abs(offset) > side / 2 * (1 + 1e-9):
                raise ValueError(
                    f"the bleach sticks out of the cell along {axis}; give only the part of it "
                    "that lies inside, and all lengths in one unit"
                )


class Postbleach(Selection):
    """The first image after the bleach: C0 exp(-alpha K), with K the region blurred by the beam."""

    alpha: Positive | None = Field(None, le=MAX_GIVEN_ALPHA)
    """The strength of the bleach. Deep inside the region, exp(-4 alpha) of the signal is left."""
    edge: Positive | None = None
    """The radius r of the beam exp(-ρ²/r²), which softens the edge."""
    r_x: Positive | None = None
    """The beam's radius along x, for a square or rectangle, in place of `edge`."""
    r_y: Positive | None = None
    """The beam's radius along y."""
    image: Path | None = None
    """An image or stack (TIFF, CZI, LIF, ND2) to fit `alpha` and the edge to."""
    pixel_size: Positive | None = None
    """The side of a pixel of `image`, in the unit of the bleach's size. Omitted: the file's,
    in µm."""
    frame: Count | None = None
    """The stack's first frame after the bleach, counting from 1. Omitted: it is found."""

    @model_validator(mode="after")
    def _is_one_form(self) -> Self:
        of_image = {"image", "pixel_size", "frame", *Selection.model_fields}
        is_image = self.image and _given(self) <= of_image
        if not is_image and _given(self) not in ({"alpha", "edge"}, {"alpha", "r_x", "r_y"}):
            raise ValueError("give `alpha` and `edge`; or `alpha`, `r_x` and `r_y`; or `image`")
        return self


class FrapSettings(Settings):
    """Recovery after photobleaching, by diffusion and binding in a plane."""

    type: Literal["frap"]
    """Selects this model."""
    kinetics: Literal["diffusion", "one_site", "two_sites", "flow", "transport"] = "one_site"
    """How many kinds of stationary site the diffusing molecules bind. In `flow` they bind none,
    and are carried along x at `velocity`. In `transport` the one bound state is so carried."""
    immobile: bool | None = None
    """Adds the parameter `immobile`, the fraction of molecules that never move. Omitted: it is
    added if there are pre-bleach frames, which alone can show it."""
    bleach: Bleach | None = None
    """The bleached region. Omitted: only results that need no spot size are given."""
    postbleach: Postbleach | Literal["sharp"] | None = None
    """The profile that the bleach left. `sharp` adds the parameter `depth`. Omitted: the
    parameters `alpha` and `edge` are estimated."""
    domain: Positive | None = None
    """The side of the paper's closed square, in place of `cell`. The bleach is in its middle,
    unless it reaches right across."""
    cell: Cell | Literal["unbounded"] | None = None
    """The closed cell, or `unbounded` for the open plane. Omitted: a cell of
    unknown size and shape for measured curves, and the open plane for simulated ones."""
    fading: bool | None = None
    """Adds the parameter `fading`, the loss to imaging in each frame. Omitted: it is added for
    measured curves that no reference region corrects; to the empirical recovery, only if the
    study's curves show fading."""
    recovery_shape: Literal["exponential", "diffusive", "double", "mixed"] | None = None
    """The shape of the empirical recovery, which gives the half-time and the mobile fraction.
    Omitted: the simplest that the study's curves allow."""

    @field_validator("postbleach", mode="wrap")
    @classmethod
    def _one_branch(cls, given: Any, _union: Any) -> Any:
        """Validates only the form that was meant, so that an error has one cause."""
        if given is None or given == "sharp":
            return given
        if not isinstance(given, dict | Postbleach):
            raise ValueError(
                f"expected `sharp`, {{alpha, edge}} or {{image, pixel_size}}, not {given!r}"
            )
        return Postbleach.model_validate(given)

    @field_validator("cell", mode="wrap")
    @classmethod
    def _one_cell_branch(cls, given: Any, _union: Any) -> Any:
        if given is None or given == "unbounded":
            return given
        if not isinstance(given, dict | Cell):
            raise ValueError(f"expected `unbounded`, {{size, offset}} or {{area}}, not {given!r}")
        return Cell.model_validate(given)

    @model_validator(mode="after")
    def _geometry_is_possible(self) -> Self:
        timed = bool(self.bleach and self.bleach.duration)
        if self.cell and self.domain:
            raise ValueError("give `cell` or `domain`, not both")
        if KINETICS[self.kinetics].carried and (
            timed or self.domain or isinstance(self.cell, Cell)
        ):
            raise ValueError(
                f"`{self.kinetics}` is modelled in the open plane after an instant bleach, so it "
                "takes no `cell`, `domain` or `bleach.duration`"
            )
        return self

    @model_validator(mode="after")
    def _lengths_agree(self) -> Self:
        if self.bleach is None:
            if self.postbleach or self.domain:
                raise ValueError("`postbleach` and `domain` need `bleach`, the bleached region")
            return self
        region, profile = self.bleach.region(), self.profile()
        if isinstance(self.cell, Cell):
            self.cell.check_holds(region)
        lengths = list(region.half_sides)
        if self.domain:
            if self.domain < 2 * max(lengths):
                raise ValueError(
                    f"`domain` is {self.domain:g}, but must be at least as wide as the bleached "
                    f"region, which is {2 * max(lengths):g} across"
                )
            lengths.append(self.domain / 2)
        if isinstance(profile, SoftEdge):
            if isinstance(region, Circle) and profile.r_x != profile.r_y:
                raise ValueError("a circle has one edge radius: give `edge`, not `r_x` and `r_y`")
            lengths += [profile.r_x, profile.r_y]
        if max(lengths) > _MAX_LENGTH_RATIO * min(lengths):
            raise ValueError(
                f"the lengths in `bleach`, `postbleach` and `domain` differ more than "
                f"{_MAX_LENGTH_RATIO:,.0f}-fold; give them all in one unit"
            )
        return self

    @property
    def image(self) -> Postbleach | None:
        """The post-bleach settings, if they name an image to fit."""
        given = self.postbleach
        return given if isinstance(given, Postbleach) and given.image else None

    def profile(self) -> SoftEdge | SharpEdge | None:
        """The profile as the model takes it. None: it is estimated, or comes from `image`."""
        given = self.postbleach
        if not isinstance(given, Postbleach):
            return SharpEdge() if given else None
        r_x, r_y = given.r_x or given.edge, given.r_y or given.edge
        return SoftEdge(given.alpha, r_x, r_y) if given.alpha and r_x and r_y else None

    def files(self) -> list[Path]:
        """The post-bleach image, if there is one."""
        return [self.image.image] if self.image and self.image.image else []


class FrapStudySettings(StudySettings):
    """A study of FRAP curves."""

    kind: ClassVar[str] = "frap"

    model: FrapSettings
    """The model."""
    data: FrapData
    """Measured curves, or the times at which to simulate one."""

    @model_validator(mode="after")
    def _in_seconds(self) -> Self:
        if self.data.times and self.data.time_unit not in (None, "s"):
            raise ValueError("simulated FRAP times are in seconds; remove `time_unit`")
        return self

    @model_validator(mode="after")
    def _has_no_movie(self) -> Self:
        for path in self.data.paths():
            if path.suffix.lower() in SUFFIXES:
                raise ValueError(f"{path} is no table; for a movie, use `model: {{type: movie}}`")
        return self

    def build(self, rng: "Generator") -> "Study":
        from identiflow.frap.build import build

        return build(self, rng)

    @classmethod
    def rebuilder(cls, study: "Study", given: dict[str, Any]) -> "Rebuilder":
        from identiflow.frap.rebuild import FrapRebuilder

        return FrapRebuilder(study)

    def files(self) -> list[Path]:
        return [*self.model.files(), *source_files(self.data)]

    def default_analyses(self) -> list[str]:
        return ["fisher", "profile"] if self.data.times else ["fisher", "profile", "recovery"]

    def defaults(self, stage: str) -> dict[str, Any]:
        if stage == "fit" and self.model.kinetics == "two_sites":
            return {"starts": TWO_SITE_STARTS}
        return {"points": SWEEP_POINTS} if stage == "sweep" else {}
