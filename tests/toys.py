"""Small problems whose answers are known on paper."""

import numpy as np

from identiflow.problem.experiment import Experiment, Series
from identiflow.problem.noise import Noise
from identiflow.problem.parameters import Parameter
from identiflow.problem.problem import Problem

T = np.linspace(0, 4, 25)
Z95 = 1.959963984540054


class Toy:
    """A model from a NumPy function, differentiated by a complex step."""

    accuracy = 1e-14

    def __init__(self, function, names):
        self.function, self.parameters = function, tuple(names)

    def sharpened(self):
        return self

    def simulate(self, values):
        if values.ndim == 2:
            return np.array([self.simulate(row) for row in values])
        return np.asarray(self.function(*values), dtype=float)

    def sensitivities(self, values):
        steps = values + 1e-30j * np.eye(len(values))
        return self.simulate(values), np.array([np.imag(self.function(*z)) for z in steps]).T * 1e30


def linear(name, value, lower=-50.0, upper=50.0, **more):
    return Parameter(name, value, lower, upper, "linear", **more)


def positive(name, value, lower=None, upper=None, **more):
    return Parameter(name, value, lower or value / 1e3, upper or value * 1e3, **more)


def problem_of(function, parameters, observed=None, noise=0.1, quantities=(), **more):
    """Without `observed`, the data are the model's own at the parameters' values."""
    used = [p for p in parameters if p.role != "noise"]
    model = Toy(function, [p.name for p in used])
    exact = observed is None
    if exact:
        observed = model.simulate(np.array([p.value for p in used], dtype=float))
    noise = noise if isinstance(noise, Noise) else Noise(noise)
    series = Series("y", slice(len(observed)), np.arange(len(observed)), observed, noise)
    return Problem(parameters, [Experiment("toy", model, (series,))], quantities, exact, **more)


def line(a, b):
    """The times are far from 0, so the intercept and slope are strongly correlated."""
    return a + b * (T + 5)


LINE = np.column_stack([np.ones(len(T)), T + 5])
