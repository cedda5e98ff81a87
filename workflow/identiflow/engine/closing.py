"""What the terminal says when a run ends."""

import json
import math
from pathlib import Path

from identiflow.catalogue import STAGES
from identiflow.engine import files
from identiflow.engine.schedule import Schedule

KILLED = "a job was stopped from outside, as for want of time or memory"
SLURM_LOGS = "; SLURM's own logs are in .snakemake/slurm_logs"

WORTH_PACKING = 30.0
"""Seconds of start-up in one step, below which no advice is worth giving."""
CLUSTER_START = 5.0
"""The seconds of allocation that a SLURM job takes beyond its own start-up."""


def closing(schedule: Schedule, started: float) -> str:
    """Each study's cost and verdicts, or what stopped it. `started` is when the run began."""
    blocks, failed = [], []
    for name, study in schedule.studies.items():
        folder = files.RESULTS / name
        lines = [f"== {name} ==", *_costs(folder, started, schedule.cluster)]
        report = folder / "report.html"
        if log := _failed_log(folder, started):
            said = log.read_text(errors="replace").strip().splitlines()
            cause = said[-1] if said else KILLED + SLURM_LOGS * schedule.cluster
            failed.append([f"== {name} ==", f"Failed: {cause}", f"Log: {log}"])
        elif (folder / study.plan.stages["report"].file).exists() and report.exists():
            lines += json.loads((folder / "summary.json").read_bytes())["answer"]
            blocks.append([*lines, f"Report: {report}"])
        else:
            done = [
                f"{s}.nc" for s, plan in study.plan.stages.items() if _done(folder, s, plan.file)
            ]
            blocks.append(
                [*lines, f"No report yet. Ready in {folder}: {', '.join(done) or 'nothing'}"]
            )
    return "\n" + "\n\n".join("\n".join(block) for block in blocks + failed)


def _done(folder: Path, stage: str, plan: str) -> bool:
    return (folder / plan).exists() and (folder / f"{stage}.nc").exists()


def _written_since(started: float, folder: Path, pattern: str) -> list[Path]:
    # A file's time comes from a coarser clock than `started` does.
    return [path for path in folder.glob(pattern) if path.stat().st_mtime >= started - 0.05]


def _failed_log(folder: Path, started: float) -> Path | None:
    """A job that succeeds ends its log with a line that says so."""
    logs = _written_since(started, folder, "logs/**/*.log")
    unfinished = [log for log in logs if not log.read_bytes().endswith(files.FINISHED.encode())]
    return max(unfinished, key=lambda log: log.stat().st_size > 0, default=None)


def _costs(folder: Path, started: float, cluster: bool) -> list[str]:
    spent, advice = [], []
    for stage in STAGES:
        paths = _written_since(started, folder, f"costs/{stage}/*.json")
        costs = {path.stem: json.loads(path.read_bytes()) for path in paths}
        if costs:
            seconds = sum(cost["working"] + cost["starting"] for cost in costs.values())
            jobs = sum(cost["jobs"] for cost in costs.values())
            spent.append(f"{stage} {seconds:.1f} s" + (f" in {jobs} jobs" if jobs > 1 else ""))
        for cost in costs.values():
            overhead = cost["starting"] + cluster * CLUSTER_START * cost["jobs"]
            if overhead > max(cost["working"], WORTH_PACKING) and cost["jobs"] > 16:
                # Enough tasks to a job that starting it takes a tenth of its time.
                wanted = 10 * overhead / cost["jobs"] / max(cost["working"] / cost["tasks"], 1e-6)
                advice.append(min(math.ceil(wanted), cost["tasks"]))
    lines = [f"Cost: {', '.join(spent)}."] if spent else []
    if advice:
        lines.append(
            f"Starting jobs took longer than their work: try `points_per_job: {max(advice)}`."
        )
    return lines
