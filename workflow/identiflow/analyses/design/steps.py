"""One task for each curve chooses the experiments. Each of those is then a task of its own."""

from identiflow.analyses.design import judging
from identiflow.analyses.design.candidates import Parts, rebuilt
from identiflow.analyses.design.proposals import REPEAT, Proposer
from identiflow.analyses.design.settings import Candidate, DesignSettings
from identiflow.analyses.rebuilding import asked, blaming, fitted_model, rebuilder
from identiflow.engine.context import Context, remembered
from identiflow.engine.step import Layout, Record, Step, Task, Variable
from identiflow.errors import InputError, suggestion
from identiflow.methods.design.path import Path
from identiflow.methods.design.screen import Screen

TRUTHS = 5
PROPOSED = 8
"""Experiments that are judged in full, besides the best set of samples, if the user lists none."""
MOST_TARGETS = 8
"""Unless the user names them."""

CHOSEN = {
    name: Variable(judging.VARIABLES[name].description, ("candidate",), str)
    for name in ("name", "experiment")
}


def settings_of(context: Context) -> DesignSettings:
    return asked(context, DesignSettings, "design")


def _chosen_layout(context: Context) -> Layout:
    """Builds the first curve's experiments, so that a wrong name stops the run before it starts."""
    settings, problem = settings_of(context), context.problem(0)
    profiled = context.plans.stages["profile"].settings["parameters"] or [
        *(p.name for p in problem.free if p.profiled),
        *(q.name for q in problem.quantities),
    ]
    for name in settings.targets:
        if name not in profiled:
            raise InputError(f"design.for: '{name}' is not profiled; {suggestion(name, profiled)}")
    for name, candidate in (settings.candidates or {REPEAT: Candidate()}).items():
        with blaming(f"design: {name}" if settings.candidates else "design"):
            if not context.plans.user_code:
                rebuilt(rebuilder(context), context.curves[0], candidate)
    return Layout({"curve": context.curves}, CHOSEN)


def _judged_layout(context: Context) -> Layout:
    """The first candidate is the best set of samples."""
    count = 1 + (len(settings_of(context).candidates) or PROPOSED)
    return Layout({"curve": context.curves, "candidate": range(count)}, judging.VARIABLES)


@remembered
def _targets(context: Context, curve: int) -> dict[str, Path]:
    """If all are determined, those with the widest intervals."""
    entries = judging.of_interest(context, curve)
    names = judging.loose(entries) or sorted(entries, key=lambda n: -(entries[n].fold_range or 1e9))
    names = [*dict.fromkeys(settings_of(context).targets)] or names[:MOST_TARGETS]
    return judging.paths(context, curve, names, TRUTHS)


def _choose(context: Context, task: Task) -> Record | None:
    settings, proposer = settings_of(context), Proposer(fitted_model(context, task.curve))
    if not (screens := [*map(Screen, _targets(context, task.curve).values())]):
        return None
    samples = proposer.samples(screens, settings.measurements)
    chosen: list[tuple[str, Parts]] = [(one.name, one.parts) for one in samples[-1:]] or [("", [])]
    if settings.candidates:
        chosen += [(name, [one]) for name, one in settings.candidates.items()]
    else:
        proposed = [*samples[:-1][:1], *proposer.experiments(screens)][:PROPOSED]
        chosen += [(one.name, one.parts) for one in proposed]
    return {
        "name": [name for name, _ in chosen],
        "experiment": [judging.written(parts) for _, parts in chosen],
    }


def _judge(context: Context, task: Task) -> Record | None:
    (curve, slot), stored = task.index, context.row(task.curve, "design", "design_candidates")
    if slot >= stored["name"].size or not (name := stored["name"].values[slot]):
        return None
    text, precision = stored["experiment"].values[slot], settings_of(context).precision
    with blaming(f"design: {name}"):
        judge = judging.Judge(context, curve, name, judging.read(text))
    return judge.record(_targets(context, curve), precision)


STEPS = (
    Step("design_candidates", _chosen_layout, _choose, fits=10),
    Step("design_intervals", _judged_layout, _judge, fits=20),
)
