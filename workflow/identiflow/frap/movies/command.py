"""The study that `identiflow frap` writes for movies."""

import argparse
from pathlib import Path
from typing import Any

from identiflow.config.data import listed
from identiflow.config.load import validate
from identiflow.errors import InputError
from identiflow.frap.curves.curve import Curve
from identiflow.frap.curves.read import read_curves
from identiflow.frap.curves.settings import FrapData
from identiflow.frap.movies.selection import SUFFIXES
from identiflow.frap.movies.settings import MovieData, MovieStudySettings
from identiflow.frap.movies.sources import movie_folders
from identiflow.problem.study import SetAside
from identiflow.tables.samples import read_samples
from identiflow.tables.sources import files_in

FOR_CURVES = (
    *("radius", "size", "image", "sharp", "duration"),
    *("cell", "cell_area", "cell_offset", "domain"),
)
"""Options that describe what a movie itself shows."""
OTHER_FORMATS = (
    ".avi",
    ".dv",
    ".ims",
    ".jpg",
    ".mov",
    ".mp4",
    ".oib",
    ".oif",
    ".oir",
    ".png",
    ".vsi",
)


def names_movies(data: dict[str, Any]) -> bool:
    """Whether the files, or those on the sample sheet, are movies and not tables."""
    if "samples" in data:
        paths = [row.path for row in read_samples(Path(data["samples"]))]
    else:
        paths = [Path(str(name)) for name in listed(data["file"])]
    movies = [path for path in paths if _is_movie(path)]
    if movies and len(movies) < len(paths):
        raise InputError(
            f"{movies[0]} is a movie, which cannot be fitted together with tables; an image of a "
            "table's bleach is given with --image"
        )
    return bool(movies)


def _is_movie(path: Path) -> bool:
    """Microscopes leave notes beside their frames, and people leave images beside their curves."""
    if path.suffix.lower() in OTHER_FORMATS:
        raise InputError(
            f"{path} is in a format that is not read; save the microscope's own frames as a TIFF, "
            "as Fiji's Bio-Formats can"
        )
    if not path.is_dir():
        return path.suffix.lower() in SUFFIXES
    if not (tables := files_in(path)):
        images = files_in(movie_folders(path)[0], SUFFIXES) or files_in(path, OTHER_FORMATS)
        return any(map(_is_movie, images))
    if len(files_in(path, SUFFIXES)) <= len(tables):
        return False
    try:
        read_curves(FrapData.model_validate({"file": path, "frame_interval": 1}))
    except InputError:
        return True
    return False


def movie_data(options: argparse.Namespace, data: dict[str, Any]) -> dict[str, Any]:
    """The `data` section, from that for tables and the options that only movies have."""
    given = {name for name in FOR_CURVES if getattr(options, name, None)}
    for name in sorted(given | (data.keys() - MovieData.model_fields)):
        raise InputError(f"--{name.replace('_', '-')} is for tables; a movie needs none")
    own = {
        name: getattr(options, name, None) for name in MovieData.model_fields if name not in data
    }
    return data | {name: value for name, value in own.items() if value not in (None, [])}


def study_of_movies(options: argparse.Namespace, data: dict[str, Any]) -> dict[str, Any]:
    """The study's settings. A file that cannot be opened, or lacks a fact, is refused here."""
    from identiflow.frap.movies.measure import check_any_opens

    study: dict[str, Any] = {
        "model": {"type": "movie", "kinetics": options.kinetics},
        "data": movie_data(options, data),
        "analyses": ["fisher", "profile", "recovery", "compare"],
    }
    if options.immobile:
        study["model"]["immobile"] = True
    if options.shared:
        study["shared"] = options.shared
    if options.by is not None:
        study["recovery"] = {"by": options.by}
    settings = validate({"studies": {"frap": study}}, "these options").studies["frap"]
    assert isinstance(settings, MovieStudySettings)
    check_any_opens(settings.data)
    return study


def spot_curves(
    options: argparse.Namespace, data: dict[str, Any]
) -> tuple[tuple[Curve, ...], tuple[SetAside, ...]]:
    """For `identiflow curve`."""
    from identiflow.frap.movies.build import read_movies

    movies, set_aside = read_movies(MovieData.model_validate(movie_data(options, data)))
    return tuple(movie.curve for movie in movies), set_aside
