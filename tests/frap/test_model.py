"""The FRAP solver against closed forms, direct quadrature, mode sums and the paper's scheme."""

import json
import pickle
import subprocess
import sys

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, special

from etdrk4 import etdrk4
from identiflow.errors import InputError
from identiflow.frap.solver.geometry import Circle, Rectangle, SharpEdge, SoftEdge
from identiflow.frap.solver.model import FrapModel

PAPER = {"bleach": Rectangle(10, 10), "postbleach": SoftEdge(1.25, 5.64, 3.27), "domain": 100}
TIMES = np.arange(0, 501, 5.0)


def model(times, kinetics="one_site", **options):
    defaults = {"bleach": Circle(1), "postbleach": None, "domain": None, "immobile": False}
    defaults |= {"free_p": False, "fading": False, "whole_cell_normalised": False}
    return FrapModel(np.array(times), kinetics=kinetics, **defaults | options)


def panels(breaks, order=20):
    nodes, weights = np.polynomial.legendre.leggauss(order)
    breaks = np.unique(breaks)
    half = np.diff(breaks)[:, None] / 2
    return (breaks[:-1, None] + half * (1 + nodes)).ravel(), (half * weights).ravel()


def around(rim, end):
    steps = np.geomspace(1e-4, 40, 18)
    return panels(np.clip([0, rim, end, *(rim - steps), *(rim + steps)], 0, end))


def strip(x, half, width):
    return (special.erf((x + half) / width) - special.erf((x - half) / width)) / 2


def disc(rho, width):
    near = np.abs(rho - 1) < 7 * width
    result = 1.0 * (rho < 1)
    result[near] = special.chndtr(2 / width**2, 2, 2 * rho[near] ** 2 / width**2)
    return result


def box_modes(bleach, alpha, edge, side, count):
    """The distinct q of a closed square, and their weights."""
    x, dx = panels(np.linspace(0, side / 2, 13))
    k = 2 * np.pi / side * np.arange(count)
    q = np.add.outer(k**2, k**2)
    if isinstance(bleach, Circle):
        shape = disc(np.hypot(x[:, None], x), edge)
        radial = np.sqrt(q) + 1e-30
        region = 2 * special.j1(radial) / radial
    else:
        shape = np.outer(*(strip(x, half, edge) for half in bleach.half_sides))
        region = np.outer(*(np.sinc(k * half / np.pi) for half in bleach.half_sides))
    cosines = np.cos(np.outer(k, x)) * dx * np.where(k > 0, 4, 2)[:, None] / side
    w = region * (cosines @ np.exp(-4 * alpha * shape) @ cosines.T)
    distinct, index = np.unique(np.rint(q / k[1] ** 2), return_inverse=True)
    return distinct * k[1] ** 2, np.bincount(index.ravel(), w.ravel())


def test_reference_curves(shared):
    reference = json.loads((shared / "reference" / "frap-curves.json").read_text())
    square = model(reference["square"]["times"], free_p=True, **PAPER)
    for case in reference["square"]["cases"]:
        values = np.array([case["parameters"][name] for name in square.parameters])
        np.testing.assert_allclose(square.simulate(values), case["values"], rtol=0, atol=1e-9)
    for case in reference["disc"]["cases"]:
        times = reference["disc"]["times"]
        sharp = model(times, case["name"], bleach=Circle(2), postbleach=SharpEdge())
        rates = [site[rate] for site in case["sites"] for rate in ("unbinding", "binding")]
        curve = sharp.simulate(np.array([case["D"], *rates, 1, 1]))
        np.testing.assert_allclose(curve, case["values"], rtol=0, atol=1e-9)


@pytest.mark.parametrize("D", 10.0 ** np.arange(-8, 7))
def test_sharp_disc_is_soumpasis_with_its_slope(D):
    times = np.arange(1.0, 200)
    curve, jacobian = model(times, "diffusion", postbleach=SharpEdge()).sensitivities(
        np.array([D, 1, 1])
    )
    z = 1 / (2 * D * times)
    np.testing.assert_allclose(curve, special.i0e(z) + special.i1e(z), rtol=0, atol=1e-9)
    slope = special.i1e(z) / D
    assert np.linalg.norm(jacobian[:, 0] - slope) < FrapModel.accuracy * np.linalg.norm(slope)


