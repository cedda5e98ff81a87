"""The architecture page's new analysis is one folder, one rule file and one line."""

import re
import shutil

from projects import ROOT, Project, study


def test_the_architecture_pages_analysis_runs(tmp_path):
    root = tmp_path / "checkout"
    for name in ("workflow", "scripts", "profiles", "envs"):
        shutil.copytree(ROOT / name, root / name)
    shutil.copy(ROOT / "Snakefile", root)
    page = (ROOT / "docs/architecture.md").read_text()
    added = dict(re.findall(r"^```\w+\n# (workflow/\S+)\n(.*?)^```", page, re.M | re.S))
    assert {path.rpartition("/")[0] for path in added} == {
        "workflow/identiflow/analyses/worst",
        "workflow/rules",
    }
    for path, text in added.items():
        (root / path).parent.mkdir(exist_ok=True)
        (root / path).write_text(text)
    catalogue, last = (
        root / "workflow/identiflow/catalogue.py",
        '    "identiflow.analyses.groups",\n',
    )
    catalogue.write_text(
        catalogue.read_text().replace(last, f'{last}"identiflow.analyses.worst",\n')
    )

    project = Project(tmp_path / "project").configure(
        {"one": study(analyses=["worst"], sweep=False)}
    )
    assert "The largest residual is" in project.snakemake("-c2", root=root)
    assert 0.01 < project.summary("one")["worst"]["residual"] < 0.1
    assert project.redone("-R", "worst", root=root) == {"one": {"worst", "report"}}
