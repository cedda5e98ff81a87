"""What a large movie costs from its file to its report, and what one likelihood costs.

The baseline for a likelihood is the FRAP paper's spectral scheme, on a grid of the movie's pixels.
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import tifffile
from scipy import ndimage

from frap_solver import seconds
from identiflow import load_problem
from measure import IDENTIFLOW, ROOT, measure

sys.path.insert(0, str(ROOT / "tests"))
from etdrk4 import etdrk4
from finite_movies import Case, expected

SIDE, ZOOM = 512, 4
CELL = Case(field=(SIDE // ZOOM,) * 2, pixel=0.2, photons=16 * 5, after=290, interval=0.25)


def write_movie(path: Path, light: np.ndarray, times: int) -> None:
    """The cell in finer pixels, and with `times` as many frames over the same span."""
    rng = np.random.default_rng(0)
    before = CELL.before * times
    steps = np.arange(len(light) * times)
    places = np.where(steps < before, np.minimum(steps / times, CELL.before - 1), steps / times)
    finer = ndimage.zoom(np.eye(SIDE // ZOOM), (ZOOM, 1), order=1, grid_mode=True, mode="nearest")

    def frames():
        for place in places:
            whole, part = divmod(min(place, len(light) - 1.001), 1)
            image = (1 - part) * light[int(whole)] + part * light[int(whole) + 1]
            counts = rng.poisson(finer @ image @ finer.T / ZOOM**2 + 0.1)
            yield (counts + CELL.offset).astype(np.uint16)

    tifffile.imwrite(
        path,
        frames(),
        shape=(len(places), SIDE, SIDE),
        dtype="uint16",
        imagej=True,
        resolution=(ZOOM / CELL.pixel,) * 2,
        metadata={"axes": "TYX", "unit": "um", "finterval": CELL.interval / times},
    )


def compare_likelihood(folder: Path) -> None:
    config = folder / "absolute.yaml"
    study = {"model": {"type": "movie"}, "data": {"file": str(folder / "movie.tif")}}
    config.write_text(json.dumps({"studies": {"movie": study}}))
    problem = load_problem(config, "movie")
    ours = seconds(lambda: problem.objective(problem.start), 100)
    times = CELL.interval * np.arange(CELL.after)
    # The spectral scheme gets its longest step, which is one frame.
    for points, what in (SIDE, "the whole field"), (64, "as many pixels as are fitted"):
        began = time.process_time()
        options = {"size": 4, "domain": 25.6, "points": points, "step": CELL.interval}
        etdrk4(times, CELL.D, CELL.off, CELL.on, 0.57, 1, alpha=0.5, r_x=1, r_y=1, **options)
        theirs = time.process_time() - began
        print(f"Spectral solve of {what}: {theirs:.3g} s, {theirs / ours:,.0f} times ours")
    print(f"One likelihood: {1e3 * ours:.2f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--times", type=int, nargs="+", default=[1, 10], help="multiples of 300 frames"
    )
    light = expected(CELL)
    for times in parser.parse_args().times:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_movie(folder / "movie.tif", light, times)
            cost = measure([*IDENTIFLOW, "frap", "movie.tif"], folder)
            summary = json.loads((folder / "results/movie/summary.json").read_text())
            print(
                f"{len(light) * times} frames of {SIDE} x {SIDE}: {cost.cpu:.1f} s of CPU, "
                f"{cost.wall:.1f} s in all, {cost.megabytes:.0f} MB"
            )
            print(*summary["answer"][:5], sep="\n")
            if times == 1:
                compare_likelihood(folder)


if __name__ == "__main__":
    main()
