"""Columns whose values show that they were recorded with the outcome or after it."""

import math
from collections.abc import Sequence

import numpy as np

from scorecard_app.sheets.cells.names import means
from scorecard_app.sheets.cells.units import conversion
from scorecard_app.sheets.cohorts.reasons import Reason
from scorecard_app.sheets.columns.column import Column
from solvers.arrays import Flags, Floats, Integers

NEAR_PERFECT = 0.95
"""Youden's index, sensitivity + specificity − 1, from which one column gives the outcome away."""
_MAX_CODES = 12
_MAX_SCALE = 300
"""Percentages and rating scales also end at an edge, but below this."""


def leak(column: Column, events: Flags) -> Reason | None:
    """How the column gives the outcome away. None if it does not."""
    size, known = len(events), len(column.ordered)
    with_event = np.sort(column.values[events])
    total = len(with_event)
    with_event = with_event[: np.searchsorted(with_event, np.nan)]
    hits = len(with_event)
    if known < size:
        cases, everyone = np.array([hits, total - hits]), np.array([known, size - known])
        if _leaks_outcome(column, cases, everyone - cases, missing=True):
            return Reason.LEAK_BY_MISSING
    if column.kind in ("date", "text") or not 0 < hits < known or len(column.levels) < 2:
        return None
    if _is_last_year(column, events):
        return Reason.LATER
    if column.kind == "category" or len(column.levels) <= _MAX_CODES:
        cases, everyone = (_counts(values, column.levels) for values in (with_event, column.ordered))
        if _leaks_outcome(column, cases, everyone - cases):
            return Reason.LEAK_BY_VALUES
        return Reason.TREATMENT if _is_treatment(column, cases, everyone - cases) else None
    if _separates(with_event, column.ordered) and beyond_chance(known, hits, 2 * math.log(2)):
        return Reason.LEAK_BY_VALUES
    return Reason.LATER if _is_follow_up(column, with_event, events) else None


