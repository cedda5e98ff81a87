"""The states and rates of each kind of kinetics, described once.

There is one free state, which diffuses. Each site is a bound state that stays in place and
exchanges with the free state alone (Ciocanel et al. 2024, eq. 1).
"""

from dataclasses import dataclass
from typing import NamedTuple


class Site(NamedTuple):
    """The names of a bound state's two rates."""

    unbinding: str
    binding: str


@dataclass(frozen=True)
class Kinetics:
    """A free state with diffusion coefficient D, and the sites that it binds."""

    sites: tuple[Site, ...]

    @property
    def parameters(self) -> tuple[str, ...]:
        """D, then each site's unbinding and binding rates."""
        return ("D", *(rate for site in self.sites for rate in site))


KINETICS = {
    "diffusion": Kinetics(()),
    "one_site": Kinetics((Site("beta1", "beta2"),)),
    "two_sites": Kinetics((Site("beta1", "beta2"), Site("beta3", "beta4"))),
}
