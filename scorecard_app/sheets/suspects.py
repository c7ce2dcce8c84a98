"""Numbers that are probably not measurements: missing codes, impossible values, and a second unit."""

import re

import numpy as np

from scorecard_app.sheets.column import Column
from scorecard_app.sheets.names import names_vital
from scorecard_app.sheets.numbers import numbers_among
from scorecard_app.sheets.spellings import text_of
from solvers.arrays import Floats

_HIGH_CODE = re.compile(r"9+(\.9+)?|9{2,}[78]|8{2,}|7{3,}")
_LOW_CODE = re.compile(r"-(9+(\.9+)?|9+[78]|8+|7+|1)")


def likely_codes(column: Column) -> list[float]:
    """Values such as 999 or −99 that lie well apart from the rest of the column."""
    levels = column.levels
    if column.kind != "number" or len(levels) < 3:
        return []
    start, end = 0, len(levels)
    while end > 2 and _HIGH_CODE.fullmatch(text_of(float(levels[end - 1]))):
        end -= 1
    while start < end - 2 and _LOW_CODE.fullmatch(text_of(float(levels[start]))):
        start += 1
    if (start, end) == (0, len(levels)):
        return []

    def cells(value: float) -> int:
        return int(np.searchsorted(column.ordered, value, "right") - np.searchsorted(column.ordered, value))

    codes: list[float] = []
    for at in range(end, len(levels)):
        value, below = levels[at], levels[at - 1]
        # The top of a long tail also stands apart, but patients do not pile up on it.
        step = below - levels[max(start, at - 6)]
        apart = value >= (1.5 if cells(value) > 1 else 3) * below and value - below > step
        piled = value > 100 and cells(value) >= max(3, 3 * cells(below)) and cells(below) == 1
        if (apart and (value > 9 or below <= 5)) or piled:
            codes += levels[at:].tolist()
            break
    for at in reversed(range(start)):
        value, above = levels[at], levels[at + 1]
        if value == -1:
            apart = above >= 0 and len(levels) > 5 and (above >= 2 or cells(value) > 1) and levels[-1] > 5
        else:
            apart = value <= 3 * min(above, 0) and above - value > min(levels[end - 1] - above, 5)
        if apart:
            codes += levels[: at + 1].tolist()
            break
    real = numbers_among(column.reading.real)
    return [code for code in codes if code not in real]


def unlikely_zero(column: Column) -> bool:
    """Whether the column has zeros, although it measures something such as blood pressure."""
    levels = column.levels
    if column.kind != "number" or len(levels) < 8 or 0 not in levels[:4] or "0" in column.reading.real:
        return False
    positive = column.ordered[np.searchsorted(column.ordered, 0, "right") :]
    if len(positive) < 8:
        return False
    low, middle = positive[len(positive) // 20], positive[len(positive) // 2]
    return bool(names_vital(column.name) and low > 0.2 * middle)


def outliers(column: Column, known_codes: list[float]) -> Floats:
    """Values cut off from all the others by a gulf, as when a decimal point has slipped."""
    values = column.ordered[~np.isin(column.ordered, known_codes)] if known_codes else column.ordered
    if column.kind != "number" or len(column.levels) < 10 or len(values) < 20:
        return np.empty(0)
    size, tail = len(values), max(len(values) // 20, 1)
    spread = values[-1 - tail] - values[tail]
    top, bottom = values[-1 - tail :], values[: tail + 1]
    skewed = values[-1 - tail] - values[size // 2] > 2.5 * (values[size // 2] - values[tail])
    high = np.flatnonzero((np.diff(top) > 2 * spread) & (top[1:] > (5 if skewed else 1.5) * top[:-1]))
    narrow = values[tail] > 0 and bottom[1:] > 3 * bottom[:-1]
    low = np.flatnonzero((np.diff(bottom) > 2 * spread) | (narrow & (np.diff(bottom) > 0.6 * spread)))
    negative = bottom[bottom < 0] if names_vital(column.name) and values[tail] > 0 else bottom[:0]
    parts = [top[high[0] + 1 :] if len(high) else top[:0], bottom[: low[-1] + 1] if len(low) else top[:0], negative]
    found = np.unique(np.concatenate(parts)) if spread > 0 else top[:0]
    return found[~np.isin(found, numbers_among(column.reading.real))]


def two_scales(column: Column, known_codes: list[float]) -> tuple[float, float] | None:
    """The middles of two groups of values with nothing between them, as when two sites use different units."""
    if column.kind != "number" or len(column.levels) < 16 or column.reading.unit is not None:
        return None
    values = column.ordered[(column.ordered > 0) & ~np.isin(column.ordered, known_codes)]
    edge = max(len(values) // 20, 5)
    if len(values) < 3 * edge:
        return None
    inner = np.log(values[edge - 1 : len(values) - edge + 1])
    split = int(np.argmax(np.diff(inner))) + edge
    groups = values[:split], values[split:]
    widths = [np.log(group[len(group) * 3 // 4] / group[len(group) // 4]) for group in groups]
    if np.log(values[split] / values[split - 1]) < max(0.6, 1.2 * max(widths)):
        return None
    if min(len(np.unique(group)) for group in groups) < 5:
        return None
    return float(np.median(groups[0])), float(np.median(groups[1]))
