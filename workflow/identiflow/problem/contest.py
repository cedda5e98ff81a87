"""Which account of the noise costs least at a point, where the data leave several standing."""

from collections.abc import Sequence

import numpy as np

from identiflow.arrays import Array
from identiflow.problem.experiment import Contest, Experiment


def contests(
    each: Sequence[tuple[Experiment, Array]], outputs: Sequence[Array]
) -> dict[Contest, Array]:
    """For each contest, what each contender costs, with its handicap, along the last axis.

    `each` holds the experiments with their values, and `outputs` what their models give there.
    """
    costs: dict[Contest, Array] = {}
    for (experiment, values), predicted in zip(each, outputs, strict=True):
        for series in experiment.series:
            if series.contenders:
                own = [experiment.cost(s, predicted, values, True) for s in series.contenders]
                handicaps = np.array(series.contest[1])
                costs[series.contest] = costs.get(series.contest, handicaps) + np.array(own).T
    return {contest: np.fmin(cost, np.inf) for contest, cost in costs.items()}
