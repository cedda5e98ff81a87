"""Points at which a model gives 0 whatever its parameters, as a concentration does before a dose.

Noise that grows with the signal has no size there, so such a point can only agree with the model
exactly or not at all.
"""

from collections.abc import Sequence

import numpy as np

from identiflow.arrays import Array, Mask
from identiflow.models import failures
from identiflow.models.model import Model
from identiflow.problem.parameters import Parameter

TRIES = 4
SPAN = 10.0
"""Besides its own value, each free parameter is tried at a few within this factor of it."""


def always_zero(model: Model, parameters: Sequence[Parameter], rows: slice) -> Mask:
    """Which of these outputs are 0, to the model's accuracy, at every set of values tried."""
    by_name = {p.name: p for p in parameters}
    own = [by_name[name] for name in model.parameters]
    start, lower, upper = np.array([(p.value, p.lower, p.upper) for p in own]).reshape(-1, 3).T
    shifts = np.random.default_rng(0).uniform(-1, 1, (TRIES, len(own)))
    moved = np.clip(np.where(start, start * SPAN**shifts, shifts), lower, upper)
    tried = np.vstack([start, np.where([p.fixed for p in own], start, moved)])
    sizes = np.abs(model.simulate(tried)[:, rows])
    failures.take()
    sizes = sizes[np.isfinite(sizes).all(axis=1)]
    zero = sizes <= model.accuracy * sizes.max(axis=1, keepdims=True)
    return np.asarray(zero.all(axis=0) & bool(len(sizes)))


def leading_zeros(times: Array, observed: Array, sides: Array | None) -> Mask:
    """The values of 0, or under a limit, that come no later than the first of any other."""
    empty = (observed == 0) if sides is None else np.where(sides, sides < 0, observed == 0)
    return np.asarray(empty & (times <= times[~empty].min(initial=np.inf)))
