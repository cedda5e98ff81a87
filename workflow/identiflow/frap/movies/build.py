"""Studies of movies: a problem for each, beside its spot's ordinary curve."""

from dataclasses import fields
from fnmatch import fnmatchcase

from identiflow.errors import InputError, suggestion
from identiflow.frap.build import measured
from identiflow.frap.movies.measure import load
from identiflow.frap.movies.movie import Movie
from identiflow.frap.movies.settings import MovieData, MovieStudySettings
from identiflow.frap.movies.sources import find_movies
from identiflow.frap.movies.study import Movies, MovieStudy
from identiflow.frap.movies.variants import variant_name, variants
from identiflow.frap.settings import FrapStudySettings
from identiflow.problem.declare import refuse_unknown
from identiflow.problem.study import SetAside

ALIKE_SPOTS = 2.0
"""A half-time grows with the spot's area. Those of spots that differ more are not averaged."""


def build(settings: MovieStudySettings) -> MovieStudy:
    model, given = settings.model, settings.parameters
    found, set_aside = read_movies(settings.data)
    movies = Movies(found, given)
    problems = {
        movie.curve.name: movies.problem(index, model.kinetics, model.immobile)
        for index, movie in enumerate(found)
    }
    refuse_unknown(given, [p.name for p in problems[found[0].curve.name].parameters])
    of_spots = FrapStudySettings.model_validate(
        {"model": {"type": "frap", "kinetics": model.kinetics}, "data": {"file": "spots"}}
    )
    spots = measured(of_spots, tuple(movie.curve for movie in found), set_aside)
    tried = variants(movies, model.immobile)
    own = next(v for v in tried if v.name == variant_name(model.kinetics, model.immobile))
    areas = [movie.spot_area for movie in found]
    data = f"{len(found)} movies" if len(found) > 1 else "a movie"
    words = own.words if model.kinetics == "diffusion" else f"diffusion and {own.words}"
    return MovieStudy(
        **{field.name: getattr(spots, field.name) for field in fields(spots)}
        | {
            "problems": problems,
            "description": f"A FRAP model of {words}, fitted to {data}.",
            "implied": ("groups",) if len(found) > 1 else (),
            "incomparable": ("half_time",) if max(areas) > ALIKE_SPOTS * min(areas) else (),
            "variants": tried,
            "own_variant": own.name,
        },
        movies=movies,
    )


def read_movies(data: MovieData) -> tuple[tuple[Movie, ...], tuple[SetAside, ...]]:
    """One movie that cannot be used does not stop the others."""
    sources = find_movies(data)
    names = [source.name for source in sources]
    for pattern in data.exclude:
        if not any(_is_meant(name, pattern) for name in names):
            raise InputError(f"exclude: no movie is named '{pattern}'; {suggestion(pattern, names)}")
    movies, set_aside, errors = [], [], []
    for source in sources:
        if any(_is_meant(source.name, pattern) for pattern in data.exclude):
            set_aside.append(SetAside(source.name, "it is excluded", source.group, source.day))
            continue
        try:
            movies.append(load(source, data))
        except InputError as error:
            errors.append(error)
            set_aside.append(SetAside(source.name, str(error), source.group, source.day))
    if not movies:
        raise errors[0] if errors else InputError("every movie is excluded")
    return tuple(movies), tuple(set_aside)


def _is_meant(name: str, pattern: str) -> bool:
    """A movie may be named with or without its file's ending."""
    return any(name == p or fnmatchcase(name, p) for p in (pattern, stem(Path(pattern))))
