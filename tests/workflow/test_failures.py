"""What goes wrong during a run, on one machine and on a real SLURM."""

import contextlib
import os
import re
import shutil
import signal
import subprocess

import psutil
import pytest

from identiflow.engine import shards
from projects import MODEL, Project, study

SMALL = {"one": study(analyses=[], sweep={"points": 64})}
CHAINS = {"one": study(analyses=["mcmc"], sweep=False, mcmc={"chains": 2, "iterations": 1500})}


def undisturbed(tmp_path, studies):
    project = Project(tmp_path / "undisturbed").configure(studies)
    project.run()
    return project


def finished_jobs(project):
    made = [
        *project.folder.glob("results/**/*.nc"),
        *project.folder.glob("results/*/shards/**/*.zip"),
    ]
    return {str(path.relative_to(project.folder)) for path in made}


def finish(project):
    """Runs the same command again, and checks that it redoes no finished job."""
    (project / "slow").unlink(missing_ok=True)
    done = finished_jobs(project)
    redone = set(re.findall(r"output: (\S+)", project.run("-p")))
    assert done and redone and not done & redone


def job_processes(project, step):
    found = []
    for process in psutil.process_iter(["cmdline", "cwd"]):
        words = process.info["cmdline"] or []
        if (
            process.info["cwd"] == str(project.folder)
            and words[3:4] == ["tasks"]
            and step in words[-1]
        ):
            found.append(process)
    return found


def test_a_killed_chain_resumes_to_the_same_draws(anywhere, tmp_path):
    anywhere.configure(CHAINS, points_per_job=1).run("fit")
    (anywhere / "slow").write_text("0.003")
    run = anywhere.start()
    checkpoint = anywhere.await_file("results/one/checkpoints/mcmc/*/*.zip", run)
    for process in job_processes(anywhere, "mcmc_chains"):
        process.kill()
    (anywhere / "slow").write_text("")
    run.communicate()
    assert run.returncode and checkpoint.exists()
    finish(anywhere)
    logs = anywhere.folder.glob("results/one/logs/mcmc/*/*.log")
    assert any("resumed from" in log.read_text() for log in logs)
    anywhere.assert_same_numbers(undisturbed(tmp_path, CHAINS), "one")


def test_the_same_command_finishes_after_snakemake_is_killed(anywhere, tmp_path):
    (anywhere / "slow").write_text("0.01")
    run = anywhere.configure(SMALL, points_per_job=1).start()
    anywhere.await_file("results/one/shards/fit/*/*.zip", run)
    os.killpg(run.pid, signal.SIGKILL)
    run.communicate()
    finish(anywhere)
    anywhere.assert_same_numbers(undisturbed(tmp_path, SMALL), "one")


@pytest.mark.slurm
def test_the_same_command_finishes_after_a_job_is_cancelled(on_slurm, tmp_path):
    on_slurm.options += ["--retries", "0"]
    on_slurm.configure(SMALL).run("sweep")
    (on_slurm / "slow").write_text("1")
    run = on_slurm.start()
    on_slurm.await_file("results/one/logs/fit/fit_starts-*/*.log", run)
    queue = subprocess.check_output(["squeue", "-ho", "%i"], env=on_slurm.environment, text=True)
    subprocess.run(["scancel", queue.split()[0]], env=on_slurm.environment, check=True)
    (on_slurm / "slow").write_text("")
    assert "Log: results/one/logs/fit/" in run.communicate()[0] and run.returncode
    finish(on_slurm)
    on_slurm.assert_same_numbers(undisturbed(tmp_path, SMALL), "one")


def test_truncated_and_foreign_shards_are_redone_not_gathered(anywhere, tmp_path):
    anywhere.configure(SMALL, points_per_job=1).run("sweep", "--until", "sweep_blocks", "--notemp")
    cut, flipped, foreign, whole = sorted(anywhere.folder.glob("results/one/shards/**/*.zip"))
    cut.write_bytes(cut.read_bytes()[:-40])
    content = bytearray(flipped.read_bytes())
    content[400] ^= 1
    flipped.write_bytes(content)
    shutil.copy(whole, foreign)
    for damaged in (cut, flipped, foreign):
        with pytest.raises(shards.Damaged):
            shards.Shard(damaged, thorough=True)
    redone = re.findall(r"output: \S+/sweep_blocks-\w+/(\S+)", anywhere.run("-p"))
    assert sorted(redone) == [cut.name, flipped.name, foreign.name]
    anywhere.assert_same_numbers(undisturbed(tmp_path, SMALL), "one")


def test_a_second_run_in_the_folder_is_turned_away(anywhere, tmp_path):
    (anywhere / "slow").write_text("0.2")
    first = anywhere.configure(SMALL).start()
    anywhere.await_file("results/one/plan/sweep-*", first)
    anywhere.configure({"one": study(noise={"sigma": 9})})
    assert "another run is working in this folder" in anywhere.run(ok=False)
    (anywhere / "slow").write_text("")
    assert "Report: results/one/report.html" in first.communicate()[0]
    anywhere.assert_same_numbers(undisturbed(tmp_path, SMALL), "one")


def test_a_failing_study_names_its_log_and_the_others_finish(anywhere):
    (anywhere / "broken.py").write_text(MODEL.replace("return p", "return 1 / 0 + p"))
    broken = study(model={"type": "python", "function": "broken.py:simulate"})
    said = anywhere.configure({"broken": broken, **SMALL}).run(ok=False)
    assert "Report: results/one/report.html" in said and "Traceback" not in said
    assert "ZeroDivisionError" in (anywhere / re.search(r"Log: (\S+)", said)[1]).read_text()


@contextlib.contextmanager
def small_disk(folder):
    folder.mkdir()
    mount = subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=4m", "none", folder], capture_output=True
    )
    if mount.returncode:
        pytest.skip("mounting a small disk takes root")
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def test_a_full_disk_damages_no_finished_result(anywhere):
    with small_disk(anywhere / "results"):
        anywhere.configure(SMALL).run()
        before = anywhere.stored()
        disk = os.statvfs(anywhere / "results")
        (anywhere / "results/filler").write_bytes(bytes(disk.f_bavail * disk.f_frsize - 60_000))
        anywhere.configure({"one": study(analyses=[], sweep={"points": 6000, "block": 6000})})
        assert "Traceback" not in anywhere.run(ok=False)
        for path, content in before.items():
            assert (path.parent / "previous" / path.name).read_bytes() == content
        assert not anywhere.stored()
        (anywhere / "results/filler").unlink()
        assert "Report:" in anywhere.run()
