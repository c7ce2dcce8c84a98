"""Which kind of outcome a column looks like. The user has the last word."""

import re
from typing import TYPE_CHECKING

import numpy as np

from scorecard_app.sheets.cells.names import means
from scorecard_app.sheets.cells.spellings import key_of, yes_or_no
from scorecard_app.sheets.cohorts.events import MAX_GRADES
from scorecard_app.sheets.columns.column import Column
from scorecard_app.sheets.decisions import Outcome, OutcomeKind

if TYPE_CHECKING:
    from scorecard_app.sheets.reading import Sheet

_MAX_STATUSES = 4
_STAY = re.compile(
    r"stay|\blos\b|hospital|icu|itu|\bage\b|ventilat|dauer|jour|estancia|degenza|住院|在院", re.IGNORECASE
)
_OWN_SPAN = re.compile(r"\d+[\s_-]*(?:h|d|day|week|month|y|yr|year)s?(?![a-z])|in[\s_-]?hosp", re.IGNORECASE)
_BIRTH = re.compile(r"birth|born|dob", re.IGNORECASE)
_BEFORE = re.compile(r"before|prior|(?<![a-z])pre|baseline", re.IGNORECASE)
_SCALE = re.compile(r"rankin|(?<![a-z])(?:mrs|gose?|cpc)(?![a-z])|outcome|destination|disposition", re.IGNORECASE)


def likely_column(sheet: "Sheet") -> str | None:
    """The column to propose: one that looks like an event, or else like a scale of outcome."""
    scales = (
        each.name
        for each in reversed(sheet.columns)
        if _SCALE.search(f"{each.name} {each.label}") and not _BEFORE.search(each.name)
    )
    return sheet.likely_outcome() or next(
        (name for name in scales if 2 < len(sheet.value_counts(name)) <= MAX_GRADES), None
    )


def suggested(sheet: "Sheet", name: str) -> Outcome:
    """The likeliest definition for a column. The order of any grades is only a guess."""
    values = sheet.value_counts(name)
    if 2 <= len(values) <= _MAX_STATUSES and not _OWN_SPAN.search(f"{name} {sheet.column(name).label}"):
        timed = as_kind(sheet, name, "timed")
        if timed.follow_up:
            return timed
    worded = [value for value in values if len(value) > 1 and yes_or_no(key_of(value)) is not None]
    graded = 2 < len(values) <= MAX_GRADES and (len(worded) < 2)
    return as_kind(sheet, name, "ordered" if graded else "binary")


def as_kind(sheet: "Sheet", name: str, kind: OutcomeKind) -> Outcome:
    """A first definition of that kind. It lacks the follow-up or the grades if the sheet suggests none."""
    if kind == "ordered":
        values = sheet.value_counts(name)
        order = [each for each in sheet.column(name).reading.order if each in values]
        return Outcome(column=name, grades=tuple(dict.fromkeys((*order, *values))))
    if kind == "timed":
        later = [each for each in sheet.columns if each.name != name and _is_follow_up(each)]
        # Of several times, as for relapse and for death, take the one that stands nearest to its status.
        for end in sorted(later, key=lambda each: abs(sheet.names.index(each.name) - sheet.names.index(name))):
            if end.kind == "number":
                return Outcome(column=name, follow_up=end.name)
            if start := _start_for(sheet, end):
                return Outcome(column=name, follow_up=end.name, start=start)
    return Outcome(column=name)


def _is_follow_up(column: Column) -> bool:
    """A time that nearly every patient has. A length of stay is none: the outcome is known when it ends."""
    named = means("later", column.name, column.label) and not _STAY.search(f"{column.name} {column.label}")
    if not named or column.kind not in ("number", "date"):
        return False
    times = column.days if column.kind == "date" else column.values
    return bool(np.isnan(times).mean() < 0.1) and (column.kind == "date" or len(column.levels) > MAX_GRADES)


def _start_for(sheet: "Sheet", end: Column) -> str:
    """The first date, other than of birth, that comes before the end for nearly every patient."""
    dates = (
        each
        for each in sheet.columns
        if each.kind == "date" and each is not end and not _BIRTH.search(f"{each.name} {each.label}")
    )
    return next((each.name for each in dates if (each.days <= end.days).mean() > 0.85), "")
