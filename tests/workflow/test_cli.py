import csv
import io
import subprocess
import sys

import pytest

from identiflow import cli
from identiflow.config.load import load
from projects import ROOT, Project


@pytest.fixture
def launched(tmp_path, monkeypatch):
    """The configs that commands in an empty folder have handed to the workflow."""
    configs = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("identiflow.launch.launch", lambda config, *_: configs.append(config))
    return configs


def test_an_installed_wheel_runs_its_own_example_in_an_empty_folder(tmp_path):
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--target", tmp_path / "site", ROOT], check=True)
    project = Project(tmp_path / "empty", environment={"PYTHONPATH": str(tmp_path / "site")})
    project.run(command=["identiflow.cli", "init"])
    said = project.run(command=["identiflow.cli", "run", "config.yaml", "-p"])
    assert (
        str(tmp_path / "site/identiflow/bundle/scripts/job.py") in said
        and str(ROOT / "scripts") not in said
    )
    cell = project.summary("cell")
    assert not cell["fit"]["misfit"]
    assert cell["profile"]["beta1"]["lower"] < 0.08 < cell["profile"]["beta1"]["upper"]
    assert len(project.summary("two_compartment")["combinations"]) == 3


def test_help_imports_nothing_heavy():
    said = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "identiflow.cli", "--help"],
        capture_output=True,
        text=True,
    )
    assert "frap" in said.stdout
    assert not any(name in said.stderr for name in ("numpy", "pydantic", "snakemake"))


def test_init_replaces_nothing(launched, tmp_path, capsys):
    (tmp_path / "cell.csv").write_text("mine")
    assert cli.main(["init"]) == 1 and "cell.csv is here already" in capsys.readouterr().err
    assert (tmp_path / "cell.csv").read_text() == "mine" and not (tmp_path / "config.yaml").exists()


def write_cell(path, header="time,cell", rate=0.7):
    path.parent.mkdir(exist_ok=True)
    values = [2, 2, 2, *(2 - 1.6 * rate**i for i in range(20))]
    path.write_text(header + "".join(f"\n{i - 3},{v}" for i, v in enumerate(values)))


def test_frap_gives_other_data_another_name_and_the_same_data_theirs(launched, tmp_path):
    for day in ("mon", "tue", "other/tue", "mon", "tue"):
        (tmp_path / "other").mkdir(exist_ok=True)
        write_cell(tmp_path / day / "Results.csv")
        cli.main(["frap", f"{day}/Results.csv"])
    names = ["Results", "tue-Results", "tue-Results-2", "Results", "tue-Results"]
    assert [path.stem for path in launched] == names
    assert [next(iter(load([path]).studies)) for path in launched] == names
    assert load(launched[2:3]).studies[names[2]].data.paths()[0].parts[-3] == "other"


def test_frap_writes_what_it_took_each_column_to_be(launched, tmp_path):
    rows = (f"{i - 3},50,{900 - 700 * 0.7 ** (i - 3) * (i > 2)},{800 - i}" for i in range(30))
    (tmp_path / "a.csv").write_text("\n".join(["t,background,bleach,reference", *rows]))
    cli.main(["frap", "a.csv"])
    data = load(launched).studies["a"].data
    assert (data.time, data.signal) == ("t", "bleach")
    assert (data.reference, data.background) == ("reference", "background")


def test_frap_writes_the_cell_and_the_duration_of_the_bleach(launched, tmp_path):
    write_cell(tmp_path / "a.csv")
    options = "--size 8 16 --duration 0.5 --cell 16 --cell-offset 4 0 --by 10"
    cli.main(["frap", "a.csv", *options.split()])
    config = load(launched)
    model = config.studies["a"].model
    assert (model.cell.size, model.cell.offset, model.bleach.duration) == ((16, 16), (4, 0), 0.5)
    assert config.studies["a"].section("recovery") == {"by": 10}
    assert config.points_per_job == "auto"


