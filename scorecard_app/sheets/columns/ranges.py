"""Categories that are ranges of a number, such as 6-8 or <5: their order, and those that Excel made into dates."""

import math
import re
from collections.abc import Iterable
from itertools import pairwise

from scorecard_app.sheets.cells.spellings import key_of
from scorecard_app.sheets.cells.times import range_behind
from solvers.arrays import Flags, Floats

_NUMBER = r"(\d+(?:[.,]\d+)?)"
_UNIT = r" ?(?!to\b|or\b|and\b)(?:[^\W\d]|[%/°]){0,12}"
_BETWEEN = re.compile(
    rf"[\[(]?(?:[<>]=?|[≤≥]|over)? ?{_NUMBER}{_UNIT} ?"
    rf"(?:-|(?:up )?to|bis|à|, |;) ?(?:<=?|≤|under)? ?{_NUMBER}[\])]?{_UNIT}"
)
_ONE_END = re.compile(
    rf"(?:(?P<below><=?|≤|under|below|less than|up to)|(?P<above>>=?|≥|over|above|more than))? ?{_NUMBER}{_UNIT}"
    rf"(?: ?(?P<more>\+|(?:or|and) (?:more|over|above|older))| (?P<less>(?:or|and) (?:less|fewer|under|below)))?{_UNIT}"
)


def _ends(label: str) -> tuple[float, float] | None:
    key = key_of(label)
    if found := _BETWEEN.fullmatch(key):
        low, high = (float(each.replace(",", ".")) for each in found.groups())
        return (low, high) if low < high else None
    if found := _ONE_END.fullmatch(key):
        value = float(found[3].replace(",", "."))
        return -math.inf if found["below"] or found["less"] else value, (
            math.inf if found["above"] or found["more"] else value
        )
    return (0.0, 0.0) if key == "none" else None


def inner_ends(label: str) -> tuple[float, float] | None:
    """The least and the greatest number in such a range. Those of "65 to under 75" are 65 and a hair under 75."""
    if (ends := _ends(label)) is None:
        return None
    key, (low, high) = key_of(label), ends
    over = re.match(r"\(|>(?!=)|over|above|more than", key)
    under = re.search(r"(?:<|under|below|less than) ?\d|\d\)", key)
    return math.nextafter(low, math.inf) if over else low, math.nextafter(high, -math.inf) if under else high


def in_range(label: str, values: Floats) -> Flags:
    """Which values lie in the range. None does if the label is no range."""
    low, high = inner_ends(label) or (math.inf, -math.inf)
    return (values >= low) & (values <= high)


def range_order(labels: Iterable[str]) -> tuple[str, ...]:
    """The labels from lowest to highest, if they are ranges that do not overlap. Otherwise nothing."""
    ranges = []
    for label in labels:
        if (ends := _ends(label)) is None:
            return ()
        ranges.append((*ends, label))
    ranges.sort()
    apart = all(lower[1] <= upper[0] for lower, upper in pairwise(ranges))
    return tuple(label for *_, label in ranges) if apart and any(low < high for low, high, _ in ranges) else ()


def dated_ranges(texts: Iterable[str]) -> dict[str, str]:
    """In a column of ranges: each date that Excel made of one, with the range that was probably typed."""
    keys = {text: key_of(text) for text in texts}
    dated = {text: found for text, key in keys.items() if (found := range_behind(key))}
    others = [_ends(text) for text in keys if text not in dated]
    if None in others or len(dated) > 12:
        return {}
    beside_range = any(low < high for low, high in filter(None, others))
    without_year = len(dated) > 1 and all(len(text) < 8 for text in dated) and range_order(dated.values())
    return dated if beside_range or without_year else {}