@pytest.mark.parametrize(("off", "on"), [(0.1, 0.3), (100, 100), (1e-4, 1e-2), (50, 1e4)])
def test_sharp_disc_is_sprague(off, on):
    def transform(s):
        slowing = 1 + on / (s + off)
        q = np.sqrt(s * slowing)
        bessel = special.ive(1, q) * special.kve(1, q) * np.exp(-1j * q.imag)
        return (
            1 / s - off / (on + off) / s * (1 - 2 * bessel) * slowing - on / (on + off) / (s + off)
        )

    times = np.geomspace(1e-6, 1e6, 25)
    # The Talbot contour of Trefethen, Weideman and Schmelzer (2006), one for each time.
    angle = np.pi * (np.arange(12) + 0.5) / 12
    z = 24 * (0.5017 * angle / np.tan(0.6407 * angle) - 0.6122 + 0.2645j * angle)
    dz = 1 / np.tan(0.6407 * angle) - 0.6407 * angle / np.sin(0.6407 * angle) ** 2
    expected = 2 * (transform(z / times[:, None]) @ (np.exp(z) * (0.5017 * dz + 0.2645j))).imag
    expected /= times
    curve = model(times, postbleach=SharpEdge()).simulate(np.array([1, off, on, 1, 1]))
    np.testing.assert_allclose(curve, expected, rtol=0, atol=1e-8)


@pytest.mark.parametrize("edge", [0.02, 0.3, 3])
@pytest.mark.parametrize("alpha", [1e-3, 1, 5])
@pytest.mark.parametrize(
    ("bleach", "domain"),
    [(Circle(1), None), (Rectangle(2, 7), None), (Rectangle(2, 2), 2.002), (Rectangle(5, 2), 6)],
)
def test_soft_edges_against_quadrature_in_space(bleach, domain, alpha, edge):
    times = np.geomspace(1e-6, 1e6, 13)
    if isinstance(bleach, Circle):
        rho, weights = around(1, 30)
        lost = -np.expm1(-4 * alpha * disc(rho, edge)) * 2 * rho * weights
        expected = [1 - lost @ disc(rho, 2 * np.sqrt(t)) for t in times]
    else:
        shapes, rules = [], []
        shifts = domain * np.arange(-40, 41)[:, None, None] if domain else np.zeros((1, 1, 1))
        widths = 2 * np.sqrt(np.minimum(times, domain**2 if domain else np.inf))[:, None]
        for half in bleach.half_sides:
            x, dx = around(half, domain / 2 if domain else 30)
            shapes.append(strip(x, half, edge))
            rules.append(strip(x + shifts, half, widths).sum(axis=0) * dx / half)
        lost = -np.expm1(-4 * alpha * np.outer(*shapes))
        expected = 1 - (rules[0] @ lost * rules[1]).sum(axis=1)
    estimated = model(times, "diffusion", bleach=bleach, domain=domain)
    curve = estimated.simulate(np.array([1, 1, alpha, edge]))
    np.testing.assert_allclose(curve, expected, rtol=0, atol=1e-8)
    profile = SoftEdge(alpha, edge, edge)
    known = model(times, "diffusion", bleach=bleach, postbleach=profile, domain=domain)
    np.testing.assert_allclose(known.simulate(np.ones(2)), expected, rtol=0, atol=1e-8)


