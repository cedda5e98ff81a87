"""The opening answer of a study of many curves."""

from collections import Counter

from identiflow.analyses.profile.findings import IMAGE, edge_blurs
from identiflow.report.wording import Finding, Summary, counted, listed, sound

MOST_WARNINGS = 3


def study_findings(summary: Summary) -> list[Finding]:
    curves, found = summary["curves"], []
    if misfits := [name for name, curve in curves.items() if not sound(curve)]:
        text = (
            f"The model does not fit {len(misfits)} of the {len(curves)} curves "
            f"({listed(misfits, 4)}), so their intervals are unreliable."
        )
        step = (
            "Look at the curves that misfit. Drift or fading needs a reference region; a cell that "
            "moved can be left out with `exclude`; a miss that all share needs other kinetics."
        )
        found += [Finding("warning", text), Finding("next", step)]
    if aside := [cell["name"] for cell in summary["set_aside"]]:
        text = f"Set aside, and not fitted: {listed(aside, 3)}. The report says why."
        found.append(Finding("warning", text))
    warnings = Counter(text for curve in curves.values() for text in curve["warnings"])
    found += [
        Finding("warning", text, f"{count} of the {len(curves)} curves")
        for text, count in warnings.most_common(MOST_WARNINGS)
        if 4 * count > len(curves)
    ]
    groups = len(summary.get("groups", ()))
    within = f", in {groups} groups," * (groups > 1)
    found.append(Finding("headline", f"{counted(len(curves), 'curve')}{within} were fitted."))
    wide = sum(edge_blurs(curve) for curve in curves.values())
    if 2 * wide >= len(curves) and "edge" not in summary.get("joint", {}).get("shared", ()):
        found.append(Finding("next", IMAGE))
    return found
