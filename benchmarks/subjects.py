"""How often the interval of the typical subject covers the truth, with no `noise` given.

Twelve subjects get one injection. Their clearances and volumes vary by 25%, and their six samples
have 10% log-normal noise. The same data are also entered as conditions, which should be flagged.
"""

import argparse
from collections import Counter

import numpy as np
import pandas as pd

import identiflow

SUBJECTS, VARIATION, NOISE = 12, 0.25, 0.1
TYPICAL = {"CL": 2.0, "V": 10.0}
TIMES = np.array([0.5, 1, 2, 4, 8, 12])
FORMULA = "100/V*exp(-CL/V*t)"


def simulate(rng: np.random.Generator, variation: float) -> pd.DataFrame:
    tables = []
    for subject in range(SUBJECTS):
        CL, V = (value * rng.lognormal(0, variation) for value in TYPICAL.values())
        y = 100 / V * np.exp(-CL / V * TIMES) * rng.lognormal(0, NOISE, len(TIMES))
        tables.append(pd.DataFrame({"subject": f"s{subject}", "t": TIMES, "y": y}))
    return pd.concat(tables)


def summary(table: pd.DataFrame, pooled: bool) -> dict:
    study = {
        "model": {"type": "formula", "outputs": {"y": FORMULA}},
        "parameters": {"CL": 1, "V": 20},
        "data": {"file": table, "condition" if pooled else "curve": "subject"},
        "conditions": {name: {} for name in table["subject"]} if pooled else {},
        "analyses": [] if pooled else ["profile"],
        "profile": {"points": 7, "parameters": list(TYPICAL)},
        "fit": {"starts": 6},
    }
    return identiflow.run({"studies": {"pk": study}}, progress=False)["pk"].summary


def typical_values(rng: np.random.Generator) -> dict[str, bool]:
    found = summary(simulate(rng, VARIATION), pooled=False)
    outcomes = {"called a misfit": bool(found["misfit"])}
    for name, truth in TYPICAL.items():
        typical = found["groups"]["all"]["quantities"][name]
        outcomes[f"{name} covered"] = (
            (typical["lower"] or 0) <= truth <= (typical["upper"] or np.inf)
        )
        outcomes[f"{name} open"] = typical["value"] is None
    return outcomes


def conditions(rng: np.random.Generator) -> dict[str, bool]:
    outcomes = {}
    for label, variation in (("unlike", VARIATION), ("alike", 0)):
        signs = summary(simulate(rng, variation), pooled=True)["misfit"]
        outcomes[f"{label} conditions flagged"] = any("subjects" in sign for sign in signs)
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=500)
    parser.add_argument("--pooled", type=int, default=500, help="repeats as conditions")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    options = parser.parse_args()
    for experiment, repeats in ((typical_values, options.repeats), (conditions, options.pooled)):
        counts = Counter[str]()
        for done in range(1, repeats + 1):
            outcomes = experiment(np.random.default_rng(options.first + done))
            counts.update({name: int(happened) for name, happened in outcomes.items()})
            if done % 10 == 0 or done == repeats:
                shares = ", ".join(f"{name} {count / done:.1%}" for name, count in counts.items())
                print(f"{done} repeats: {shares}", flush=True)


if __name__ == "__main__":
    main()
