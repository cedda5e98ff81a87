from functools import cache

import numpy as np
import pytest

from finite_movies import expected, record, save
from identiflow.frap.movies.build import read_movies
from identiflow.frap.movies.settings import MovieData


@pytest.fixture(scope="session")
def photons():
    """A case's mean photon counts, which are solved for once."""
    return cache(expected)


@pytest.fixture
def film(photons, tmp_path):
    """Saves a case's movie. `spoil` may change its mean photon counts first."""

    def saved(case, name="movie", seed=0, spoil=lambda light: light, ceiling=65535):
        frames = record(case, spoil(photons(case).copy()), np.random.default_rng(seed))
        return save(tmp_path / f"{name}.tif", case, frames.clip(max=ceiling))

    return saved


@pytest.fixture
def load():
    return lambda path, **data: read_movies(MovieData(file=path, **data))[0][0]
