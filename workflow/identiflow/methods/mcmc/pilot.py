"""A chain's own search for the posterior's mass, which gives it a start and its first proposals.

A crowd of walkers starts all over the box and is cooled to the posterior by sequential Monte Carlo
(Del Moral, Doucet and Jasra 2006). Others then join it from the good fits, since a crowd that is
spread too widely draws together far faster than one that is too narrow spreads.
"""

from dataclasses import replace

import numpy as np

from identiflow.arrays import Array
from identiflow.methods.mcmc.adapt import fit_mixture
from identiflow.methods.mcmc.anchors import Anchors
from identiflow.methods.mcmc.kernel import Kernel, RandomNumbers, Walkers, retune
from identiflow.methods.mcmc.target import Target

MOST_TEMPERATURES = 30
WARM = 0.35
"""The power at which the crowd pauses. It then fills thin arms of the posterior that a cold crowd
would miss, and in which a chain would later stick for want of proposals."""
SWEEPS = 3
"""Iterations of the crowd between one fit of the mixture and the next."""
ROUNDS = 2, 16
"""The fewest and the most such fits to the cold crowd."""
GOOD_LEAPS = 0.4
"""The share of accepted independence proposals at which the mixture is good enough."""


def pilot(
    target: Target, anchors: Anchors, crowd: int, rng: np.random.Generator
) -> tuple[Kernel, Anchors, Walkers]:
    """The last kernel, the anchors with the warm crowd's mixture, and where the cold crowd was."""
    problem = target.problem
    kernel = Kernel(target, anchors.fallback, 2.38 / np.sqrt(len(problem.free)), beta=0.0)
    scattered = rng.uniform(problem.lower, problem.upper, (2 * crowd, len(problem.free)))
    walkers = kernel.visit(target.shear(scattered))
    walkers = walkers[np.isfinite(walkers["density"])]
    kernel, walkers = _cool(kernel, anchors, walkers, WARM, crowd, rng)
    kernel, warm = _settle(kernel, anchors, walkers, (2, 2), rng)
    kernel, walkers = _cool(kernel, anchors, warm[-crowd:], 1.0, crowd, rng)
    anchors = anchors.including(fit_mixture(warm["z"], 8, 1))
    kernel, cold = _settle(kernel, anchors, walkers, ROUNDS, rng)
    return kernel, anchors, cold


def _cool(
    kernel: Kernel,
    anchors: Anchors,
    walkers: Walkers,
    goal: float,
    crowd: int,
    rng: np.random.Generator,
) -> tuple[Kernel, Walkers]:
    """The crowd at the power `goal`, up to half of it newly come from the good fits."""
    for _ in range(MOST_TEMPERATURES):
        if kernel.beta == goal or not len(walkers):
            break
        beta = _next_beta(walkers["density"], kernel.beta, goal)
        walkers = _resample(walkers, (beta - kernel.beta) * walkers["density"], crowd, rng)
        proposal = anchors.around(fit_mixture(walkers["z"], 3, 0), 0.1, beta)
        kernel = replace(kernel, mixture=proposal, beta=beta)
        walkers, _, acceptance = _sweep(kernel, walkers, rng)
        kernel = replace(kernel, stride=retune(kernel.stride, acceptance))
    arrived = rng.permutation(walkers) if kernel.beta == goal else walkers[:0]
    joining = rng.permutation(anchors.walkers)[: crowd // 2 if len(arrived) else crowd]
    walkers = np.concatenate([kernel.adopt(joining), arrived])
    return replace(kernel, beta=goal), np.resize(walkers, crowd)


def _settle(
    kernel: Kernel,
    anchors: Anchors,
    walkers: Walkers,
    rounds: tuple[int, int],
    rng: np.random.Generator,
) -> tuple[Kernel, Walkers]:
    """Fits the mixture and moves the crowd by turns. Returns where it was in the later rounds."""
    stride, share, past = kernel.stride, 0.3, [walkers]
    for done in range(1, rounds[1] + 1):
        points = np.concatenate([earlier["z"] for earlier in past[len(past) // 3 :]])
        proposal = anchors.around(fit_mixture(points, min(4 * done, 24), 1), share, kernel.beta)
        kernel = replace(kernel, mixture=proposal, stride=stride)
        for _ in range(SWEEPS):
            walkers, leaps, acceptance = _sweep(kernel, walkers, rng)
            past.append(walkers)
        stride, share = retune(stride, acceptance), anchors.share(walkers)
        if done >= rounds[0] and leaps > GOOD_LEAPS:
            break
    return kernel, np.concatenate([kernel.adopt(earlier) for earlier in past[len(past) // 3 :]])


def _sweep(
    kernel: Kernel, walkers: Walkers, rng: np.random.Generator
) -> tuple[Walkers, float, float]:
    """One iteration of each walker, and the shares of the two kinds of move that were accepted."""
    walkers = kernel.adopt(walkers)
    proposals, limits = kernel.propose(len(walkers), rng)
    leaps = walkers["weight"] < limits
    walkers[leaps] = proposals[leaps]
    accepted = kernel.dram(walkers, RandomNumbers.draw(len(walkers), walkers["z"].shape[1], rng))
    return walkers, leaps.mean(), accepted.mean()


def _next_beta(density: Array, beta: float, goal: float) -> float:
    """The coldest step from β towards the goal that leaves half of the walkers effective."""
    parts = np.concatenate([np.geomspace(1, 1e-4, 33), np.geomspace(5e-5, 1e-30, 32)])
    weights = np.exp((goal - beta) * parts[:, None] * (density - density.max()))
    enough = weights.sum(axis=1) ** 2 >= 0.5 * len(density) * np.vecdot(weights, weights)
    enough[-1] = True
    return goal if enough[0] else beta + (goal - beta) * float(parts[enough.argmax()])


def _resample(walkers: Walkers, logs: Array, count: int, rng: np.random.Generator) -> Walkers:
    cumulative = np.exp(logs - logs.max()).cumsum()
    places = (np.arange(count) + rng.random()) / count * cumulative[-1]
    return walkers[cumulative.searchsorted(places)]
