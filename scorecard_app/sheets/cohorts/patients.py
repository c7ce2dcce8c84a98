"""Who is a patient: the column that identifies them, and which of their rows count."""

from collections.abc import Sequence
from dataclasses import replace
from heapq import nlargest
from itertools import islice

import numpy as np
import pandas as pd

from scorecard_app.sheets.cells.names import means, names_vital
from scorecard_app.sheets.cohort import Patients
from scorecard_app.sheets.cohorts.guards import is_identifier
from scorecard_app.sheets.columns.column import Column
from scorecard_app.sheets.columns.frame import place_among
from scorecard_app.sheets.decisions import Rows
from scorecard_app.sheets.formats.repeating import FORM_COLUMNS
from solvers.arrays import Flags, Floats, Integers

_SHARED = 0.9
"""Rows share their outcome if they agree in this share of the patients who have several rows and an event."""
_MIN_VISITS = 15
"""Separate episodes would hardly grow longer so many times."""
_MAX_ROWS, _MAX_PAIRS, _MAX_COLUMNS, _MAX_CANDIDATES = 20_000, 600, 30, 10
"""So many suffice to tell how an identifier behaves."""


def find_patients(
    columns: Sequence[Column],
    outcomes: Floats,
    patient: str | None = None,
    rows: Rows | None = None,
    *,
    predictors: Sequence[str] = (),
) -> tuple[Patients | None, Integers, Integers | None]:
    """The identifier, the rows that count, and a number for each one's patient where some have several of those.

    `outcomes` is zero for no event, and NaN in a row that is left out. An empty `patient` says that there is no
    identifier. The user has called the `predictors` that, so their values cannot make them the identifier.
    """
    used = np.flatnonzero(~np.isnan(outcomes))
    if len(used) < len(outcomes):
        columns, outcomes = [column.take(used) for column in columns], outcomes[used]
    if patient is None:
        column = identifier_among([each for each in columns if each.name not in predictors], outcomes > 0)
    else:
        column = columns[place_among(columns, patient)] if patient else None
    if column is None:
        return None, used, None
    numbers = patient_numbers(column)
    count = int(numbers.max()) + 1
    if count == len(used):
        return Patients(column.name, rows or "first", count, count), used, None
    rows = rows or ("first" if _share_outcome(numbers, outcomes) else "each")
    if rows == "each":
        episodes = _episodes(columns, numbers, outcomes)
        return Patients(column.name, rows, count, int(episodes.sum())), used[episodes], numbers[episodes]
    return Patients(column.name, rows, count, len(used)), used[~pd.Index(numbers).duplicated(rows)], None


def patient_numbers(column: Column) -> Integers:
    """Equal for the rows of one patient, from 0. A row with no identifier stands alone."""
    alone = len(column.levels) + np.cumsum(np.isnan(column.values)) - 1
    return np.where(np.isnan(column.values), alone, np.searchsorted(column.levels, column.values))


def closing_rows(column: Column, outcomes: Floats, times: Floats) -> Integers | None:
    """For each row, the one that ends its patient's follow-up, if the rows are visits on one running clock.

    That is the first with an event or else the last. Where every row repeats the final status, it is always the last.
    """
    known = np.flatnonzero(~np.isnan(outcomes))
    numbers = patient_numbers(column)
    order = known[np.argsort(numbers[known], kind="stable")]
    steps = np.diff(times[order])[np.diff(numbers[order]) == 0]
    if np.count_nonzero(steps > 0) < max(_MIN_VISITS, len(steps) / 2) or np.mean(steps >= 0) < _SHARED:
        return None
    ended = (outcomes[known] > 0) & (not _share_outcome(numbers[known], outcomes[known]))
    order = known[np.lexsort((np.where(ended, times[known], -times[known]), ~ended, numbers[known]))]
    patients, firsts = np.unique(numbers[order], return_index=True)
    closing = np.arange(len(numbers))
    closing[known] = order[firsts][patients.searchsorted(numbers[known])]
    return closing


def _share_outcome(numbers: Integers, outcomes: Floats) -> bool:
    ranges = pd.Series(outcomes).groupby(numbers).agg(["min", "max", "size"])
    # Two rows with no event agree by default, however separate the episodes are.
    telling = ranges[(ranges["size"] > 1) & (ranges["max"] > 0)]
    return bool((telling["min"] == telling["max"]).sum() >= _SHARED * len(telling))