@pytest.mark.parametrize("side", [2.001, 2.5, 9])
def test_a_circle_in_a_closed_square_is_its_mode_sum(side):
    times = np.geomspace(3e-5, 1e3, 16) * side**2
    k = 2 * np.pi / side * np.arange(-150, 151)
    radial = np.hypot(k[:, None], k).ravel() + 1e-30
    w = np.pi / side**2 * (2 * special.j1(radial) / radial) ** 2
    sharp = model(times, "diffusion", postbleach=SharpEdge(), domain=side).simulate(np.ones(3))
    np.testing.assert_allclose(sharp, 1 - np.exp(-np.outer(times, radial**2)) @ w, atol=1e-8)
    soft = model(times, "diffusion", domain=side, whole_cell_normalised=True)
    for alpha, edge in (0.3, 0.15), (5, 0.5), (2, 3):
        q, w = box_modes(Circle(1), alpha, edge, side, 150)
        expected = np.exp(-np.outer(times, q)) @ w / w[0]
        np.testing.assert_allclose(
            soft.simulate(np.array([1, 1, alpha, edge])), expected, atol=1e-8
        )


@pytest.mark.parametrize(
    "values",
    [
        [0.05, 0.3, 0.2, 0.01, 0.02],
        [0.05, 100, 100, 1e-8, 1e-8],
        [1, 0.1, 1e-8, 0.1, 5],
        [0.02, 0.1, 0.1, 0.1, 0.1],
        [0.1, 0.2, 1e-3, 0.2, 1e-3, 0.3],
        [0.1, 1e-8, 1e-8, 0.3],
        [0.1, 100, 1e-8, 0.3],
        [0.1, 5, 5, 0.5],
        [0.1, 1e-8, 100, 0.5],
        [0.1, 0, 0, 0.5],
        [0.1, 0.1 * (np.pi / 6) ** 2, 0, 0.5],
    ],
)
def test_each_sensitivity_against_the_matrix_exponential(values):
    """The complex step differentiates the exponential of every mode with no cancellation."""
    sites, free_p = (len(values) - 1) // 2, len(values) % 2 == 0
    times, bleach = np.array([0, 0.5, 4, 30]), Rectangle(2, 3)
    q, w = box_modes(bleach, 0.5, 1.0, 12, 40)

    def curve(v):
        off, on = v[1 : 1 + 2 * sites : 2], v[2 : 1 + 2 * sites : 2]
        a = np.diag(np.append(-on.sum(), -off))
        a[0, 1:], a[1:, 0] = off, on
        a = a - v[0] * q[:, None, None] * np.diag([1] + [0] * sites)
        ratios = on / off if sites > 1 or not free_p else np.ones(1)
        start = np.append(v[-1], (1 - v[-1]) * ratios / ratios.sum()) if free_p else [1, *ratios]
        start = np.array(start) / np.sum(start)
        # Each mode loses D q ∫ f dt, which one more row of the exponential gives directly.
        bordered = np.pad(a, ((0, 0), (0, 1), (0, 1)))
        bordered[:, -1, 0] = 1
        free = linalg.expm(times[:, None, None, None] * bordered)[..., -1, :-1] @ start
        return w.sum() - v[0] * free @ (w * q)

    kinetics = ["one_site", "two_sites"][sites - 1]
    options = {"bleach": bleach, "postbleach": SoftEdge(0.5, 1, 1), "domain": 12, "free_p": free_p}
    values = np.array(values, dtype=float)
    found, jacobian = model(times, kinetics, **options).sensitivities(np.append(values, 1))
    np.testing.assert_allclose(found, curve(values), rtol=0, atol=1e-9)
    for column, step in zip(jacobian.T, 1e-40j * np.eye(len(values)), strict=False):
        expected = curve(values + step).imag / 1e-40
        assert np.linalg.norm(column - expected) < FrapModel.accuracy * np.linalg.norm(expected)