def copies_time(column: Column, times: Floats, censored: Flags) -> bool:
    """Whether the column is the follow-up time on another scale, often ends with it, or grows as it runs.

    What was known at the start may foretell an event's time, but hardly the time of censoring as well.
    """
    if column.kind != "number" or len(column.levels) < 3:
        return False
    known = np.flatnonzero(~np.isnan(column.values + times))
    known = known[:: len(known) // 5000 + 1]
    values, times, glance = column.values[known], times[known], slice(None, None, len(known) // 100 + 1)
    if len(times) < 20:
        return False
    equal = np.count_nonzero(values == times) / len(times)
    if equal >= 0.3 and equal - np.mean(np.roll(values, len(values) // 2) == times) >= 0.3:
        return True
    # A glance at a hundred patients clears nearly every column, unless it finds that column constant.
    if abs(_rank_correlation(values[glance], times[glance])) < 0.25:
        return False
    if abs(_rank_correlation(values, times)) >= 0.9:
        return True
    some = slice(None, None, len(known) // 400 + 1)
    values, times, censored = values[some], times[some], censored[known][some]
    return all(_lower_when_ending(values, times, group) for group in (censored, ~censored))


def _lower_when_ending(values: Floats, times: Floats, group: Flags) -> bool:
    """Whether the group's values are clearly below those of the patients who were followed for longer."""
    longer = times > times[group, None]
    if (size := np.count_nonzero(longer.any(axis=1))) < 20:
        return False
    concordance = (1 + np.sign(values - values[group, None])[longer].mean()) / 2
    return bool(concordance >= 0.65 + 0.6 / math.sqrt(size))


def _rank_correlation(*pair: Floats) -> float:
    """Spearman's correlation, which is NaN if either array is constant."""
    first, second = (
        (ordered := np.sort(each)).searchsorted(each) + ordered.searchsorted(each, "right") - float(len(each))
        for each in pair
    )
    spread = math.sqrt((first @ first) * (second @ second))
    return float(first @ second) / spread if spread else math.nan


def beyond_chance(size: int, hits: int, log_rules: float) -> bool:
    """Whether luck would part the groups perfectly by one of exp(`log_rules`) rules less than once in 10,000 tries."""
    arrangements = math.lgamma(size + 1) - math.lgamma(hits + 1) - math.lgamma(size - hits + 1)
    return arrangements > log_rules + math.log(10_000)


def _counts(ordered: Floats, levels: Floats) -> Integers:
    return np.searchsorted(ordered, levels, "right") - np.searchsorted(ordered, levels)


def _median(ordered: Floats) -> float:
    return float(ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def _youden(cases: Integers, controls: Integers) -> float:
    return float(np.abs(cases / cases.sum() - controls / controls.sum()).sum()) / 2


def _separates(with_event: Floats, everyone: Floats) -> bool:
    """Whether one cut-off has Youden's index near 1. Both arrays are sorted."""
    hits, others = len(with_event), len(everyone) - len(with_event)
    # Such a cut-off lies in the outer twentieth of the events' values.
    edge = hits // 20 + 1
    low, high = with_event[:edge], with_event[-edge:]
    under, upto = np.searchsorted(with_event, low), np.searchsorted(with_event, high, "right")
    rising = (np.searchsorted(everyone, low) - under) / others - under / hits
    falling = upto / hits - (np.searchsorted(everyone, high, "right") - upto) / others
    return bool(max(rising.max(), falling.max()) >= NEAR_PERFECT)


def _leaks_outcome(column: Column, cases: Integers, controls: Integers, *, missing: bool = False) -> bool:
    """Whether some values hold nearly all of one group and hardly any of the other."""
    hits, others = int(cases.sum()), int(controls.sum())
    youden = _youden(cases, controls)
    if youden < 0.3 or not beyond_chance(hits + others, hits, len(cases) * math.log(2)):
        return False
    if youden >= (0.9 if missing else NEAR_PERFECT):
        return True
    # Values that only one group ever has, such as "Mortuary", or a cause of death that is not always filled in.
    only_cases = int(cases[controls <= 0.01 * cases].sum())
    only_controls = int(controls[cases == 0].sum()) if missing and not cases[0] else 0
    if means("ending", column.name, column.label):
        survivors = hits >= 10 and controls[cases == 0].sum() >= 0.5 * others
        return bool(youden >= 0.8 or only_cases >= max(0.3 * hits, 5) or survivors)
    if missing:
        return (controls[0] <= 0.01 * cases[0] and cases[0] >= max(0.3 * hits, 8)) or (
            only_controls >= 0.7 * others and hits >= 10
        )
    return only_cases >= max(0.85 * hits, 10)


def _is_treatment(column: Column, cases: Integers, controls: Integers) -> bool:
    """A treatment that goes with the outcome was probably chosen in the light of it. A trial's arms differ little."""
    youden, names = _youden(cases, controls), (column.name, column.label)
    if youden < 0.1 or means("earlier", *names):
        return False
    expected = np.outer([cases.sum(), controls.sum()], cases + controls) / (cases + controls).sum()
    chi_squared, freedom = ((np.stack([cases, controls]) - expected) ** 2 / expected).sum(), len(cases) - 1
    excess = (chi_squared - freedom) / math.sqrt(2 * freedom)
    if youden >= 0.25 and excess >= 10 and means("arm", *names):
        return True
    labels: Sequence[str] = column.labels.all()[:_MAX_CODES]
    return excess >= 2 and (means("treatment", *names) or means("conservative", *labels))


def _is_last_year(column: Column, events: Flags) -> bool:
    """The event-free were last seen as the study closed, and the others in any year. Years of entry do not pile up."""
    levels = column.levels
    if column.kind != "number" or len(levels) < 5 or not 1900 <= levels[0] < levels[-1] <= 2100 or (levels % 1).any():
        return False
    known, closing = ~np.isnan(column.values), column.values >= levels[-1] - (len(levels) > 8)
    with_event, others = (closing[known & group] for group in (events, ~events))
    return bool(min(len(with_event), len(others)) >= 20 and others.mean() >= max(0.5, 2.5 * with_event.mean()))


def _is_follow_up(column: Column, with_event: Floats, events: Flags) -> bool:
    """A time to the event starts at zero and is cut short by the event, while the others are seen to the end."""
    everyone, hits = column.ordered, len(with_event)
    if everyone[0] < 0 or min(hits, len(everyone) - hits) < 10 or with_event[hits // 20] > 0.25 * everyone[-1]:
        return False
    if _median(with_event) > _median(everyone):
        return False
    # The values are sorted already, so the chance that an event's value is the lower one comes from their ranks.
    ranks = (everyone.searchsorted(with_event).sum() + everyone.searchsorted(with_event, "right").sum()) / 2
    auc = 1 - (ranks - hits**2 / 2) / (hits * (len(everyone) - hits))
    if auc < max(0.55, 0.5 + 3.5 * math.sqrt(len(everyone) / (12 * hits * (len(everyone) - hits)))):
        return False
    names = column.name, column.label
    if means("age", *names) or means("earlier", *names):
        return False
    timed = means("span", *names) or conversion(column.unit, "days") is not None
    others = np.sort(column.values[~np.isnan(column.values) & ~events])
    end, start = others[int(0.99 * len(others))], with_event[hits // 20]
    if start > (0.25 if timed else 0.125) * end:
        return False
    at_end = [float(np.mean(group >= 0.99 * end)) for group in (others, with_event)]
    piled = at_end[0] >= 0.3 and at_end[1] <= 0.1 * at_end[0]
    if piled or means("bare_span", *names) or (timed and auc >= 0.65):
        return True
    # The lowest values of a measurement are its rarest, or all at its limit. Events come early as often as late.
    early = with_event[0] < with_event[hits // 4] and with_event[hits // 10] <= 0.3 * _median(with_event)
    if auc < 0.6 or column.unit or means("never_zero", *names):
        return False
    # A measurement tails off, while a study ends on a day, or follows everybody for a shortest time.
    shortest, soon, middle, late = np.quantile(others, [0.02, 0.1, 0.5, 0.9])
    # Where patients enter all through a study, the days of the event-free spread from its start to its end.
    if end > _MAX_SCALE and shortest < soon <= 0.3 * end and end - late <= 0.6 * (late - middle):
        return True
    if auc < 0.7 or not early:
        return False
    floor = shortest >= with_event[int(0.4 * hits)] and with_event[int(0.9 * hits)] >= middle
    return bool(floor or (end - late <= 0.45 * (late - middle) and with_event[int(0.95 * hits)] < end))
