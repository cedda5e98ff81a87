"""The rank, the parameters that no data can determine, their combinations, and the cures."""

from dataclasses import dataclass, replace
from typing import Literal

from identiflow.analyses.combinations.result import Combinations
from identiflow.analyses.structure.stored import proof_of
from identiflow.analyses.subsets.result import Subsets
from identiflow.engine.context import Context
from identiflow.report.result import Result


@dataclass(frozen=True)
class Group:
    """Parameters that make up for each other. One of rank 0 has no effect at all."""

    parameters: list[str]
    rank: int
    combinations: list[str]


@dataclass(frozen=True)
class Cure:
    """With these states measured as well, and these parameters known, the rest are identifiable."""

    observe: list[str]
    know: list[str]
    smallest: bool


@dataclass(frozen=True)
class Structure(Result):
    exact: bool
    rank: int | None
    unidentifiable: list[str]
    combinations: list[str]
    complete: bool
    """Whether each group has as many formulas as its rank."""
    basis: Literal["proof", "upper bound", "numerical", "none"]
    """With an upper bound, the `unidentifiable` are proved, but there may be more of them."""
    reason: str
    """Why it is not exact."""
    parameters: list[str]
    outputs: list[str]
    groups: list[Group]
    cures: list[Cure]
    stopped_early: bool

    @property
    def proved(self) -> list[str]:
        """The parameters that are proved unidentifiable."""
        return [] if self.basis == "numerical" else self.unidentifiable

    @classmethod
    def read(cls, context: Context, curve: int) -> "Structure":
        stored, (proved, exact) = context.row(curve, "structure"), proof_of(context, curve)
        names, rank = stored["parameter"].values, stored["rank"].item()
        cures = zip(*(stored[name].values for name in ("observe", "know", "smallest")), strict=True)
        series = (s for experiment in context.problem(curve).experiments for s in experiment.series)
        found = cls(
            exact,
            rank if rank >= 0 else None,
            unidentifiable=[],
            combinations=[],
            complete=False,
            basis="proof" if exact else "upper bound" if rank >= 0 else "none",
            reason=str(stored["reason"].item()),
            parameters=names[stored["analysed"].values].tolist(),
            outputs=list(dict.fromkeys(one.name for one in series)),
            groups=[],
            cures=[
                Cure(_states(observe), names[know].tolist(), bool(smallest))
                for observe, know, smallest in cures
                if observe or know.any()
            ],
            stopped_early=stored["stopped_early"].item(),
        )
        if rank < 0:
            return found._numerical(context, curve) if context.ran("subsets") else found
        return found._with(
            [Group(g.parameters, g.rank, [f.text for f in g.formulas]) for g in proved]
        )

    @classmethod
    def of_study(cls, context: Context) -> "Structure":
        """That of the curve which shows most. What that one cannot determine, none does alone."""
        stored = context.read("structure")
        best = int((2 * stored["rank"].values + stored["exact"].values).argmax())
        return cls.read(context, best)

    def _with(self, groups: list[Group]) -> "Structure":
        loose = {name for group in groups for name in group.parameters}
        return replace(
            self,
            groups=groups,
            unidentifiable=[name for name in self.parameters if name in loose],
            combinations=[text for group in groups for text in group.combinations],
            complete=all(len(group.combinations) == group.rank for group in groups),
        )

    def _numerical(self, context: Context, curve: int) -> "Structure":
        """From the sensitivities at the study's own times."""
        subsets = Subsets.read(context, curve)
        if subsets.generic_rank is None:
            return self
        entries = Combinations.read(context, curve).found if context.ran("combinations") else []
        groups = [Group([name], 0, []) for name in subsets.inert if name in self.parameters]
        for component in subsets.components:
            members = [name for name in component.parameters if name in self.parameters]
            if component.kind == "structural" and members:
                own = [
                    entry.expression
                    for entry in entries
                    if entry.kind == "structural" and set(entry.parameters) & set(members)
                ]
                missing = len(component.parameters) - component.rank
                groups.append(Group(members, max(len(members) - missing, 0), own))
        rank = len(self.parameters) - sum(len(g.parameters) - g.rank for g in groups)
        return replace(self._with(groups), rank=rank, basis="numerical")


def _states(listed: str) -> list[str]:
    """As a config names them, where an SBML model's `x(t)` is plain `x`."""
    return [name.removesuffix("(t)") for name in listed.split(", ") if name]
