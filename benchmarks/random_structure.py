"""The exact analysis of structure against the solver's sensitivities, on random ODE models.

The models mix known and unknown starting values, Hill powers, exponentials, logarithms, doses,
tables, switches and conditions. Sensitivities at many times give the rank from below, so the proof
is refuted if they show more than it allows, and is confirmed if they show just as much.
"""

import argparse
from collections import Counter
from typing import Any

import numpy as np

from identiflow.analyses.structure.steps import prove_problem
from identiflow.config.load import validate
from identiflow.errors import InputError
from identiflow.methods.structure.limits import NoProof
from identiflow.methods.structure.prove import Proof
from identiflow.problem.build import build
from identiflow.problem.derived import quantity_of
from identiflow.problem.problem import Problem

SEEN = 1e-7
"""A singular value above this is no error of the solver's."""
FLOWS = (
    "{k}*{x}",
    "{k}*{x}",
    "{k}*{x}*{z}",
    "{k}*{x}/({k} + {x})",
    "{k}*{x}*{z}^{n}/({K}^{n} + {z}^{n})",
    "{k}*{x}*{z}^2/({k}^2 + {z}^2)",
    "{k}*{x}*exp(-{k}*{z})",
    "{k}*{x}*exp(-{k}*(t - {k}))",
    "{k}*{x}*log(1 + {k}*{z})",
    "{k}*{x}*sqrt({k} + {z})",
    "{k}*{x}*u",
    "({k} + {k}*u)*{x}",
)
INPUTS = (
    1,
    "1 + sin(2*t)/2",
    "if(t < 1.5, 1, 0)",
    "step(t - 1)",
    {"times": [0, 1, 2, 3], "values": [0, 2, 0.5, 1]},
    {"times": [0, 1, 2], "values": [1, 0, 2], "interpolation": "step"},
)


def random_study(rng: np.random.Generator) -> dict[str, Any]:
    states, names = [f"x{i}" for i in range(rng.integers(1, 4))], list[str]()

    def pick(choices: Any) -> Any:
        return choices[rng.integers(len(choices))]

    def fresh() -> str:
        names.append(f"p{len(names)}")
        return names[-1]

    def filled(form: str, x: str = "") -> str:
        while "{k}" in form:
            form = form.replace("{k}", pick(names) if names and rng.random() < 0.15 else fresh(), 1)
        hill = {"n": fresh(), "K": fresh()} if "{n}" in form else {}
        return form.format(x=x, z=pick(states), **hill)

    rates = {state: pick(["0", "0", "0", "u"]) for state in states}
    for source, target in zip(states, [*states[1:], pick([None, states[0]])], strict=True):
        flow = filled(pick(FLOWS), source)
        rates[source] += f" - {flow}"
        if target and target != source:
            rates[target] += f" + {filled(pick(['', '', '{k}*']))}{flow}"
    initial = {state: filled(pick(["0", "0", "1", "{k}"])) for state in states}
    initial[states[0]] = filled(pick(["2", "{k}"]))
    output = filled(pick(["{x}", "{k}*{x}", "{k}*{x} + {k}", "log({k}*{x} + 1)"]), pick(states))
    model = {"type": "ode", "equations": rates, "initial": initial, "outputs": {"y": output}}
    model["inputs"] = {"u": pick(INPUTS)}
    if rng.random() < 0.3:
        dose = {"state": pick(states), "amount": filled(pick(["1", "{k}"])), "time": pick([0, 1])}
        model["doses"] = [dose | pick([{}, {"every": 1, "count": 3}, {"duration": 0.7}])]
    study = {"model": model, "data": {"times": np.geomspace(0.01, 6, 80).tolist()}}
    if rng.random() < 0.25:
        study["conditions"] = {"usual": {}, "other": {"initial": {states[0]: 3}}}
    return study | {"parameters": {name: rng.uniform(1.1, 1.9) for name in names}}


def verdict(problem: Problem, proof: Proof, rng: np.random.Generator, points: int = 5) -> str:
    problem, shown = problem.sharpened(), 0
    formulas = [quantity_of(c.text, problem).formula for g in proof.groups for c in g.combinations]
    for _ in range(points):
        x = problem.start + rng.normal(0, 0.5, len(problem.start))
        effects = problem.information(x)
        if not np.isfinite(effects).all():
            continue
        _, singular, axes = np.linalg.svd(effects / max(np.abs(effects).max(), 1e-300))
        shown = max(shown, rank := int(np.sum(singular > SEEN)))
        if rank == proof.rank and rank and singular[rank - 1] > 1e3 * SEEN:
            values = problem.values(x)
            for formula in formulas:
                own = np.array([values[name] for name in formula.inputs])
                slopes = dict(zip(formula.inputs, formula(own)[1] * own, strict=True))
                gradient = np.array([slopes.get(name, 0.0) for name in problem.names])
                if np.linalg.norm(axes[rank:] @ gradient) > 1e-4 * np.linalg.norm(gradient):
                    return "refuted"
    if shown > proof.rank:
        return "refuted"
    if proof.doubts:
        return "only an upper bound"
    return "confirmed" if shown == proof.rank else "too weak for the solver to confirm"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=300)
    parser.add_argument("--first", type=int, default=0, help="the first model's seed")
    arguments, counts = parser.parse_args(), Counter[str]()
    for seed in range(arguments.first, arguments.first + arguments.models):
        rng = np.random.default_rng(seed)
        settings = validate({"studies": {"s": random_study(rng)}}, "").studies["s"]
        try:
            problem = build("s", settings, seed).problems["data"]
            proof = prove_problem(problem, rng)
        except InputError:
            found = "cannot be simulated"
        except NoProof as refusal:
            found = f"no proof: {refusal}"
        else:
            found = verdict(problem, proof, rng)
            counts["are unidentifiable"] += bool(proof.groups)
            if any(len(group.combinations) < group.rank for group in proof.groups):
                counts["lacks a formula"] += 1
                print(f"{seed}: lacks a formula")
        counts[found] += 1
        if found != "confirmed":
            print(f"{seed}: {found}", flush=True)
    print(*(f"{count} {found}" for found, count in counts.most_common()), sep="\n")


if __name__ == "__main__":
    main()
