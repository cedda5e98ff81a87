"""Words for a direction that the equations allow data to show, but the study's times do not."""

from identiflow.report.views import View


def points_of(view: View) -> str:
    variable = view.study.variable
    return "times" if variable == "time" else f"values of {variable}"


def other_points(view: View) -> str:
    """What to do about it."""
    if view.study.variable != "time":
        return f"measure at more {points_of(view)}, over a wider range"
    return "sample at other times, earlier for a fast process and later for a slow one"
