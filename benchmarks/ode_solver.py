"""The ODE solver's time and accuracy, against the two others that need no compiler.

Those are SciPy's LSODA on SymPy's sensitivity equations, and the CVODES that comes with CasADi.

An error is the largest among the columns of sensitivities, relative to the column's norm. The
reference is LSODA at a tolerance of 1e-12, whose own error is the least that can show.
"""

import itertools
import time
import timeit
from collections.abc import Callable

import casadi as ca
import numpy as np
import sympy
from scipy.integrate import odeint

from identiflow.config.study import StudySettings
from identiflow.models.ode.formula import parse
from identiflow.models.ode.study import build
from identiflow.models.ode.symbols import column, symbol

Case = tuple[dict[str, str], list[float], dict[str, float], np.ndarray]
"""Equations, starting values, parameters and times. The first and last states are observed."""


def _repressilator() -> Case:
    equations, values = {}, {"n": 2.0}
    table = {
        "a0": (5e-4, 1e-4, 9e-4),
        "a": (0.5, 0.7, 0.8),
        "b": (0.1155, 0.23, 0.0789),
        "dm": (0.005776, 0.00987, 0.00345),
        "dp": (0.001155, 0.00059, 0.004982),
        "K": (40, 30, 50),
    }
    for i in range(3):
        j = (i - 1) % 3
        equations[f"m{i}"] = f"a0_{i} + a_{i}/(1 + (p{j}/K_{j})**n) - dm_{i}*m{i}"
        equations[f"p{i}"] = f"b_{i}*m{i} - dp_{i}*p{i}"
        values |= {f"{name}_{i}": row[i] for name, row in table.items()}
    return equations, [1, 1e-9, 0, 1e-9, 0, 1e-9], values, np.linspace(0, 10_000, 101)


def _cascade(n: int) -> Case:
    flows = [f"v{i}*x{i}/(1 + x{i}) - r{i}*x{i + 1}" for i in range(n - 1)]
    equations = {f"x{i}": f"({['0', *flows][i]}) - ({[*flows, '0'][i]})" for i in range(n)}
    values = {f"v{i}": 10.0 ** (i % 4) for i in range(n - 1)}
    values |= {f"r{i}": 0.3 * 10.0 ** (i % 3) for i in range(n - 1)}
    return equations, [5.0] + [0.0] * (n - 1), values, np.linspace(0, 200, 41)


_TWO = {"x": "k12*y - (k01 + k21)*x", "y": "k21*x - (k02 + k12)*y"}
_RATES = {"k12": 1, "k21": 0.7, "k02": 0.4, "k01": 0.7}
CASES: dict[str, Case] = {
    "two compartments": (_TWO, [15, 0], _RATES, np.linspace(0, 10, 101)),
    "the same, 5,000 times": (_TWO, [15, 0], _RATES, np.linspace(0, 10, 5000)),
    "epidemic in 1e9 people": (
        {"s": "-b*s*i/1e9", "r": "g*i", "i": "b*s*i/1e9 - g*i"},
        [1e9, 0, 1],
        {"b": 0.5, "g": 0.2},
        np.linspace(0, 150, 6),
    ),
    "repressilator": _repressilator(),
    "Robertson": (
        {"x": "-a*x + b*y*z", "z": "c*y**2", "y": "a*x - b*y*z - c*y**2"},
        [1, 0, 0],
        {"a": 0.04, "b": 1e4, "c": 3e7},
        np.append(0, np.geomspace(1e-4, 1e6, 11)),
    ),
    "Oregonator": (
        {"x": "s*(y + x*(1 - q*x - y))", "y": "(z - (1 + x)*y)/s", "z": "w*(x - z)"},
        [1, 2, 3],
        {"s": 77.27, "q": 8.375e-6, "w": 0.161},
        np.linspace(0, 360, 37),
    ),
    "30 states, 58 parameters": _cascade(30),
}


