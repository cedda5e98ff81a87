"""Small FRAP experiments with known answers, and ways to save them."""

import numpy as np

from identiflow.frap.curves.read import read_curves
from identiflow.frap.curves.settings import FrapData

BEFORE, AFTER, STEP = 6, 40, 0.25
TIMES = STEP * np.arange(BEFORE + AFTER)


def truth(tau=1.5, depth=0.6):
    """The normalised curve, pre-bleach frames included."""
    return np.r_[np.ones(BEFORE), 1 - depth * (0.2 + 0.8 * np.exp(-TIMES[:AFTER] / tau))]


def noisy(values, sigma=0.004, seed=0):
    return values + np.random.default_rng(seed).normal(0, sigma, len(values))


def regions(tau=1.5, seed=0):
    """Counts in the spot, the whole cell and the background, under fading and a camera offset."""
    fading = np.exp(-TIMES / 60) * np.where(np.arange(len(TIMES)) < BEFORE, 1, 0.9)
    background = noisy(np.full(len(TIMES), 100.0), 1, seed)
    cell = noisy(1200 * fading, 2, seed + 1)
    return background + 1.25 * cell * truth(tau), background + cell, background


def rows_of(header, *columns):
    body = [
        [value if isinstance(value, str) else f"{value:.10g}" for value in row]
        for row in zip(*columns, strict=True)
    ]
    return [header.split(","), *body] if header else body


def text_of(rows, separator=","):
    return "".join(separator.join(row) + "\n" for row in rows)


def save(path, header, *columns):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text_of(rows_of(header, *columns)), encoding="utf-8")
    return path


def read(path, **settings):
    return read_curves(FrapData(file=path, **settings))


def only(path, **settings):
    result = read(path, **settings)
    assert result.set_aside == ()
    (curve,) = result.curves
    return curve


def assert_true_curve(curve, tau=1.5, atol=1e-7):
    np.testing.assert_allclose(curve.times, TIMES[:AFTER], atol=1e-9)
    np.testing.assert_allclose(curve.intensity, truth(tau)[BEFORE:], atol=atol)
    np.testing.assert_allclose(curve.prebleach, np.ones(BEFORE), atol=atol)
