"""CPU time for the rank, subsets and formulas, beside the sensitivities at one point."""

import time
from pathlib import Path
from typing import Any

import numpy as np

from identiflow import load_problem
from identiflow.config.study import StudySettings
from identiflow.methods.combinations.numerical import explain
from identiflow.methods.subsets.structure import structure
from identiflow.problem.build import build
from identiflow.problem.problem import Problem

EXAMPLES = Path(__file__).parents[1] / "config/eisenberg.yaml"


def ode(equations: dict[str, str], observed: list[str], values: dict[str, float]) -> Problem:
    settings: dict[str, Any] = {
        "model": {
            "type": "ode",
            "equations": equations,
            "initial": {state: float(state in observed) for state in equations},
            "outputs": {f"out_{state}": state for state in observed},
        },
        "parameters": {name: {"value": value} for name, value in values.items()},
        "data": {"times": {"start": 0, "stop": 20, "step": 0.2}},
        "noise": {"sigma": 0.01},
    }
    return build("large", StudySettings.model_validate(settings), 1).problems["data"]


def large_models() -> dict[str, Problem]:
    """Each has 50 parameters."""
    rng, ring, pools, chain = np.random.default_rng(0), {}, {}, {}
    for i in range(10):
        last = (i - 1) % 10
        ring[f"m{i}"] = f"a{i}/(1 + (p{last}/d{last})^2) - b{i}*m{i}"
        ring[f"p{i}"] = f"c{i}*m{i} - e{i}*p{i}"
        pools[f"x{i}"] = f"a{i}*z{i} - (b{i} + c{i} + e{i})*x{i} + e{last}*x{last}"
        pools[f"z{i}"] = f"b{i}*x{i} - (a{i} + d{i})*z{i}"
        uptake = f"(a{i} + b{i})/(c{i} + d{i})*x{i}"
        chain[f"x{i}"] = f"d{i}*d{last}*x{last}/(1 + x{last}) - {uptake} + e{i}*exp(-t)"
    values = {f"{letter}{i}": rng.uniform(0.3, 1.5) for i in range(10) for letter in "abcde"}
    return {
        "ring of genes": ode(ring, [f"m{i}" for i in range(10)], values),
        "ring of pools": ode(pools, [f"x{i}" for i in range(10)], values),
        "ratios in one component": ode(chain, list(chain), values),
        "ring of pools, one output": ode(pools, ["x0"], values),
    }


def main() -> None:
    problems = {f"example {i}": load_problem(EXAMPLES, f"example{i}") for i in range(1, 6)}
    print(f"{'model':28}{'rank':>9}{'subsets':>9}{'formulas':>10}{'CPU s':>8}{'sensitivities':>15}")
    for name, problem in (problems | large_models()).items():
        sharp, rng = problem.sharpened(), np.random.default_rng(1)
        sharp.information(problem.start)  # loads the solver
        began = time.process_time()
        sharp.information(problem.start)
        baseline, began = time.process_time() - began, time.process_time()
        found = structure(problem, problem.start, rng)
        assert found
        explanations = explain(problem, problem.start, [s.component for s in found.searches], rng)
        seconds = time.process_time() - began
        exact = [s for s in found.searches if s.component.kind == "structural"]
        subsets = (
            f"{sum(len(s.subsets) for s in exact)}{'+' * any(not s.all_subsets for s in exact)}"
        )
        given = sum(len(e.combinations) for e in explanations if e.component.kind == "structural")
        rank = f"{found.generic_rank}/{len(problem.free)}"
        formulas = f"{given}/{sum(s.component.rank for s in exact)}"
        print(
            f"{name:28}{rank:>9}{subsets:>9}{formulas:>10}{seconds:8.2f}{seconds / baseline:14.0f}x"
        )


if __name__ == "__main__":
    main()
