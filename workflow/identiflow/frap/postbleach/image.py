"""Find the bleached spot in an image and fit its profile (Ciocanel et al. 2024, section 3.2)."""

import math
from pathlib import Path

import numpy as np
from scipy import ndimage, optimize, special

from identiflow.arrays import Array, Mask
from identiflow.errors import InputError
from identiflow.frap.movies.read import open_stack
from identiflow.frap.movies.selection import Selection
from identiflow.frap.postbleach.spot import PostbleachFit, Transect
from identiflow.frap.solver.geometry import MAX_GIVEN_ALPHA, Circle, Region, edge_limits
from identiflow.frap.solver.mesh import Mesh

_MAX_PIXELS = 2**30
# Fits and figures use at most this many pixels along a side, by averaging blocks of them.
_FITTED_SIDE, _SHOWN_SIDE = 240, 120


def fit_postbleach(
    path: Path,
    pixel_size: float | None,
    bleach: Region,
    frame: int | None = None,
    wanted: Selection | None = None,
) -> PostbleachFit:
    """Fit eq. 13 to the first frame after the bleach. `frame` names it, counting from 1."""
    stack, pixel_size = _read(path, pixel_size, wanted or Selection())
    half = np.array(bleach.half_sides[::-1]) / pixel_size
    if half.min() < 1 or np.any(2 * half >= stack.shape[1:]):
        raise InputError(
            f"{path}: with `pixel_size` {pixel_size:g} the bleached region is {2 * half[1]:.3g} by "
            f"{2 * half[0]:.3g} pixels, in an image of {stack.shape[2]} by {stack.shape[1]}; "
            "check `pixel_size` and its unit"
        )
    if frame is not None and not 1 <= frame <= len(stack):
        raise InputError(f"{path}: `frame` is {frame}, but its frames are 1 to {len(stack)}")
    index = _first_bleached(stack, half) if frame is None else frame - 1
    image = stack[index].astype(float)
    smooth = _smooth(image, half)
    if index:
        # The median passes over a frame that caught the bleaching flash.
        before = np.median(stack[max(0, index - 10) : index], axis=0).astype(float)
        unbleached, background = _smooth(before, half), ndimage.gaussian_filter(before, 1)
    else:
        # Closing fills dark holes, but not the dark around a cell.
        unbleached = ndimage.grey_closing(smooth, size=tuple((6 * half).astype(int) | 1))
        background = np.ones_like(image)
    # A spot is darker than its surroundings too, unlike a place that something bright has left.
    loss = _smooth(np.minimum(unbleached, _surroundings(smooth, half)) - smooth, half)
    row, column = np.unravel_index(np.argmax(loss), loss.shape)
    level = unbleached[row, column]
    failure = InputError(
        f"{path}: frame {index + 1} shows no bleached spot of the size given; "
        "check `pixel_size`, or name the first frame after the bleach with `frame`"
    )
    if not level > 0 or not loss[row, column] > 0:
        raise failure
    background *= level / background[row, column]
    in_cell = unbleached > (0.3 if index else 0.7) * level
    spot = _Spot(bleach, pixel_size, image, background, in_cell)
    fit = spot.fit(column * pixel_size, row * pixel_size, index + 1)
    # A fit that leaves the dark place where it began has found something else, which moved.
    strayed = np.hypot(*(np.array(fit.centre[::-1]) / pixel_size - [row, column]) / half) > 1
    if strayed or not (fit.alpha_error < fit.alpha / 2 and fit.r_squared > 0.02):
        raise failure
    return fit


def _read(path: Path, pixel_size: float | None, wanted: Selection) -> tuple[np.ndarray, float]:
    """The file as (frame, y, x), and the side of a pixel."""
    with open_stack([path], wanted) as stack:
        if not (pixel_size := pixel_size or stack.pixel_size):
            raise InputError(f"{path} is not calibrated; give `pixel_size` (--pixel-size)")
        if stack.frames.size > _MAX_PIXELS:
            raise InputError(
                f"{path} has over {_MAX_PIXELS:,} pixels; save the frames near the bleach"
            )
        frames = stack.frames.compute(scheduler="synchronous")
    if not np.isfinite(frames).all():
        raise InputError(f"{path} has pixels that are not numbers; save it without a mask")
    return frames, pixel_size


def _smooth(image: Array, half: Array) -> Array:
    return ndimage.uniform_filter(image.astype(float), tuple(half.astype(int) | 1))


def _surroundings(image: Array, half: Array) -> Array:
    """The second darkest of eight points around each pixel, which a cell's edge may cut off."""
    darkest = second = np.full_like(image, np.inf)
    for angle in np.arange(8) * np.pi / 4:
        step = np.rint(2.5 * half * [np.sin(angle), np.cos(angle)])
        point = ndimage.shift(image, step, order=0, mode="nearest")
        darkest, second = np.minimum(darkest, point), np.clip(point, darkest, second)
    return second


def _first_bleached(stack: np.ndarray, half: Array) -> int:
    """The frame with the largest local drop, or 0 if the stack starts after the bleach."""
    best, largest = 0, 0.0
    earlier = previous = _smooth(stack[0], half)
    least = 0.05 * previous.max()
    for index in range(1, len(stack)):
        current = _smooth(stack[index], half)
        drop = np.minimum(earlier, previous) - current
        # Noise and drift brighten some places as much as they darken others. A bleach does not.
        if drop.max() > max(largest, least, -2 * drop.min()):
            best, largest = index, drop.max()
        earlier, previous = previous, current
    return best


def _binned(values: Array, side: int) -> Array:
    """Means of square blocks, so that no more than `side` are left along either axis."""
    step = min(math.ceil(max(values.shape) / side), *values.shape)
    rows, columns = values.shape[0] // step, values.shape[1] // step
    blocks = values[: rows * step, : columns * step].reshape(rows, step, columns, step)
    return blocks.mean(axis=(1, 3))


