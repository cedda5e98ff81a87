"""The `combinations` section of a study."""

from typing import Annotated

from pydantic import Field

from identiflow.config.base import Count, Settings


class CombinationsSettings(Settings):
    """Subset profiling, and the search for formulas."""

    max_subsets: Annotated[Count, Field(le=1000)] = 100
    """The most subsets to list for one component, once they span its null space."""
    profiles: Annotated[Count, Field(le=1000)] = 10
    """The most subsets to profile. Formulas and intervals do not need their profiles."""
    points: Annotated[Count, Field(ge=9, le=1000)] = 15
    """Grid points in each subset's profile."""
    also_profile: list[Annotated[list[str], Field(min_length=2)]] = Field(default_factory=list)
    """Further sets of parameters. The first of each is profiled, and the others are fitted from
    random starts, so that loose ones scatter as in Eisenberg and Hayashi's Fig. 5."""
    max_probes: Annotated[Count, Field(ge=20, le=10_000)] = 300
    """The most points at which the search for formulas computes sensitivities. Simple formulas
    need about 25."""
