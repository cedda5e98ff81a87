"""The search and the profiles of large PEtab problems: their CPU time, and how their sides end.

    python benchmarks/large_profiles.py PROBLEMS [Weber Zheng ...] [--every 10] [--nominal]

PROBLEMS holds one folder for each PEtab problem, as Benchmark-Models-PEtab does. `make bench`
leaves this out, since Bachmann alone takes too long.
"""

import argparse
import os
from collections import Counter
from pathlib import Path

import identiflow
from optima import load


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=["Brannmark", "Weber", "Zheng", "Bachmann"])
    parser.add_argument("--every", type=int, default=1, help="profile only every nth parameter")
    parser.add_argument("--nominal", action="store_true", help="one fit, from the nominal values")
    parser.add_argument("--cores", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder for each one's report and profiles")
    options = parser.parse_intermixed_args()
    for name in options.names:
        study = {
            "petab": str(next(options.folder.resolve().glob(f"{name}*/*.yaml"))),
            "fit": {"starts": 1, "evaluations": 0} if options.nominal else {"from_value": False},
            "analyses": ["profile"],
            "profile": {"parameters": list(load(options.folder, name).names[:: options.every])},
        }
        before = sum(os.times()[:4])
        results = identiflow.run({"studies": {name: study}}, cores=options.cores, progress=False)
        cpu, fit = sum(os.times()[:4]) - before, results[name].summary["fit"]
        endings = Counter(results[name]["profile"]["ending"].values.flat)
        print(
            f"{name}: {cpu:.0f} s; -log L {fit['nll']:.2f}, "
            f"{'' if fit['confirmed'] else 'not '}confirmed; of {endings.total()} sides, "
            f"{endings['closed']} closed, {endings['open']} open and {endings['failed']} failed",
            flush=True,
        )
        if options.keep:
            options.keep.mkdir(parents=True, exist_ok=True)
            results[name].report(options.keep / f"{name}.html")
            results[name]["profile"].to_netcdf(options.keep / f"{name}.nc")


if __name__ == "__main__":
    main()
