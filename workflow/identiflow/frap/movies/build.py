"""Studies of movies: a problem for each, beside its spot's ordinary curve."""

from dataclasses import fields, replace

from identiflow.errors import InputError
from identiflow.frap.build import measured
from identiflow.frap.movies.measure import load
from identiflow.frap.movies.movie import Movie
from identiflow.frap.movies.settings import MovieData, MovieStudySettings
from identiflow.frap.movies.sources import find_movies
from identiflow.frap.movies.study import Movies, MovieStudy
from identiflow.frap.movies.variants import variants
from identiflow.frap.parameters import MEASURES, OF_THE_SPOT
from identiflow.frap.rivals import rivals_of
from identiflow.frap.settings import FrapStudySettings
from identiflow.problem.declare import refuse_unknown
from identiflow.problem.study import SetAside
from identiflow.tables.sources import excluded

ALIKE_SPOTS = 2.0
"""A half-time grows with the spot's area. Those of spots that differ more are not averaged."""


def build(settings: MovieStudySettings) -> MovieStudy:
    model, given = settings.model, settings.parameters
    found, set_aside = read_movies(settings.data)
    immobile = model.immobile is not False
    movies = Movies(found, given, immobile, model.immobile is None and "immobile" not in given)
    problems = {
        movie.curve.name: movies.problem(index, model.kinetics, immobile)
        for index, movie in enumerate(found)
    }
    refuse_unknown(given, [p.name for p in problems[found[0].curve.name].parameters])
    of_spots = FrapStudySettings.model_validate(
        {"model": {"type": "frap", "kinetics": model.kinetics}, "data": {"file": "spots"}}
    )
    spots = measured(of_spots, tuple(movie.curve for movie in found), set_aside)
    tried = variants(movies, spots)
    own = tried[model.kinetics, immobile]
    origins = {
        name: replace(origin, misfit=(*movie.misfit, *origin.misfit))
        for (name, origin), movie in zip(spots.origins.items(), found, strict=True)
    }
    claims_binding = rivals_of(model.kinetics, problems[found[0].curve.name])
    implied = {"groups": len(found) > 1, "rivals": bool(claims_binding)}
    areas = [movie.spot_area for movie in found]
    data = f"{len(found)} movies" if len(found) > 1 else "a movie"
    words = own.words if model.kinetics == "diffusion" else f"diffusion and {own.words}"
    return replace(
        MovieStudy(**{f.name: getattr(spots, f.name) for f in fields(spots)}, movies=movies),
        problems=problems,
        origins=origins,
        setup=replace(spots.setup, sized=True),
        description=f"A FRAP model of {words}, fitted to {data}.",
        implied=tuple(stage for stage in implied if implied[stage]),
        measures=MEASURES,
        incomparable=OF_THE_SPOT if max(areas) > ALIKE_SPOTS * min(areas) else (),
        variants=list(tried.values()),
        own_variant=own.name,
    )


def read_movies(data: MovieData) -> tuple[tuple[Movie, ...], tuple[SetAside, ...]]:
    """One movie that cannot be used does not stop the others."""
    sources = find_movies(data)
    unwanted = excluded(data.exclude, {s.name: [s.paths[0].name, str(s.paths[0])] for s in sources})
    movies: dict[bytes, Movie] = {}
    set_aside, errors = [], []
    for source in sources:
        try:
            if source.name in unwanted:
                reason = "it is listed under exclude"
            else:
                movie = load(source, data)
                original = movies.setdefault(movie.curve.intensity.tobytes(), movie)
                if original is movie:
                    continue
                reason = f"it is a copy of '{original.curve.name}'"
        except InputError as error:
            errors.append(error)
            reason = str(error)
        set_aside.append(SetAside(source.name, reason, source.group, source.day))
    if not movies:
        raise errors[0] if errors else InputError("every movie is listed under exclude")
    return tuple(movies.values()), tuple(set_aside)
