"""Whether two parameters lie in a valley, and how much of it fits the data."""

from collections import Counter

from identiflow.report.wording import Finding, Summary, counted, listed, number

ENDS = {
    "data": "",
    "bound": " (where a bound stops it)",
    "loop": " (on a closed loop)",
    "wide": " (where it opens into a plateau)",
    "lost": " (beyond which it could not be followed)",
}


def findings(summary: Summary) -> list[Finding]:
    ridge = summary["ridge"]
    pair = listed(ridge["parameters"])
    if ridge["status"] == "valley":
        ends = [
            " and ".join(f"{name} = {number(value)}" for name, value in end["at"].items())
            + ENDS[end["ended_by"]]
            for end in ridge["stretch"]
        ]
        text = f"{pair} lie in a valley. The data cannot tell its points apart from {ends[0]}"
        text += f" to {ends[1]}."
        if ridge["refitted"] == "plateau":
            text += " With the other parameters refitted, a wide region around it fits too."
        return [Finding("found", text)]
    if ridge["status"] == "missed":
        rise = ridge["base_rise"]
        reason = (
            "no point of it is within their bounds and can be computed"
            if rise is None
            else f"its best point is {number(rise)} above the best fit in −log L"
        )
        text = f"The transverse curve misses the valley of {pair}, if they have one: {reason}."
        remedy = " Use ridge.transversal: numerical." * (ridge["transversal"] == "paper")
        return [Finding("warning", text + remedy)]
    reasons = {
        "single": "There is no valley to trace, as only one parameter is free.",
        "bowl": f"There is no valley in {pair}: they are confined in every direction.",
        "plateau": f"There is no valley in {pair}: the fit is about as good in every direction.",
    }
    return [Finding("found", reasons[ridge["status"]])]


def study_findings(summary: Summary) -> list[Finding]:
    counts = Counter(curve["ridge"]["status"] for curve in summary["curves"].values())
    curves = counted(counts.total(), "curve")
    text = f"Contour tracing found a valley for {counts['valley']} of {curves}."
    if counts["missed"]:
        text += f" The transverse curve missed it for {counts['missed']}."
    return [Finding("found", text)]
