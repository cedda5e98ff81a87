"""The kinetics that `compare` tries on a movie."""

from identiflow.frap.movies.study import Movies
from identiflow.frap.variants import Kinetic
from identiflow.problem.problem import Problem
from identiflow.problem.study import Variant