def column_errors(values, times=(20,)):
    """Against differences of the transform, taken and inverted with 60 digits."""
    sites, bleach = len(values) // 2, Rectangle(2, 3)
    q, w = box_modes(bleach, 0.01, 1.0, 14, 34)

    def transform(s, v):
        pairs = list(zip(v[1::2], v[2::2], strict=True))
        slowing = 1 + sum(on / (s + off) for off, on in pairs)
        free = 1 / (1 + sum(on / off for off, on in pairs))
        lost = mpmath.fsum(a / (v[0] * b + s * slowing) for a, b in zip(w * q, q, strict=True))
        return -v[0] * free * slowing * lost / s

    expected = np.empty((len(times), len(values)))
    with mpmath.workdps(60):
        for i, t in enumerate(times):
            for n in range(len(values)):
                v = [mpmath.mpf(value) for value in values]

                def slope(s, v=v, n=n):
                    with mpmath.workdps(60):
                        step = v[n] * mpmath.mpf(10) ** -20
                        moved = [*v[:n], v[n] + step, *v[n + 1 :]]
                        return (transform(s, moved) - transform(s, v)) / step

                expected[i, n] = mpmath.invertlaplace(slope, t, method="talbot", degree=22)
    kinetics = ["one_site", "two_sites"][sites - 1]
    frap = model(times, kinetics, bleach=bleach, postbleach=SoftEdge(0.01, 1, 1), domain=14)
    jacobian = frap.sensitivities(np.array([*values, 1]))[1][:, :-1]
    return np.linalg.norm(jacobian - expected, axis=0) / np.linalg.norm(expected, axis=0)


@pytest.mark.parametrize("values", [[1e-3, 1e-8, 100, 100, 1e-8], [1e-3, 100, 100]])
def test_columns_too_small_for_double_precision_differences(values):
    assert column_errors(values).max() < FrapModel.accuracy


@pytest.mark.parametrize("edge", [0.3, 3])
@pytest.mark.parametrize("alpha", [1e-3, 1])
def test_slopes_of_a_soft_disc_against_its_hankel_transform(alpha, edge):
    rho, dr = panels(np.linspace(0, 1 + 7 * edge, 30))
    k, dk = panels(np.append(np.geomspace(1e-7, 1, 24), np.linspace(0, 24 / edge, 60)))
    hankel = 2 * (special.j1(k) * dk)[:, None] * special.j0(np.outer(k, rho)) * rho * dr
    shape = disc(rho, edge)
    left = np.exp(-4 * alpha * shape)
    by_edge = 2 * rho / edge**3 * np.exp(-(((1 - rho) / edge) ** 2))
    z = 2 * rho / edge**2
    by_edge *= special.i1e(z) - special.i0e(z) / rho
    times = np.arange(30.0)
    frap = model(times, "diffusion")
    for D in 10.0 ** np.arange(-6, 6):
        decay = np.exp(-D * np.outer(times, k**2))
        expected = {
            0: times * (decay @ (k**2 * (hankel @ -np.expm1(-4 * alpha * shape)))),
            2: -decay @ (hankel @ (4 * shape * left)),
            3: -decay @ (hankel @ (4 * alpha * by_edge * left)),
        }
        jacobian = frap.sensitivities(np.array([D, 1, alpha, edge]))[1]
        for n, column in expected.items():
            assert np.linalg.norm(jacobian[:, n] - column) < frap.accuracy * np.linalg.norm(column)


@pytest.mark.parametrize("postbleach", [None, SharpEdge()])
def test_every_column_against_differences(postbleach):
    options = dict.fromkeys(["immobile", "free_p", "fading", "whole_cell_normalised"], True)
    frap = model(np.arange(300) / 9, "two_sites", postbleach=postbleach, domain=2.5, **options)
    shape = [0.8, 0.7] if postbleach is None else [0.6]
    values = np.array([0.1, 0.1, 0.2, 0.02, 0.03, 0.4, 0.1, 1.2, *shape, 1e-3])
    curve, jacobian = frap.sensitivities(values)
    steps = 1e-5 * np.diag(values)
    expected = (frap.simulate(values + steps) - frap.simulate(values - steps)).T / steps.sum(0) / 2
    assert np.all(abs(jacobian - expected).max(axis=0) < 1e-7 * abs(expected).max(axis=0))
    np.testing.assert_array_equal(curve, frap.simulate(values))


