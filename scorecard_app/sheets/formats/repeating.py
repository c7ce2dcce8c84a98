"""REDCap's repeating instruments and events, which spread one patient's values over several rows."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from scorecard_app.sheets.cells.cells import Cells
from scorecard_app.sheets.notes import Note, quote
from solvers.arrays import Integers

FORM_COLUMNS = ("redcap_repeat_instrument", "redcap_event_name")
"""These say which form a row holds. The export's first column is then the record's identifier."""


def carried_rows(
    names: Sequence[str], cells_at: Callable[[int], Cells], only: str | None = None
) -> tuple[dict[int, Integers], list[Note]]:
    """By column: the row whose cell each row takes, so that every row has all of its patient's columns.

    A row whose form lacks a column takes the patient's latest value so far, or else the first. So the first row has
    each first value and the last row each last one. A blank on a column's own form stays a blank.
    """
    keys = [cells_at(place).codes for place, name in enumerate(names) if name in FORM_COLUMNS]
    if not keys:
        return {}, []
    forms, records = np.unique(keys, axis=1, return_inverse=True)[1].ravel(), cells_at(0)
    own, origins = np.arange(len(forms)), {}
    for place, name in enumerate(names):
        if name.startswith("redcap_") or only not in (None, name):
            continue
        cells = cells_at(place)
        filled = ~cells.blank[cells.codes]
        lacking = (np.bincount(forms, filled) == 0)[forms] & ~records.blank[records.codes]
        if lacking.any() and filled.any():
            earlier = pd.Series(np.where(filled, own, np.nan)).groupby(records.codes).ffill()
            nearest = earlier.groupby(records.codes).bfill().to_numpy()
            origins[place] = np.where(lacking & ~np.isnan(nearest), nearest, own).astype(np.intp)
    text = (
        "This REDCap export has a row for each repeating instrument or event, so the values of "
        f"{quote(names[each] for each in origins)} are on only some of a patient's rows. The other rows take them from "
        "there: a patient's first row has each first value, and the last row each last value."
    )
    return origins, [Note(text)] * bool(origins)