def test_frap_leaves_no_config_after_a_fault_in_the_data(launched, tmp_path):
    (tmp_path / "a.csv").write_text("time,cell\n0,1\n")
    assert cli.main(["frap", "a.csv"]) == 1 and not [*tmp_path.glob("*.yaml")]


@pytest.mark.parametrize(
    "words",
    [
        "--samples s.csv --cores 1",
        "--cores 1 --samples s.csv",
        "a.csv --cores 1",
        "--cores 1 a.csv",
    ],
)
def test_the_value_of_an_option_for_snakemake_is_no_file(launched, tmp_path, monkeypatch, words):
    write_cell(tmp_path / "a.csv")
    (tmp_path / "s.csv").write_text("file\na.csv\n")
    monkeypatch.setattr("identiflow.launch.launch", lambda *given: launched.append(given[2]))
    assert cli.main(["frap", *words.split()]) == 0 and launched == [["--cores", "1"]]


def test_frap_writes_its_config_and_never_replaces_an_edited_one(launched, tmp_path):
    write_cell(tmp_path / "1e3.csv", "time,1e3")
    command = ["frap", "1e3.csv", "--signal", "1e3", "--frame-interval", "1e-5"]
    for radius in ("2", "3"):
        cli.main([*command, "--radius", radius])
    study = load(launched[1:]).studies["1e3"]
    assert launched[0] == launched[1] and study.model.bleach.radius == 3
    assert (study.data.signal, study.data.frame_interval) == ("1e3", 1e-5)
    edited = launched[0].read_text() + "seed: 2\n"
    launched[0].write_text(edited)
    cli.main([*command, "--size", "2", "5"])
    assert launched[0].read_text() == edited
    assert load(launched[2:]).studies["1e3"].model.bleach.height == 5


def test_curve_prints_what_will_be_fitted_with_names_as_text(launched, tmp_path, capsys):
    values = [2, 2, 2, *(2 - 1.6 * 0.7**i for i in range(20))]
    rows = "".join(f"{i - 3},{v},{v}\n" for i, v in enumerate(values))
    (tmp_path / "cells.csv").write_text(f"time,=1+1,b\n{rows}")
    assert cli.main(["curve", "cells.csv", "--signal", "all"]) == 0
    header, *printed = csv.reader(io.StringIO(capsys.readouterr().out))
    assert header == ["curve", "time", "intensity"] and printed[0] == [
        "'=1+1",
        "0.0",
        "0.19999999999999996",
    ]
    assert [float(row[2]) for row in printed if row[0] == "b"] == pytest.approx(
        [v / 2 for v in values[3:]]
    )


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["run", "gone.yaml"], "there is no config 'gone.yaml'"),
        (["curve", "gone.csv"], "gone.csv"),
        (["frap", "a.csv", "--radius", "-1"], "radius: should be greater than 0"),
    ],
)
def test_a_wrong_command_gets_one_line(command, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert cli.main(command) == 1
    said = capsys.readouterr().err
    assert message in said and said.count("\n") == 1


def test_a_table_named_after_an_option_is_not_dropped(launched, tmp_path):
    write_cell(tmp_path / "a.csv")
    write_cell(tmp_path / "b.csv", rate=0.6)
    cli.main(["frap", "a.csv", "--radius", "2", "b.csv"])
    assert [path.name for path in load(launched).studies["a"].data.paths()] == ["a.csv", "b.csv"]


@pytest.mark.parametrize(
    ("word", "message"),
    [("profiles", "did you mean 'profile'?"), ("--raduis", "unrecognized arguments: --raduis")],
)
def test_a_mistyped_stage_or_option_gets_one_line(word, message, tmp_path):
    (tmp_path / "my.yaml").touch()
    command = [sys.executable, "-m", "identiflow.cli", "run", "my.yaml", word]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode and message in done.stderr and done.stderr.count("\n") == 1
