"""A change redoes what depends on it, and nothing else."""

import json
import os
import shutil
import sys

import pytest
import xarray

import identiflow
from projects import DATA, MODEL, ROOT, Project, study

pytestmark = pytest.mark.xdist_group("reruns")

EVERYTHING = {"prepare", "sweep", "fit", "profile", "fisher", "advice", "report"}


def studies(**changes):
    other = study(analyses=[], data={"times": [0, 1, 2, 4]})
    return {"one": study(**changes), "other": other}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("finished")).configure(studies())
    project.said = project.run()
    return project


@pytest.fixture
def project(finished, tmp_path):
    return finished.copy(tmp_path / "copy")


def test_a_run_shows_progress_and_ends_with_verdicts_costs_and_the_report(finished):
    assert "jobs done" in finished.said and "Cost: sweep" in finished.said
    assert "Report: results/one/report.html" in finished.said
    assert finished.summary("one")["profile"]["k"]["verdict"] == "identifiable"
    assert not list((finished / "results").glob("*/shards/**/*.*"))


def test_datasets_have_named_dimensions_units_and_provenance(finished):
    results = identiflow.open_results(finished / "results/one")
    assert results.keys() == {"sweep", "fit", "profile", "fisher", "advice"}
    for stage, dataset in results.items():
        assert dataset.attrs["format"] == 1 and dataset.attrs["stage"] == stage
        assert "prepare" in json.loads(dataset.attrs["upstream"])
        for variable in dataset.data_vars.values():
            assert variable.dims[0] == "curve" and variable.attrs["long_name"]
            assert variable.dtype.kind != "f" or variable.attrs["units"]
    assert results["profile"].path.dims == ("curve", "quantity", "point", "parameter")
    lower = results["profile"].lower.sel(quantity="k").item()
    assert lower == finished.summary("one")["profile"]["k"]["lower"]


def test_a_dry_run_lists_every_job_but_writes_no_result_and_calls_no_model(tmp_path):
    project = Project(tmp_path).configure({"one": study(profile={"points": 7})}, points_per_job=1)
    (project / "model.py").write_text("open('called', 'w')\n" + MODEL)
    jobs = project.planned()
    assert (jobs["one", "profile_points"], jobs["one", "fit_starts"]) == (14, 2)
    assert not (project / "results").exists() and not (project / "called").exists()


def test_nothing_is_redone_for_a_move_packing_resources_dates_or_a_new_study(project):
    project.configure(studies() | {"new": study()}, points_per_job=1, resources={"runtime": 5})
    (project / "data.csv").touch()
    shutil.rmtree(project / ".snakemake")
    for age, name in enumerate(["report.html", "fisher.nc", "profile.nc", "fit.nc", "sweep.nc"]):
        os.utime(project / "results/one" / name, (1000 * age, 1000 * age))
    assert project.redone() == {"new": EVERYTHING}
    assert {name for name, _ in project.planned()} == {"new"}


@pytest.mark.parametrize(
    ("changes", "stages"),
    [
        ({"profile": {"points": 4}}, {"profile", "fisher", "advice", "report"}),
        ({"fit": {"starts": 3}}, {"fit", "profile", "fisher", "advice", "report"}),
        ({"analyses": ["profile"]}, {"report"}),
        ({"noise": {"sigma": 0.06}}, EVERYTHING),
    ],
)
def test_a_setting_redoes_its_stage_and_what_follows_in_that_study(project, changes, stages):
    shutil.rmtree(project / ".snakemake")
    assert project.configure(studies(**changes)).redone() == {"one": stages}


def test_a_file_redoes_the_studies_that_read_it(project):
    (project / "data.csv").write_text(DATA.replace("6.03", "6.04"))
    assert project.redone() == {"one": EVERYTHING}
    (project / "model.py").write_text(MODEL + "\n# edited\n")
    assert project.redone().keys() == {"one", "other"}


def test_numerical_code_redoes_the_stages_that_use_it(project, tmp_path):
    root = tmp_path / "checkout"
    for name in ("workflow", "scripts", "profiles", "envs"):
        shutil.copytree(ROOT / name, root / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "Snakefile", root)
    for module in ("frap/solver/kernel.py", "methods/profile/holding.py"):
        with (root / "workflow/identiflow" / module).open("a") as source:
            source.write("EDITED = 1\n")
    with (root / "workflow/identiflow/methods/optimise.py").open("a") as source:
        source.write("# a comment changes no number\n")
    redone = project.redone(root=root)
    assert redone["one"] == {"profile", "fisher", "advice", "report"}
    assert redone.get("other", set()) <= {"report"}


def test_a_new_version_of_a_numerical_library_redoes_everything(project):
    (project / "site/scipy-99.dist-info").mkdir(parents=True)
    (project / "site/scipy-99.dist-info/METADATA").write_text("Name: scipy\nVersion: 99\n")
    project.environment["PYTHONPATH"] = str(project / "site")
    assert project.redone()["one"] == EVERYTHING


def test_a_copy_runs_its_own_model(project, finished):
    (project / "model.py").write_text(MODEL.replace('-p["k"]', '-2 * p["k"]'))
    project.configure({"one": study(analyses=[])}).run()
    rates = [one.summary("one")["fit"]["parameters"]["k"] for one in (project, finished)]
    assert 2 * rates[0] == pytest.approx(rates[1], rel=1e-3)


