"""What `read_sheet` knew of a table's column before pandas dropped it.

Joining tables drops their `attrs`. The names then carry a column's facts, but only the first table's, and none at all
where pandas keeps names in Arrow. So each reading is also noted here, for as long as the program runs. A name and a
range of values do not prove where a column came from, so these facts can stop a table's scoring, and never change it.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec.structs import replace

from scorecard_app.sheets.columns.frame import ColumnFacts, facts_of, place_of, stored_numbers
from solvers.arrays import Flags, Floats


class _EarlierColumn(NamedTuple):
    facts: ColumnFacts
    low: float
    high: float

    def spans(self, values: Floats) -> Flags:
        return (values >= self.low) & (values <= self.high)


_READ: dict[str, list[_EarlierColumn]] = {}


def note_facts(table: pd.DataFrame) -> pd.DataFrame:
    """The table, which `read_sheet` has just made, after noting how its columns were read."""
    for name, facts in facts_of(table).columns.items():
        values = stored_numbers(table[name])
        known = np.zeros(0) if values is None else values[~np.isnan(values)]
        column = _EarlierColumn(facts, float(known.min(initial=np.inf)), float(known.max(initial=-np.inf)))
        if column not in _READ.setdefault(name, []):
            _READ[name].append(column)
    return table


def lost_facts(table: pd.DataFrame, name: str) -> list[ColumnFacts]:
    """The facts of each sheet that may have given this column some of its values, and that the table no longer has."""
    facts, earlier = facts_of(table), _READ.get(name, [])
    own = facts.columns.get(name)
    if not earlier or facts.rows or (own is None and _names_keep_facts(table)):
        return []
    if (values := stored_numbers(table.iloc[:, place_of(table.columns, name)])) is not None:
        for each in earlier:
            values = values[~each.spans(values)] if each.facts == own else values
        earlier = [each for each in earlier if each.spans(values).any()]
    else:
        earlier = [each for each in earlier if own is None and each.facts.kind == "category"]
    # A missing value cannot have come from a sheet that had none.
    return [
        replace(each.facts, blank_missing=each.facts.blank_missing or not each.facts.worded_missing) for each in earlier
    ]


def _names_keep_facts(table: pd.DataFrame) -> bool:
    return getattr(table.columns.dtype, "storage", "python") == "python"
