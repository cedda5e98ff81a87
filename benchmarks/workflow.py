"""What the workflow costs beyond the science, beside a bare Snakefile."""

import os
import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from measure import IDENTIFLOW, ROOT, SNAKEMAKE, measure

OURS = [*SNAKEMAKE, "--snakefile", str(ROOT / "Snakefile")]
BARE = """
rule all:
    input: expand("out/{i}.txt", i=range(%d))
rule one:
    output: "out/{i}.txt"
    shell: "touch {output}"
"""
SWEEP = """
points_per_job: %s
studies:
  set2:
    model: {type: frap, bleach: {shape: square, size: 10}, domain: 100,
            postbleach: {alpha: 1.25, r_x: 5.64, r_y: 3.27}}
    parameters: {D: 1, beta1: 1e-3, beta2: 1e-4, p: 0.25, C0: 0.75}
    data: {times: {start: 0, stop: 500, step: 5}}
    noise: {relative_to_mean: 0.1}
    sweep: {points: %d, block: %s}
    analyses: []
"""


def dry_run(folder: Path, jobs: int) -> None:
    (folder / "bare.smk").write_text(BARE % jobs)
    (folder / "c.yaml").write_text(SWEEP % (1, jobs, 1))
    for where, options in {"": [], " for SLURM": ["--profile", f"{ROOT}/profiles/slurm"]}.items():
        shutil.rmtree(folder / ".snakemake", ignore_errors=True)
        bare = measure([*SNAKEMAKE, "-n", *options, "-s", "bare.smk"], folder).cpu
        ours = measure([*OURS, "-n", *options, "--configfile", "c.yaml"], folder).cpu
        print(f"dry run of {jobs:,} jobs{where}: {ours:.1f} s, {ours / bare:.2f} x a bare one")


def gather(folder: Path, shards: int) -> None:
    from identiflow import jobs
    from identiflow.config.load import load
    from identiflow.engine.schedule import VARIABLE
    from identiflow.engine.scheduler import Scheduler
    from identiflow.engine.tasks import run_tasks

    (folder / "c.yaml").write_text(SWEEP % (1, 10 * shards, 10))
    os.environ[VARIABLE] = "benchmark"
    with chdir(folder):
        schedule = Scheduler(load(["c.yaml"])).schedule()
        schedule.save()
        context = jobs.context_of(schedule.studies["set2"], "sweep")
        for task in range(shards):
            run_tasks(context, "sweep_blocks", range(task, task + 1))
    job = [sys.executable, str(ROOT / "scripts/job.py"), "set2", "gather", "sweep"]
    cost = measure(job, folder)
    print(f"gather of {shards:,} shards: {cost.cpu:.1f} s, {cost.megabytes:.0f} MB")


def sweep(folder: Path, points: int) -> None:
    (folder / "c.yaml").write_text(SWEEP % ("null", points, "null"))
    cost = measure([*IDENTIFLOW, "run", "c.yaml"], folder)
    print(f"sweep of {points:,} points, to its report: {cost.cpu:.0f} s, {cost.megabytes:.0f} MB")


def quick_example(folder: Path, _size: int) -> None:
    shutil.copytree(ROOT / "config", folder / "config")
    (folder / "bare.smk").write_text(BARE % 0)
    cost = measure([*IDENTIFLOW, "run", "config/config.yaml"], folder)
    print(f"quick example: {cost.cpu:.0f} s, {cost.wall:.0f} s on {os.cpu_count()} cores")

    def best(command: list[str]) -> float:
        return min(measure(command, folder).cpu for _ in range(3))

    bare = best([*SNAKEMAKE, "-c1", "-s", "bare.smk"])
    for name, command in {
        "snakemake": [*OURS, "--cores", "all"],
        "identiflow run": [*IDENTIFLOW, "run", "config/config.yaml"],
    }.items():
        print(f"nothing to do, {name}: {best(command) - bare:.2f} s over a bare {bare:.2f} s")
    print(f"identiflow --help: {best([*IDENTIFLOW, '--help']):.2f} s")


def paper(folder: Path, _size: int) -> None:
    for name in ("ciocanel", "eisenberg"):
        cost = measure([*IDENTIFLOW, "run", str(ROOT / f"config/{name}.yaml")], folder)
        print(f"config/{name}.yaml: {cost.cpu:.0f} s, {cost.wall:.0f} s on {os.cpu_count()} cores")


def main() -> None:
    """Times are CPU seconds, and memory is the peak of the largest process."""
    cases = {
        dry_run: (1000, 10_000),
        gather: (1000, 10_000),
        sweep: (10**6, 10**7),
        quick_example: (0,),
        paper: (0,),
    }
    for case, sizes in cases.items():
        for size in sizes if case.__name__ in sys.argv[1:] or not sys.argv[1:] else ():
            with tempfile.TemporaryDirectory() as folder:
                case(Path(folder), size)


if __name__ == "__main__":
    main()