def test_no_run_deletes_a_result_or_a_users_file_but_clean_does(project):
    (project / "results/one/figures/mine.png").write_text("mine")
    summaries = [(project / "results/one/summary.json").read_text()]
    for sigma in (0.1, 0.2):
        said = project.configure({"one": study(analyses=[], noise={"sigma": sigma})}).run()
        assert "Moved aside to results/one/previous: " in said and "figures, f" in said
        summaries.append((project / "results/one/summary.json").read_text())
    kept = [path.read_text() for path in (project / "results/one").rglob("summary.json")]
    assert sorted(kept) == sorted(summaries) and [*project.folder.rglob("mine.png")]
    assert "Would delete" in project.run(command=["identiflow.cli", "clean", "-n"])
    assert (project / "results/one/previous").exists()
    assert "Deleted results/one/previous" in project.run(command=["identiflow.cli", "clean"])
    assert [p.read_text() for p in (project / "results/one").rglob("summary.json")] == summaries[2:]


def test_a_run_leaves_no_pickle_and_no_other_workflows_lock_is_touched(project):
    lock = project / ".snakemake/locks/0.output.lock"
    lock.parent.mkdir(exist_ok=True)
    lock.write_text("theirs.txt\n")
    project.run("-R", "report")
    assert lock.read_text() == "theirs.txt\n"
    made = (path for path in project.folder.rglob("*") if path.is_file())
    assert not [path for path in made if path.read_bytes()[:2] in (b"\x80\x04", b"\x80\x05")]
    assert not [*project.folder.glob(".snakemake/identiflow/*")]


def test_forcing_a_stage_redoes_it_and_what_follows(project):
    assert project.redone("--forcerun", "profile") == {
        "one": {"profile", "fisher", "advice", "report"}
    }
    assert project.planned("profile", "--forcerun", "profile")["one", "profile_points"] > 0


def test_a_partial_run_retires_the_later_results_and_going_back_restores_them(project, finished):
    project.configure(studies(noise={"sigma": 0.5})).run("fit")
    assert {p.name for p in (project / "results/one").glob("*.*")} == {"sweep.nc", "fit.nc"}
    kept = project / "results/one/previous/summary.json"
    assert json.loads(kept.read_text()) == finished.summary("one")
    project.configure(studies(), points_per_job=5).run()
    project.assert_same_numbers(finished, "one")


def test_another_runs_dataset_is_refused(project):
    shutil.copy(project / "results/other/fit.nc", project / "results/one/fit.nc")
    assert "was not made under the current plan" in project.run("-R", "profile", ok=False)


def test_a_wrong_config_gives_one_message_and_loses_nothing(project):
    before = project.stored()
    project.configure(studies(parameters={"a": {"value": 2, "bounds": [3, 4]}, "b": 1, "k": 1}))
    for said in (project.run(ok=False), project.snakemake("-c1", ok=False)):
        assert said.strip().endswith("parameter 'a': the value 2 is outside its bounds [3, 4]")
        assert "Traceback" not in said and "File " not in said
    assert project.stored() == before


def test_a_file_of_a_later_format_is_refused_by_name(project):
    path = project / "results/one/fit.nc"
    xarray.load_dataset(path).assign_attrs(format=2).to_netcdf(path)
    with pytest.raises(identiflow.InputError, match="has format 2"):
        identiflow.open_results(path.parent)


def test_snakemakes_own_report_is_made(project):
    project.snakemake("--report", "all.html")
    assert "report.html" in (project / "all.html").read_text()


def test_another_workflow_imports_this_one_as_a_module(project):
    (project / "Snakefile").write_text(
        f"""
configfile: "my.yaml"
module identiflow:
    snakefile: {str(ROOT / "Snakefile")!r}
    config: config
use rule * from identiflow as idf_*
rule mine:
    input: rules.idf_all.input
    output: "mine.json"
    default_target: True
    shell: "cp results/new/summary.json {{output}}"
"""
    )
    project.configure({"new": study(analyses=[])}).run(command=["snakemake", "-c2"])
    found = json.loads((project / "mine.json").read_text())["fit"]["parameters"]
    assert found == pytest.approx(project.summary("one")["fit"]["parameters"], rel=1e-4)


def test_a_study_run_as_one_job_gives_the_numbers_of_its_separate_jobs(tmp_path):
    model = {"type": "frap", "bleach": {"shape": "circle", "radius": 2}, "postbleach": "sharp"}
    model["kinetics"] = "diffusion"
    data = {"times": {"stop": 20, "step": 0.5}, "add_noise": True}
    studies = {"one": study(model=model, parameters={}, data=data, analyses=["profile"])}
    whole = Project(tmp_path / "whole").configure(studies)
    assert "rule run_study" in whole.run("-n") and whole.planned()["one", "profile_points"]
    whole.run()
    assert whole.redone("--forcerun", "profile") == {"one": {"profile", "advice", "report"}}
    assert not whole.configure(studies, points_per_job=1).planned()
    separate = Project(tmp_path / "separate").configure(studies, points_per_job=13)
    separate.run()
    whole.assert_same_numbers(separate, "one")


def test_a_study_runs_in_its_own_environment(project):
    python = project / "special/bin/python"
    python.parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\nexport SPECIAL=1\nexec {sys.executable} "$@"\n')
    python.chmod(0o755)
    (project / "needy.py").write_text(f"import os\nos.environ['SPECIAL']\n{MODEL}")
    model = {"type": "python", "function": "needy.py:simulate"}
    needy = study(model=model, sweep=False, resources={"environment": "special"})
    project.configure(studies() | {"needy": needy}).run("fit")
    assert (project / "results/needy/fit.nc").exists()
