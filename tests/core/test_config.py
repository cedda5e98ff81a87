import subprocess
import sys

import pytest

from identiflow.config.load import load
from identiflow.engine.scheduler import Scheduler
from identiflow.errors import InputError
from projects import ROOT

GOOD = """\
seed: 3
studies:
  NO:
    model: {type: frap, kinetics: diffusion, bleach: {shape: circle, radius: 2}}
    parameters:
      D: {value: 1e0, bounds: [1e-3, 1E+2]}
    data: {times: {start: 0, stop: 10, step: 1}}
    noise: {sigma: .02}
"""


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def planned(text, tmp_path):
    (tmp_path / "my.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return Scheduler(load(["my.yaml"])).schedule().studies["NO"].plan


@pytest.mark.parametrize(
    "saved",
    [
        GOOD.replace("\n", "\r\n").encode(),
        GOOD.encode("utf-8-sig"),
        GOOD.encode("utf-16"),
        GOOD + "    fit:\n      # starts: 50\n",
        GOOD.replace("1e0", "'1'").replace(".02", "2e-2") + "    profile: {points: 21}  # µ\n",
    ],
)
def test_a_config_saved_or_spelled_another_way_has_the_same_keys(saved, tmp_path):
    assert planned(saved, tmp_path).stages == planned(GOOD, tmp_path).stages


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("noise:", "nosie:", "studies.NO: unknown key 'nosie'; did you mean 'noise'?"),
        ("seed: 3", "seed: 3\nseed: 4", "line 2: the key 'seed' is given twice"),
        ("    data", "\tdata", "indent with spaces"),
        ("type: frap", "type: FRAP2", "did you mean 'frap'?"),
        ("diffusion", "one site", "did you mean 'one_site'?"),
        ("radius: 2", "radius: -2", "bleach.radius: should be greater than 0"),
        ("value: 1e0", "value: 1000", "the value 1000 is outside its bounds [0.001, 100]"),
        ("value: 1e0", "value: true", "expected a number"),
        ("[1e-3, 1E+2]", "[100, 1]", "the lower bound must be below the upper"),
        ("[1e-3, 1E+2]", "[-1, 3]", "'D' must lie between 0"),
        ("      D:", "      d:", "no parameter 'd'; did you mean 'D'?"),
        (".02}", "loud}", "or the word `estimated`"),
        ("{times: {start: 0, stop: 10, step: 1}}", "{file: gone.csv}", "gone.csv"),
        ("    noise", "    analyses: [profiles]\n    noise", "did you mean 'profile'?"),
        ("    noise", "    profile: {parameters: [E]}\n    noise", "'E' is not free or derived"),
        ("    noise", "    sweep: {grid: {D: [1, 200]}}\n    noise", "outside its bounds"),
        ("    noise", "    sweep: {points: 1e9}\n    noise", "past the limit of 100,000,000"),
        ("{sigma: .02}", "0.02", "noise: expected a section with keys such as distribution,"),
        ("{times: {start: 0, stop: 10, step: 1}}", "cell.csv", "write `{file: …}` for a file"),
        ("seed: 3", "model: {type: frap}", "a study goes under `studies`"),
        ("1E+2", ".inf", "expected a finite number"),
        ("step: 1}", "step: 1}, time_unit: min", "simulated FRAP times are in seconds"),
        ("  NO:", "  ../up:", "cannot name a folder"),
    ],
)
def test_a_wrong_config_names_its_fault(old, new, message, tmp_path):
    with pytest.raises(InputError) as raised:
        planned(GOOD.replace(old, new), tmp_path)
    assert message in str(raised.value) and "\n" not in str(raised.value)


def test_too_many_jobs_are_refused_with_the_remedy(tmp_path):
    text = f"points_per_job: 1\n{GOOD}    sweep: {{points: 1e6, block: 1}}\n"
    with pytest.raises(InputError, match=r"limit is 100,000; set points_per_job to \d+ or more"):
        planned(text, tmp_path)


def test_the_reference_page_and_the_schema_are_current():
    check = subprocess.run([sys.executable, ROOT / "scripts/reference.py", "--check"])
    assert check.returncode == 0, "run `make docs`"


def test_a_path_may_start_at_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    data = "{file: [~/a.csv, ~b.csv]}"
    (tmp_path / "my.yaml").write_text(GOOD.replace("{times: {start: 0, stop: 10, step: 1}}", data))
    paths = load(["my.yaml"]).studies["NO"].data.paths()
    assert [*map(str, paths)] == [str(tmp_path / "a.csv"), "~b.csv"]


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ALIASES, "with its aliases written out"),
        ("studies: &a [*a]", "within its own anchor"),
        ("studies: " + "[" * 3000 + "]" * 3000, "nested more than 50 deep"),
        ("seed: " + "9" * 5000, "more than 100 digits"),
    ],
    ids=["aliases", "loop", "deep", "digits"],
)
def test_a_config_past_a_limit_is_refused_in_one_line(tmp_path, text, message):
    (tmp_path / "c.yaml").write_text(text)
    with pytest.raises(InputError, match=message) as refusal:
        load([tmp_path / "c.yaml"])
    assert "\n" not in str(refusal.value)