def baseline(case: Case) -> Callable[[float], np.ndarray]:
    """From a tolerance to the sensitivities, with a block-diagonal Jacobian."""
    equations, start, values, times = case
    x, p = sympy.symbols(list(equations)), sympy.symbols(list(values))
    f = sympy.Matrix([sympy.sympify(text) for text in equations.values()])
    both = f.jacobian([*x, *p]).todok()
    terms = sympy.lambdify([x, p], [*f, *both.values()], cse=True)
    n, numbers, (rows, columns) = len(x), np.array([*values.values()]), np.array([*both]).T
    listed, slopes = numbers.tolist(), np.zeros((n, n + len(p)))

    def rates(z: np.ndarray, _: float) -> np.ndarray:
        found = terms(z[:n].tolist(), listed)
        slopes[rows, columns] = found[n:]
        moved = z[n:].reshape(-1, n) @ slopes[:, :n].T + (slopes[:, n:] * numbers).T
        return np.concatenate([found[:n], moved.ravel()])

    band, across = np.zeros((2 * n - 1, n)), np.arange(n)

    def blocks(z: np.ndarray, _: float) -> np.ndarray:
        slopes[rows, columns] = terms(z[:n].tolist(), listed)[n:]
        band[across[:, None] - across + n - 1, across] = slopes[:, :n]
        return np.tile(band, 1 + len(p))

    def solve(tolerance: float) -> np.ndarray:
        z = np.append(start, np.zeros(n * len(p)))
        options = {"Dfun": blocks, "ml": n - 1, "mu": n - 1, "mxstep": 50_000}
        path = odeint(rates, z, times, rtol=tolerance, atol=tolerance / 100, **options)
        sensitivities = path[:, n:].reshape(len(times), -1, n) / numbers[:, None]
        return np.concatenate([sensitivities[..., 0], sensitivities[..., -1]])

    return solve


def cvodes(case: Case) -> Callable[[], np.ndarray]:
    """Gives the sensitivities at a tolerance of 1e-8, with steps that control their errors too."""
    equations, start, values, times = case
    rates = column(parse(text, symbol, state) for state, text in equations.items())
    ode = {"x": column(map(symbol, equations)), "p": column(map(symbol, values)), "ode": rates}
    options = {"reltol": 1e-8, "abstol": 1e-10, "max_num_steps": 50_000, "fsens_err_con": True}
    integrator = ca.integrator("solve", "cvodes", ode, 0, times.tolist(), options)
    p = ca.MX.sym("p", len(values))
    observed = integrator(x0=start, p=p)["xf"][[0, len(start) - 1], :].T
    forward = ca.jacobian(ca.vec(observed), p, {"allow_reverse": False})
    slopes = ca.Function("slopes", [p], [forward])
    return lambda: slopes([*values.values()]).full()


def seconds(action: Callable[..., object], *arguments: object) -> float:
    return min(timeit.repeat(lambda: action(*arguments), timer=time.process_time, number=1))


def fresh(solve: Callable[[np.ndarray], object], point: np.ndarray) -> float:
    """The seconds for a solve. Each gets a point of its own, since a model remembers its last."""
    calls = itertools.count(1)
    return seconds(lambda: solve(point * (1 + 1e-13 * next(calls))))


def main() -> None:
    print(
        f"{'':<26}{'LSODA, 1e-8':>20}{'CVODES, 1e-8':>20}"
        f"{'for fits':>36}{'sharpened':>20}{'states alone':>14}"
    )
    for name, case in CASES.items():
        equations, start, values, times = case
        first, *_, last = equations
        ode = {"type": "ode", "equations": equations, "outputs": {"first": first, "last": last}}
        settings = StudySettings.model_validate(
            {
                "model": ode | {"initial": dict(zip(equations, start, strict=True))},
                "parameters": values,
                "data": {"times": times.tolist()},
            }
        )
        model = build(settings, np.random.default_rng(0)).problems["data"].experiments[0].model
        point = np.array([values[key] for key in model.parameters], dtype=float)
        order = [model.parameters.index(key) for key in values]
        peer = baseline(case)
        exact = peer(1e-12)

        def error(found: np.ndarray, exact: np.ndarray = exact) -> float:
            return (np.linalg.norm(found - exact, axis=0) / np.linalg.norm(exact, axis=0)).max()

        slow, sharp = seconds(peer, 1e-8), model.sharpened()
        other = cvodes(case)
        sundials = seconds(other)
        fast, precise = fresh(model.sensitivities, point), fresh(sharp.sensitivities, point)
        print(
            f"{name:<26}{slow * 1e3:>10.1f} ms  {error(peer(1e-8)):.0e}"
            f"{sundials * 1e3:>10.1f} ms  {error(other()):.0e}"
            f"{fast * 1e3:>10.2f} ms {slow / fast:>6.0f}× {sundials / fast:>6.0f}×  "
            f"{error(model.sensitivities(point)[1][:, order]):.0e}"
            f"{precise * 1e3:>10.2f} ms  {error(sharp.sensitivities(point)[1][:, order]):.0e}"
            f"{fresh(model.simulate, point) * 1e3:>11.2f} ms"
        )


if __name__ == "__main__":
    main()
