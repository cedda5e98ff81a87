import csv
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest

from cell_studies import DIFFUSION, QUICK, TIMES, soumpasis, write_curve

MUTANT = "=<b>$mutant$</b>"
DAYS = {"Mon": 0.7, "Tue": 1.0, "Wed": 1.4}


@pytest.fixture(scope="module")
def study(tmp_path_factory, run):
    """D is 1 and 3 in the two groups, apart from the days' effects. One more cell is activated."""
    rng, rows = np.random.default_rng(0), [["file", "group", "day"]]
    with chdir(tmp_path_factory.mktemp("cells")):
        for group, typical in (("wild type", 1.0), (MUTANT, 3.0)):
            for day, effect in [*DAYS.items()] * 2:
                rows.append([f"cell{len(rows)}.csv", group, day])
                write_curve(rows[-1][0], soumpasis(typical * effect * rng.lognormal(0, 0.05)), rng)
        write_curve("bright.csv", 1 + np.exp(-TIMES), rng)
        with Path("sheet.csv").open("w", newline="") as sheet:
            csv.writer(sheet).writerows([*rows, ["bright.csv", MUTANT, "Mon"]])
        model = DIFFUSION | {"fading": False}
        return run(
            {"model": model, "data": {"samples": Path("sheet.csv").resolve()}, "shared": "D"}
            | QUICK
        )


def test_typical_values_include_the_days_and_the_contrast_cancels_them(study):
    summary, _ = study
    typical = summary["groups"]["wild type"]["quantities"]["D"]
    assert 0.3 < typical["lower"] < 0.6 and 1.7 < typical["upper"] < 3
    ratio = next(c for c in summary["contrasts"] if c["quantity"] == "D")
    assert (ratio["group"], ratio["versus"], ratio["paired"]) == (MUTANT, "wild type", True)
    assert 2.2 < ratio["lower"] < 3 < ratio["upper"] < 4


def test_cells_that_differ_are_not_said_to_share(study):
    summary, _ = study
    assert all(group["sharing"]["rejected"] for group in summary["joint"]["groups"].values())
    assert "plainly do not share D" in " ".join(summary["answer"][:5])


def test_the_table_and_the_dataset_hold_the_summary(study):
    summary, results = study
    with (results.folder / "curves.csv").open(newline="", encoding="utf-8") as file:
        rows = {row["curve"]: row for row in csv.DictReader(file)}
    assert rows["bright"]["status"] == "set aside" and rows["bright"]["group"] == f"'{MUTANT}"
    dataset = results["curves"]
    assert list(dataset.curve) == list(summary["curves"]) == list(rows)[:-1]
    for name, curve in summary["curves"].items():
        cell = dataset.sel(curve=name, quantity="D")
        assert float(rows[name]["D_lower"]) == cell["lower"] == curve["profile"]["D"]["lower"]
        assert float((cell.intensity - cell.fitted).std()) == pytest.approx(0.01, rel=0.3)


def test_the_page_shows_every_fit_and_keeps_names_as_text(study):
    page = (study[1].folder / "report.html").read_text(encoding="utf-8")
    assert page.count("<svg role=") == 12 and "bright" in page
    assert MUTANT not in page and "=&lt;b&gt;$mutant$" in page
