"""What the kinetics from a movie predict: the recovery of an ideal spot, or another movie."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from identiflow.config.base import Positive
from identiflow.errors import InputError
from identiflow.frap.movies.courses import Courses
from identiflow.frap.movies.movie import Movie
from identiflow.frap.movies.refilmed import Refilmed, courses_at, stretched
from identiflow.frap.movies.study import MovieStudy
from identiflow.frap.rebuild import (
    FrapRebuilder,
    Spot,
    afresh,
    signal_times,
)
from identiflow.frap.settings import Bleach
from identiflow.frap.solver.geometry import SharpEdge, area
from identiflow.frap.solver.model import FrapModel
from identiflow.problem.columns import UNCONDITIONED
from identiflow.problem.experiment import Experiment
from identiflow.problem.parameters import Parameter
from identiflow.problem.problem import Problem
from identiflow.problem.rebuild import Condition, Outputs, unobserved

FEWEST_FRAMES = 3
MOST_STRETCH = 3.0
"""Beyond this, the modes that hold the present hole cannot stand for the new one."""


class Filming(Spot):
    light: Positive = 1.0
    """The photons in each frame, over those of the present movie."""


class MovieRebuilder(FrapRebuilder):
    study: MovieStudy

    def predicted(self, curve: str, outputs: Outputs, condition: Condition) -> Experiment:
        """After an instant, complete and sharp bleach, in a cell without walls."""
        condition.check([UNCONDITIONED])
        bleach = condition.read(Spot).given() or self._bleach(curve)
        model = FrapModel(
            signal_times(outputs),
            kinetics=self.study.setup.model.kinetics,
            immobile=self.study.movies.immobile,
            bleach=bleach.region(),
            postbleach=SharpEdge(),
            domain=None,
            free_p=False,
            fading=False,
            whole_cell_normalised=False,
        )
        return unobserved(model, outputs, {"C0": 1.0, "depth": 1.0})

    def recorded(
        self, curve: str, outputs: Outputs, condition: Condition
    ) -> tuple[Experiment, list[Parameter]]:
        """Another spot leaves the present hole, stretched to its area."""
        condition.check([UNCONDITIONED])
        filming, movie, times = condition.read(Filming), self._movie(curve), signal_times(outputs)
        if times[0] or len(np.unique(times)) < max(len(times), FEWEST_FRAMES):
            raise InputError(
                f"a movie's `times` are those of all its frames after the bleach: {FEWEST_FRAMES} "
                "or more different ones, of which the first is 0"
            )
        old, new = movie.courses, courses_at(movie, times, filming.light)
        if bleach := filming.given():
            factor = math.sqrt(area(bleach.region()) / movie.spot_area)
            if not 1 / MOST_STRETCH <= factor <= MOST_STRETCH:
                raise InputError(
                    f"this movie tells only of spots up to {MOST_STRETCH:g} times as wide or as "
                    f"narrow as its own, whose area is {movie.spot_area:.3g} µm²"
                )
            old = stretched(movie, factor)
        problem = self._of(curve, new, True)
        model = Refilmed.of(
            old, new, lambda *given: self._of(curve, *given).experiments[0].model, not bleach
        )
        return replace(problem.experiments[0], model=model, own_test=None), afresh(problem)

    def rival(self, curve: str, name: str) -> "MovieRebuilder":
        study, movies = self.study, self.study.movies
        setup = replace(study.setup, model=study.setup.model.model_copy(update={"kinetics": name}))
        problem = movies.problem(self._place(curve), name, movies.immobile)
        return MovieRebuilder(
            replace(study, setup=setup, problems={**study.problems, curve: problem})
        )

    def proposals(self, curve: str) -> dict[str, dict[str, Any]]:
        brighter = {"a second movie with four times the light": {"condition": {"light": 4}}}
        return self._recordings(curve, "movie", self._bleach(curve)) | brighter

    def _movie(self, curve: str) -> Movie:
        return self.study.movies.each[self._place(curve)]

    def _bleach(self, curve: str) -> Bleach:
        return Bleach(shape="circle", radius=math.sqrt(self._movie(curve).spot_area / math.pi))

    def _of(self, curve: str, courses: Courses, two_images: bool) -> Problem:
        """The problem of this curve's movie, with other courses."""
        movies, place = self.study.movies, self._place(curve)
        each = [*movies.each]
        each[place] = replace(
            each[place], courses=courses, own_starts=two_images and each[place].own_starts
        )
        kinetics = self.study.setup.model.kinetics
        return replace(movies, each=tuple(each)).problem(place, kinetics, movies.immobile)
