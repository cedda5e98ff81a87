"""Which kinetics the data choose, if any."""

from identiflow.report.wording import Finding, Summary, listed

WORDS = {"diffusion": "diffusion", "one_site": "one binding site", "two_sites": "two binding sites"}


def in_words(model: str) -> str:
    kinetics, _, immobile = model.partition("+")
    return WORDS[kinetics] + " with an immobile fraction" * bool(immobile)


def disfavoured(summary: Summary) -> bool:
    """Whether the comparison rules out the study's own kinetics."""
    compare = summary.get("compare", {})
    # With C0 free, the study's model can do what an immobile fraction does.
    standing = {name.partition("+")[0] for name in compare.get("contenders", ())}
    own = compare.get("fitted")
    return bool(own and standing and own.partition("+")[0] not in standing)


def findings(summary: Summary) -> list[Finding]:
    compare = summary["compare"]
    standing, own, count = compare["contenders"], compare["fitted"], len(summary.get("curves", "1"))
    if not own:
        return []
    if not standing:
        return [Finding("found", "There are too few points to compare kinetic models.")]
    if compare["choice"]:
        text = f"AICc and BIC choose {in_words(standing[0])}."
    else:
        text = f"the data cannot choose between {listed(map(in_words, standing))}."
    if all(4 * compare["models"][name]["misfits"] > count for name in standing):
        text += (
            f" Even the best model misses {'the curve' if count == 1 else 'many of the curves'}."
        )
    found = [Finding("found", text, "Kinetics")]
    if disfavoured(summary):
        kinetics, _, immobile = standing[0].partition("+")
        text = (
            f"The intervals here are for {in_words(own)}, which is not what the data favour: run "
            f"again with `kinetics: {kinetics}`{' and `immobile: true`' * bool(immobile)} "
            f"(--kinetics {kinetics}{' --immobile' * bool(immobile)})."
        )
        found.append(Finding("next", text))
    return found


study_findings = findings
