"""The modes and their courses, against answers known on paper or from the matrix exponential."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, special

from identiflow.frap.movies.courses import Courses
from identiflow.frap.movies.model import MovieModel
from identiflow.frap.movies.modes import find_modes

TIMES = np.r_[-2, -1, 0, np.geomspace(0.3, 60, 25)]
EIGENVALUES = np.array([0, 0.05, 0.2, 0.5, 1.1, 2.0])
HOLE = np.array([0.1, 0.3, -0.2, 0.15, 0.1, -0.05])


def courses_of(observed, inflow=0):
    patterns = np.random.default_rng(0).normal(size=(6, inflow))
    noise = np.full(6, 0.01), np.ones(len(TIMES))
    core = np.r_[0, HOLE[1:]]
    return Courses(EIGENVALUES, TIMES, 2 * TIMES, observed, *noise, core, 2.0, patterns)


def exact(D, off, on, immobile, depth):
    """The stationary pools' hole is `depth` times that of the first frame."""
    bound = depth * (1 - immobile) * on / (on + off)
    start = [1 - bound - depth * immobile, bound]
    return np.array(
        [
            [
                (q == 0) - (t >= 0) * hole * (depth * immobile + (linalg.expm(A * t) @ start).sum())
                for t, A in (
                    (t, (t >= 0) * np.array([[-D * q - on, off], [on, -off]])) for t in TIMES
                )
            ]
            for q, hole in zip(EIGENVALUES, HOLE, strict=True)
        ]
    )


def test_the_modes_of_a_disc_are_those_of_bessel():
    fine = np.hypot(*(np.indices((400, 400)) - 199.5)) < 160
    room = fine.reshape(50, 8, 50, 8).mean(axis=(1, 3))
    disc = room > 0.1
    modes = find_modes(disc, room, np.zeros_like(disc), 12)
    roots = np.sort(
        [r for n in range(6) for r in special.jnp_zeros(n, 2) for _ in range(1 + (n > 0))]
    )
    np.testing.assert_allclose(modes.eigenvalues[1:10], (roots[:9] / 20) ** 2, rtol=0.02)
    np.testing.assert_allclose(modes.project(modes.shapes), np.eye(12), atol=1e-4)


rates = st.floats(-2, 1).map(lambda power: 10**power)


@given(rates, rates, rates, st.floats(0, 0.4), st.floats(1, 1.5), st.booleans())
def test_exact_courses_are_met_at_the_truth(D, off, on, immobile, depth, own_starts):
    truth = exact(D, off, on, immobile, depth)
    options = {"kinetics": "one_site", "immobile": True, "fading": False, "own_starts": own_starts}
    model = MovieModel(courses_of(truth), **options)
    fitted = model.simulate(np.array([D, off, on, immobile, depth, depth, 1]))
    np.testing.assert_allclose(fitted[:-1], truth.ravel(), atol=1e-5)


@pytest.mark.parametrize("own_starts", [False, True])
@pytest.mark.parametrize("inflow", [0, 1])
@pytest.mark.parametrize(
    ("kinetics", "rates"),
    [("diffusion", [2]), ("one_site", [2, 0.1, 0.07]), ("two_sites", [2, 0.9, 0.3, 0.05, 0.03])],
)
def test_sensitivities_match_differences(kinetics, rates, inflow, own_starts):
    noisy = exact(3, 0.08, 0.06, 0.1, 1.2) + np.random.default_rng(1).normal(0, 0.01, (6, 28))
    model = MovieModel(
        courses_of(noisy, inflow),
        kinetics=kinetics,
        immobile=True,
        fading=True,
        refill=True,
        own_starts=own_starts,
    )
    values = np.array(
        [*rates, 0.15, *[1.1] * (kinetics != "diffusion"), 1.3, 0.002, 0.2, 0.05, 0.4, 1.01]
    )
    steps = 1e-4 * np.diag(values)
    differences = (model.simulate(values + steps) - model.simulate(values - steps)).T / 2e-4
    slopes = model.sensitivities(values)[1] * values
    np.testing.assert_allclose(slopes, differences, atol=1e-4 * abs(differences).max())
