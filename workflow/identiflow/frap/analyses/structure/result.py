"""The input-output equation of the kinetics, and what it determines."""

from dataclasses import dataclass

from identiflow.engine.context import Context
from identiflow.report.result import Result


@dataclass(frozen=True)
class Structure(Result):
    equation: str
    coefficients: list[str]
    parameters: list[str]
    identifiable: str
    caveat: str

    @classmethod
    def read(cls, context: Context) -> "Structure":
        stored = context.row(0, "structure")
        return cls(**{name: stored[name].values.tolist() for name in cls.__annotations__})
