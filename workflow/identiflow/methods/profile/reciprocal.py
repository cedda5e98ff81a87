"""The profile of 1/k, which on a log scale is the mirror image of the profile of k."""

from dataclasses import replace

from identiflow.methods.profile.axis import Point
from identiflow.methods.profile.limits import Profile


def mirrored(profile: Profile) -> Profile:
    def point(given: Point) -> Point:
        return replace(given, position=-given.position, slope=-given.slope)

    lower, upper = (replace(s, point=point(s.point)) for s in (profile.upper, profile.lower))
    return Profile(
        profile.verdict,
        lower,
        upper,
        point(profile.best),
        [*map(point, profile.grid[::-1])],
        [(-high, -low) for low, high in profile.gaps[::-1]],
    )
