"""What an experiment promises, in words."""

import math

from identiflow.analyses.design.result import Judged, Promise
from identiflow.report.interval import Interval
from identiflow.report.views import CurveView
from identiflow.report.wording import between, digits_for, limits, listed, number, with_unit

NARROWER = 0.7
"""An experiment helps if it leaves this share of an interval's width, on its own scale."""
MOVED = 2.0
"""It also helps if it gives a limit where there was none, or moves a lone one by this factor."""
FINEST = 1.01
"""A smaller fold range is mostly that of a date or a position."""
MOST_NAMED = 4


def helps(now: Interval, promise: Promise) -> bool:
    new = promise.expected
    if new.lower is not None and new.upper is not None:
        if now.lower is None or now.upper is None:
            return True
        if now.fold_range and new.fold_range:
            return math.log(new.fold_range) <= NARROWER * math.log(now.fold_range)
        return new.upper - new.lower <= NARROWER * (now.upper - now.lower)
    if now.unlimited or new.unlimited:
        return not new.unlimited and now.verdict != "flat"
    if now.lower and new.lower and now.upper is None:
        return new.lower >= MOVED * now.lower > 0
    return bool(
        now.upper and new.upper and now.lower is None and 0 < MOVED * new.upper <= now.upper
    )


def span(entry: Interval, unit: str = "") -> str:
    """As `1.6-fold`, as `±0.3` where a fold range would say nothing, or as `above 2`."""
    fold = entry.fold_range or 0
    if FINEST < fold < math.inf and (entry.lower or 0) > 0:
        return f"{number(fold, 2 if fold > 1.1 else 3)}-fold"
    if entry.lower is not None and entry.upper is not None:
        return with_unit(f"±{number((entry.upper - entry.lower) / 2, 2)}", unit)
    return limits(entry, unit)


def helped(view: CurveView, one: Judged) -> list[str]:
    return [name for name, own in one.quantities.items() if helps(view.intervals[name], own)]


def promised(view: CurveView, one: Judged, name: str = "") -> str:
    """As `A sample at 0.5 h would narrow ka to about 1.6-fold.`, with what that assumes."""
    names, name = helped(view, one)[:MOST_NAMED], name or one.name[0].upper() + one.name[1:]
    if not names:
        return f"{name} would do little for {view.named(one.quantities, MOST_NAMED)}."
    claims, conditions, risks = [], [], []
    for quantity in names:
        own, now, unit = one.quantities[quantity], view.intervals[quantity], view.unit(quantity)
        called = view.called(quantity)
        closed = own.expected.lower is not None and own.expected.upper is not None
        claims.append(f"{called} to {'about ' * closed}{span(own.expected, unit)}")
        if (now.lower is None or now.upper is None) and not view.problem.exact:
            digits = digits_for(*own.assumed) - 1
            low, high = (float(number(end, digits)) for end in own.assumed)
            near = with_unit(f"about {number(low, digits)}", unit)
            conditions.append(f"{called} is {between(low, high, unit) if low < high else near}")
        if not helps(now, Promise(own.worst, own.worst, [], 1.0)):
            risks.append(f"{called} is near {with_unit(number(own.worst.value, 2), unit)}")
    text = f"{name} would narrow {listed(claims)}"
    text += f", if {listed(conditions)}." if conditions else "."
    return text + (
        f" It would do little if {' or '.join(risks)}, which also fits." if risks else ""
    )
