"""A verdict on each profiled quantity, and what would improve it."""

from identiflow.analyses.compare.findings import disfavoured
from identiflow.report.wording import (
    GRADES,
    Finding,
    Kind,
    Summary,
    estimate_of,
    gaps,
    grade,
    headline,
    held,
    is_frap,
    limits,
    listed,
    number,
    of_interest,
    sound,
    titled,
    unit_of,
    with_unit,
)

WIDE = 3.0
"""The fold range of D above which an unmeasured bleach edge is worth measuring."""
IMAGE = (
    "An image of the first post-bleach frame would narrow D, because the bleach's edge is now "
    "estimated from the curve alone: give its `image` and `pixel_size` under `postbleach` "
    "(`--image`, `--pixel-size`)."
)


def findings(summary: Summary) -> list[Finding]:
    entries = summary["profile"]
    main = [name for name in entries if of_interest(summary, name)] or list(entries)
    found = [
        Finding(
            _kind(entries[name]),
            _verdict(entries[name], unit_of(summary, name)),
            titled(summary, name),
        )
        for name in main
    ]
    if others := [_nuisance(summary, name) for name in entries if name not in main]:
        found.append(Finding("found", "; ".join(others) + ".", "Nuisance parameters", aside=True))
    if not sound(summary):
        return found
    names = [name for name in main if summary["quantities"][name]["role"] == "model"] or main
    kinds: tuple[Kind, ...] = (*GRADES, "failed")
    graded = {kind: [name for name in names if _kind(entries[name]) == kind] for kind in kinds}
    steps = _frap_steps(summary) if is_frap(summary) else []
    steps += _steps(summary, graded)
    data = "These simulated data" if summary["simulated"] else "These data"
    return [headline(data, graded), *found, *(Finding("next", step) for step in steps)]


def _kind(entry: Summary) -> Kind:
    """A failed profile is no evidence that the data leave a parameter open."""
    return "failed" if entry["verdict"] == "failed" else grade(entry)


def _nuisance(summary: Summary, name: str) -> str:
    entry = summary["profile"][name]
    weakly = entry["verdict"] == "identifiable" and grade(entry) == "weak"
    return f"{name}, {'weakly, ' * weakly}{limits(entry, unit_of(summary, name))}"


def _verdict(entry: Summary, unit: str) -> str:
    span, lower, upper = limits(entry, unit), entry["lower"], entry["upper"]
    if entry["verdict"] == "failed":
        known = [f"{span} (95%)"] * (not lower is upper is None)
        low, high = map(number, entry.get("reach") or (None, None))
        if low != high:
            known.append(f"values from {low} to {high} fit, and the interval may be wider")
        return f"{'; '.join(known) or 'its profile failed'}."
    if entry["verdict"] == "flat":
        return "flat, so other values fit exactly as well."
    if entry.get("gaps"):
        text = f"{span} (95%), in separate ranges."
    elif grade(entry) == "determined":
        text = f"{with_unit(estimate_of(entry), unit)} (95%: {limits(entry)})"
        text += ", which may be 0." if lower <= 0 <= upper else "."
    elif lower is upper is None:
        text = "no limit on either side."
    elif entry["verdict"] == "identifiable":
        text = f"weakly, {span} (95%), spanning {number(entry['fold_range'], 2)}-fold."
    else:
        text = f"{span} (95%), with no {'lower' if lower is None else 'upper'} limit."
    return " ".join([text, *gaps(entry), *held(entry)])


def edge_blurs(curve: Summary) -> bool:
    estimated = "edge" in curve["fit"]["parameters"] and "edge" not in curve["fit"]["fixed"]
    entry = curve.get("profile", {}).get("D")
    return bool(estimated and entry and not 0 < (entry["fold_range"] or 0) <= WIDE)


def _in_doubt(summary: Summary) -> bool:
    """Whether another finding asks for a second run before anything is quoted."""
    fit = summary["fit"]
    return fit["reached"] < min(2, fit["starts"]) or disfavoured(summary)


def _frap_steps(summary: Summary) -> list[str]:
    entries, steps = summary["profile"], []
    if edge_blurs(summary):
        steps.append(IMAGE)
    rates = [
        name
        for name, entry in entries.items()
        if "rate" in summary["quantities"][name]["label"] and grade(entry) != "determined"
    ]
    if rates and not disfavoured(summary):
        steps.append(
            f"To narrow {listed(rates)}, record until the recovery levels off, or bleach a second "
            "spot size and fit both with `shared`."
        )
    return steps


def _steps(summary: Summary, graded: dict[Kind, list[str]]) -> list[str]:
    entries, steps = summary["profile"], []
    flat = [name for name in graded["undetermined"] if entries[name]["verdict"] == "flat"]
    loose = [name for name in graded["weak"] + graded["undetermined"] if name not in flat]
    if split := [name for name in loose if entries[name].get("gaps")]:
        steps.append(
            f"Separate solutions fit for {listed(split, 4)}, as when two rates can swap. If you "
            "know which is right, set `bounds` that keep only that one."
        )
        loose = [name for name in loose if name not in split]
    if flat:
        steps.append(
            f"More of the same data will not determine {listed(flat, 5)}: measure another output, "
            "or fix a parameter that is known from elsewhere."
        )
    if graded["weak"]:
        steps.append(f"For {listed(graded['weak'], 4)}, quote the limits and not the best fit.")
    if loose and not is_frap(summary):
        steps.append(f"More data, or other conditions, may narrow {listed(loose, 4)}.")
    if failed := graded["failed"]:
        steps.append(
            f"To profile {listed(failed, 5)}, keep the bounds to where the model works, or fix a "
            "parameter that is known from elsewhere."
        )
    if len(flat + loose) > 1 and "subsets" not in summary:
        steps.append("Add `combinations` to `analyses` to find what is determined in their place.")
    if not (graded["weak"] or graded["undetermined"] or failed or _in_doubt(summary)):
        steps.append("Quote the estimates with their intervals.")
    return steps
