"""Numbers that are probably not measurements: missing codes, impossible values, and a second unit."""

import re
from dataclasses import replace

import msgspec
import numpy as np

from scorecard_app.sheets.cells.names import names_age, names_vital
from scorecard_app.sheets.cells.units import converted
from scorecard_app.sheets.columns.categories import MAX_CATEGORIES
from scorecard_app.sheets.columns.column import Column
from scorecard_app.sheets.columns.numbers import numbers_among
from scorecard_app.words import count, listing, significant
from solvers.arrays import Floats

_HIGH_CODE = re.compile(r"9+(\.9+)?|9*[78]|8+|7+")
_NINES = re.compile(r"-?9+")
_LOW_CODE = re.compile(r"-(9+(\.9+)?|9+[78]|8+|7+|1)")
_MAX_AGE = 122
_SATURATION = re.compile(r"(?<![a-z])s[ap]o2|(?:o2|oxygen).?sat", re.IGNORECASE)


def highest_possible(name: str, unit: str) -> float:
    """What an age, in its unit, or an oxygen saturation cannot exceed."""
    if names_age(name):
        return converted(_MAX_AGE, "years", unit or "years") or np.inf
    return 100 if _SATURATION.search(name) and unit in ("", "%") else np.inf


def ceiling_of(column: Column) -> float | None:
    """The highest possible value, if a few patients lie far beyond it, as where ages over 89 are given as 300.

    Values that run on across it are in another unit, such as months, and missing codes have their own question.
    """
    ceiling = min(highest_possible(name, column.unit) for name in (column.name, column.label))
    if not (column.values > ceiling).any() or column.ordered[len(column.ordered) // 4] < 0:
        return None
    values = column.ordered[~np.isin(column.ordered, [*likely_codes(column), *numbers_among(column.reading.real)])]
    within = int(np.searchsorted(values, ceiling, "right"))
    return ceiling if len(values) / 2 < within < len(values) and values[within] > 1.25 * values[within - 1] else None


def is_form_status(column: Column) -> bool:
    """Whether it is REDCap's record of how far a form was filled in."""
    if not re.search(r"_complete$|^complete\?", column.name, re.IGNORECASE) or len(column.levels) > 3:
        return False
    values = set(map(column.text, column.levels))
    return values <= {"Incomplete", "Unverified", "Complete"} or {"2"} <= values <= {"0", "1", "2"}


@np.errstate(over="ignore")
def likely_codes(column: Column) -> list[float]:
    """Values such as 999 or −99 that are unlike the rest of the column."""
    levels = column.levels
    if len(levels) < 3 or column.kind not in ("number", "category"):
        return []
    if column.kind == "number":
        codes = {*_high_codes(column), *_low_codes(column), *_spikes(column)}
    else:
        digits = [level for level in levels[:MAX_CATEGORIES] if any(map(str.isdigit, column.text(level)))]
        codes = {level for level in digits if _NINES.fullmatch(column.text(level))}
        codes = codes if len(codes) == len(digits) < len(levels) else set()
    real = numbers_among(column.reading.real) if codes else []
    return sorted(float(code) for code in codes if float(column.text(code)) not in real)


def without_codes(column: Column) -> tuple[Column, list[str]]:
    """Until the user says that 999 is a real value, the safer reading is that it is not."""
    codes = likely_codes(column)
    if not codes:
        return column, []
    coded, texts = np.isin(column.values, codes), [column.text(code) for code in codes]
    reading = msgspec.structs.replace(column.reading, missing=(*column.reading.missing, *texts))
    note = (
        f"In “{column.name}”, {listing(texts)} is taken for a missing code: "
        f"{count(int(coded.sum()), 'cell')} treated as not known."
    )
    column = replace(column, values=np.where(coded, np.nan, column.values), reading=reading)
    return column if column.kind == "number" else column.take(np.arange(len(coded))), [note]


def _cells(column: Column, value: float) -> int:
    return int(np.searchsorted(column.ordered, value, "right") - np.searchsorted(column.ordered, value))


def _high_codes(column: Column) -> Floats:
    levels, end = column.levels, len(column.levels)
    while end > 2 and _HIGH_CODE.fullmatch(column.text(levels[end - 1])):
        end -= 1
    for index in range(end, len(levels)):
        value, below, several = levels[index], levels[index - 1], _cells(column, levels[index]) > 1
        if value < 10:
            # Among small whole codes, 9 is "unknown", and beside it 7 and 8 are "refused" and the like.
            apart = 9 in levels[index:] and below <= 5 and value - below > 3 and not (levels[:index] % 1).any()
            apart = apart and (several or below <= 2)
        else:
            step = below - levels[max(index - 6, 0)] if index > 6 and value < 999 else 0
            apart = value >= (1.5 if several or value >= 999 else 3) * below and value - below > step
        if apart:
            return levels[index:]
    return levels[:0]


def _low_codes(column: Column) -> Floats:
    levels, start = column.levels, 0
    while start < len(levels) - 2 and _LOW_CODE.fullmatch(column.text(levels[start])):
        start += 1
    for index in reversed(range(start)):
        value, above = levels[index], levels[index + 1]
        if value == -1:
            # A scale may run from −1, but a measurement does not leap to it.
            apart = above > 0 and len(levels) > 5 and (above >= 2 or _cells(column, value) > 1) and levels[-1] > 5
        else:
            apart = value <= 3 * min(above, 0) and above - value > min(levels[-1] - above, 5)
        if apart:
            return levels[: index + 1]
    return levels[:0]


def _spikes(column: Column) -> list[float]:
    """A code within the column's range shows by the patients who pile up on it."""
    found = []
    for code in (999.0, 9999.0, 99999.0, -99.0, -999.0, -9999.0):
        if column.levels[0] <= code <= column.levels[-1] and (amount := _cells(column, code)) >= 3:
            index = int(np.searchsorted(column.levels, code))
            near = [_cells(column, level) for level in column.levels[max(index - 6, 0) : index + 7] if level != code]
            # Chance gives a few equal values where patients are dense, but not where they are far apart.
            dense = np.ptp(column.levels[max(index - 6, 0) : index + 7]) < 100
            if len(near) >= 6 and amount >= 3 * max(near) + 3 * dense:
                found.append(code)
    return found


def unlikely_zero(column: Column) -> bool:
    """Whether the column has zeros, although it measures something such as blood pressure."""
    levels = column.levels
    if column.kind != "number" or len(levels) < 8 or 0 not in levels[:4] or "0" in column.reading.real:
        return False
    positive = column.ordered[np.searchsorted(column.ordered, 0, "right") :]
    if len(positive) < 8:
        return False
    low, middle = positive[len(positive) // 20], positive[len(positive) // 2]
    return bool(names_vital(column.label) and low > 0.2 * middle)


@np.errstate(over="ignore", invalid="ignore")
def outliers(column: Column, known_codes: list[float]) -> Floats:
    """Values cut off from all the others by a gulf, as when a decimal point has slipped."""
    values = column.ordered[~np.isin(column.ordered, known_codes)] if known_codes else column.ordered
    if column.kind != "number" or len(column.levels) < 10 or len(values) < 20:
        return np.empty(0)
    size, tail = len(values), max(len(values) // 20, 1)
    spread = values[-1 - tail] - values[tail]
    top, bottom = values[-1 - tail :], values[: tail + 1]
    skewed = values[-1 - tail] - values[size // 2] > 2.5 * (values[size // 2] - values[tail])
    high = np.flatnonzero(
        (np.diff(top) > (2 if skewed else 1.25) * spread) & (top[1:] > (5 if skewed else 1.2) * top[:-1])
    )
    narrow = values[tail] > 0 and bottom[1:] > 3 * bottom[:-1]
    low = np.flatnonzero((np.diff(bottom) > 2 * spread) | (narrow & (np.diff(bottom) > 0.6 * spread)))
    ceiling = column.reading.maximum or highest_possible(column.label, column.unit)
    positive = names_age(column.label) or names_vital(column.label)
    negative = bottom[bottom < 0] if positive and values[tail] > 0 else bottom[:0]
    beyond = top[top > ceiling] if top[0] <= ceiling else top[:0]
    parts = [
        beyond,
        top[high[0] + 1 :] if len(high) else top[:0],
        bottom[: low[-1] + 1] if len(low) else top[:0],
        negative,
    ]
    found = np.unique(np.concatenate(parts)) if spread > 0 else top[:0]
    return found[~np.isin(found, numbers_among(column.reading.real))]


@np.errstate(over="ignore")
def two_scales(column: Column) -> tuple[float, float, float] | None:
    """The middles of two groups of values, and a number in the gulf between them, as when two sites use two units."""
    if column.kind != "number" or len(column.levels) < 16 or column.reading.unit is not None:
        return None
    # Two units leave a gap of e^0.6 or more between neighbouring values, which most columns lack.
    positive = column.levels[np.searchsorted(column.levels, 0, "right") :]
    if not (positive[5:-4] > 1.8 * positive[4:-5]).any():
        return None
    values = column.ordered[~np.isin(column.ordered, likely_codes(column))]
    # Values that pass through zero lie far apart in ratio there, in one unit.
    if len(np.unique(values[values < 0])) > 2:
        return None
    values = values[values > 0]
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
    between = significant(np.sqrt(values[split]) * np.sqrt(values[split - 1]), 2)
    return float(np.median(groups[0])), float(np.median(groups[1])), between