def test_immobile_fraction_fading_and_scale():
    plain = model(TIMES, **PAPER).simulate(np.array([1, 0.1, 0.2, 1]))
    full = model(TIMES, immobile=True, fading=True, **PAPER)
    assert full.parameters == ("D", "beta1", "beta2", "immobile", "C0", "fading")
    expected = 3 * (0.75 * plain + 0.25 * plain[0]) * np.exp(-0.01 * np.arange(101))
    np.testing.assert_allclose(full.simulate(np.array([1, 0.1, 0.2, 0.25, 3, 0.01])), expected)


def test_set_4_has_the_known_fisher_eigenvalues():
    jacobian = model(TIMES, free_p=True, **PAPER).sensitivities(np.array([0.1, 5, 5, 0.5, 1]))[1]
    singular = linalg.svdvals(jacobian[:, :3] / np.linalg.norm(jacobian[:, :3], axis=0))
    np.testing.assert_allclose(singular[:2] ** 2, [3, 6.5e-8], rtol=0.01)
    assert singular[2] ** 2 == pytest.approx(1e-9, rel=0.1)


def test_agrees_with_the_papers_scheme():
    values = [1, 1e-2, 3e-2, 0.25, 0.75]
    stepped = etdrk4(TIMES[:11], *values, alpha=1.25, r_x=5.64, r_y=3.27, points=192)
    curve = model(TIMES[:11], free_p=True, **PAPER).simulate(np.array(values))
    np.testing.assert_allclose(curve, stepped, rtol=0, atol=1e-7)


RATES = st.just(0.0) | st.floats(-12, 6).map(lambda power: 10**power)
SETS = st.tuples(*[RATES] * 5, st.just(1.0), st.floats(1e-3, 5), st.floats(0.02, 3))


@given(st.lists(SETS, min_size=1, max_size=5))
def test_curves_rise_within_bounds_whatever_the_batch(sets):
    frap, sets = model(TIMES, "two_sites"), np.array(sets)
    curves = frap.simulate(sets)
    assert np.all((curves > -1e-8) & (curves < 1 + 1e-8))
    assert np.all(np.diff(curves) > -1e-8)
    for values, curve in zip(sets[::-1], curves[::-1], strict=True):
        np.testing.assert_array_equal(frap.simulate(values), curve)
        assert np.isfinite(frap.sensitivities(values)[1]).all()


@given(st.lists(st.floats(-3, 3), min_size=1, max_size=150), SETS)
def test_a_point_does_not_depend_on_the_other_times(powers, values):
    times = np.unique(np.append(10.0 ** np.array(powers), np.linspace(0, 40, 700)))
    curve = model(times, "two_sites").simulate(np.array(values))
    for index in 0, 1, len(times) // 3, len(times) - 1:
        alone = model(times[index : index + 1], "two_sites").simulate(np.array(values))
        assert alone[0] == pytest.approx(curve[index], abs=1e-9)


@pytest.mark.parametrize("bad", [[-1, 1, 1, 1], [1, 1, 11, 1], [1, 1, 1, 0], [1, 1, 1, np.nan]])
def test_a_point_out_of_range_is_nan_and_spares_its_batch(bad):
    frap = model(TIMES, "diffusion")
    curves = frap.simulate(np.array([bad, [1, 1, 1, 1]]))
    assert np.isnan(curves[0]).all()
    np.testing.assert_array_equal(curves[1], frap.simulate(np.ones(4)))


@pytest.mark.parametrize("times", [[], [-1, 0, 1], [0, 2, 1], [0, np.nan]])
def test_bad_times_are_refused(times):
    with pytest.raises(InputError, match="increase"):
        model(times)


def test_a_small_pickle_gives_the_same_bits_in_a_new_process():
    frap = model(TIMES)
    curve = frap.simulate(np.ones(6))
    stored = pickle.dumps(frap)
    assert len(stored) < 2000
    script = (
        "import pickle, sys, numpy; model = pickle.load(sys.stdin.buffer);"
        "assert not {'scipy', 'numba'} & set(sys.modules);"
        "sys.stdout.buffer.write(model.simulate(numpy.ones(6)).tobytes())"
    )
    done = subprocess.run([sys.executable, "-c", script], input=stored, capture_output=True)
    assert done.stdout == curve.tobytes(), done.stderr
