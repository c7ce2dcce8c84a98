"""Conditions that choose patients: as typed, in words, and applied to a column."""

import datetime
import re
from collections.abc import Mapping, Sequence
from typing import cast

import msgspec
import numpy as np

from scorecard_app.errors import InputError
from scorecard_app.sheets.cells.names import names_identifier, names_person
from scorecard_app.sheets.cells.spellings import key_of, name_key, plain_quantity, text_of
from scorecard_app.sheets.cohorts.events import COMPARE, places_among
from scorecard_app.sheets.columns.categories import labels_by_code
from scorecard_app.sheets.columns.column import Column
from scorecard_app.sheets.columns.frame import find_name, place_among
from scorecard_app.sheets.columns.numbers import as_codes, numbers_among
from scorecard_app.sheets.columns.suspects import likely_codes
from scorecard_app.sheets.decisions import Comparison, Filter
from scorecard_app.sheets.notes import quote
from solvers.arrays import Flags


def split_at_sign(text: str, known: Mapping[str, str], signs: str = "=") -> tuple[str, str, str]:
    """The column, the sign and the rest. A column's own name may hold such a sign."""
    found = list(re.finditer(signs, text))
    for sign in reversed(found):
        name = text[: sign.start()]
        if header := known.get(name) or known.get(name_key(name)):
            return header, sign[0], text[sign.end() :].strip()
    if not found:
        raise InputError(f"“{text}” needs a column and a value, as in COLUMN=VALUE.")
    columns = quote(dict.fromkeys(known.values()), 30)
    raise InputError(f"In “{text}”, there is no column “{text[: found[0].start()]}”. The columns are {columns}.")


def parse_filter(text: str, known: Mapping[str, str]) -> Filter:
    """Such as "Age>=65", "Admitted>=2020-07-01", "Site=A|B", "Site!=C" or "CRP=*". `known` maps names to headers."""
    header, sign, value = split_at_sign(text, known, r"!=|[<>]=?|==?")
    if value == "*" and sign[0] == "=":
        return Filter(column=header, test="known")
    if sign[0] not in "<>":
        values = tuple(map(text_of, value.split("|")))
        return Filter(column=header, test="is not" if sign == "!=" else "is", values=values)
    test, found = cast(Comparison, sign), plain_quantity(value)
    if found is not None:
        return Filter(column=header, test=test, limit=found)
    try:
        return date_filter(header, test, value)
    except InputError:
        raise InputError(
            f"“{text}” needs a number with a decimal point and no separators, or a date such as 2020-07-01."
        ) from None


def date_filter(header: str, test: Comparison, typed: str) -> Filter:
    """The condition that compares a column of dates with a typed day."""
    try:
        day = datetime.date.fromisoformat(typed)
    except ValueError:
        raise InputError("Type the date as year, month and day, such as 2020-07-01.") from None
    return Filter(column=header, test=test, values=(day.isoformat(),), limit=(day - datetime.date(1970, 1, 1)).days)


def filtered_column(columns: Sequence[Column], condition: Filter) -> Column:
    """The column that the condition is about."""
    place = find_name((column.header for column in columns), condition.column)
    return columns[place_among(columns, condition.column) if place is None else place]


def filter_words(column: Column, condition: Filter) -> str:
    """The condition as cards and reports print it, or nothing if that could name a patient."""
    single_dates = column.kind == "date" and condition.test not in COMPARE
    if column.kind == "text" or single_dates or names_identifier(column.name) or names_person(column.name):
        return ""
    labels = labels_by_code(column.reading)
    values = tuple(labels.get(key_of(value), value) for value in condition.values)
    return msgspec.structs.replace(condition, column=column.label, values=values).describe()


def passes(column: Column, condition: Filter) -> Flags:
    """The rows that meet the condition."""
    if column.doubt:
        raise InputError(f"Patients cannot be chosen by “{column.name}” yet. {column.doubt}")
    column = as_codes(column) if condition.test in COMPARE else column
    values = np.where(np.isin(column.values, likely_codes(column)), np.nan, column.values)
    if condition.test == "known":
        return ~np.isnan(values)
    if condition.test != "is" and condition.test != "is not":
        kind = "date" if condition.values else "number"
        if column.kind != kind:
            raise InputError(f"“{column.name}” does not hold {kind}s, so it cannot be compared with one.")
        return np.asarray(
            COMPARE[condition.test](np.floor(column.days) if condition.values else values, condition.limit)
        )
    wanted: Sequence[float | None]
    if column.kind == "number":
        wanted = [next(iter(numbers_among([value])), None) for value in condition.values]
    else:
        wanted = places_among(column.labels.all(), condition.values, column.reading)
    if absent := [value for value, place in zip(condition.values, wanted, strict=True) if place is None]:
        raise InputError(f"No patient has {quote(absent)} in “{column.name}”. Check the spelling.")
    return np.isin(column.values, np.array(wanted, dtype=np.float64), invert=condition.test == "is not")
