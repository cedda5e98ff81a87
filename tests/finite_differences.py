"""FRAP by finite differences on a grid of pixels. It shares no code with the library."""

import numpy as np
from scipy import sparse
from scipy.ndimage import gaussian_filter
from scipy.sparse.linalg import splu


class Grid:
    """The pixels of a field of view, with the origin in its middle."""

    def __init__(self, width, height, pixel):
        self.pixel = pixel
        counts = round(width / pixel), round(height / pixel)
        axes = [pixel * (np.arange(count) - (count - 1) / 2) for count in counts]
        self.x, self.y = np.meshgrid(*axes, indexing="ij")

    def ellipse(self, width, height, centre=(0, 0)):
        """Each pixel's share that lies inside."""
        steps = self.pixel * (np.arange(6) - 2.5) / 6
        x, y = self.x - centre[0], self.y - centre[1]
        inside = [np.hypot((x + i) / width, (y + j) / height) < 0.5 for i in steps for j in steps]
        return np.mean(inside, axis=0)

    def rectangle(self, width, height, centre=(0, 0)):
        across = np.clip((width / 2 - abs(self.x - centre[0])) / self.pixel + 0.5, 0, 1)
        return across * np.clip((height / 2 - abs(self.y - centre[1])) / self.pixel + 0.5, 0, 1)

    def operators(self, inside):
        """The Laplacian with no flux out of `inside`, and the central difference along x."""
        number = np.cumsum(inside).reshape(inside.shape) - 1
        along = []
        for one, other in [(np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])]:
            both = inside[one] & inside[other]
            links = np.ones(both.sum()), (number[one][both], number[other][both])
            along.append(sparse.coo_array(links, shape=(inside.sum(),) * 2))
        links = along[0] + along[1] + along[0].T + along[1].T
        laplacian = (links - sparse.diags_array(links.sum(axis=0))) / self.pixel**2
        slope = along[0] - along[0].T
        return laplacian, (slope - sparse.diags_array(slope.sum(axis=1))) / (2 * self.pixel)


def recover(
    grid, cell, region, times, *, D, k_off=1.0, k_on=0.0, dose=2.0, edge=0.0, duration=0.0,
    delay=0.0, flow=0.0, transport=0.0, image=None,
):  # fmt: skip
    """The means of the region and of the whole cell at these times, as shares of their first level.

    The laser leaves exp(-dose · the region blurred by exp(-ρ²/edge²)) of molecules that stay put.
    It shines for `duration`, and stops `delay` before time 0. An `image` is filled with the
    frame at time 0.
    """
    inside = cell > 0.5
    laplacian, slope = grid.operators(inside)
    one = sparse.eye_array(inside.sum())
    rates = sparse.block_array(
        [
            [D * laplacian - flow * slope - k_on * one, k_off * one],
            [k_on * one, -k_off * one - transport * slope],
        ]
    )
    beam = gaussian_filter(region, edge / 2**0.5 / grid.pixel, mode="constant")[inside]
    beam = np.tile(dose * beam, 2)
    state = np.repeat([k_off, k_on], inside.sum()) / (k_off + k_on)
    if duration:
        state = _stepper(rates - sparse.diags_array(beam / duration), duration, 16)(state)
    else:
        state = state * np.exp(-beam)
    if delay:
        state = _stepper(rates, delay, 16)(state)
    if image is not None:
        image[inside] = state.reshape(2, -1).sum(axis=0)
    weights, steppers, means = region[inside] / region[inside].sum(), {}, []
    for frame, step in enumerate(np.diff(times, prepend=0)):
        key = round(step, 9), 8 if frame < 4 else 1
        if step:
            if key not in steppers:
                steppers[key] = _stepper(rates, *key)
            state = steppers[key](state)
        total = state.reshape(2, -1).sum(axis=0)
        means.append((weights @ total, total.mean()))
    return np.transpose(means)


def _stepper(rates, time, steps):
    """An L-stable second-order scheme (Alexander 1977), since the bleach leaves sharp edges."""
    share = 1 - 0.5**0.5
    matrix = sparse.eye_array(rates.shape[0]) - share * time / steps * rates
    solve = splu(matrix.tocsc(), permc_spec="MMD_AT_PLUS_A").solve

    def advance(state):
        for _ in range(steps):
            state = solve(state + (1 - share) / share * (solve(state) - state))
        return state

    return advance
