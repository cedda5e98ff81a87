"""What is found in a movie before it is fitted, and what spoils one."""

import numpy as np
import pytest
import tifffile
from scipy import ndimage

from finite_movies import CASES, Case, ellipse, even, mottled, nucleus, save
from identiflow.errors import InputError

CELL = Case(field=(44, 56), pixel=0.4, before=6, after=60, photons=80)
AREA = np.pi * (9 * 6.5 - 1.8 * 1.5)


def said(movie):
    return " ".join([*movie.curve.found, *movie.curve.warnings])


def area(movie):
    left, right, bottom, top = movie.survey.extent
    return movie.survey.cell.mean() * (right - left) * (bottom - top)


def test_the_bleach_the_outline_the_offset_and_the_drift(film, load):
    movie = load(film(CELL))
    assert "Frames 1 to 6 are before the bleach, and frame 7" in said(movie)
    assert "offset is 100." in said(movie) and not movie.curve.warnings
    assert area(movie) == pytest.approx(AREA, rel=0.04)
    along = np.arange(66) / 66
    drift = np.multiply(CELL.drift, (along + 0.1 * np.sin([5 * along, 8 * along])).T)
    error = movie.survey.shifts / CELL.pixel - (drift - drift[:6].mean(axis=0))
    assert np.sqrt(np.mean(error**2)) < 0.08


def test_the_bleached_cell_is_told_from_a_brighter_neighbour(film, load):
    pair = CELL.but(
        thickness=lambda x, y: nucleus(x, y) + 1.5 * ellipse(x + 14.6, y, 5, 6), field=(44, 100)
    )
    assert area(load(film(pair))) == pytest.approx(AREA, rel=0.05)


def test_cytoplasm_that_fades_is_subtracted_in_each_frame(film, load, photons):
    unbleached = photons(CELL.but(bleach_rate=0))
    around = 0.4 * (CELL.photons * np.exp(-CELL.fading * np.arange(66))[:, None, None] - unbleached)
    movie = load(film(CELL, spoil=lambda light: light + around.clip(0)))
    assert movie.courses.widening == 1 and area(movie) == pytest.approx(AREA, rel=0.04)
    assert movie.courses.deepest == pytest.approx(load(film(CELL)).courses.deepest, rel=0.15)


@pytest.mark.parametrize("lighting", [even, lambda x, y: mottled(x, y).clip(0.2)])
def test_a_membrane_that_fills_the_view_has_no_outline(film, load, lighting):
    movie = load(film(CASES["membrane"].but(lighting=lighting, after=40)))
    assert movie.survey.cell.all() and movie.fades and len(movie.curve.times) == 40
    assert np.abs(movie.survey.shifts).max() < 1


def test_frames_that_caught_the_flash_or_a_closed_shutter_are_left_out(film, load):
    def spoil(light):
        light[4] *= 6
        light[5] = 0
        return light

    movie = load(film(CELL, spoil=spoil))
    assert "Frames 1 to 4 are before the bleach, and frame 7" in said(movie)


def test_a_mask_overrides_the_outline(film, load, tmp_path):
    y, x = (np.indices(CELL.field) - np.array([21.5, 27.5])[:, None, None]) * CELL.pixel
    tifffile.imwrite(tmp_path / "mask.tif", ellipse(x, y, 9, 6.5).astype(np.uint8))
    movie = load(film(CELL), outline=tmp_path / "mask.tif")
    assert "as given" in said(movie) and area(movie) == pytest.approx(np.pi * 9 * 6.5, rel=0.02)
    tifffile.imwrite(tmp_path / "mask.tif", ellipse(x + 6, y, 2, 2).astype(np.uint8))
    with pytest.raises(InputError, match="outside the `outline`"):
        load(film(CELL), outline=tmp_path / "mask.tif")


def grown(frame):
    middle = (np.array(frame.shape) - 1) / 2
    return ndimage.affine_transform(frame, [0.85, 1.1], middle * [0.15, -0.1], order=1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [(grown, "changes shape"), (lambda frame: ndimage.gaussian_filter(frame, 2), "out of focus")],
)
def test_frames_after_the_cell_changes_are_left_out(film, load, change, cause):
    def from_frame(first):
        return lambda light: np.array([*light[:first], *map(change, light[first:])])

    movie = load(film(CELL, spoil=from_frame(45)))
    assert cause in said(movie) and 34 <= len(movie.curve.times) <= 40
    with pytest.raises(InputError, match=cause):
        load(film(CELL, spoil=from_frame(9)))


def test_a_hot_pixel_and_a_cosmic_ray_change_nothing(film, load, tmp_path):
    frames = tifffile.imread(film(CELL))
    frames[:, 20, 12], frames[40, 25, 30:33] = 4000, 60000
    clean, spoilt = load(film(CELL)), load(save(tmp_path / "spoilt.tif", CELL, frames))
    np.testing.assert_allclose(spoilt.curve.intensity, clean.curve.intensity, atol=0.005)
    np.testing.assert_allclose(spoilt.survey.shifts, clean.survey.shifts, atol=0.02)


def test_saturated_pixels_are_left_out_or_named(film, load):
    def speck(light):
        light[:, 28:31, 30:33] *= 4
        return light

    assert "saturated" in said(load(film(CELL, spoil=speck, ceiling=255)))
    with pytest.raises(InputError, match="saturated"):
        load(film(CELL, ceiling=178))


@pytest.mark.parametrize(
    ("frames", "cause"),
    [
        (lambda light: light[[0] * 40], "no bleach was found"),
        (lambda light: light[12:], "no bleach was found"),
        (lambda light: light[::-1], "reverse order"),
        (lambda light: np.abs(1.1 * light[0] - light), "photo-activation"),
        (lambda light: light[0] * np.hanning(60)[:, None, None], "bleach"),
        (lambda light: light[:10], "ends too soon"),
        (lambda light: light[:1], "no FRAP movie"),
        (lambda light: 0 * light + 20, "no bleach was found"),
        (lambda light: light[[0] * 40] * np.repeat([1, 0.5], 20)[:, None, None], "bleach"),
    ],
)
def test_what_is_no_frap_movie_is_refused(film, load, frames, cause):
    with pytest.raises(InputError, match=f"movie.tif: .*{cause}"):
        load(film(CELL, spoil=frames))


@pytest.mark.parametrize("given", [{"offset": 5000}, {"prebleach_frames": 3}])
def test_a_wrong_fact_is_named(film, load, given):
    with pytest.raises(InputError, match=f"`{next(iter(given))}`"):
        load(film(CELL), **given)


def test_frames_that_are_all_alike_are_refused(load, tmp_path):
    with pytest.raises(InputError, match="no bleach was found"):
        load(save(tmp_path / "black.tif", CELL, np.zeros((20, 30, 30), np.uint8)))


def test_a_missing_calibration_is_asked_for(film, load, tmp_path):
    tifffile.imwrite(tmp_path / "plain.tif", tifffile.imread(film(CELL)))
    with pytest.raises(InputError, match=r"--pixel-size.*--frame-interval"):
        load(tmp_path / "plain.tif")
    given = load(tmp_path / "plain.tif", pixel_size=CELL.pixel, frame_interval=CELL.interval)
    np.testing.assert_allclose(given.courses.observed, load(film(CELL)).courses.observed)
