"""The findings in order: the one source of the page's opening answer and the terminal's."""

from dataclasses import dataclass

from identiflow.report.wording import Finding, Kind

HEADINGS: dict[Kind, str] = {
    "unconfirmed": "",
    "warning": "Warning",
    "headline": "",
    "determined": "Determined",
    "weak": "Determined only weakly, or on one side",
    "undetermined": "Not determined",
    "failed": "Not established, as the model could not be followed to a limit",
    "found": "Also found",
    "next": "What to do next",
}
AFTER_MISFIT: dict[Kind, str] = HEADINGS | {
    "warning": "The model does not fit these data",
    "determined": "Unreliable: would be determined if the model fitted",
    "weak": "Unreliable: would be determined weakly or on one side",
    "found": "Also found, for this ill-fitting model",
}
AFTER_UNCONFIRMED_MISFIT: dict[Kind, str] = HEADINGS | {
    "warning": "The best fit found so far misses these data",
    "determined": "Unreliable: would be determined if this fit were good",
    "weak": AFTER_MISFIT["weak"],
    "found": "Also found, at this poor fit",
}


@dataclass(frozen=True)
class Group:
    kind: Kind
    heading: str
    findings: list[Finding]


def answer(findings: list[Finding], sound: bool) -> list[Group]:
    findings = list(dict.fromkeys(findings))
    confirmed = all(found.kind != "unconfirmed" for found in findings)
    headings = HEADINGS if sound else AFTER_MISFIT if confirmed else AFTER_UNCONFIRMED_MISFIT
    return [
        Group(kind, heading, sorted(own, key=lambda found: found.aside))
        for kind, heading in headings.items()
        if (own := [found for found in findings if found.kind == kind])
    ]


def terminal_lines(groups: list[Group]) -> list[str]:
    lines = []
    for group in groups:
        texts = [f"{f.subject}: {f.text}" if f.subject else f.text for f in group.findings]
        lines += [f"{group.heading}:", *(f"  {t}" for t in texts)] if group.heading else texts
    # A control character in a user's name would be an instruction to the terminal.
    return ["".join(c if c.isprintable() else " " for c in line) for line in lines]
