"""What to do about flat profiles, which depends on what has been proved of them."""

from identiflow.analyses.structure.result import Structure
from identiflow.analyses.structure.sampling import other_points, points_of
from identiflow.report.views import CurveView

_REMEDY = "measure another output, or fix a parameter that is known from elsewhere"


def beyond_any_data(view: CurveView) -> list[str]:
    """The parameters that are proved unidentifiable."""
    structure = view.get(Structure)
    return structure.proved if structure else []


def steps_for_flat(view: CurveView, flat: list[str]) -> list[str]:
    structure, steps = view.get(Structure), []
    proved = [name for name in flat if name in beyond_any_data(view)]
    allowed = structure.parameters if structure and structure.exact else []
    unresolved = [name for name in flat if name in allowed and name not in proved]
    if proved:
        # Where there are cures, the next sentences name them.
        remedy = "" if structure and structure.cures else f": {_REMEDY}"
        steps.append(f"More of the same data will not determine {view.named(proved, 5)}{remedy}.")
    if unresolved:
        steps.append(
            f"These {points_of(view)} do not resolve {view.named(unresolved, 5)}, though the "
            f"equations allow it: {other_points(view)}."
        )
    if rest := [name for name in flat if name not in proved + unresolved]:
        steps.append(
            f"By a numerical test, repeating these measurements will not determine "
            f"{view.named(rest, 5)}: try other {points_of(view)}, {_REMEDY}."
        )
    return steps
