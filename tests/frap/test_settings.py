from pathlib import Path

import pytest
from pydantic import ValidationError

from identiflow.frap.settings import FrapSettings
from identiflow.frap.solver.geometry import Circle, Rectangle, SharpEdge, SoftEdge

CIRCLE = {"shape": "circle", "radius": 2}


def settings(**given):
    return FrapSettings.model_validate({"type": "frap", "bleach": CIRCLE} | given)


@pytest.mark.parametrize(
    ("bleach", "region"),
    [
        (CIRCLE, Circle(2)),
        ({"shape": "square", "size": 3}, Rectangle(3, 3)),
        ({"shape": "rectangle", "size": [3, 4]}, Rectangle(3, 4)),
        ({"shape": "rectangle", "width": 3, "height": 4}, Rectangle(3, 4)),
    ],
)
def test_regions(bleach, region):
    assert settings(bleach=bleach).bleach.region() == region


@pytest.mark.parametrize(
    ("postbleach", "profile", "files"),
    [
        (None, None, []),
        ("sharp", SharpEdge(), []),
        ({"alpha": 1, "edge": 2}, SoftEdge(1, 2, 2), []),
        ({"image": "a.tif", "pixel_size": 0.1}, None, [Path("a.tif")]),
    ],
)
def test_profiles_and_their_round_trip(postbleach, profile, files):
    frap = settings(postbleach=postbleach)
    assert (frap.profile(), frap.files()) == (profile, files)
    assert FrapSettings.model_validate_json(frap.model_dump_json()) == frap


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"bleach": {"shape": "circle", "size": 2}}, "a circle needs `radius`"),
        ({"bleach": {"shape": "square", "size": [2, 3]}}, "one number for a square"),
        ({"postbleach": "shrap"}, "expected `sharp`"),
        ({"postbleach": {"alpha": -1, "edge": 1}}, "greater than 0"),
        ({"postbleach": {"alpha": 99, "edge": 1}}, "less than or equal to 50"),
        ({"postbleach": {"alpha": 1}}, "give `alpha` and `edge`"),
        ({"postbleach": {"pixel_size": 0.1}}, "or `image`"),
        ({"postbleach": {"alpha": 1, "r_x": 1, "r_y": 2}}, "one edge radius"),
        ({"postbleach": {"alpha": 1, "edge": 1e-6}}, "one unit"),
        ({"domain": 3.9}, "as wide as the bleached region"),
        ({"cell": {"size": [10, 10], "offset": [4, 0]}}, "sticks out of the cell along x"),
        ({"cell": {"area": 5}}, "less than the bleach's"),
        ({"cell": {"offset": [1, 0]}}, "`size` and `offset`"),
        ({"cell": {"size": 20}, "kinetics": "flow"}, "open plane"),
        ({"bleach": None, "domain": 4}, "need `bleach`"),
    ],
)
def test_a_mistake_gives_one_message(given, message):
    with pytest.raises(ValidationError, match=message) as raised:
        settings(**given)
    assert raised.value.error_count() == 1
