"""Where the method ends: models that it does not cover, and the work that it may do."""

from dataclasses import dataclass

TOO_LARGE = "the model is too large for the work allowed, which `structure.effort` raises"


class NoProof(Exception):
    """The model is beyond the method. The message says why, as a clause."""


@dataclass
class Budget:
    """Work is counted, in units of about 1 ns, and not timed, so that results repeat."""

    left: float
    refused: bool = False
    """Whether any work was left undone."""

    def affords(self, work: float) -> bool:
        """Spends the work, if that much is left."""
        if work > self.left:
            self.refused = True
            return False
        self.left -= work
        return True

    def spend(self, work: float) -> None:
        """For work without which there is no answer."""
        if not self.affords(work):
            raise NoProof(TOO_LARGE)