def _episodes(columns: Sequence[Column], numbers: Integers, outcomes: Floats) -> Flags:
    """Every row, except that a REDCap export's episodes are the rows of the form that records the outcome."""
    for column in columns:
        if column.header == FORM_COLUMNS[0]:
            forms = np.nan_to_num(column.values, nan=-1)
            varies = pd.Series(outcomes).groupby([forms, numbers]).transform("nunique").to_numpy() > 1
            return np.isin(forms, forms[varies]) if varies.any() else np.ones_like(varies)
    return np.ones(len(numbers), dtype=np.bool_)


def named_identifier(columns: Sequence[Column]) -> Column | None:
    """The identifier as far as names and single columns tell, before an outcome is chosen."""
    if any(column.header in FORM_COLUMNS for column in columns):
        return columns[0]
    ranks = {column: rank for column in columns if (rank := _rank(column))}
    # Of a patient's number and a visit's, the patient's repeats more.
    return max(ranks, key=lambda each: (ranks[each], len(each.ordered) - len(each.levels), each.name), default=None)


def _rank(column: Column) -> int:
    """How surely the column tells patients apart, from 0 for not at all to 3."""
    names, known, different = (column.name, column.label), len(column.ordered), len(column.levels)
    if not is_identifier(column):
        return int(column.kind == "text" and 2 * different > known and means("whole_person", *names))
    return 3 if means("patient", *names) else 2 * ((10 if means("record", *names) else 2) * different > known)


