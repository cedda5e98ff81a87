"""The models of a closed cell, of flow and of transport, against solvers that share no code."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from finite_differences import Grid, recover
from identiflow.frap.solver.cell import DROP, CellModel, offset
from identiflow.frap.solver.flow import FlowModel, time_spent_free
from identiflow.frap.solver.geometry import Circle, Rectangle, SharpEdge, area, stand_in
from identiflow.frap.solver.model import FrapModel
from identiflow.frap.solver.structural import input_output

TIMES = 0.25 * np.arange(60)
DISC = Circle(2)
OPTIONS = {"immobile": True, "postbleach": None, "free_p": False, "fading": False}
USUAL = {
    **{"D": 4, "beta1": 0.3, "beta2": 0.2, "beta3": 0.05, "beta4": 0.02, "velocity": 0.5},
    **{"p": 0.4, "immobile": 0.1, "C0": 1.1, "alpha": 0.5, "edge": 0.7, "depth": 0.8},
    **{"cell_area": 300, "cell_shape": 0.7, "offset_x": 0.4, "offset_y": 0.2},
    **{"duration": 0.3, "delay": 0.1, "fading": 0.002},
}


def cell_model(bleach=DISC, kinetics="one_site", lead=0.5, normalised=True, **options):
    return CellModel(
        TIMES,
        kinetics=kinetics,
        bleach=bleach,
        lead=lead,
        whole_cell_normalised=normalised,
        extras=[DROP],
        **OPTIONS | options,
    )


def values_of(model, **values):
    return np.array([(USUAL | values)[name] for name in model.parameters], dtype=float)


def region_on(grid, bleach, centre=(0, 0)):
    if isinstance(bleach, Circle):
        return grid.ellipse(2 * bleach.radius, 2 * bleach.radius, centre)
    return grid.rectangle(bleach.width, bleach.height, centre)


@pytest.mark.parametrize(
    ("bleach", "box", "centre", "given", "error"),
    [
        (DISC, (30, 8), (9, 1), {}, 0.003),
        (DISC, (16, 16), (6, 0), {}, 0.015),  # against the wall
        (Rectangle(2, 8), (30, 8), (5, 0), {}, 0.006),  # a strip
        (Rectangle(8, 16), (16, 16), (4, 0), {}, 0.015),  # half of the cell
        (DISC, (16, 12), (2, 1), {"k_off": 0.08, "k_on": 0.06, "duration": 0.5}, 0.005),
        (DISC, (16, 12), (2, 1), {"k_off": 5, "k_on": 5, "duration": 0.5}, 0.005),
        (DISC, (16, 12), (2, 1), {"k_off": 0.1, "k_on": 0.2, "duration": 0.2, "delay": 0.3}, 0.005),
    ],
)
def test_a_closed_cell_agrees_with_finite_differences(bleach, box, centre, given, error):
    grid = Grid(*box, 0.2)
    region = region_on(grid, bleach, centre)
    spot, whole = recover(grid, grid.rectangle(*box), region, TIMES, D=4, edge=0.5, **given)
    model, halves = cell_model(bleach, lead=0.5 if "duration" in given else 0), stand_in(bleach)
    values = values_of(
        model,
        **{"immobile": 0, "C0": 1, "edge": 0.5, "delay": given.get("delay", 0)},
        beta1=given.get("k_off", 1),
        beta2=given.get("k_on", 0),
        duration=given.get("duration"),
        cell_area=box[0] * box[1],
        cell_shape=np.log(box[0] / 2 / halves[0]) / np.log(box[0] * box[1] / area(bleach)),
        offset_x=offset(centre[0], halves[0], box[0]),
        offset_y=offset(centre[1], halves[1], box[1]),
    )
    *curve, loss = model.simulate(values)
    assert curve == pytest.approx(spot / whole, abs=error)
    assert loss == pytest.approx(1 - whole[0], rel=0.02)


@pytest.mark.parametrize("postbleach", [None, SharpEdge()])
@pytest.mark.parametrize("bleach", [DISC, Rectangle(3, 7)])
def test_a_very_large_cell_is_the_open_plane(bleach, postbleach):
    options = {"postbleach": postbleach, "free_p": True, "fading": True}
    cell = cell_model(bleach, "two_sites", lead=0, normalised=False, **options)
    plane = FrapModel(
        TIMES,
        kinetics="two_sites",
        bleach=bleach,
        domain=None,
        whole_cell_normalised=False,
        **OPTIONS | options,
    )
    large = values_of(cell, cell_area=1e5, cell_shape=0.5, offset_x=0, offset_y=0)
    assert cell.simulate(large)[:-1] == pytest.approx(plane.simulate(values_of(plane)), abs=5e-5)


@pytest.mark.parametrize("bleach", [DISC, Rectangle(4, 3)])
@pytest.mark.parametrize("kinetics", ["flow", "transport"])
def test_flow_and_transport_agree_with_finite_differences(kinetics, bleach):
    grid = Grid(36, 22, 0.25)
    region = region_on(grid, bleach, (-4, 0))
    rates = {"k_off": 0.3, "k_on": 0.2} if kinetics == "transport" else {}
    speed = {kinetics: 0.5}
    given = {"D": 1, "edge": 0.7, "delay": 0.4 if bleach is DISC else 0}
    spot, _ = recover(grid, 1 + 0 * region, region, TIMES, **given, **speed, **rates)
    model = FlowModel(TIMES, kinetics, bleach, apparatus=("delay",), **OPTIONS)
    values = values_of(model, immobile=0, C0=1, **given)
    assert model.simulate(values) == pytest.approx(spot, abs=0.008)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.floats(-4, 3), st.floats(-4, 3), st.floats(0, 1))
def test_the_time_spent_free_has_the_mean_that_the_rates_give(log_a, log_b, p):
    a, b = 10**log_a, 10**log_b
    free, weights = time_spent_free(TIMES, *np.array([a, b, p]).reshape(3, 1, 1))
    settled = a / (a + b)
    mean = settled * TIMES - (p - settled) * np.expm1(-(a + b) * TIMES) / (a + b)
    assert weights.sum(axis=-1)[0] == pytest.approx(1, abs=1e-5)
    assert np.vecdot(free, weights)[0] == pytest.approx(mean, abs=1e-4)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.floats(0, 1), min_size=9, max_size=9))
def test_any_cell_recovers_to_its_first_level_and_no_further(unit):
    model = cell_model()
    values = values_of(
        model,
        **{"C0": 1, "immobile": 0, "delay": 0, "duration": 0.001 + 0.499 * unit[0]},
        **{"D": 10 ** (5 * unit[1] - 2), "beta2": 10 ** (5 * unit[2] - 4)},
        **{
            "alpha": 0.01 + unit[3],
            "edge": 0.02 * 200 ** unit[4],
            "cell_area": 25 * 1e3 ** unit[5],
        },
        **{"cell_shape": unit[6], "offset_x": unit[7], "offset_y": unit[8]},
    )
    *curve, loss = model.simulate(values)
    assert 0 < loss < 1
    assert 0 < min(curve) <= max(curve) < 1.03


@pytest.mark.parametrize(
    "model",
    [
        cell_model(kinetics="two_sites", free_p=True, fading=True),
        FlowModel(TIMES, "transport", DISC, **OPTIONS | {"free_p": True, "fading": True}),
    ],
)
@pytest.mark.parametrize("sharp", [False, True])
def test_sensitivities_are_as_accurate_as_stated(model, sharp):
    model = model.sharpened() if sharp else model
    values = values_of(model)
    slopes = pickle.loads(pickle.dumps(model)).sensitivities(values)[1]
    steps = 1e-4 * np.diag(values)
    central = (model.simulate(values + steps) - model.simulate(values - steps)).T / (2e-4 * values)
    errors = np.linalg.norm(slopes - central, axis=0) / np.linalg.norm(central, axis=0)
    assert errors.max() < model.accuracy


def test_the_equation_of_flow_is_advection_and_diffusion():
    assert input_output("flow").equation == "0 = -z_t + D*z_xx - velocity*z_x"
    assert input_output("transport").identifiable == "globally"
