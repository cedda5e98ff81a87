"""Which parameters can make up for each other, and what to measure."""

from identiflow.analyses.fisher.result import Fisher
from identiflow.analyses.structure.advice import beyond_any_data
from identiflow.analyses.structure.sampling import other_points, points_of
from identiflow.analyses.subsets.result import NamedComponent, Subsets
from identiflow.analyses.subsets.sections import sections
from identiflow.report.views import CurveView, Reporter, StudyView
from identiflow.report.wording import (
    Finding,
    counted,
    listed,
)

MOST_NAMED = 3
"""Components that get a sentence of their own."""


def findings(view: CurveView) -> list[Finding]:
    found, size = view[Subsets], len(view[Fisher].cv_percent)
    if (rank := found.generic_rank) is None:
        return [Finding("found", "No subsets were sought, as the sensitivities failed.")]
    exact = [c for c in found.components if c.basis != "noise"]
    shown = exact or found.components
    texts = [_component(component, points_of(view)) for component in shown[:MOST_NAMED]]
    if [component.basis for component in shown] == ["proof"]:
        texts = []  # the verdict on the structure names the same parameters
    if rest := shown[MOST_NAMED:]:
        texts.append(f"The report has {counted(len(rest), 'more such group')}.")
    if found.inert:
        texts.append(f"None of these measurements depends on {view.named(found.inert)}.")
    faint = [n for n in found.insensitive if n not in found.inert and view.of_interest(n)]
    if faint:
        texts.append(f"Even with all else held, the data are insensitive to {view.named(faint)}.")
    if rank > (view[Fisher].rank or 0):
        texts.append(
            f"The estimate is a special point: the rank is {view[Fisher].rank} there, and "
            f"{rank} elsewhere. The subsets are for a typical point."
        )
    if not all(component.all_subsets for component in found.components):
        texts.append("The search for subsets stopped early, at `combinations.max_subsets`.")
    result = [Finding("found", text) for text in texts]
    if not view.context.ran("profile"):
        claim = f"only {counted(rank, 'combination')} of the" if rank < size else "all"
        text = f"Noiseless data at these {points_of(view)} would determine {claim} "
        text += f"{counted(size, 'parameter')}, locally."
        result.append(Finding("headline", text))
    wanting = [component for component in shown if _wanting(view, component.parameters)]
    if not view.sound:  # the model must be mended first
        return result
    return result + [Finding("next", step) for step in _steps(view, wanting)]


def _steps(view: CurveView, components: list[NamedComponent]) -> list[str]:
    steps = []
    if missed := [name for c in components if c.basis == "times" for name in c.parameters]:
        names = [name for name in missed if name not in beyond_any_data(view)] or missed
        # A flat profile has led to this advice already.
        if all(
            name not in view.intervals or view.intervals[name].verdict != "flat" for name in names
        ):
            steps.append(f"To resolve {view.named(names, 5)}, {other_points(view)}.")
    others = [component for component in components if component.basis != "times"]
    if others and all(component.to_measure for component in others):
        # Better to measure the apparatus than the very thing that is sought.
        sets = [
            min(c.to_measure, key=lambda names: sum(view.of_interest(n) for n in names))
            for c in others
        ]
        names = list(dict.fromkeys(name for chosen in sets for name in chosen))
        noisy = others[0].basis == "noise"
        gain = "determined, at least roughly" if noisy else "identifiable in principle"
        which = "that group" if len(others) == 1 else "each group"
        steps.append(
            f"Measure {view.named(names)} some other way, and the rest of {which} is {gain}."
        )
    return steps


def _wanting(view: CurveView, names: list[str]) -> bool:
    """Whether a measurement could help: some of these are sought, and not yet determined."""
    entries = view.intervals
    sought = [name for name in names if view.of_interest(name)]
    return any(name not in entries or entries[name].grade != "determined" for name in sought)


def _component(component: NamedComponent, points: str) -> str:
    names, rank = listed(component.parameters), counted(component.rank, "combination")
    if component.basis == "proof":
        return f"{names} make up for each other exactly: the data determine {rank} of them."
    how = {
        "numerical": "to numerical accuracy",
        "times": f"at these {points}",
        "noise": "within the noise",
    }[component.basis]
    return (
        f"Near the estimate, {names} make up for each other {how}: the data determine {rank} of "
        "them."
    )


def methods(view: StudyView) -> list[str]:
    return [
        "Parameters that make up for each other were grouped by the rank of the Fisher matrix over "
        "their subsets, for subset profiling (Eisenberg and Hayashi 2014)."
    ]


REPORT = Reporter(80, Subsets.read, findings, sections, methods=methods)
