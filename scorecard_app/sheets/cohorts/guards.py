"""Columns that must not be predictors, and why."""

import math
import re
from collections.abc import Iterable

import numpy as np

from scorecard_app.sheets.cells import names
from scorecard_app.sheets.cohorts.reasons import Reason
from scorecard_app.sheets.columns import suspects
from scorecard_app.sheets.columns.categories import MAX_CATEGORIES
from scorecard_app.sheets.columns.column import Column
from solvers.arrays import Flags, Floats, Integers

_NEAR_PERFECT = 0.95
_MAX_CODES = 12
_LONG_NUMBER = re.compile(r"\d{5}")
_PAIR = re.compile(r"[1-9]\d{1,2} ?/ ?[1-9]\d{1,2}(?: ?mmHg)?")


def unusable(column: Column) -> Reason | None:
    """Why the column cannot be a predictor, even if the user asks. None if it can."""
    if names.added_by_scoring(column.name):
        return Reason.SCORED
    if not len(column.levels):
        return Reason.EMPTY
    if column.kind == "date":
        return Reason.DATES
    if len(column.levels) == 1:
        return Reason.CONSTANT
    if column.kind == "text":
        if all(_PAIR.fullmatch(column.text(level)) for level in column.levels[:: len(column.levels) // 20 + 1]):
            return Reason.PAIRS
        if names.names_person(column.name):
            return Reason.PERSONAL
        return Reason.IDENTIFIER if is_identifier(column) else Reason.FREE_TEXT
    return None


def unsuitable(column: Column) -> Reason | None:
    """Why the column is left out unless the user puts it back, whatever the outcome. None if it is not."""
    name, levels = column.name, column.levels
    if is_identifier(column):
        return Reason.IDENTIFIER
    if suspects.is_form_status(column):
        return Reason.FORM_STATUS
    if column.kind == "number":
        # Excel's day numbers from 1910 to 2064, or dates written as 20240131.
        dated = 3_650 < levels[0] <= levels[-1] < 60_000 or 19e6 < levels[0] <= levels[-1] < 21e6
        recent = len(levels) >= 20 and 36_526 <= levels[0] <= levels[-1] < min(levels[0] + 7_500, 55_000)
        if (dated and names.names_date(name)) or (recent and (levels % 1 == 0).all()):
            return Reason.DATES
        if len(levels) > 2 and names.names_later_time(name):
            return Reason.LATER
        return Reason.TWO_UNITS if suspects.two_scales(column) else None
    if names.names_person(name):
        return Reason.PERSONAL
    if names.names_remark(name):
        return Reason.FREE_TEXT
    if len(levels) > 2 and names.names_later_time(name):
        return Reason.LATER
    return Reason.TOO_MANY if len(levels) > MAX_CATEGORIES else None


def is_identifier(column: Column) -> bool:
    """By its name and many different values, or by values that only a numbering would give."""
    known, different = len(column.ordered), len(column.levels)
    if column.kind == "date" or different < 2:
        return False
    if names.names_identifier(column.name) and (different > 20 or 2 * different > known):
        return column.kind != "number" or bool((column.levels % 1 == 0).all())
    if different < 0.9 * known:
        return False
    if column.kind == "number":
        low, high = column.levels[0], column.levels[-1]
        counted = known >= 20 and different == known and high - low < (1.05 if known < 50 else 2) * known
        coded = known >= 30 and low >= 1_000_000 and high < 10 * low and len(str(int(low))) == len(str(int(high)))
        coded = coded and not (column.levels % 10 == 0).all()
        return bool((counted or coded) and low >= 0 and (column.levels % 1 == 0).all())
    sample = [column.labels[int(level)] for level in column.levels[:: max(different // 50, 1)]]
    return column.kind == "text" and all(label.count(" ") < 3 and any(map(str.isdigit, label)) for label in sample)


def stray_remarks(column: Column) -> list[float]:
    """The categories of one patient each that are far wordier than the usual one, or alone hold a long number."""
    if column.kind != "category" or len(column.levels) < 3:
        return []
    counts = _counts(column.ordered, column.levels)
    usual = [column.text(level) for level in column.levels[counts > 1]]
    if len(usual) < 2:
        return []
    most_words = max(3, *(len(text.split()) + 1 for text in usual))
    coded = any(map(_LONG_NUMBER.search, usual))
    single = {float(level): column.text(level) for level in column.levels[counts == 1]}
    return [
        level
        for level, text in single.items()
        if len(text.split()) > most_words or (not coded and _LONG_NUMBER.search(text))
    ]


def patient_rank(column: Column) -> int:
    """How surely the column tells patients apart, from 0 for not at all to 3."""
    name, known, different = column.name, len(column.ordered), len(column.levels)
    if not is_identifier(column):
        return int(column.kind == "text" and 2 * different > known and names.names_whole_person(name))
    return 3 if names.names_patient(name) else 2 * ((10 if names.names_record(name) else 2) * different > known)


def patient_column(columns: Iterable[Column]) -> Column | None:
    """The column that tells which rows belong to one patient."""
    ranks = {column: rank for column in columns if (rank := patient_rank(column))}
    # Of a patient's number and a visit's, the patient's repeats more.
    return max(ranks, key=lambda each: (ranks[each], len(each.ordered) - len(each.levels), each.name), default=None)


def patient_numbers(column: Column) -> Integers | None:
    """Equal for the rows of one patient, or None if nobody has two rows. A row with no identifier stands alone."""
    if len(column.levels) == len(column.ordered):
        return None
    alone = len(column.levels) + np.cumsum(np.isnan(column.values)) - 1
    return np.where(np.isnan(column.values), alone, np.searchsorted(column.levels, column.values))


def leak(column: Column, events: Flags) -> Reason | None:
    """How the column gives the outcome away. None if it does not."""
    size, known = len(events), len(column.ordered)
    with_event = np.sort(column.values[events])
    total = len(with_event)
    with_event = with_event[: np.searchsorted(with_event, np.nan)]
    hits = len(with_event)
    if known < size:
        cases, everyone = np.array([hits, total - hits]), np.array([known, size - known])
        if _leaks_outcome(column.name, cases, everyone - cases, missing=True):
            return Reason.LEAK_BY_MISSING
    if column.kind in ("date", "text") or not 0 < hits < known or len(column.levels) < 2:
        return None
    if column.kind == "category" or len(column.levels) <= _MAX_CODES:
        cases, everyone = (_counts(values, column.levels) for values in (with_event, column.ordered))
        return Reason.LEAK_BY_VALUES if _leaks_outcome(column.name, cases, everyone - cases) else None
    return Reason.LEAK_BY_VALUES if _separates(with_event, column.ordered) and _beyond_chance(known, hits, 2) else None


def _counts(ordered: Floats, levels: Floats) -> Integers:
    return np.searchsorted(ordered, levels, "right") - np.searchsorted(ordered, levels)


def _separates(with_event: Floats, everyone: Floats) -> bool:
    """Whether one cut-off has sensitivity + specificity − 1 near 1. Both arrays are sorted."""
    hits, others = len(with_event), len(everyone) - len(with_event)
    # Such a cut-off lies in the outer twentieth of the events' values.
    edge = hits // 20 + 1
    low, high = with_event[:edge], with_event[-edge:]
    under, upto = np.searchsorted(with_event, low), np.searchsorted(with_event, high, "right")
    rising = (np.searchsorted(everyone, low) - under) / others - under / hits
    falling = upto / hits - (np.searchsorted(everyone, high, "right") - upto) / others
    return bool(max(rising.max(), falling.max()) >= _NEAR_PERFECT)


def _leaks_outcome(name: str, cases: Integers, controls: Integers, *, missing: bool = False) -> bool:
    """Whether some values hold nearly all of one group and hardly any of the other."""
    hits, others = int(cases.sum()), int(controls.sum())
    youden = float(np.abs(cases / hits - controls / others).sum()) / 2
    if youden < 0.3 or not _beyond_chance(hits + others, hits, len(cases)):
        return False
    if youden >= (0.9 if missing else _NEAR_PERFECT):
        return True
    # Values that only one group ever has, such as "Mortuary", or a cause of death that is not always filled in.
    only_cases = int(cases[controls <= 0.01 * cases].sum())
    only_controls = int(controls[cases == 0].sum()) if missing and not cases[0] else 0
    if names.names_ending(name):
        survivors = hits >= 10 and controls[cases == 0].sum() >= 0.5 * others
        return bool(youden >= 0.8 or only_cases >= max(0.3 * hits, 5) or survivors)
    if missing:
        return (controls[0] <= 0.01 * cases[0] and cases[0] >= max(0.3 * hits, 8)) or (
            only_controls >= 0.7 * others and hits >= 10
        )
    return only_cases >= max(0.85 * hits, 10)


def _beyond_chance(size: int, hits: int, values: int) -> bool:
    """Whether luck would part the groups so well less than once in 10,000 columns."""
    arrangements = math.lgamma(size + 1) - math.lgamma(hits + 1) - math.lgamma(size - hits + 1)
    return arrangements > values * math.log(2) + math.log(10_000)
