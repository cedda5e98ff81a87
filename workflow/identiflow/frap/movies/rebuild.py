"""What the kinetics from a movie predict: the recovery of an ideal spot of any size."""

import math
from typing import Any

from identiflow.errors import InputError
from identiflow.frap.movies.model import MovieModel
from identiflow.frap.movies.study import movies_of
from identiflow.frap.rebuild import FrapRebuilder, Spot, signal_times
from identiflow.frap.solver.geometry import Circle, SharpEdge
from identiflow.frap.solver.kinetics import KINETICS
from identiflow.frap.solver.model import FrapModel
from identiflow.problem.columns import UNCONDITIONED
from identiflow.problem.experiment import Experiment
from identiflow.problem.parameters import Parameter
from identiflow.problem.rebuild import Condition, Outputs, unobserved


class MovieRebuilder(FrapRebuilder):
    def predicted(self, curve: str, outputs: Outputs, condition: Condition) -> Experiment:
        """After an instant, complete and sharp bleach, in a cell without walls."""
        condition.check([UNCONDITIONED])
        fitted, bleach = (
            self.study.problems[curve].experiments[0].model,
            condition.read(Spot).given(),
        )
        assert isinstance(fitted, MovieModel)
        spot_area = movies_of(self.study)[list(self.study.problems).index(curve)].spot_area
        model = FrapModel(
            signal_times(outputs),
            kinetics=next(name for name, one in KINETICS.items() if one == fitted.kinetics),
            immobile="immobile" in fitted.parameters,
            bleach=bleach.region() if bleach else Circle(math.sqrt(spot_area / math.pi)),
            postbleach=SharpEdge(),
            domain=None,
            free_p=False,
            fading=False,
            whole_cell_normalised=False,
        )
        return unobserved(model, outputs, {"C0": 1.0, "depth": 1.0})

    def recorded(
        self, curve: str, outputs: Outputs, condition: Condition
    ) -> tuple[Experiment, list[Parameter]]:
        raise InputError("another movie cannot be simulated; plan with a model of `type: frap`")

    def proposals(self, curve: str) -> dict[str, dict[str, Any]]:
        return {}