class _Spot:
    """Least squares for a frame, as background × tilted plane × exp(-alpha K).

    The unknowns are the centre (2), the plane (3), alpha, and one or two edge radii.
    """

    def __init__(
        self, region: Region, pixel_size: float, image: Array, background: Array, in_cell: Mask
    ) -> None:
        self.region = region
        y, x = np.indices(image.shape) * pixel_size
        self.layers = x, y, image, background, in_cell.astype(float)

    def fit(self, x0: float, y0: float, frame: int) -> PostbleachFit:
        """Fit from a first guess of the centre."""
        edges = 1 if isinstance(self.region, Circle) else 2
        least, most = edge_limits(self.region)
        low = [-np.inf] * 5 + [0] + [least] * edges
        high = [np.inf] * 5 + [MAX_GIVEN_ALPHA] + [most] * edges
        values = np.array([x0, y0, 1, 0, 0, 0.3] + [min(self.region.half_sides) / 2] * edges)
        # The window must reach unbleached ground, and the first fit tells how far that is.
        for _ in range(2):
            x, y, image, background, in_cell = self._window(values)
            used = in_cell > 0.99
            if used.sum() < 2 * len(values):
                raise InputError("too few bright pixels surround the bleached spot to fit it")
            pixels = x[used], y[used], image[used], background[used]
            result = optimize.least_squares(
                self._residuals, values, bounds=(low, high), x_scale="jac", args=pixels, max_nfev=60
            )
            values = result.x

        errors = _standard_errors(result.jac, result.fun, used)
        unbleached = background * self._plane(values, x, y)
        fitted = unbleached * self._left(values, x, y)
        dx, dy = x[0] - values[0], y[:, 0] - values[1]
        margin = (dx[1] - dx[0]) / 2

        def transect(along: Array, across: Array, axis: int) -> Transect:
            band = np.abs(across) <= np.abs(across).min() + min(self.region.half_sides) / 4
            weight = used * np.expand_dims(band, 1 - axis)
            total = (weight * unbleached).sum(axis=axis)
            seen = total > 0
            sums = [(weight * layer).sum(axis=axis)[seen] for layer in (image, fitted)]
            return Transect(along[seen], sums[0] / total[seen], sums[1] / total[seen])

        # Against the background alone, so that a cell's own shape earns the fit no credit.
        plain = np.linalg.lstsq(background[used, None], image[used])[1].sum()
        return PostbleachFit(
            alpha=float(values[5]),
            r_x=float(values[6]),
            r_y=float(values[-1]),
            centre=(float(values[0]), float(values[1])),
            alpha_error=errors[5],
            r_x_error=errors[6],
            r_y_error=errors[-1],
            centre_error=(errors[0], errors[1]),
            r_squared=float(1 - 2 * result.cost / plain) if plain else 0.0,
            frame=frame,
            image=_binned(image, _SHOWN_SIDE),
            extent=(dx[0] - margin, dx[-1] + margin, dy[-1] + margin, dy[0] - margin),
            along_x=transect(dx, dy, 0),
            along_y=transect(dy, dx, 1),
        )

    def _window(self, values: Array) -> list[Array]:
        x, y = self.layers[0][0], self.layers[1][:, 0]
        (half_x, half_y), edge = self.region.half_sides, values[6:].max()
        beyond = max(3 * edge, 1.5 * min(half_x, half_y))
        columns = np.abs(x - values[0].clip(0, x[-1])) <= half_x + beyond
        rows = np.abs(y - values[1].clip(0, y[-1])) <= half_y + beyond
        return [_binned(layer[np.ix_(rows, columns)], _FITTED_SIDE) for layer in self.layers]

    def _residuals(
        self, values: Array, x: Array, y: Array, image: Array, background: Array
    ) -> Array:
        return background * self._plane(values, x, y) * self._left(values, x, y) - image

    def _plane(self, values: Array, x: Array, y: Array) -> Array:
        tilt = values[3] * (x - values[0]) + values[4] * (y - values[1])
        return values[2] + tilt / min(self.region.half_sides)

    def _left(self, values: Array, x: Array, y: Array) -> Array:
        """exp(-alpha K), eq. 13."""
        dx, dy, r_x, r_y = x - values[0], y - values[1], values[6], values[-1]
        a, b = self.region.half_sides
        if isinstance(self.region, Circle):
            distance = np.maximum(np.hypot(dx, dy) / a, 1e-9)
            mesh = Mesh(2, 1 / 256, max(distance.max(), 2), np.empty(0))
            nodes, factors = mesh.interpolation(distance.ravel())
            disc = mesh.blur(np.array([r_x / a]))[0][0]
            k = 4 * (disc[nodes] * factors).sum(axis=1).reshape(x.shape)
        else:
            k = special.erf((dx + a) / r_x) - special.erf((dx - a) / r_x)
            k *= special.erf((dy + b) / r_y) - special.erf((dy - b) / r_y)
        return np.exp(-values[5] * k)


def _standard_errors(jacobian: Array, residuals: Array, used: Mask) -> list[float]:
    """A jackknife over tiles of pixels: noise grows with brightness, and neighbours share it."""
    rows, columns = np.nonzero(used)
    tile = max(1, max(used.shape) // 16)
    labels = rows // tile * used.shape[1] + columns // tile
    whole = jacobian.T @ jacobian
    shifts = []
    for label in np.unique(labels):
        part = jacobian[labels == label]
        shifts.append(np.linalg.pinv(whole - part.T @ part) @ (residuals[labels == label] @ part))
    return np.linalg.norm(shifts, axis=0).tolist()
