"""A column of the table as sites, periods or subgroups."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from scorecard_app.errors import InputError
from scorecard_app.words import number
from solvers.arrays import Floats, Integers

if TYPE_CHECKING:
    import pandas as pd

MAX_GROUPS = 100
MIN_PATIENTS = 10
"""Smaller groups are joined and go unnamed: they give no figure, and their names could identify a patient."""
_CALENDAR = re.compile(r"(19|20)\d\d(\.0$|$|[^\d.])")
_PERIOD_NAME = re.compile(r"(?i)(?<![a-z])(year|period|era|wave|phase|month|quarter|season|jahr|année|año)(?![a-z])")
SMALL_GROUPS, NOT_KNOWN = "Smaller groups together", "Not known"


@dataclass(frozen=True, eq=False)
class Grouping:
    """`codes` holds each row's position in `names`."""

    column: str
    names: tuple[str, ...]
    codes: Integers
    periods: int = 0
    """Where the groups are periods of time: how many of them, from the first on, follow one another."""


def column_of(table: "pd.DataFrame", name: str) -> "pd.Series[Any]":
    """The table's column of that name."""
    from scorecard_app.sheets.columns.frame import find_name

    if (place := find_name(table.columns, name)) is None:
        raise InputError(f"The validation needs the column “{name}”, which the table does not have. Choose another.")
    return table.iloc[:, place]


def grouping_of(
    table: "pd.DataFrame", column: str, rows: Integers, patient_ids: Integers, *, sites: bool = False
) -> Grouping:
    """Categories as they are, dates as calendar periods, and measurements in quarters at round cut-offs.

    Whole numbers count as codes of `sites` up to the limit, and otherwise only if they are few.
    """
    import pandas as pd

    from scorecard_app.sheets.columns.frame import labels_of

    values = column_of(table, column).iloc[rows]
    column = labels_of(table)[str(values.name)]
    timed = pd.api.types.is_datetime64_any_dtype(values) or _are_periods(column, values)
    if pd.api.types.is_datetime64_any_dtype(values):
        values = _periods(values)
    codes, found = pd.factorize(values, sort=True)
    if pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values):
        distinct = found.to_numpy(dtype=np.float64)
        if len(distinct) > (MAX_GROUPS if sites and (distinct % 1 == 0).all() else 8):
            codes, names = _quarters(values.to_numpy(dtype=np.float64, na_value=np.nan))
        else:
            names = [number(value) for value in distinct]
    else:
        names = [str(value) for value in found]
    names += [NOT_KNOWN, SMALL_GROUPS]
    codes = np.where(codes < 0, len(names) - 2, codes)
    sizes = np.bincount(np.unique(patient_ids * len(names) + codes) % len(names), minlength=len(names))
    kept, codes = np.unique(np.where(sizes[codes] < MIN_PATIENTS, len(names) - 1, codes), return_inverse=True)
    if len(kept) < 2:
        raise InputError(
            f"“{column}” does not divide the patients into two or more groups of at least {MIN_PATIENTS}. "
            "Choose another column."
        )
    if len(kept) > MAX_GROUPS:
        raise InputError(f"“{column}” has {len(kept):,} groups, and the limit is {MAX_GROUPS}. Choose another column.")
    return Grouping(column, tuple(names[index] for index in kept), codes, int(timed * (kept < len(names) - 2).sum()))


def _are_periods(column: str, values: "pd.Series[Any]") -> bool:
    """Calendar years, labels such as 2021-Q3 or 2015-2017, or numbers under a name such as "Wave"."""
    labels = [str(each) for each in values.dropna().unique()[:MAX_GROUPS]]
    numbered = values.dtype.kind in "fiu" and _PERIOD_NAME.search(column)
    return bool(numbered or (labels and all(map(_CALENDAR.match, labels))))


def _periods(dates: "pd.Series[Any]") -> "pd.Series[Any]":
    """The longest of years, quarters and months that gives three periods."""
    for length in "YQM":
        periods: pd.Series[Any] = dates.dt.tz_localize(None).dt.to_period(length)
        if periods.nunique() >= 3:
            break
    return periods


def _quarters(values: Floats) -> tuple[Integers, list[str]]:
    known = values[np.isfinite(values)]
    quartiles = np.quantile(known, [0.25, 0.5, 0.75], method="higher")
    decimals = 1 - int(np.floor(np.log10(np.ptp(quartiles) or np.ptp(known) or 1.0)))
    cuts = np.unique(quartiles.round(decimals))
    cuts = cuts[cuts > known.min()] if cuts[-1] > known.min() else np.unique(known)[1:2]
    words = [number(cut) for cut in cuts]
    names = [f"under {words[0]}", *(f"{low} to under {high}" for low, high in pairwise(words)), f"{words[-1]} or more"]
    return np.where(np.isfinite(values), np.searchsorted(cuts, values, side="right"), -1), names
