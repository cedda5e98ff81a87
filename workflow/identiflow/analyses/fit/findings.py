"""Whether the fit can be trusted, and what it assumed."""

from identiflow.report.wording import (
    Finding,
    Summary,
    is_frap,
    listed,
    number,
    of_interest,
    sound,
    unit_of,
    with_unit,
)

MOST_MISFITS = 3


def findings(summary: Summary) -> list[Finding]:
    fit = summary["fit"]
    found = _misfit(summary) + [Finding("warning", text) for text in summary.get("warnings", [])]
    if aside := [cell["name"] for cell in summary.get("set_aside", [])]:
        found.append(Finding("found", f"Set aside, and not fitted: {listed(aside, 4)}."))
    if summary["simulated"] and not ("profile" in summary and sound(summary)):
        found.append(Finding("headline", "The data are simulated."))
    if "profile" not in summary:
        values = [
            with_unit(f"{name} = {number(value)}", unit_of(summary, name))
            for name, value in fit["parameters"].items()
            if name not in fit["fixed"] and of_interest(summary, name)
        ]
        found += [
            Finding("headline", "No profiles were run, so no parameter has a verdict."),
            *[Finding("found", f"The best fit has {listed(values)}.")] * bool(values),
            Finding("next", "Add `profile` to `analyses` for a 95% interval on each parameter."),
        ]
    if fit["fixed"]:
        text = f"Held fixed, as if known exactly: {listed(fit['fixed'], 6)}."
        found.append(Finding("found", text))
    if fit["reached"] < min(2, fit["starts"]):
        text = (
            f"{'Only one' if fit['reached'] else 'None'} of the {fit['starts']} starts reached the "
            "best fit, so a better one may exist: raise `fit.starts` and compare."
        )
        found.append(Finding("next", text))
    return found


def _misfit(summary: Summary) -> list[Finding]:
    if sound(summary):
        return []
    signs = summary["fit"]["misfit"]
    if len(signs) > MOST_MISFITS:
        signs = [
            *signs[: MOST_MISFITS - 1],
            f"There are {len(signs) - MOST_MISFITS + 1} more such.",
        ]
    remedy = "change the model, or the noise if it was given too small"
    if is_frap(summary):
        remedy = "check the reference, background and spot size"
        remedy += (
            "" if "compare" in summary else ", and add `compare` to `analyses` for other kinetics"
        )
    return [
        Finding("warning", " ".join(signs)),
        Finding("warning", "So do not rely on any estimate or interval below."),
        Finding("next", f"See where the residuals depart from 0. Then {remedy}."),
    ]
