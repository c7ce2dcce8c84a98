"""Rows that belong to one patient although no column is named as an identifier.

If such rows fall on both sides of a fold, the validation tests a card on patients that it has seen.
"""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from scorecard_app.sheets.columns.column import Column
from solvers.arrays import Flags, Floats, Integers

_TWINS = 0.01
"""A row is distinctive if chance would give it fewer equals than this."""
_NEGLIGIBLE = 0.01
"""So small a share of copies cannot flatter a card, and related columns give as many in a large cohort."""


def equal_rows(columns: Sequence[Floats]) -> tuple[Integers, Integers]:
    """The rows that equal another in every column, and for each a number that its equals share."""
    size = len(columns[0])
    rows, groups = np.arange(size), np.zeros(size, dtype=np.int64)
    for values in columns:
        codes, found = pd.factorize(values[rows], use_na_sentinel=False)
        groups = pd.factorize(groups * len(found) + codes)[0]
        shared = np.bincount(groups)[groups] > 1
        rows, groups = rows[shared], groups[shared]
        if not len(rows):
            break
    return rows, groups


def originals(columns: Sequence[Floats]) -> Integers | None:
    """For each row the first that it copies, or itself. None if chance explains all the equal rows."""
    rows, groups = equal_rows(columns)
    size = len(columns[0])
    if len(rows) <= _NEGLIGIBLE * size:
        return None
    twins, pairs = np.full(len(rows), float(size)), size**2 / 2
    for values in columns:
        codes = pd.factorize(values, use_na_sentinel=False)[0]
        shares = np.bincount(codes) / size
        twins *= shares[codes[rows]]
        pairs *= float(shares @ shares)
    rows, groups = rows[twins < _TWINS], groups[twins < _TWINS]
    _, firsts, places = np.unique(groups, return_index=True, return_inverse=True)
    # Columns are seldom independent, so chance gives more equal rows than this.
    expected = min(pairs, size * _TWINS / 2)
    if len(rows) - len(firsts) <= max(_NEGLIGIBLE * size, 0 if expected < 0.001 else 5 + 3 * expected):
        return None
    found = np.arange(size)
    found[rows] = rows[firsts][places]
    return found


def joined(first: Integers, second: Integers) -> Integers:
    """Equal for rows that either numbering links, directly or through other rows."""
    labels = np.arange(len(first))
    while True:
        before = labels
        for numbers in (first, second):
            lowest = np.full(numbers.max() + 1, len(labels))
            np.minimum.at(lowest, numbers, labels)
            labels = lowest[numbers]
        labels = labels[labels]
        if np.array_equal(labels, before):
            return labels


def acts_as_patient(column: Column, events: Flags) -> bool:
    """Whether the values form many small groups that each have one outcome, as only a patient's rows would."""
    levels, rows = column.levels, len(column.ordered)
    if column.kind == "date" or not max(20, rows / 100) < len(levels) < rows or (levels % 1).any():
        return False
    # One group settles nearly every column, without a pass that sorts all the rows into groups.
    if len(set(events[column.values == column.ordered[rows // 2]].tolist())) > 1:
        return False
    known = ~np.isnan(column.values)
    codes = np.searchsorted(levels, column.values[known])
    sizes, cases = np.bincount(codes), np.bincount(codes, events[known])
    if 10 * sizes.max() > len(codes) or ((cases > 0) & (cases < sizes)).any():
        return False
    # A measurement can part the groups too, but does not go back and forth between them.
    if column.kind == "number" and np.count_nonzero(np.diff(cases > 0)) < 8:
        return False
    rate, sizes = float(events[known].mean()), sizes[sizes > 1]
    return float(np.log(rate**sizes + (1 - rate) ** sizes + 1e-300).sum()) < math.log(1e-4)