def identifier_among(columns: Sequence[Column], events: Flags) -> Column | None:
    """The named identifier if it repeats, and otherwise the column whose equal values mark the most similar rows."""
    codes = [column for column in columns if _is_code(column) or column.header in FORM_COLUMNS]
    # Copies, so that their sorted values do not outlive the search.
    named = named_identifier([replace(column) for column in codes])
    if named is not None and len(named.levels) < len(named.ordered):
        return named
    if not codes:
        return named
    usable = [column for column in columns if column.kind != "text"]
    ages = list(islice((column for column in usable if means("age", column.name, column.label)), 1))
    others = [*ages, *(column for column in usable[:: len(usable) // _MAX_COLUMNS + 1] if column not in ages)]
    codes = [column for column in codes if _may_number(column)]
    likeness = {
        column: found
        for column in _shortlist(codes, others, events)
        if (found := _likeness(column, others, events, has_age=bool(ages)))
    }
    return max(likeness, key=likeness.__getitem__, default=named)


def _shortlist(codes: Sequence[Column], others: Sequence[Column], events: Flags) -> Sequence[Column]:
    """The few columns whose equal values go most surely with close values elsewhere, by a quick look."""
    if len(codes) <= _MAX_CANDIDATES:
        return codes
    values = np.column_stack([each[:_MAX_ROWS] for each in (events, *(column.values for column in others))])
    ranks = pd.DataFrame(values).rank(pct=True).fillna(0.5).to_numpy()
    usual = np.abs(ranks - np.random.default_rng(0).permutation(ranks)).mean(axis=0) + 1e-9
    places = {column: place for place, column in enumerate(others, 1)}

    def closeness(column: Column) -> float:
        order = np.argsort(own := column.values[:_MAX_ROWS])
        equal = np.flatnonzero(np.diff(own[order]) == 0)
        equal = equal[:: len(equal) // _MAX_PAIRS + 1]
        gains = len(equal) - np.abs(ranks[order[equal]] - ranks[order[equal + 1]]).sum(axis=0) / usual
        gains[[places[column]] if column in places else []] = 0
        return float(max(gains[0], gains.sum() / len(gains) ** 0.5) / (len(equal) + 1) ** 0.5)

    return nlargest(_MAX_CANDIDATES, codes, key=closeness)


def _may_number(column: Column) -> bool:
    """Whether it is neither named as a measurement, nor too coarse to tell patients apart."""
    if means("age", column.name, column.label) or names_vital(column.name):
        return False
    return bool(np.fmax.reduce(column.values) - np.fmin.reduce(column.values) >= 9)


def _is_code(column: Column) -> bool:
    if column.kind != "number":
        return column.kind != "date" and len(column.labels) > 1
    values = column.values[:_MAX_ROWS]
    return not column.unit and not ((np.floor(values) < values) | (values < 0)).any()


def _likeness(column: Column, others: Sequence[Column], events: Flags, *, has_age: bool) -> float:
    """How much more alike two rows are with equal values than with neighbouring ones: 0 unless they are one patient's.

    A measurement makes its neighbours alike as well. An identifier does not.
    """
    known, names = np.flatnonzero(~np.isnan(column.values[:_MAX_ROWS])), (column.name, column.label)
    levels, sizes = np.unique(column.values[known], return_counts=True)
    if not 10 <= len(levels) < len(known) or 5 * sizes.max() > len(known) or 2 * len(known) < len(events[:_MAX_ROWS]):
        return 0.0
    numbered = _is_numbering(column, levels)
    if not numbered:
        # Such a column needs its equal values to share their outcome, which those of a measurement plainly do not.
        hits = np.bincount(levels.searchsorted(column.values[known]), events[known])
        if (hits * (1 - hits / sizes)).sum() > 0.5 * (len(known) - len(levels)) * events[known].var():
            return 0.0
    random = np.random.default_rng(0)
    shuffled = random.permutation(known)
    order = shuffled[np.argsort(column.values[shuffled], kind="stable")]
    pairs, equal = np.stack([order[:-1], order[1:]]), np.diff(column.values[order]) == 0
    kinds = [each[:, :: each.shape[1] // _MAX_PAIRS + 1] for each in (pairs[:, equal], pairs[:, ~equal])]
    kinds.append(random.choice(known, (2, _MAX_PAIRS)))

    def gain(values: Floats, ordered: bool) -> tuple[float, float]:
        """The share of the distance that equal values take away, and its z-score. NaN if this cannot tell."""
        reference = np.sort(values[kinds[2][0]])
        distances = [_distances(values[each], reference, ordered) for each in kinds]
        if min(map(len, distances)) < 3 or not distances[1].mean() > 0.5 * distances[2].mean() > 0:
            return np.nan, np.nan
        within, between = distances[0].mean(), min(distances[1].mean(), distances[2].mean())
        return 1 - within / between, (between - within) * len(distances[0]) ** 0.5 / (distances[2].std() + 1e-9)

    outcome, outcome_z = gain(events.astype(np.float64), False)
    if np.isnan(outcome) and numbered and column.kind == "number" and levels[-1] - levels[0] < 1.2 * len(levels):
        # Patients who were numbered by their outcome leave only their rows' standing together to go by.
        together = np.count_nonzero(np.diff(column.values[known])) < len(levels) and levels[0] > 0
        outcome, outcome_z = (1.0, 5.0) if together and not np.diff(events[kinds[0]], axis=0).any() else (0.0, 0.0)
    shared = outcome >= _SHARED and outcome_z >= 3.5
    if not (shared or (numbered and not means("site", *names))):
        return 0.0
    others = [each for each in others if each is not column]
    if has_age and gain(others[0].values, others[0].kind != "category")[0] < 0.5:
        return 0.0
    found = np.array([gain(each.values, each.kind != "category") for each in others] or [(0, 0)])
    steady_age = has_age and found[0, 0] >= 0.8 and found[0, 1] >= 3
    found = found[~np.isnan(found[:, 0])]
    alike, alike_z = found.sum(axis=0) / np.maximum([len(found), len(found) ** 0.5], 1)
    sure = shared or steady_age or (alike >= 0.25 and alike_z >= 5 and len(found) > 1)
    return float(1 + alike + shared + numbered) if sure else 0.0


def _is_numbering(column: Column, levels: Floats) -> bool:
    """Whether the values could be handed out to patients: words, a count from the start, or evenly spread codes."""
    if column.kind != "number":
        return True
    low, high = levels[0], levels[-1]
    return bool(high - low < 2 * len(levels) and (low <= 1 or low > 100)) or high >= 999 or low >= 100


def _distances(pairs: Floats, reference: Floats, ordered: bool) -> Floats:
    """For the pairs that are known: the difference of their ranks in the sorted reference, or 1 if they differ."""
    pairs = pairs[:, ~np.isnan(pairs).any(axis=0)]
    if ordered:
        pairs = np.searchsorted(reference, pairs).astype(np.float64)
    differences = np.abs(pairs[0] - pairs[1])
    return np.asarray(differences if ordered else np.sign(differences))
