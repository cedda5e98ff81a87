"""One chain: its pilot, its warm-up and its draws."""

from dataclasses import dataclass

import numpy as np

from identiflow.arrays import Array
from identiflow.methods.checkpoint import Checkpoint
from identiflow.methods.mcmc.adapt import fit_mixture
from identiflow.methods.mcmc.anchors import Anchors, explore
from identiflow.methods.mcmc.kernel import Kernel, RandomNumbers, Walkers, retune
from identiflow.methods.mcmc.pilot import GOOD_LEAPS, pilot
from identiflow.methods.mcmc.priors import Posterior
from identiflow.methods.mcmc.target import Target

BLOCK = 10_000
"""Draws that are worked out together."""
THINNING = 3
"""Iterations for each draw, when the mixture fits poorly. The search then costs more than these."""
MOST_WINDOWS = 3
"""How often the warm-up may adapt the proposals to the chain's own past."""


@dataclass(frozen=True)
class Stretch:
    """Consecutive iterations of a chain."""

    walkers: Walkers
    leaps: float
    """The share of independence proposals that were accepted."""
    acceptance: float
    """The share of DRAM's first stages that were."""


@dataclass(frozen=True)
class Chain:
    x: Array
    """(draw, coordinate)"""
    log_density: Array
    start: Array
    leaps: float
    acceptance: float
    thinning: int
    """Iterations for each draw."""
    evaluations: int
    """Points at which the model was computed, with those of the pilot and the warm-up."""


def sample(
    posterior: Posterior,
    fits: Array,
    iterations: int,
    rng: np.random.Generator,
    checkpoint: Checkpoint | None = None,
) -> Chain | None:
    """`iterations` draws, given some good fits, best first; None if the model fails at them all.

    The proposals adapt only during the warm-up, so the draws are those of a Markov chain.
    """
    target = Target(posterior, checkpoint)
    with np.errstate(all="ignore"):
        if not (anchors := Anchors.at(target, explore(target, fits))):
            return None
        crowd = int(np.clip(iterations // 25, 20, 2000))
        kernel, anchors, past = pilot(target, anchors, crowd, rng)
        start = past[rng.choice(np.flatnonzero(past["density"] >= np.median(past["density"])), 1)]
        kernel, past, leaps = _warm_up(kernel, anchors, past, start, iterations // 4 + 1, rng)
        thinning = 1 if leaps > GOOD_LEAPS else THINNING
        last, usual, rates = past[-1:], _usual(past), np.zeros(2)
        x, density = np.empty((iterations, fits.shape[1])), np.empty(iterations)
        for first in range(0, iterations, BLOCK):
            count = min(BLOCK, iterations - first)
            block = advance(kernel, last, count * thinning, usual, rng)
            kept, last = block.walkers[thinning - 1 :: thinning], block.walkers[-1:]
            x[first : first + count], density[first : first + count] = kept["x"], kept["density"]
            rates += np.array([block.leaps, block.acceptance]) * count / iterations
    return Chain(x, density, start["x"][0], rates[0], rates[1], thinning, target.evaluations)


def _warm_up(
    kernel: Kernel,
    anchors: Anchors,
    past: Walkers,
    last: Walkers,
    count: int,
    rng: np.random.Generator,
) -> tuple[Kernel, Walkers, float]:
    """The final kernel, the past up to the chain's present point, and its last share of leaps."""
    for window in range(1, MOST_WINDOWS + 1):
        warm = advance(kernel, last, min(count, BLOCK), _usual(past), rng)
        past = np.concatenate([past, warm.walkers])
        fitted = fit_mixture(past["z"], 12 if warm.leaps > GOOD_LEAPS else 32, 2)
        stride = retune(kernel.stride, warm.acceptance)
        kernel = Kernel(kernel.target, anchors.around(fitted, anchors.share(past)), stride)
        past = kernel.adopt(past)
        last = past[-1:]
        if warm.leaps * window > GOOD_LEAPS:
            break
    return kernel, past, warm.leaps


def _usual(past: Walkers) -> float:
    return float(np.quantile(past["weight"], 0.75))


def advance(
    kernel: Kernel, start: Walkers, count: int, usual: float, rng: np.random.Generator
) -> Stretch:
    """The next `count` iterations after `start`, a single walker, with the model called in batches.

    Once a chain accepts an independence proposal, its past no longer matters. So a runner sets off
    from each proposal that a walker of the `usual` weight would accept. All advance together, each
    until it accepts the proposal from which another set off. Following these handovers gives the
    very chain that one iteration after another would: `usual` affects only the cost.
    """
    proposals, limits = kernel.propose(count, rng)
    random = RandomNumbers.draw(count, start["z"].shape[1], rng)
    origins = limits > usual
    origins[0] = True
    # A runner is known by the iteration at which it set off.
    runners = now = np.flatnonzero(origins)
    walkers, leaps = proposals[now], np.ones(len(now), dtype=bool)
    if not start["weight"][0] < limits[0]:
        walkers[:1], leaps[0] = start, False
    ends, trail = np.empty(count, dtype=np.intp), []
    while len(now):
        accepted = kernel.dram(walkers, RandomNumbers(random.normals[now], random.uniforms[now]))
        trail.append((runners, now, walkers, leaps, accepted))
        ends[runners] = now = now + 1
        within = np.minimum(now, count - 1)
        leaps = walkers["weight"] < limits[within]
        going = (now < count) & ~(leaps & origins[within])
        runners, now, walkers, leaps = runners[going], now[going], walkers[going], leaps[going]
        walkers[leaps] = proposals[now[leaps]]
    followed, runner = np.zeros(count, dtype=bool), 0
    while runner < count:
        followed[runner], runner = True, ends[runner]
    owners, times, visited, leapt, stepped = zip(*trail, strict=True)
    kept = np.flatnonzero(followed[np.concatenate(owners)])
    kept = kept[np.argsort(np.concatenate(times)[kept])]
    # As plain numbers, since joining many record arrays is slow.
    walkers = np.concatenate([some.view(float) for some in visited]).view(start.dtype)
    rates = [float(np.concatenate(flags)[kept].mean()) for flags in (leapt, stepped)]
    return Stretch(walkers[kept], *rates)
