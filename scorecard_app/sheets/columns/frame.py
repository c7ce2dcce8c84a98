"""Columns of any DataFrame, typed or raw, and what a typed table remembers of its reading."""

from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from msgspec import Struct

from scorecard_app.errors import InputError
from scorecard_app.sheets.cells.cells import Cells, Texts
from scorecard_app.sheets.cells.spellings import name_key
from scorecard_app.sheets.cells.units import unit_in_header
from scorecard_app.sheets.columns.column import Column
from scorecard_app.sheets.columns.kinds import read_column
from scorecard_app.sheets.columns.numbers import numbers_among
from scorecard_app.sheets.decisions import ColumnReading, Kind
from scorecard_app.sheets.notes import Note, quote
from solvers.arrays import Floats

_ATTRIBUTE = "scorecard"


class ColumnFacts(Struct, frozen=True, omit_defaults=True):
    """What a typed column's values no longer show. The fields are those of `Column`."""

    kind: Kind
    reading: ColumnReading = ColumnReading()
    unit: str = ""
    low: float | None = None
    high: float | None = None
    assumed_no: bool = False
    blank_missing: bool = True
    worded_missing: bool = False
    doubt: str = ""


class TableFacts(Struct, frozen=True, omit_defaults=True):
    """What travels with a table that `read_sheet` made."""

    columns: dict[str, ColumnFacts] = {}
    rows: int = 0
    flow: tuple[tuple[str, int], ...] = ()


class _Name(str):
    """A column's name with its facts. A merge or a concatenation drops a table's `attrs`, but keeps its names."""

    facts: ColumnFacts

    def item(self) -> str:
        """The plain text, as for a NumPy string."""
        return str(self)


def table_of(columns: Iterable[Column], flow: tuple[tuple[str, int], ...] = ()) -> pd.DataFrame:
    """The columns as a DataFrame that remembers how they were read."""
    data, facts = {}, {}
    for column in columns:
        data[name := _Name(column.name)] = _array(column)
        low, high = (float(limit) if np.isfinite(limit) else None for limit in column.limits)
        facts[column.name] = name.facts = ColumnFacts(
            column.kind,
            column.reading,
            column.unit,
            low,
            high,
            column.assumed_no,
            column.blank_missing,
            column.worded_missing,
            column.doubt,
        )
    table = pd.DataFrame(data, copy=False)
    # One string, because pandas copies, compares and saves `attrs` with nearly every operation.
    table.attrs[_ATTRIBUTE] = msgspec.json.encode(TableFacts(facts, len(table), flow)).decode()
    return table


def _array(column: Column) -> Any:
    if column.kind == "number":
        return column.values.copy()
    labels: Any = pd.array(column.labels.all(), dtype="str")
    if column.kind == "date" and all(len(label) >= 10 and label[4] == "-" and len(label) < 20 for label in labels):
        dates = pd.to_datetime(labels, format="ISO8601", errors="coerce")
        labels = labels if dates.hasnans else dates.array
    return labels.take(np.nan_to_num(column.values, nan=-1).astype(np.intp), allow_fill=True)


def facts_of(table: pd.DataFrame) -> TableFacts:
    """How the table was read, which is nothing for a table from elsewhere."""
    facts = _decoded(table.attrs.get(_ATTRIBUTE, "{}"))
    named = {str(name): name.facts for name in table.columns if isinstance(name, _Name)}
    return msgspec.structs.replace(facts, columns=facts.columns | named)


@lru_cache(maxsize=8)
def _decoded(text: str) -> TableFacts:
    return msgspec.json.decode(text, type=TableFacts)


def find_name(names: Iterable[object], name: str, header: str = "") -> int | None:
    """The place of the column with that name, or else that header, or else either in other case or spacing."""
    texts = [str(each) for each in names]
    for fold in (str, name_key):
        for wanted in filter(None, (name, header)):
            places = [index for index, text in enumerate(texts) if fold(text) == fold(wanted)]
            if len(places) > 1:
                raise InputError(f"The table has {len(places)} columns named “{wanted}”. Give each its own name.")
            if places:
                return places[0]
    return None


