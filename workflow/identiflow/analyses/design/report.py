"""Which experiment to do next."""

from identiflow.analyses.design.overall import CommonDesign
from identiflow.analyses.design.result import Design, Judged
from identiflow.analyses.design.sections import sections, study_sections
from identiflow.analyses.design.steps import settings_of
from identiflow.analyses.design.wording import helped, promised
from identiflow.analyses.doubts import doubt
from identiflow.report.views import CurveView, Reporter, StudyView
from identiflow.report.wording import Finding, counted, listed, number


def findings(view: CurveView) -> list[Finding]:
    design, given = view[Design], settings_of(view.context)
    judged = design.ranked[0].quantities if design.ranked else {}
    texts = []
    if missing := [name for name in given.targets if name not in judged]:
        texts.append(f"No experiment was judged for {view.named(missing)}, for lack of a profile.")
    if not design.ranked:
        return [
            Finding("next", t) for t in texts or ["There is no profile to plan an experiment from."]
        ]
    best = design.ranked[0]
    name = f"Of the candidates, '{best.name}' does best. It" if given.candidates else ""
    if helped(view, best):
        texts.append(promised(view, best, name) + _replicates(design, best))
    if (samples := design.best_set) and samples is not best and helped(view, samples):
        texts.append(promised(view, samples) + _replicates(design, samples))
    every = [*design.ranked, *filter(None, [samples])]
    if stuck := [name for name in judged if all(name not in helped(view, one) for one in every)]:
        texts.append(f"None of the experiments tried would do much for {view.named(stuck, 5)}.")
    if design.precision and not helped(view, best):
        texts.append(f"'{best.name}' does best.{_replicates(design, best)}")
    return [Finding("next", f"{text} {doubt(view, promise=True)}".rstrip()) for text in texts]


def _replicates(design: Design, one: Judged) -> str:
    if not one.replicates:
        return ""
    aim, never = f"{number(design.precision)}-fold", [n for n, k in one.replicates.items() if not k]
    counts = [f"{counted(k, 'replicate')} for {n}" for n, k in one.replicates.items() if k]
    texts = [f" To reach {aim} takes {listed(counts, 5)}."] if counts else []
    if never:
        texts.append(f" A thousand replicates would not bring {listed(never, 5)} to {aim}.")
    return "".join(texts)


def study_findings(view: StudyView) -> list[Finding]:
    if not (ranked := view[CommonDesign].ranked):
        return []
    (name, best), one = ranked[0], view.advice.individual
    own = view.curves[name]
    text = (
        f"For a typical {one} ({name}), the best experiment is '{best.name}'. "
        f"{promised(own, best, 'It')} {doubt(own, promise=True)}"
    )
    return [Finding("next", text.rstrip())]


def methods(view: StudyView) -> list[str]:
    return [
        "Further experiments were ranked by simulating each at several values that fit the data, "
        "and profiling it together with those data."
    ]


REPORT = Reporter(
    45,
    Design.read,
    findings,
    sections,
    overall=CommonDesign.read,
    study_findings=study_findings,
    study_sections=study_sections,
    methods=methods,
)
