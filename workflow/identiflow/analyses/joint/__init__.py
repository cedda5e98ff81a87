"""Each group's curves fitted together, with the `shared` parameters in common."""

from identiflow.catalogue import Analysis

ANALYSIS = Analysis(
    __name__,
    reads=("fit", "profile"),
    section=lambda study: {"shared": study.shared, "points": study.section("profile")["points"]},
    runs=lambda study: bool(study.shared),
)