def place_of(names: Iterable[object], name: str, header: str = "") -> int:
    """As `find_name`, but a column that is not there is an error."""
    texts = [str(each) for each in names]
    place = find_name(texts, name, header)
    if place is None:
        close = get_close_matches(name, texts, 1)
        hint = f"Did you mean “{close[0]}”?" if close else f"The columns are {quote(texts, 30)}."
        raise InputError(f"There is no column “{name}”. {hint}")
    return place


def stored_numbers(series: "pd.Series[Any]") -> Floats | None:
    """The values, if the column is stored as numbers."""
    if series.dtype.kind not in "fiub":
        return None
    if series.dtype == np.float32:
        # 0.7 in single precision is under 0.7, and would fall on the wrong side of a cut-off.
        codes, distinct = pd.factorize(series.to_numpy(), use_na_sentinel=False)
        values: Floats = distinct.astype(str).astype(np.float64)[codes]
    elif isinstance(series.dtype, np.dtype):
        values = np.asarray(series.values, dtype=np.float64)
    else:
        values = series.to_numpy(dtype=np.float64, na_value=np.nan)
    return np.where(np.isinf(values), np.nan, values)


def cells_of(series: "pd.Series[Any]") -> Cells:
    """The cells of a column of any type."""
    numbers = stored_numbers(series) if series.dtype.kind == "f" else None
    values: Any = series.values if numbers is None else numbers
    return Cells.of(np.asarray(values) if getattr(values.dtype, "storage", "") == "python" else values)


def column_of(series: "pd.Series[Any]", name: str, facts: ColumnFacts | None) -> Column:
    """A table's column, typed from its own cells unless `read_sheet` has done that."""
    numbers = stored_numbers(series)
    if facts and (facts.kind == "number") != (numbers is not None):
        facts = None  # The column has been replaced since.
    if series.dtype.kind in "mM" or isinstance(series.dtype, pd.PeriodDtype):
        column = Column(name, "date", np.where(series.isna(), np.nan, 0.0), Texts(["a date"]))
    elif numbers is not None and (facts or not _one_value_or_blank(numbers)):
        column = Column(name, "number", numbers, unit=unit_in_header(name))
    elif facts is None:
        # Whoever made site codes 1 to 4 an unordered Categorical has said that they are no quantity.
        dtype = series.dtype
        coded = isinstance(dtype, pd.CategoricalDtype) and not dtype.ordered and 2 < len(dtype.categories) <= 20
        reading = ColumnReading(kind="category" if coded else None)
        return read_column(name, cells_of(series), reading, unit_in_header(name))
    else:
        old = facts.reading
        kept = (*old.real, *old.merged.values(), "-")
        again = ColumnReading(kind=facts.kind, real=kept, match_case=old.match_case, blank_is_no=False)
        column = read_column(name, cells_of(series), again)
    if facts is None:
        return column
    values = column.values
    if column.kind == "number" and facts.reading.missing:
        values = np.where(np.isin(values, numbers_among(facts.reading.missing)), np.nan, values)
    low = facts.low if facts.low is not None and facts.low in values else -np.inf
    high = facts.high if facts.high is not None and facts.high in values else np.inf
    return replace(
        column,
        values=values,
        unit=facts.unit,
        limits=(low, high),
        reading=facts.reading,
        assumed_no=facts.assumed_no,
        blank_missing=facts.blank_missing,
        worded_missing=facts.worded_missing,
        changes=None,
        notes=(Note(facts.doubt, name, asks=True, blocks=True),) if facts.doubt else (),
    )


def _one_value_or_blank(numbers: Floats) -> bool:
    return bool(np.isnan(numbers).any() and np.fmin.reduce(numbers) == np.fmax.reduce(numbers))
