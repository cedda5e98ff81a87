"""What differential algebra says of the kinetics."""

from identiflow.report.wording import Finding, Summary, listed


def findings(summary: Summary) -> list[Finding]:
    result = summary["structure"]
    names = listed(result["parameters"])
    claim = {
        "globally": f"would determine {names}",
        "up to relabelling sites": f"would determine {names}, up to swapping the sites",
        "not": f"would still not determine {names}",
    }[result["identifiable"]]
    text = f"Noiseless data resolved in space {claim}. That says nothing of a curve of means."
    return [Finding("found", text)]


study_findings = findings
