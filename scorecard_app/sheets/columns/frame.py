"""Columns of any DataFrame, typed or raw, and what a typed table remembers of its reading."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from msgspec import Struct

from scorecard_app.errors import InputError
from scorecard_app.sheets.cells.cells import Cells
from scorecard_app.sheets.cells.spellings import name_key, text_of
from scorecard_app.sheets.cells.times import EPOCH
from scorecard_app.sheets.cells.units import unit_in_header
from scorecard_app.sheets.columns.column import Column
from scorecard_app.sheets.columns.kinds import names_codes, read_column
from scorecard_app.sheets.columns.numbers import numbers_among
from scorecard_app.sheets.columns.suspects import highest_possible
from scorecard_app.sheets.decisions import ColumnReading, Kind
from scorecard_app.sheets.notes import Change, Note, quote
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
    measured_at_limit: bool = False
    """Whether a value equal to `low` or `high` may be a measurement, and not a cell such as <5."""


class TableFacts(Struct, frozen=True, omit_defaults=True):
    """What travels with a table that `read_sheet` made."""

    columns: dict[str, ColumnFacts] = {}
    rows: int = 0
    flow: tuple[tuple[str, int], ...] = ()


class _AsText(type):
    """scikit-learn refuses a table unless the types of its column names are all equal, and are called `str`."""

    def __eq__(cls, other: object) -> bool:
        return other is cls or other is str

    def __hash__(cls) -> int:
        return hash(str)


class _Name(str, metaclass=_AsText):
    """A column's name with its facts. A merge or a concatenation drops a table's `attrs`, but keeps its names."""

    __qualname__ = "str"
    facts: ColumnFacts

    def item(self) -> str:
        """The plain text, as for a NumPy string."""
        return str(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return _name_with, (str(self), self.facts)


def _name_with(text: str, facts: ColumnFacts) -> _Name:
    name = _Name(text)
    name.facts = facts
    return name


def table_of(columns: Iterable[Column], flow: tuple[tuple[str, int], ...] = ()) -> pd.DataFrame:
    """The columns as a DataFrame that remembers how they were read."""
    data, facts = {}, {}
    for column in columns:
        low, high = (float(limit) if np.isfinite(limit) else None for limit in column.limits)
        facts[column.name] = ColumnFacts(
            column.kind,
            column.reading,
            column.unit,
            low,
            high,
            column.assumed_no,
            column.blank_missing,
            column.worded_missing,
            column.doubt,
            (low, high) != (None, None)
            and bool(np.isin(column.values[~column.changed(Change.LIMIT)], column.limits).any()),
        )
        data[_name_with(column.name, facts[column.name])] = _array(column)
    table = pd.DataFrame(data, copy=False)
    # One string, because pandas copies, compares and saves `attrs` with nearly every operation.
    table.attrs[_ATTRIBUTE] = msgspec.json.encode(TableFacts(facts, len(table), flow)).decode()
    return table


def _array(column: Column) -> Any:
    if column.kind == "number":
        return column.values.copy()
    if column.kind == "date":
        dates = pd.to_datetime(np.round(column.values * 86_400), unit="s")
        # Dates whose order is still open stay text, as they were typed.
        return dates.strftime("%d/%m/%Y %H:%M:%S").str.removesuffix(" 00:00:00").array if column.doubt else dates.array
    labels: Any = pd.array(column.labels.all(), dtype="str")
    return labels.take(np.nan_to_num(column.values, nan=-1).astype(np.intp), allow_fill=True)


def facts_of(table: pd.DataFrame) -> TableFacts:
    """How the table was read, which is nothing for a table from elsewhere."""
    facts = _decoded(table.attrs.get(_ATTRIBUTE, "{}"))
    named = {str(name): name.facts for name in table.columns if isinstance(name, _Name)}
    return msgspec.structs.replace(facts, columns=facts.columns | named)


def labels_of(table: pd.DataFrame) -> dict[str, str]:
    """By name: what cards, tables and plots call each column."""
    facts, names = facts_of(table).columns, map(str, table.columns)
    return {name: facts[name].reading.label or name if name in facts else name for name in names}


@lru_cache(maxsize=8)
def _decoded(text: str) -> TableFacts:
    return msgspec.json.decode(text, type=TableFacts)


def find_name(names: Iterable[object], name: str, header: str = "") -> int | None:
    """The place of the column with that name or header, perhaps in other case or spacing, or else with that label."""
    names = list(names)
    texts = [str(each) for each in names]
    for fold in (str, name_key):
        for wanted in filter(None, (name, header)):
            places = [index for index, text in enumerate(texts) if fold(text) == fold(wanted)]
            if len(places) > 1:
                raise InputError(f"The table has {len(places)} columns named “{wanted}”. Give each its own name.")
            if places:
                return places[0]
    labels = [name_key(each.facts.reading.label) if isinstance(each, _Name) else "" for each in names]
    return labels.index(name_key(name)) if name and name_key(name) in labels else None


def place_of(names: Iterable[object], name: str, header: str = "") -> int:
    """As `find_name`, but a column that is not there is an error."""
    names = list(names)
    texts, place = [str(each) for each in names], find_name(names, name, header)
    if place is None:
        close = get_close_matches(name, texts, 1)
        hint = f"Did you mean “{close[0]}”?" if close else f"The columns are {quote(texts, 30)}."
        raise InputError(f"There is no column “{name}”. {hint}")
    return place


def place_among(columns: Sequence[Column], name: str, header: str = "") -> int:
    """The place of the column that has this name, or else this label."""
    names = [column.name for column in columns]
    if find_name(names, name, header) is None:
        for others in ([column.label for column in columns], [column.header for column in columns]):
            if (place := find_name(others, name)) is not None:
                return place
    return place_of(names, name, header)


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
    if series.dtype.kind == "M" or isinstance(series.dtype, pd.PeriodDtype):
        dates = (series if series.dtype.kind == "M" else series.dt.to_timestamp()).dt.tz_localize(None)
        column = Column(name, "date", ((dates - EPOCH) / pd.Timedelta(days=1)).to_numpy(np.float64, na_value=np.nan))
    elif numbers is not None and not facts and _needs_a_look(name, numbers):
        return read_column(name, cells_of(series), ColumnReading(), unit_in_header(name))
    elif numbers is not None:
        column = Column(name, "number", numbers, unit=unit_in_header(name))
    elif facts is None:
        # Whoever made site codes 1 to 4 an unordered Categorical has said that they are no quantity.
        dtype = series.dtype
        coded = isinstance(dtype, pd.CategoricalDtype) and not dtype.ordered and 2 < len(dtype.categories) <= 20
        ordered = isinstance(dtype, pd.CategoricalDtype) and dtype.ordered and dtype.categories.dtype.kind not in "fiu"
        order = tuple(map(text_of, series.cat.categories)) if ordered else ()
        reading = ColumnReading(kind="category" if coded else None, order=order)
        return read_column(name, cells_of(series), reading, unit_in_header(name))
    else:
        old = facts.reading
        kept = (*old.real, *old.merged.values(), "-")
        again = ColumnReading(kind=facts.kind, real=kept, order=old.order, match_case=old.match_case, blank_is_no=False)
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


def _needs_a_look(name: str, numbers: Floats) -> bool:
    """Whether stored numbers may be ticks or diagnosis codes, or hold an impossible value."""
    low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    ticks = low == high and np.isnan(numbers).any()
    return bool(ticks or names_codes(name) or high > highest_possible(name, unit_in_header(name)))
