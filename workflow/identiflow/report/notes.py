"""Says once what many curves' notes say, each with its own numbers."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

NUMBER = re.compile(
    r"(?<!\w)'[^']*'|(?<![^\s(])(-?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?)(?![\w-]|\.\w)"
)
"""One that stands by itself. A name in quotes matches too, so that its digits are passed over."""


def merged(notes: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """From each curve's sentences: each sentence with its curves.

    Sentences that differ only in their numbers become one, which has the range of each number.
    """
    alike: dict[tuple[str, ...], list[tuple[str, list[str]]]] = defaultdict(list)
    for curve, sentences in notes.items():
        for sentence in sentences:
            found = [match for match in NUMBER.finditer(sentence) if match[1]]
            cuts = [0, *(end for match in found for end in match.span()), len(sentence)]
            words = tuple(sentence[a:b] for a, b in zip(cuts[::2], cuts[1::2], strict=True))
            alike[words].append((curve, [match[1] for match in found]))
    together = {}
    for words, said in alike.items():
        ranges = [*map(_range, zip(*(numbers for _, numbers in said), strict=True)), ""]
        sentence = "".join(before + span for before, span in zip(words, ranges, strict=True))
        together[sentence] = list(dict.fromkeys(curve for curve, _ in said))
    return together


def _range(numbers: Sequence[str]) -> str:
    ordered = sorted(numbers, key=lambda text: float(text.replace(",", "")))
    return ordered[0] if ordered[0] == ordered[-1] else f"{ordered[0]} to {ordered[-1]}"
