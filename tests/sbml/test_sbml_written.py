"""The equations of SBML and PEtab models, as the Methods print them."""

from pathlib import Path

import numpy as np

from identiflow.config.study import StudySettings

EXAMPLE = Path(__file__).parents[2] / "config/phosphorylation.xml"


def test_the_methods_print_the_reactions_and_the_values_that_were_not_estimated(run_study):
    model = {"type": "sbml", "file": EXAMPLE, "outputs": {"y": "ERK_p"}, "initial": {"ERK": 2}}
    settings = {"parameters": {"k_on": 0.3}, "data": {"times": [1, 2, 3]}, "noise": {"sigma": 0.1}}
    found = run_study(settings | {"model": model, "analyses": [], "fit": {"starts": 1}})
    page = (found.folder / "report.html").read_text()
    assert page.partition("<pre>")[2].partition("</pre>")[0].splitlines() == [
        "cycle: ERK → ERK_p; rate cell * (k_on * EGF * ERK - k_off * ERK_p)",
        "In cell: ERK, ERK_p",
        "cell = 1; ERK_p(0) = 0; EGF = 1; k_off = 0.5",
        "ERK(0) = 2",
        "y = ERK_p",
    ]


def test_a_petab_problem_has_its_observables_too(shared):
    (path,) = (shared / "data/petab").glob("Boehm*/*.yaml")
    lines = StudySettings.model_validate({"petab": path}).build(np.random.default_rng(0)).equations
    assert any(line.startswith("v1_v_0: 2 STAT5A → pApA; rate cyt * BaF3_Epo") for line in lines)
    assert lines[-1].startswith("rSTAT5A_rel = (100 * pApB")
    assert lines[-1].endswith("; noise sd_rSTAT5A_rel")
