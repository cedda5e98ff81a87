"""A model's equations as they were written, kept for the exact analysis of structure."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from identiflow.problem.symbolic import Instruction, Program, Symbolic

if TYPE_CHECKING:
    import casadi as ca


@dataclass(frozen=True, eq=False)
class Source:
    """CasADi saves formulas quickly, and is needed again only if they are read."""

    outline: Symbolic
    """With empty programs."""
    saved: dict[str, str]
    """The formulas of each program, as a function of all the `leaves`."""
    leaves: tuple[Instruction, ...]
    earlier: Source | None = None

    @classmethod
    def of(
        cls,
        outline: Symbolic,
        formulas: dict[str, ca.SX],
        special: Sequence[tuple[ca.SX, Instruction]],
        earlier: Source | None = None,
    ) -> Source:
        """Any symbol that is not `special` is a parameter."""
        import casadi as ca

        leaves = {symbol.name(): (symbol, leaf) for symbol, leaf in special}
        for symbol in ca.symvar(ca.vertcat(*formulas.values())):
            leaves.setdefault(symbol.name(), (symbol, Instruction("parameter", name=symbol.name())))
        inputs = ca.vertcat(ca.SX(0, 1), *(symbol for symbol, _ in leaves.values()))
        saved = {
            name: ca.Function(name, [inputs], [ca.densify(own)]).serialize()
            for name, own in formulas.items()
        }
        return cls(outline, saved, tuple(leaf for _, leaf in leaves.values()), earlier)

    @cached_property
    def symbolic(self) -> Symbolic:
        programs: dict[str, Any] = {name: self._program(text) for name, text in self.saved.items()}
        return replace(self.outline, **programs, earlier=self.earlier and self.earlier.symbolic)

    def _program(self, saved: str) -> Program:
        import casadi as ca

        function = ca.Function.deserialize(saved)
        names = {code: name[3:].lower() for name, code in vars(ca).items() if name[:3] == "OP_"}
        instructions: list[Instruction] = []
        places, results = {}, [0] * function.nnz_out(0)
        for k in range(function.n_instructions()):
            operation = function.instruction_id(k)
            reads, writes = function.instruction_input(k), function.instruction_output(k)
            if operation == ca.OP_OUTPUT:
                results[writes[1]] = places[reads[0]]
                continue
            if operation == ca.OP_INPUT:
                step = self.leaves[reads[1]]
            elif operation == ca.OP_CONST:
                step = Instruction("number", value=function.instruction_constant(k))
            else:
                step = Instruction(names[operation], places[reads[0]], places[reads[-1]])
            places[writes[0]] = len(instructions)
            instructions.append(step)
        return Program(instructions, results)
