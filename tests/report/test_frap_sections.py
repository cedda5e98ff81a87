import re

import numpy as np
import pytest
import tifffile
from scipy.special import erf


@pytest.fixture(scope="module")
def results(run_study, tmp_path_factory):
    """A study whose bleach is a noiseless image of eq. 13, with alpha 0.4 and radii 2 and 3."""
    x = np.arange(-20, 20.1, 0.5)
    across, down = (erf((x + 5) / r) - erf((x - 5) / r) for r in (2, 3))
    image = tmp_path_factory.mktemp("image") / "spot.tif"
    tifffile.imwrite(image, np.exp(-0.4 * np.outer(down, across)).astype("float32"))
    model = {"type": "frap", "bleach": {"shape": "square", "size": 10}}
    return run_study(
        {
            "model": model | {"postbleach": {"image": str(image), "pixel_size": 0.5}},
            "data": {"times": {"stop": 100, "step": 5}},
            "sweep": False,
            "fit": {"starts": 1},
            "analyses": ["structure"],
        }
    )


def test_the_page_shows_the_fit_to_the_image(results):
    page = (results.folder / "report.html").read_text(encoding="utf-8")
    found = re.findall(r">(?:alpha|r_x|r_y) \([^<]*</td><td[^>]*>([^<]*)", page)
    assert [float(value) for value in found] == pytest.approx([0.4, 2, 3], rel=0.01)
    assert "<image" in (results.folder / "figures/postbleach.svg").read_text(encoding="utf-8")


def test_the_algebra_comes_with_its_caveat(results):
    summary = results.summary
    result, page = (
        summary["structure"],
        (results.folder / "report.html").read_text(encoding="utf-8"),
    )
    assert result["identifiable"] == "globally"
    assert result["equation"] in page and result["caveat"] in page
    said = " ".join(summary["answer"])
    assert "in space would determine D, k_off and k_on*. That says nothing" in said
