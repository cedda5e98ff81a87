"""The manual's examples work as they are written."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from identiflow.config.load import load
from projects import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FRAP = "model: {type: frap, bleach: {shape: circle, radius: 2}}\ndata: {times: [0, 1, 2]}\n"
ODE = "type: ode\nequations: {x: -x}\ninitial: {x: 1}\noutputs: {y: x}\n"


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def named_files(page):
    """A block that opens with `# name.ext` is that file."""
    found = (re.fullmatch(r"# (\w+\.\w+)\n(.*)", text, re.DOTALL) for _, text in blocks(page))
    return {match[1]: match[2] for match in found if match}


def nested(key, text):
    return f"{key}:\n" + "".join(f"  {line}\n" for line in text.splitlines())


def yaml_blocks(whole):
    return [
        pytest.param(page, text, id=f"{page.stem}-{i}")
        for page in PAGES
        for i, (kind, text) in enumerate(blocks(page))
        if kind == "yaml" and text.startswith("studies:") == whole and not text.startswith("#")
    ]


@pytest.mark.parametrize("names", [("tutorial", "python"), ("first-model",)], ids="+".join)
def test_a_tutorial_runs_and_says_what_it_quotes(names, tmp_path):
    pages, said = [ROOT / f"docs/{name}.md" for name in names], ""
    for name, text in named_files(pages[0]).items():
        (tmp_path / name).write_text(text)
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    for kind, text in (block for page in pages for block in blocks(page)):
        if program := {"sh": ["bash", "-ec"], "python": [sys.executable, "-c"]}.get(kind):
            options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "text": True}
            said += subprocess.check_output([*program, text], **options)
        elif kind == "text" and not text.startswith(("#", "identiflow")):
            # The last digit of a limit may differ between processors.
            assert re.sub(r"\d+", "0", text) in re.sub(r"\d+", "0", said)
    assert "Warning" not in said


@pytest.mark.parametrize(("page", "text"), yaml_blocks(whole=True))
def test_a_whole_config_runs_to_a_sound_fit(page, text, run_study, tmp_path, request):
    text = text.replace("config/", f"{ROOT}/config/")
    if "petab:" in text:
        text = text.replace("petab: ", f"petab: {request.getfixturevalue('shared')}/data/petab/")
    (tmp_path / "my.yaml").write_text(text)
    for name, study in load([tmp_path / "my.yaml"]).studies.items():
        summary = run_study(study, name, named_files(page)).summary
        for curve in summary.get("curves", {name: summary}).values():
            assert curve["profile"] and not curve["fit"]["misfit"]


@pytest.mark.parametrize(("page", "text"), yaml_blocks(whole=False))
def test_a_fragment_of_a_config_is_valid(page, text, tmp_path):
    if text.startswith("inputs:"):
        text = nested("model", ODE + text) + "data: {times: [0, 1]}"
    else:
        text = FRAP + text
    (tmp_path / "my.yaml").write_text(nested("studies", nested("one", text)))
    assert load([tmp_path / "my.yaml"]).studies["one"]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (file or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    assert [
        page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()
    ] == []


def test_the_conda_environment_has_the_packages_requirements():
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    listed = re.findall(r"- (\S+>=\S+)", (ROOT / "envs/identiflow.yaml").read_text())
    names = {"dask-core": "dask[array]", "matplotlib-base": "matplotlib"}
    for conda, pip in names.items():
        listed = [one.replace(conda, pip) for one in listed]
    assert sorted(listed) == sorted(wanted)
