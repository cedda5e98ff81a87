"""The input-output equation of a FRAP study's kinetics (section 5.1 of Ciocanel et al.)."""

from identiflow.engine.context import Context
from identiflow.report.blocks import Block, Caution, Equation, Section
from identiflow.report.wording import Summary, listed


def sections(context: Context, summary: Summary, curve: int) -> list[Section]:
    return study_sections(context, summary)


def study_sections(context: Context, summary: Summary) -> list[Section]:
    result = summary["structure"]
    names = listed(result["parameters"])
    conclusion = {
        "globally": f"They determine {names}: the kinetics are structurally identifiable.",
        "up to relabelling sites": f"They determine {names}, except that the sites can swap names.",
        "not": f"They do not determine {names}, so the kinetics are structurally unidentifiable.",
    }[result["identifiable"]]
    blocks: list[Block] = [
        "Eliminating the states that cannot be seen apart leaves one equation for z, the total "
        "concentration of mobile molecules. Subscripts are derivatives in time and space.",
        Equation(result["equation"]),
        "Scaled so that one of them is 1, its coefficients are:",
        Equation("\n".join(result["coefficients"])),
        conclusion,
        Caution(result["caveat"]),
    ]
    return [Section("Differential algebra", blocks)]
