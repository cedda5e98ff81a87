"""CPU time for the exact analysis of structure, and a check of each answer by another method.

It takes the models of structure_models.yaml, and any JSON files of published models that are named.
The time is that of `identiflow.run` and its summary. The baseline is the tests' own exact rank, in
NumPy, which then checks the rank and that the formulas are identifiable, independent and complete.
"""

import json
import re
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

import identiflow
from identiflow.config.load import read

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent / "tests"))

from exact_rank import Exact, rank  # type: ignore[import-not-found]  # noqa: E402

NOT_RATIONAL = re.compile(r"log|exp|\^[a-z]")


def analyse(entry: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any], float]:
    """The model's section, its `structure`, and the seconds that this took."""
    equations = entry["equations"]
    inputs = entry.get("inputs", ["u"] * any(re.search(r"\bu\b", f) for f in equations.values()))
    model = {
        "type": "ode",
        "equations": equations,
        "outputs": entry["outputs"],
        "initial": {state: f"{state}_0" for state in equations},
        "inputs": dict.fromkeys(inputs, "arbitrary"),
    }
    study = {"model": model, "analyses": ["structure"]}
    if "parameters" in entry:
        study["parameters"] = [*entry["parameters"], *model["initial"].values()]
    began = time.process_time()
    found = identiflow.run({"studies": {"s": study}}, progress=False)["s"].summary["structure"]
    return model, found, time.process_time() - began


def agrees(exact: Any, found: dict[str, Any]) -> bool:
    sure = [name for name in found["parameters"] if name not in found["unidentifiable"]]
    gradients = exact.gradients([*found["combinations"], *sure])
    ranks = {
        exact.rank,
        len(gradients),
        rank(gradients),
        rank(np.vstack([exact.matrix, gradients])),
    }
    loose = (
        rank(np.vstack([exact.matrix, row])) for row in exact.gradients(found["unidentifiable"])
    )
    return ranks == {found["rank"]} and all(more > exact.rank for more in loose)


def as_published(entry: dict[str, Any], found: dict[str, Any]) -> bool:
    """A state's name stands there for its starting value."""
    names = {f"{n}_0" if n in entry["equations"] else n for n in entry["unidentifiable"]}
    return (entry["rank"], names) == (found["rank"], set(found["unidentifiable"]))


def report(title: str, entries: dict[str, Any]) -> None:
    seconds, ratios, complete, right = [], [], 0, []
    for name, entry in entries.items():
        model, found, taken = analyse(entry)
        seconds.append(taken)
        complete += found["exact"] and found["complete"]
        if not NOT_RATIONAL.search(" ".join(entry["equations"].values())):
            began = time.process_time()
            exact = Exact(model, found["parameters"], model["inputs"])
            ratios.append((time.process_time() - began) / taken)
            right.append(
                agrees(exact, found) and ("rank" not in entry or as_published(entry, found))
            )
            if not right[-1]:
                print(f"{name} is wrong")
    print(f"{title}: {complete} of {len(entries)} are exact and complete.")
    print(f"  Of {len(right)} rational ones, the baseline confirms {sum(right)}.")
    print(
        f"  The median takes {statistics.median(seconds):.3f} s, the slowest {max(seconds):.2f} s."
    )
    print(f"  The baseline's rank alone takes {statistics.median(ratios):.1f} times as long.")


def main() -> None:
    own = read(HERE / "structure_models.yaml")
    analyse(own["parent and metabolite"])  # loads the kernels and SymPy
    report("Textbook forms", own)
    for path in sys.argv[1:]:
        report(path, json.loads(Path(path).read_text()))


if __name__ == "__main__":
    main()
