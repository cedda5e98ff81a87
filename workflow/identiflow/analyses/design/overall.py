"""The experiments of a study of many subjects, each as it would serve the middle one of them."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from identiflow.analyses.design.result import Design, Judged
from identiflow.analyses.doubts import doubt
from identiflow.report.result import Result, plain
from identiflow.report.views import StudyView


@dataclass(frozen=True)
class CommonDesign(Result):
    ranked: list[tuple[str, Judged]]
    """Each with the curve that it narrows by the median factor. The most useful come first."""

    @classmethod
    def read(cls, view: StudyView) -> "CommonDesign":
        curves = [curve for curve in view.curves.values() if curve[Design].ranked]
        each: dict[str, list[tuple[str, Judged]]] = defaultdict(list)
        for curve in [curve for curve in curves if not doubt(curve)] or curves:
            for one in curve[Design].ranked:
                # Each has its own best samples, which compete as one experiment.
                key = "" if one is curve[Design].best_set else one.name
                each[key].append((curve.name, one))
        # What was proposed for only a few subjects says nothing of the rest.
        most = max(map(len, each.values()), default=0)
        middle = [
            sorted(own, key=lambda pair: pair[1].narrowing)[(len(own) - 1) // 2]
            for own in each.values()
            if 2 * len(own) >= most
        ]
        return cls(sorted(middle, key=lambda pair: -pair[1].narrowing))

    def summary(self, stage: str) -> dict[str, Any]:
        return {stage: [plain(one) | {"curve": curve} for curve, one in self.ranked]}
