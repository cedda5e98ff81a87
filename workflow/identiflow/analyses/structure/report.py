"""What the equations allow, in words."""

from identiflow.analyses.structure.result import Cure, Group, Structure
from identiflow.analyses.structure.sampling import points_of
from identiflow.report.blocks import Block, Caution, Section, Table
from identiflow.report.views import CurveView, Reporter, StudyView, View
from identiflow.report.wording import Finding, counted, listed

MOST_NAMED = 3
"""Groups that get a sentence of their own beside the results of a fit."""
MOST_FORMULAS = 6
"""In such a sentence."""
HOW_TO_READ = (
    "This comes from the equations alone, in exact arithmetic. It supposes noiseless data at any "
    "{points}, and typical values of the parameters, so real data may determine much less. The "
    "result is local: it does not rule out separate solutions, as when two rates can swap."
)


def findings(view: View) -> list[Finding]:
    result, alone = view[Structure], not view.context.ran("fit")
    if result.basis in ("none", "numerical"):
        text = f"What the equations allow could not be proved, since {result.reason}."
        if alone:
            step = "Give `data` with `times`, and values, and run the study for a numerical answer."
            return [Finding("headline", text), Finding("next", step)]
        if not view.context.ran("subsets"):
            text += " The analysis `combinations` would give a numerical answer."
        return [Finding("found", text, aside=True)]

    found = [Finding("headline" if alone else "found", _verdict(result), aside=not result.groups)]
    linked = [group for group in result.groups if group.rank]
    # One curve's report has the formulas beside their intervals.
    if isinstance(view, StudyView) or not view.context.ran("combinations"):
        shown = linked if alone else linked[:MOST_NAMED]
        found += [Finding("found", _group(result, group, alone)) for group in shown]
        if rest := linked[len(shown) :]:
            found.append(
                Finding("found", f"The report has {counted(len(rest), 'more such group')}.")
            )
    if alone:
        if idle := [name for group in result.groups if not group.rank for name in group.parameters]:
            found.append(Finding("found", f"No output depends on {listed(idle, len(idle))}."))
        rest_of = [name for name in result.parameters if name not in result.unidentifiable]
        if result.exact and rest_of:
            found.append(
                Finding("found", f"Locally identifiable: {listed(rest_of, len(rest_of))}.")
            )
        if not len(view.context.problem(0).observed):
            found += [Finding("found", note, aside=True) for note in view.study.notes]
    cures = [next((cure for cure in result.cures if cure.observe), None)]
    if not view.context.ran("subsets"):
        cures.append(next((cure for cure in result.cures if not cure.observe), None))
    if any(view.of_interest(name) for name in result.unidentifiable):
        ways = "; or else ".join(_cure(cure) for cure in cures if cure)
        if ways:
            found.append(
                Finding("next", f"To make every parameter identifiable in principle, {ways}.")
            )
    return found


def _verdict(result: Structure) -> str:
    count, outputs = len(result.parameters), listed(result.outputs, 4)
    every = f"all {count} parameters" if count > 2 else listed(result.parameters)
    if not result.groups:
        if result.exact:
            return (
                f"The equations allow enough noiseless data on {outputs} to determine {every}, at "
                "least locally (proved)."
            )
        return (
            "The equations show no parameter to be beyond all data. That each can be determined "
            f"was not proved, since {result.reason}."
        )
    rank = f"{result.rank} of {count}" if result.exact else f"at most {result.rank} of {count}"
    text = (
        f"Structurally unidentifiable (proved): no data on {outputs} can determine "
        f"{listed(result.unidentifiable, 12)}. The rank is {rank}."
    )
    return text if result.exact else f"{text} There may be more, since {result.reason}."


def _group(result: Structure, group: Group, whole: bool) -> str:
    names = listed(group.parameters, len(group.parameters) if whole else 8)
    what = f"{'only' if result.exact else 'at most'} {counted(group.rank, 'combination')}"
    text = f"Of {names}, data could determine {what}"
    if formulas := group.combinations:
        text += f": {listed(formulas, len(formulas) if whole else MOST_FORMULAS)}"
    return " ".join([f"{text}.", *_shortfall(result, group)])


def _shortfall(result: Structure, group: Group) -> list[str]:
    if not (missing := group.rank - len(group.combinations)):
        return []
    which = f"{missing} more" if group.combinations else "it" if missing == 1 else "them"
    further = "; a higher `structure.effort` searches further" * result.stopped_early
    return [f"No formula was found for {which}{further}."]


def _cure(cure: Cure) -> str:
    parts = [f"measure {listed(cure.observe)} as well"] if cure.observe else []
    parts += [f"learn {listed(cure.know)} some other way"] if cure.know else []
    return " and ".join(parts)


def study_findings(view: StudyView) -> list[Finding]:
    found, best = findings(view), view[Structure]
    if best.combinations and view.context.ran("groups"):
        step = f"For the typical {view.advice.individual}'s value of a combination"
        found.append(Finding("next", f"{step}, list it under `derived`."))
    fewer = [
        name
        for name, curve in view.curves.items()
        if curve[Structure].basis != "numerical"
        and (curve[Structure].rank, curve[Structure].proved) != (best.rank, best.proved)
    ]
    if fewer and best.basis != "numerical":
        text = (
            f"With their own outputs and doses, the equations allow less or something else for "
            f"{listed(fewer, 4)}; summary.json has each one's `structure`."
        )
        found.append(Finding("found", text))
    return found


def sections(view: CurveView | StudyView) -> list[Section]:
    result, title = view[Structure], "What the equations allow"
    if result.basis in ("none", "numerical"):
        text = (
            f"Nothing could be proved, since {result.reason}. So whatever this report calls "
            "structural rests on a numerical test."
        )
        return [Section(title, [text])]
    blocks: list[Block] = [_verdict(result)]
    if result.groups:
        rows = [
            [", ".join(g.parameters), str(g.rank), ";  ".join(g.combinations) or "none"]
            for g in result.groups
        ]
        caption = "Any function of the combinations is determined too, so the set is not unique."
        blocks.append(Table(["Parameters", "Rank", "Combinations"], rows, caption))
        blocks += [
            Caution(f"{listed(group.parameters)}: {text}")
            for group in result.groups
            for text in _shortfall(result, group)
        ]
    if result.cures:
        rows = [[", ".join(c.observe) or "–", ", ".join(c.know) or "–"] for c in result.cures]
        caption = "Any one row makes every parameter identifiable in principle. "
        if all(cure.smallest for cure in result.cures):
            caption += "No fewer would do, but other choices may."
        else:
            caption += "Fewer states might do."
        blocks.append(Table(["Measure as well", "Learn some other way"], rows, caption))
    return [Section(title, [*blocks, HOW_TO_READ.format(points=points_of(view))])]


def methods(view: StudyView) -> list[str]:
    bases = {curve[Structure].basis for curve in view.curves.values()}
    exact = "in exact arithmetic (Sedoglavic 2002)"
    if bases == {"proof"}:
        return [f"Local structural identifiability was decided from the equations, {exact}."]
    if bases & {"proof", "upper bound"}:
        return [
            f"The equations were tested for structurally unidentifiable parameters {exact}; "
            "the test may have missed some."
        ]
    return []


REPORT = Reporter(
    65,
    Structure.read,
    findings,
    sections,
    Structure.of_study,
    study_findings,
    sections,
    methods=methods,
)
