"""The kinetics that `compare` tries on a movie."""

from identiflow.frap.movies.study import Movies
from identiflow.frap.study import FrapStudy
from identiflow.frap.variants import Kinetic
from identiflow.problem.problem import Problem

KINDS = ("diffusion", "one_site", "two_sites")


class MovieKinetics(Kinetic):
    """The variant of this name for curves, fitted to the whole movie."""

    def __init__(self, movies: Movies, spots: FrapStudy, kinetics: str, immobile: bool) -> None:
        super().__init__(spots.setup, spots.curves, kinetics, immobile)
        self.movies, self.kinetics = movies, kinetics
        if immobile and not movies.immobile:  # then the study's own fit cannot do what this does
            self.family = self.name

    def problem(self, curve: int) -> Problem:
        return self.movies.problem(curve, self.kinetics, self.immobile)


def variants(movies: Movies, spots: FrapStudy) -> dict[tuple[str, bool], MovieKinetics]:
    """By their kinetics, and whether they have an immobile fraction. Each extends the last."""
    return {
        (kinetics, immobile): MovieKinetics(movies, spots, kinetics, immobile)
        for kinetics in KINDS
        for immobile in (False, True)
    }
