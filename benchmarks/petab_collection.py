"""The likelihood and gradient of public PEtab problems, each checked by independent means.

    pip install libroadrunner
    python benchmarks/petab_collection.py PROBLEMS Chen Smith

PROBLEMS holds one folder for each problem of version 1; without names, all are run. The
likelihood at the nominal values is set beside one that shares no code with identiflow: the petab
library reads the tables, and libRoadRunner solves the model at a tolerance of 1e-12. The gradient
is set beside central differences.
"""

import argparse
from functools import cache
from pathlib import Path

import libsbml
import numpy as np
import pandas as pd
import petab.v1 as petab
import roadrunner
import sympy
from petab.v1.math import sympify_petab
from scipy import stats

from identiflow.petab.settings import PetabStudySettings
from identiflow.problem.problem import Problem

STEADY = 1e9
"""The time that stands for a steady state."""


def solver(tables: petab.Problem, condition: str) -> roadrunner.RoadRunner:
    """The model, with the nominal values and the condition written into its SBML."""
    document = tables.model.sbml_document.clone()
    model, values = document.getModel(), tables.parameter_df["nominalValue"].to_dict()
    cells = tables.condition_df.loc[condition].drop("conditionName", errors="ignore").dropna()
    for name, value in (values | cells.to_dict()).items():
        if model.getElementBySId(name) is not None:
            model.removeInitialAssignment(name)
            assignment = model.createInitialAssignment()
            assignment.setSymbol(name)
            assignment.setMath(libsbml.parseL3Formula(str(values.get(value, value))))
    runner = roadrunner.RoadRunner(document.toSBML())
    runner.integrator.relative_tolerance, runner.integrator.absolute_tolerance = 1e-12, 1e-14
    runner.integrator.maximum_num_steps = 10**6
    return runner


@cache
def at_rest(tables: petab.Problem, condition: str) -> roadrunner.RoadRunner:
    runner = solver(tables, condition)
    runner.simulate(0, STEADY, 2)
    return runner


def states(tables: petab.Problem, condition: str, before: str, times: np.ndarray) -> pd.DataFrame:
    """The value of each name in the model, and in the condition, at each time."""
    model, runner = tables.model.sbml_model, solver(tables, condition)
    cells = tables.condition_df.loc[condition].dropna()
    names = {each.getId(): each.getId() for each in (*model.parameters, *model.compartments)}
    for species in model.species:
        name = species.getId()
        names[name] = name if species.getHasOnlySubstanceUnits() else f"[{name}]"
    if before:
        resting = at_rest(tables, before)
        for name in (species.getId() for species in model.species):
            if name not in cells and model.getAssignmentRuleByVariable(name) is None:
                runner[name] = resting[name]
    stops = np.unique([0, 1, *np.minimum(times, STEADY)])
    solved = runner.simulate(times=stops.tolist(), selections=list(names.values()))
    found = pd.DataFrame(np.asarray(solved), stops, list(names)).loc[np.minimum(times, STEADY)]
    nominal = tables.parameter_df["nominalValue"].to_dict()
    constants = nominal | {name: nominal.get(cell, cell) for name, cell in cells.items()}
    outside = {name: value for name, value in constants.items() if name not in names}
    return pd.DataFrame(outside | {"time": times} | {n: found[n].to_numpy() for n in names})


def series_nll(name: str, observable: pd.Series, rows: pd.DataFrame, known: pd.DataFrame) -> float:
    values = {column: known[column].to_numpy() for column in known}
    for kind in ("observable", "noise"):
        for row, cell in enumerate(rows.get(f"{kind}Parameters", [])):
            for number, given in enumerate(petab.split_parameter_replacement_list(cell), 1):
                filled = values.setdefault(f"{kind}Parameter{number}_{name}", np.zeros(len(rows)))
                filled[row] = values[given][row] if isinstance(given, str) else given

    def evaluate(text: str) -> np.ndarray:
        formula = sympify_petab(text)
        symbols = list(formula.free_symbols)
        return sympy.lambdify(symbols, formula)(*(values[s.name].astype(float) for s in symbols))

    values[name] = mean = evaluate(observable["observableFormula"]) + np.zeros(len(rows))
    spread, data = evaluate(observable["noiseFormula"]), rows["measurement"].to_numpy()
    family = stats.laplace if observable.get("noiseDistribution") == "laplace" else stats.norm
    if unit := {"log": 1, "log10": np.log(10)}.get(observable.get("observableTransformation")):
        return -(family.logpdf(np.log(data), np.log(mean), spread * unit) - np.log(data)).sum()
    return -family.logpdf(data, mean, spread).sum()


def independent_nll(path: Path) -> float:
    tables, total = petab.Problem.from_yaml(path), 0.0
    data = tables.measurement_df
    pairs = data.reindex(columns=["simulationConditionId", "preequilibrationConditionId"])
    for (condition, before), own in data.groupby(
        [pairs[c].astype(object).fillna("") for c in pairs]
    ):
        rows = own.reset_index(drop=True)
        known = states(tables, condition, before, rows["time"].to_numpy(dtype=float))
        for name, series in rows.groupby("observableId"):
            total += series_nll(
                name, tables.observable_df.loc[name], series, known.loc[series.index]
            )
    return total


def gradient_error(problem: Problem, most: int) -> float:
    """The worst error of one slope, relative to that slope plus the root of its curvature."""
    rng, sharp = np.random.default_rng(0), problem.sharpened()
    # The nominal values are mostly an optimum, where a gradient of 0 would pass.
    nearby = problem.start + 0.01 * problem.widths * rng.uniform(-1, 1, (20, len(problem.start)))
    inside = np.clip(
        nearby, problem.lower + 1e-3 * problem.widths, problem.upper - 1e-3 * problem.widths
    )
    x = next(point for point in inside if np.isfinite(problem.objective(point)))
    at, errors = problem.linearise(x), []
    sizes = np.sqrt(at.curvature.diagonal())
    for i in rng.permutation(len(x))[:most]:
        # No one step suits every parameter: round-off spoils a short one, and bending a long one.
        steps = problem.widths[i] * np.array([1e-4, 1e-6])
        moves = np.outer(steps, np.arange(len(x)) == i)
        slopes = (sharp.objective(x + moves) - sharp.objective(x - moves)) / (2 * steps)
        scale = np.abs(slopes) + sizes[i] + 1 / problem.widths[i]
        errors.append(np.min(np.abs(at.gradient[i] - slopes) / scale))
    return float(np.max(errors))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--slopes", type=int, default=25, help="the most to check in a problem")
    arguments = parser.parse_args()
    print(f"{'problem':30} {'identiflow':>15} {'independent':>15} {'gradient error':>15}")
    for path in sorted(arguments.problems.glob("*/*.yaml")):
        if path.stem.startswith(tuple(arguments.names) or ""):
            problem = (
                PetabStudySettings(petab=path).build(np.random.default_rng(0)).problems["data"]
            )
            try:
                theirs = f"{independent_nll(path):.5f}"
            except RuntimeError:  # At this tolerance, its solver cannot pass every switch.
                theirs = "failed"
            ours, error = problem.nll(), gradient_error(problem, arguments.slopes)
            print(f"{path.stem:30} {ours:15.5f} {theirs:>15} {error:15.1e}", flush=True)


if __name__ == "__main__":
    main()
