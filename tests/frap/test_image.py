"""The post-bleach fit, on simulated images whose profile is known and on public ones."""

import numpy as np
import pytest
import tifffile
from scipy import ndimage, special

from identiflow.errors import InputError
from identiflow.frap.movies.selection import Selection
from identiflow.frap.postbleach.image import fit_postbleach
from identiflow.frap.solver.geometry import Circle, Rectangle
from identiflow.frap.solver.hole import spread

PIXEL = 0.25
Y, X = np.indices((120, 150)) * PIXEL
DX, DY = X - 21.3, Y - 13.9
CELL = special.expit(3 * (12 - np.hypot(X - 19, Y - 15)))


def round_spot(alpha=0.4, edge=1.0):
    return np.exp(-4 * alpha * special.chndtr(8 / edge**2, 2, 2 * (DX**2 + DY**2) / edge**2))


@pytest.fixture
def save(tmp_path):
    def write(photons, seed=0, **options):
        counts = np.random.default_rng(seed).poisson(photons).astype(np.uint16)
        tifffile.imwrite(tmp_path / "image.tif", counts, **{"photometric": "minisblack"} | options)
        return tmp_path / "image.tif"

    return write


def test_a_cameras_offset_hardly_changes_the_spread_of_the_hole(save):
    lost = 1 - round_spot(0.6)
    fit = fit_postbleach(save(500 + 1000 * round_spot(0.6)), PIXEL, Circle(2))
    truth = lost.sum() / lost[np.hypot(DX, DY) < 2].sum()
    assert spread(Circle(2), fit.profile) == pytest.approx(truth, rel=0.07)


def test_a_rectangle_on_a_sloping_background(save):
    across = special.erf((DX + 5) / 2.8) - special.erf((DX - 5) / 2.8)
    down = special.erf((DY + 3) / 1.6) - special.erf((DY - 3) / 1.6)
    path = save((100 + X) * np.exp(-1.25 * across * down))
    fit = fit_postbleach(path, PIXEL, Rectangle(10, 6))
    found = [fit.alpha, fit.r_x, fit.r_y, *fit.centre]
    errors = [fit.alpha_error, fit.r_x_error, fit.r_y_error, *fit.centre_error]
    truth = np.array([1.25, 2.8, 1.6, 21.3, 13.9])
    np.testing.assert_allclose(found, truth, rtol=0.03)
    assert np.all(abs(found - truth) < 4 * np.array(errors))
    assert abs(fit.along_x.measured - fit.along_x.fitted).max() < 0.15


def test_standard_errors_match_the_scatter(save):
    photons = 40 * round_spot()
    fits = [fit_postbleach(save(photons, seed), PIXEL, Circle(2)) for seed in range(40)]
    scores = [[(f.alpha - 0.4) / f.alpha_error, (f.r_x - 1) / f.r_x_error] for f in fits]
    np.testing.assert_allclose(np.sqrt(np.mean(np.square(scores), axis=0)), 1, atol=0.3)


def test_the_dark_around_a_cell_is_not_the_spot(save):
    fit = fit_postbleach(save(2 + 500 * CELL * round_spot()), PIXEL, Circle(2))
    np.testing.assert_allclose([fit.alpha, fit.r_x, *fit.centre], [0.4, 1, 21.3, 13.9], rtol=0.04)


@pytest.mark.parametrize("before", [0, 1, 4])
def test_the_frame_is_found_and_earlier_ones_flatten_the_cell(save, before):
    texture = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=X.shape), 6)
    cell = 800 * CELL * np.exp((0.2 if before else 0) * texture / texture.std())
    after = [0.95**n * cell * round_spot(0.4 / (1 + n), 1 + n / 2) for n in range(5)]
    path = save([cell] * before + after)
    fit = fit_postbleach(path, PIXEL, Circle(2))
    assert fit.frame == before + 1
    np.testing.assert_allclose([fit.alpha, fit.r_x], [0.4, 1], rtol=0.04)
    assert fit_postbleach(path, PIXEL, Circle(2), frame=before + 1).profile == fit.profile


def test_the_channel_is_chosen_and_the_pixel_size_is_the_files(save):
    metadata = {"axes": "CYX", "unit": "um"}
    channels = [np.full(X.shape, 300), 200 * round_spot()]
    path = save(channels, imagej=True, metadata=metadata, resolution=(1 / PIXEL,) * 2)
    fit = fit_postbleach(path, None, Circle(2), wanted=Selection(channel=2))
    np.testing.assert_allclose([fit.alpha, fit.r_x], [0.4, 1], rtol=0.04)
    with pytest.raises(InputError, match="give `pixel_size`"):
        fit_postbleach(save(channels[1]), None, Circle(2))


def test_a_colour_image(save):
    green = 200 * round_spot()[..., None] * [0, 1, 0]
    fit = fit_postbleach(save(green, photometric="rgb"), PIXEL, Circle(2))
    np.testing.assert_allclose([fit.alpha, fit.r_x], [0.4, 1], rtol=0.04)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("level", [0, 100])
def test_an_image_with_no_spot_is_refused(save, level, seed):
    with pytest.raises(InputError, match="no bleached spot"):
        fit_postbleach(save(np.full(X.shape, level), seed), PIXEL, Circle(2))


def test_bad_input_names_its_cause(save, tmp_path):
    path = save(100 * round_spot())
    for pixel_size in 250, 2.5e-7:
        with pytest.raises(InputError, match="check `pixel_size` and its unit"):
            fit_postbleach(path, pixel_size, Circle(2))
    with pytest.raises(InputError, match="frames are 1 to 1"):
        fit_postbleach(path, PIXEL, Circle(2), frame=2)
    path = save(np.ones((2, *X.shape)), imagej=True, metadata={"axes": "CYX"})
    with pytest.raises(InputError, match="several channels"):
        fit_postbleach(path, PIXEL, Circle(2))
    path.write_text("not an image")
    for unreadable in path, tmp_path / "missing.tif":
        with pytest.raises(InputError, match="cannot be read"):
            fit_postbleach(unreadable, PIXEL, Circle(2))


@pytest.mark.parametrize(
    ("name", "radius", "frame", "centre", "left"),
    [
        ("img_bramble/10s.tif", 50, 1, (413, 242), 0.5),
        ("img_stcoupe/droplet_01.tif", 3, 5, (28, 29), 0.35),
    ],
)
def test_public_images(shared, name, radius, frame, centre, left):
    fit = fit_postbleach(shared / "data" / "frap" / name, 1, Circle(radius))
    assert fit.frame == frame
    np.testing.assert_allclose(fit.centre, centre, atol=1.5)
    assert fit.along_x.fitted.min() == pytest.approx(left, abs=0.07)
    assert fit.r_squared > 0.9


def test_a_droplet_that_moved_away_is_not_taken_for_too_large_a_spot(shared):
    with pytest.raises(InputError, match="no bleached spot of the size given"):
        fit_postbleach(shared / "data/frap/img_stcoupe/droplet_01.tif", 0.3, Circle(2))
