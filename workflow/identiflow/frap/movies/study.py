"""What a study of movies holds beyond its problems."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

from identiflow.config.parameters import ParameterSettings
from identiflow.frap.movies.courses import NO_REFILL
from identiflow.frap.movies.model import MovieModel
from identiflow.frap.movies.movie import Movie
from identiflow.frap.movies.parameters import movie_problem
from identiflow.frap.study import FrapStudy
from identiflow.problem.problem import Problem
from identiflow.problem.study import Study


@dataclass(frozen=True)
class Movies:
    """The movies, from which a problem can be built for any kinetics."""

    each: tuple[Movie, ...]
    parameters: Mapping[str, ParameterSettings]
    immobile: bool
    """Whether the study's own model has an immobile fraction."""
    immobile_unasked: bool
    """Whether it has one only by default, so that the answer need not lead with it."""

    def problem(self, index: int, kinetics: str, immobile: bool) -> Problem:
        movie = self.each[index]
        model = MovieModel(
            movie.courses,
            kinetics=kinetics,
            immobile=immobile,
            # Every curve of a study has the same parameters.
            fading=any(one.fades for one in self.each),
            refill=any(one.courses.most_refill > NO_REFILL for one in self.each),
            own_starts=movie.own_starts,
        )
        return movie_problem(movie.curve.name, model, self.parameters, self.immobile_unasked)


@dataclass(frozen=True, kw_only=True)
class MovieStudy(FrapStudy):
    """Its `curves` are the spots' ordinary curves, from which the conventional numbers come."""

    movies: Movies

    advice: ClassVar[str] = "identiflow.frap.movies.advice:MovieAdvice"

    def alone(self, curve: str) -> Study:
        study, place = super().alone(curve), list(self.problems).index(curve)
        assert isinstance(study, MovieStudy)
        return replace(study, movies=replace(self.movies, each=(self.movies.each[place],)))


def movies_of(study: Study) -> tuple[Movie, ...]:
    assert isinstance(study, MovieStudy)
    return study.movies.each
