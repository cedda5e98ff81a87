import re
import subprocess

import pytest

from projects import Project, study

EVERY_STAGE = study(
    parameters={"a": 2, "b": 3, "k": 0.5},
    analyses=["fisher", "profile", "combinations", "ridge", "mcmc"],
    profile={"points": 3, "parameters": ["a", "k"]},
    combinations={"profiles": 1, "points": 9},
    ridge={"parameters": ["a", "b"], "points": 3, "surface": 5},
    mcmc={"chains": 2, "iterations": 200},
)


def submitted(slurm, project):
    lines = (slurm / "log/jobs.txt").read_text().splitlines()
    return [line for line in lines if f"WorkDir={project.folder} " in line]


@pytest.mark.slurm
def test_a_job_for_each_point_and_chain_gives_the_numbers_of_a_packed_run(
    slurm, on_slurm, tmp_path
):
    studies = {"every stage": EVERY_STAGE | {"resources": {"partition": "long", "threads": 1}}}
    said = on_slurm.configure(studies, resources={"account": "lab", "runtime": 7}, max_jobs=6).run(
        "-p"
    )
    rules = re.findall(r"^rule (\w+):", said, re.MULTILINE)
    assert (rules.count("profile_points"), rules.count("mcmc_chains")) == (6, 2)
    jobs = submitted(slurm, on_slurm)
    assert len(jobs) == len(rules) and f"every stage: {len(jobs)} jobs, with about" in said
    assert {re.search(r"NodeList=(\w+)", job)[1] for job in jobs} == {"one", "two"}
    assert all(
        re.search("COMPLETED Partition=long TimeLimit=7 .* Account=lab", job) for job in jobs
    )
    packed = Project(tmp_path / "packed").configure(studies)
    packed.run()
    on_slurm.assert_same_numbers(packed, "every stage")


@pytest.mark.slurm
def test_a_retry_doubles_time_and_memory_up_to_the_partitions_limits(slurm, on_slurm):
    on_slurm.slow(60)
    resources = {"runtime": 3, "mem_mb": 700, "threads": 2, "partition": "short"}
    run = on_slurm.configure({"one": study(resources=resources)}).start("prepare")
    on_slurm.await_file("results/one/logs/prepare-*.log", run)
    subprocess.run(["scancel", "--partition=short"], env=on_slurm.environment, check=True)
    on_slurm.slow(0)
    assert run.wait() == 0, run.communicate()[0]
    asked = [
        re.search(r"Limit=(\d+).*cpu=(\d),mem=(\d+)M", j).groups()
        for j in submitted(slurm, on_slurm)
    ]
    assert asked == [("3", "2", "700"), ("5", "2", "1400")]


@pytest.mark.slurm
def test_a_mistyped_partition_is_refused_before_any_job(slurm, on_slurm):
    said = on_slurm.configure({"one": study()}, resources={"partition": "lnog"}).run(ok=False)
    assert "no partition 'lnog'; did you mean 'long'?" in said and said.count("\n") == 1
    assert not (on_slurm / "results").exists()


AT_THE_LIMIT = """#!/bin/sh
echo >> "$0.calls"
if [ "$(wc -l < "$0.calls")" -le 4 ]; then
    echo "sbatch: error: QOSMaxSubmitJobPerUserLimit" >&2
    exit 1
fi
exec {real} "$@"
"""


@pytest.mark.slurm
def test_a_run_waits_for_room_at_a_submit_limit(slurm, on_slurm):
    """A real limit needs SLURM's database, so a script gives its refusal."""
    (on_slurm / "bin").mkdir()
    (on_slurm / "bin/sbatch").write_text(AT_THE_LIMIT.format(real=slurm / "bin/sbatch"))
    (on_slurm / "bin/sbatch").chmod(0o755)
    on_slurm.environment["PATH"] = f"{on_slurm / 'bin'}:{on_slurm.environment['PATH']}"
    said = on_slurm.configure({"one": study()}).run("prepare", "--retries", "0")
    assert "Waiting for room in SLURM's queue (QOSMaxSubmitJobPerUserLimit)" in said
    assert len(submitted(slurm, on_slurm)) == 1


@pytest.mark.slurm
def test_a_rerun_cancels_the_jobs_of_a_killed_run_and_no_others(slurm, on_slurm):
    def ask(*command):
        return subprocess.check_output(
            command, env=on_slurm.environment, cwd=on_slurm.folder, text=True
        ).split()

    theirs = ask("sbatch", "--parsable", "--hold", "--wrap=true")
    on_slurm.slow(60)
    run = on_slurm.configure({"one": study()}).start("prepare")
    on_slurm.await_file("results/one/logs/prepare-*.log", run)
    run.kill()
    run.wait()
    ask("scontrol", "requeuehold", *ask("squeue", "-ho", "%i", "--states=running"))
    on_slurm.slow(0)
    assert "Cancelled the jobs that an earlier run had left (1)" in on_slurm.run("prepare")
    assert ask("squeue", "-ho", "%i") == theirs
    ask("scancel", *theirs)


@pytest.mark.slurm
def test_auto_gives_a_quick_study_to_one_job_once_its_model_is_timed(slurm, on_slurm):
    on_slurm.configure({"one": study()}, points_per_job="auto")
    assert "Run the stage `prepare` first" in on_slurm.run("prepare")
    said = on_slurm.run()
    assert "one: 1 job, with about 6 s of overhead for roughly" in said and "Report:" in said
    assert len(submitted(slurm, on_slurm)) == 2


def test_auto_packs_a_slow_study_by_its_cost(tmp_path):
    project = Project(tmp_path)
    project.configure({"one": study(profile={"points": 500})}, points_per_job="auto").slow(0.05)
    project.run("prepare")
    points = int(re.search(r"profile_points +(\d+)\n", project.run("--slurm", "-n"))[1])
    assert 5 < points < 300  # 1,000 fits, each of some ten steps of five calls


def test_on_a_cluster_each_task_is_a_job_until_max_jobs(tmp_path):
    project = Project(tmp_path).configure({"one": study(profile={"points": 40})}, max_jobs=30)
    said = project.run("--slurm", "-n")
    assert "profile_points has 80 tasks, so each job runs 3" in said
    assert re.search(r"profile_points +27\n", said) and re.search(r"profile_scouts +2\n", said)


def test_a_name_that_slurms_shell_would_expand_is_refused_there_and_is_text_here(tmp_path):
    name = "a'b $(touch planted); c"
    project = Project(tmp_path).configure({name: study(analyses=[], sweep=False)})
    assert "on a cluster a study's name cannot hold" in project.run("--slurm", "-n", ok=False)
    project.run()
    assert project.summary(name)["study"] == name and not (project / "planted").exists()
