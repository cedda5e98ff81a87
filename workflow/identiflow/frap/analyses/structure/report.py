"""What differential algebra says of the kinetics."""

from identiflow.frap.analyses.structure.result import Structure
from identiflow.report.blocks import Block, Caution, Equation, Section
from identiflow.report.views import Reporter, StudyView, View
from identiflow.report.wording import (
    Finding,
    listed,
)


def findings(view: View) -> list[Finding]:
    result = view[Structure]
    names = view.named(result.parameters)
    claim = {
        "globally": f"would determine {names}",
        "up to relabelling sites": f"would determine {names}, up to swapping the sites",
        "not": f"would still not determine {names}",
    }[result.identifiable]
    text = f"Noiseless data resolved in space {claim}. That says nothing of a curve of means."
    return [Finding("found", text)]


def sections(view: View) -> list[Section]:
    result = view[Structure]
    names = listed(result.parameters)
    conclusion = {
        "globally": f"They determine {names}: the kinetics are structurally identifiable.",
        "up to relabelling sites": f"They determine {names}, except that the sites can swap names.",
        "not": f"They do not determine {names}, so the kinetics are structurally unidentifiable.",
    }[result.identifiable]
    blocks: list[Block] = [
        "Eliminating the states that cannot be seen apart leaves one equation for z, the total "
        "concentration of mobile molecules. Subscripts are derivatives in time and space.",
        Equation(result.equation),
        "Scaled so that one of them is 1, its coefficients are:",
        Equation("\n".join(result.coefficients)),
        conclusion,
        Caution(result.caveat),
    ]
    return [Section("Differential algebra", blocks)]


def methods(view: StudyView) -> list[str]:
    return [
        "Structural identifiability was examined by differential algebra (Ciocanel et al. 2024)."
    ]


REPORT = Reporter(
    120, None, findings, sections, Structure.read, findings, sections, methods=methods
)
