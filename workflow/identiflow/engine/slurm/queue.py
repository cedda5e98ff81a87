"""The partitions' limits, whether SLURM would take a job, and the jobs that a killed run left."""

import re
import shutil
import subprocess
import time
from functools import cache
from pathlib import Path

from identiflow.errors import InputError, suggestion

JOB_PREFIX = "identiflow_"
"""The SLURM profile begins every job's name with this."""
AT_SUBMIT_LIMIT = re.compile(r"SubmitJob")
"""As in QOSMaxSubmitJobPerUserLimit and AssocGrpSubmitJobsLimit."""
SECONDS_TO_CANCEL = 120


@cache
def present() -> bool:
    """False on a laptop, where a dry run needs no SLURM, even if its programs are installed."""
    if not (shutil.which("sbatch") and shutil.which("scontrol")):
        return False
    return not subprocess.run(["scontrol", "ping"], capture_output=True).returncode


def _ask(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        raise InputError(f"{command[0]} failed: {' '.join(done.stderr.split())}")
    return done.stdout


@cache
def limits(partition: str | None, threads: int) -> dict[str, int]:
    """The most `runtime` and `mem_mb` that a job can have there, for each that has a limit."""
    lines = _ask("scontrol", "--all", "--oneliner", "show", "partition").splitlines()
    rows = [dict(re.findall(r"(\w+)=(\S+)", line)) for line in lines]
    known = {row["PartitionName"]: row for row in rows if "PartitionName" in row}
    default = [name for name, row in known.items() if row.get("Default") == "YES"]
    found: list[tuple[str, int]] = []
    for name in partition.split(",") if partition else default:
        if name not in known:
            raise InputError(f"SLURM has no partition '{name}'; {suggestion(name, list(known))}")
        if clock := re.fullmatch(r"(?:(\d+)-)?(\d+):(\d+):\d+", known[name].get("MaxTime", "")):
            days, hours, minutes = (int(part or 0) for part in clock.groups())
            found.append(("runtime", (24 * days + hours) * 60 + minutes))
        for key, count in (("MaxMemPerNode", 1), ("MaxMemPerCPU", threads)):
            if known[name].get(key, "").isdigit():
                found.append(("mem_mb", int(known[name][key]) * count))
        if nodes := re.findall(r"\d+", _ask("sinfo", "-h", "-N", "-p", name, "-o", "%m")):
            found.append(("mem_mb", max(map(int, nodes))))
    return dict(sorted(found, reverse=True))  # the least of each comes last, and stays


@cache
def check(account: str | None, partition: str | None, runtime: int, mem_mb: int, cpus: int) -> None:
    """Asks whether SLURM would take such a job, and submits none."""
    options = [f"--time={runtime}", f"--mem={mem_mb}", f"--cpus-per-task={cpus}"]
    options += [f"--partition={partition}"] if partition else []
    options += [f"--account={account}"] if account else []
    try:
        _ask("sbatch", "--test-only", *options, "--wrap=true")
    except InputError as error:
        # With no account Snakemake guesses one, and a busy queue is no fault of the config.
        faults = "Invalid account" if account else "Invalid partition"
        if re.search(f"{faults}|Invalid partition|CPU count|More processors", str(error)):
            raise InputError(f"SLURM refuses a job with {' '.join(options)}: {error}") from None


def cancel_orphans() -> int:
    """Cancels this folder's jobs, waits until they are gone, and counts them."""

    def waiting() -> list[str]:
        rows = (row.split("|", 2) for row in _ask("squeue", "--me", "-ho", "%i|%j|%Z").splitlines())
        return [r[0] for r in rows if r[2:] == [str(Path.cwd())] and r[1].startswith(JOB_PREFIX)]

    if orphans := waiting():
        subprocess.run(["scancel", *orphans], check=False)  # one may have ended since
        deadline = time.monotonic() + SECONDS_TO_CANCEL
        while waiting() and time.monotonic() < deadline:
            time.sleep(0.5)
    return len(orphans)
