"""Finding and reading a card's columns in a new sheet or DataFrame. Every interface scores through this."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches

import numpy as np

from scorecard_app.cards.items import Item
from scorecard_app.errors import InputError
from scorecard_app.sheets.cells.spellings import name_key
from scorecard_app.sheets.cells.units import conversion, unit_in_header
from scorecard_app.sheets.cohort import Predictor
from scorecard_app.sheets.columns.column import Column
from scorecard_app.sheets.columns.frame import find_name, place_of
from scorecard_app.sheets.columns.suspects import likely_codes
from scorecard_app.sheets.decisions import Mark
from scorecard_app.sheets.new_sheet import Found, NewTable, names_of, read_new_column
from scorecard_app.sheets.notes import Note, OpenQuestion, quote
from scorecard_app.words import count, listing, number
from solvers.arrays import Floats

_STRAY_SHARE = 0.02
"""A long tail puts a few true values far outside the usual range. More than this share suggests another unit."""


def match_columns(parts: Sequence[Item], names: Sequence[str], mapping: Mapping[str, str]) -> dict[str, str | None]:
    """The sheet's column for each of the card's: the user's choice, or the one of that name, or None."""
    chosen, columns = dict[str, str](), list(dict.fromkeys(part.column for part in parts))
    for own, theirs in mapping.items():
        if (place := find_name(columns, own)) is None:
            raise InputError(f"The card has no column “{own}”. Its columns are {quote(columns, 30)}.")
        chosen[columns[place]] = names[place_of(names, theirs)]
    return {part.column: chosen.get(part.column) or _by_name(part, names) for part in parts}


def _by_name(part: Item, names: Sequence[str]) -> str | None:
    """A unit may be added to a name or dropped from it. A column in another unit is never taken unasked."""
    if (place := find_name(names, part.column, part.reading.header)) is not None:
        return names[place]
    alike = [name for name in names if _bare(name) == _bare(part.column)]
    unit = unit_in_header(alike[0]) if len(alike) == 1 else None
    return alike[0] if unit is not None and (not unit or conversion(unit, part.unit) == 1) else None


def _bare(name: str) -> str:
    unit = unit_in_header(name)
    return name_key(name[: name.rindex(unit)].removesuffix(" in ").rstrip("([, ") if unit else name)


def read_parts(
    parts: Sequence[Item], table: NewTable, mapping: Mapping[str, str], decimal: Mark | None = None
) -> tuple[tuple[Predictor, ...], tuple[Note, ...]]:
    """Each part's values, and what the user should know. A note that `asks` says that the totals may be wrong."""
    names, predictors, notes = names_of(table), [], []
    columns = match_columns(parts, names, mapping)
    _refuse_absent(names, columns)
    for part in parts:
        name = columns[part.column] or ""
        found = read_new_column(table, name, part.reading, tuple(part.categories) or None, part.unit, decimal=decimal)
        predictors.append(found.predictor)
        if f"{name} (2)" in names and name not in mapping.values():
            text = f"The sheet has “{name}” and “{name} (2)”. The first was scored: check that it is the right one."
            notes.append(Note(text, name, asks=True))
        notes += _findings(part, name, found, int(np.count_nonzero(part.positions(found.predictor) < 0)))
    return tuple(predictors), tuple({note.text: note for note in notes}.values())


def _refuse_absent(names: Sequence[str], columns: dict[str, str | None]) -> None:
    absent = [own for own, theirs in columns.items() if theirs is None]
    if not absent:
        return
    free = [name for name in names if name not in columns.values()]
    close = [match for own in absent for match in get_close_matches(own, free, 1)]
    hint = f" It has {quote(close)}: check the meaning and the unit." if close else ""
    raise OpenQuestion(
        f"The table lacks {quote(absent, 30)}, which the card needs.{hint} Add each column, or say which one holds it.",
        "map",
        None,
        *absent,
    )


def _findings(part: Item, name: str, found: Found, missing: int) -> list[Note]:
    notes, values, unreadable = [], found.predictor.values, int(found.unreadable.sum())
    if name_key(name) != name_key(part.column):
        notes.append(Note(f"The card's “{part.column}” was taken from “{name}”.", name))
    if unreadable:
        fault = "a category that the card does not have" if part.categories else "no readable number"
        text = f"“{name}” has {count(unreadable, 'cell')} with {fault}, scored as not known."
        notes.append(Note(text, name, f"The file has {quote(found.examples)}.", asks=True))
    if odd := missing - int(np.isnan(values).sum()):
        text = f"“{name}” has {count(odd, 'number')} other than 0 for no and 1 for yes, scored as not known."
        notes.append(Note(text, name, asks=True))
    if empty := missing - odd - unreadable:
        text = f"“{name}” is not known for {count(empty, 'patient')}, and scored as {number(part.unknown)}."
        notes.append(Note(text, name, asks=empty == len(values) > 1))
    if found.converted:
        notes.append(Note(f"“{name}” has {count(found.converted, 'cell')} converted to {part.unit}.", name))
    if found.units and part.unit:
        text = f"“{name}” has values in a different unit ({listing(found.units)}), but the card is in {part.unit}."
        which = "any that were not converted here" if found.converted else "them"
        notes.append(Note(f"{text} Convert {which}, or the totals may be wrong.", name, asks=True))
    elif found.units:
        text = f"“{name}” has values in {listing(found.units)}, and the card states no unit. They were scored as typed."
        notes.append(Note(f"{text} Check that the card's cut-offs are in the same unit.", name, asks=True))
    low, high = found.predictor.limits
    if hidden := [number(cut) for cut in part.cuts if not low <= cut <= high]:
        text = f"“{name}” has results beyond a laboratory's limit, which may lie on either side of {listing(hidden)}."
        notes.append(Note(f"{text} They were scored as if just beyond the limit.", name, asks=True))
    return notes + _out_of_range(part, name, values[~np.isnan(values)])


def _out_of_range(part: Item, name: str, values: Floats) -> list[Note]:
    if part.usual is None and part.points and not part.yes_no:
        return _missing_codes(name, values)
    low, high = part.plausible
    if part.usual is None or part.yes_no or not np.isfinite(high):
        return []
    far = int(np.count_nonzero((values < low) | (values > high)))
    outside = int(np.count_nonzero((values < part.usual[0]) | (values > part.usual[1])))
    # A sheet in another unit can lie wholly beside the range without lying far from it.
    shifted = len(values) >= 10 and 3 * outside > 2 * len(values)
    if not far and not shifted:
        return []
    span = f"about {number(part.usual[0])} to {number(part.usual[1])} {part.unit}".rstrip()
    amount = f"{count(outside, 'value')} outside" if shifted else f"{count(far, 'value')} far outside"
    text = f"“{name}” has {amount} the range that the card was made on ({span}). Check the unit and any missing codes."
    return [Note(text, name, asks=shifted or far > _STRAY_SHARE * len(values))]


def _missing_codes(name: str, values: Floats) -> list[Note]:
    """For a card that does not know its columns' ranges. Other rows may raise this warning, but change no total."""
    codes = likely_codes(Column(name, "number", values))
    if not codes:
        return []
    cells = count(int(np.isin(values, codes).sum()), "cell")
    text = f"“{name}” has {cells} with {listing(map(number, codes), 'or')}, scored as typed."
    return [Note(f"{text} If that stands for not known, empty those cells.", name, asks=True)]
