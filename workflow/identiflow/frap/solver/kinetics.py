"""The states and rates of each kind of kinetics, described once.

There is one free state, which diffuses. Each site is a bound state that exchanges with the free
state alone (Ciocanel et al. 2024, eq. 1). It stays in place, except in active transport.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple


class Site(NamedTuple):
    """The names of a bound state's two rates."""

    unbinding: str
    binding: str


@dataclass(frozen=True)
class Kinetics:
    """A free state with diffusion coefficient D, and the sites that it binds."""

    sites: tuple[Site, ...]
    description: str
    carried: Literal["free", "bound"] | None = None
    """The state that moves along x at the constant speed `velocity`, if one does."""

    @property
    def parameters(self) -> tuple[str, ...]:
        """D, then each site's unbinding and binding rates, then any velocity."""
        names = ("D", *(rate for site in self.sites for rate in site))
        return (*names, "velocity") if self.carried else names


_FIRST, _SECOND = Site("beta1", "beta2"), Site("beta3", "beta4")
KINETICS = {
    "diffusion": Kinetics((), "diffusion alone"),
    "one_site": Kinetics((_FIRST,), "diffusion and one binding site"),
    "two_sites": Kinetics((_FIRST, _SECOND), "diffusion and two binding sites"),
    "flow": Kinetics((), "diffusion with flow", carried="free"),
    "transport": Kinetics((_FIRST,), "diffusion and active transport", carried="bound"),
}
