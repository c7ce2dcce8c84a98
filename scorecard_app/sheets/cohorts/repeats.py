"""Rows that belong to one patient although no column identifies patients.

If such rows fall on both sides of a fold, the validation tests a card on patients that it has seen.
"""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from solvers.arrays import Floats, Integers

_SUMMED = 30
_TWINS = 0.01
"""A row is distinctive if chance would give it fewer equals than this."""
_NEGLIGIBLE = 0.01
"""So small a share of copies cannot flatter a card, and related columns give as many in a large cohort."""


def equal_rows(columns: Sequence[Floats]) -> tuple[Integers, Integers]:
    """The rows that equal another in every column, and for each a number that its equals share."""
    # Equal rows have equal weighted sums, and few others do, so this leaves little for the exact comparison.
    sums = np.zeros(len(columns[0]))
    for place, values in enumerate(columns[:_SUMMED]):
        sums += np.fmin(np.abs(values), 1e6) * math.sin(place + 1)
    groups = pd.factorize(sums)[0]
    rows = np.flatnonzero(np.bincount(groups)[groups] > 1)
    groups = groups[rows]
    for values in columns:
        if not len(rows):
            break
        codes, found = pd.factorize(values[rows], use_na_sentinel=False)
        groups = pd.factorize(groups * len(found) + codes)[0]
        shared = np.bincount(groups)[groups] > 1
        rows, groups = rows[shared], groups[shared]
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
