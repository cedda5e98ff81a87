"""`identiflow structure`."""

import json
import re

import pytest
import yaml

from identiflow import cli
from projects import ROOT

DECAY = {"type": "ode", "equations": {"x": "-k*x"}, "outputs": {"y": "s*x"}}


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Gives the exit status, and all that was printed."""
    monkeypatch.chdir(tmp_path)

    def run(text=None, **studies):
        (tmp_path / "my.yaml").write_text(text or yaml.safe_dump({"studies": studies}))
        return cli.main(["structure", "my.yaml"]), "".join(capsys.readouterr())

    return run


def structure(folder):
    return json.loads((folder / "summary.json").read_text())["structure"]


def test_the_manuals_example(command, tmp_path):
    page = (ROOT / "docs/structure.md").read_text()
    config, quoted = re.findall(r"^```\w+\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    status, said = command(config)
    assert status == 0 and quoted in said
    found = structure(tmp_path / "results/oral")
    assert (found["exact"], found["rank"], found["unidentifiable"]) == (True, 3, ["F", "CL", "V"])


def test_the_data_need_not_exist_and_their_covariates_are_known(command, tmp_path):
    data = {"file": "not_yet.csv", "curve": "id", "covariates": ["dose"]}
    inhibited = {"type": "formula", "variable": "s", "outputs": {"v": "V*s/(K*(1 + dose/Ki) + s)"}}
    status, _ = command(
        pk={"model": DECAY | {"initial": {"x": "dose"}}, "data": data, "shared": ["k"]},
        enzyme={"model": inhibited, "data": data, "parameters": {"V": 1, "K": None, "Ki": 2}},
    )
    assert status == 0
    assert [structure(tmp_path / "results" / name)["rank"] for name in ("pk", "enzyme")] == [2, 3]


def test_what_concerns_only_the_data_is_passed_over(command, tmp_path):
    study = {
        "model": DECAY | {"equations": {"x": "u - k*x"}, "inputs": ["u"]},
        "parameters": {"k": 1, "s": 1, "sigma": {"bounds": [0.1, 1]}},
        "variants": {"slow": {"parameters": {"k": {"value": 0, "fixed": True}}}},
    }
    command(s=study)
    found = structure(tmp_path / "results/s")
    assert (found["rank"], found["parameters"]) == (3, ["k", "s", "x_0"])


def test_the_results_of_a_run_are_left_alone(command, tmp_path):
    (tmp_path / "results/s/plan").mkdir(parents=True)
    (tmp_path / "results/s/summary.json").write_text("{}")
    _, said = command(s={"model": DECAY})
    assert "x_0 is for x" in said
    assert (tmp_path / "results/s/summary.json").read_text() == "{}"
    assert structure(tmp_path / "results/s/structure")["combinations"] == ["s*x_0"]


def test_a_model_without_equations_is_named(command):
    python = {"model": {"type": "python", "file": "model.py"}}
    status, said = command(s={"model": DECAY}, own=python)
    assert status == 0 and "Left out 'own'" in said
    status, said = command(own=python)
    assert status == 1 and "not written as equations" in said


def test_a_petab_problem_counts_what_was_measured(command, shared, tmp_path):
    """Perelson et al. (1996) estimate the clearance of virus and the death of cells."""
    problem = shared / "data/petab/Perelson_Science1996/Perelson_Science1996.yaml"
    command(hiv={"petab": str(problem)})
    found = structure(tmp_path / "results/hiv")
    assert (found["exact"], found["rank"], sorted(found["parameters"])) == (True, 2, ["c", "delta"])
