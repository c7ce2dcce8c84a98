"""Reading a card's columns in a new sheet or DataFrame. Every interface scores through this."""

import dataclasses
import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from scorecard_app.cards.applying.columns import match_columns, refuse_absent
from scorecard_app.cards.applying.doubts import coding_question, findings, meanings_of, unit_question
from scorecard_app.cards.applying.request import by_factor, sources_of
from scorecard_app.cards.items import Item
from scorecard_app.cards.limits import limits_of, unit_of
from scorecard_app.errors import InputError
from scorecard_app.sheets.cells.cells import Cells
from scorecard_app.sheets.cells.spellings import text_of
from scorecard_app.sheets.cohort import Predictor
from scorecard_app.sheets.columns.column import Column
from scorecard_app.sheets.columns.computed import compute
from scorecard_app.sheets.columns.frame import place_of
from scorecard_app.sheets.columns.lost_facts import lost_facts
from scorecard_app.sheets.columns.numbers import numbers_among
from scorecard_app.sheets.columns.ranges import inner_ends, range_order
from scorecard_app.sheets.decisions import ColumnReading, Mark, Reading
from scorecard_app.sheets.formats.source import Source
from scorecard_app.sheets.new_sheet import (
    Found,
    NewColumn,
    NewTable,
    names_of,
    new_column,
    read_new_column,
    typed_column,
)
from scorecard_app.sheets.notes import Decision, Note
from scorecard_app.words import significant
from solvers.arrays import Flags

_KEYWORDS: dict[Decision | None, str] = {
    "confirm": "If they are right, add confirm=[{0}].",
    "new_unit": "Add units={{{0}: UNIT or FACTOR}}, or confirm=[{0}] if the values are right.",
    "recode": "Add recode={{{0}: {{VALUE: MEANING, ...}}}}, or confirm=[{0}] if they mean what the card's do.",
}


@dataclass(frozen=True, eq=False)
class Matched:
    """A one-column item's values in a new table. A note that `blocks` says that they cannot be scored yet."""

    column: NewColumn
    predictor: Predictor
    filled: Flags
    held: Flags
    """The values that count as not known until they are confirmed or converted."""
    notes: tuple[Note, ...]


def read_parts(
    parts: Sequence[Item], table: NewTable, mapping: Mapping[str, str], given: Reading, confirmed: Collection[str] = ()
) -> tuple[Matched, ...]:
    """Each part's values. `given` and `confirmed` hold the user's decisions, by the table's own names."""
    names = names_of(table)
    columns = match_columns(parts, table, mapping)
    refuse_absent(parts, names, columns)

    def column_of(part: Item) -> tuple[NewColumn, list[Note]]:
        if (name := columns[part.column]) is not None:
            text = f"The sheet has “{name}” and “{name} (2)”. The first was scored: check that it is the right one."
            twice = f"{name} (2)" in names and name not in mapping.values()
            return new_column(table, name, given), [Note(text, name, asks=True)] * twice
        assert part.reading.source is not None
        sources, notes = [], [Note(f"“{part.column}” was computed as {part.reading.source.describe()}.")]
        for source in sources_of(part):
            if source.reading.kind in (None, "number") and part.reading.source.function not in ("count", "group"):
                numbers = read(source)
                sources.append(Column(numbers.column.name, "number", numbers.predictor.values, unit=source.unit))
                notes += [note for note in numbers.notes if note.asks]
            else:
                column, inner = column_of(source)
                sources.append(typed_column(column, source.reading, given))
                notes += [*inner, *(note for note in sources[-1].notes if note.blocks)]
        cells, unit = compute(part.reading.source, sources)
        return NewColumn(part.column, cells, given.column(part.column).over(ColumnReading(unit=unit)), "."), notes

    def read(part: Item) -> Matched:
        column, notes = column_of(part)
        vouched = unit_of(part) in (given.column(column.name).unit, column.facts and column.facts.reading.unit)
        each = _read(part, column, confirmed=column.name in confirmed, unit_given=vouched)
        if not isinstance(table, Source) and columns[part.column] and column.name not in confirmed:
            _refuse_lost_facts(part, each, table, given)
        return dataclasses.replace(each, notes=(*notes, *each.notes))

    found = [read(part) for part in parts]
    if any(each.filled.any() for each in found):
        # In a row with nothing else, a blank says "not recorded" rather than "no".
        unknown = np.array([part.positions(each.predictor) < 0 for part, each in zip(parts, found, strict=True)])
        filled = np.array([each.filled for each in found])
        empty = (unknown | filled).all(axis=0) & (unknown.sum(axis=0) >= filled.sum(axis=0))
        for each in found:
            each.predictor.values[empty] = np.nan
    return tuple(found)


def _refuse_lost_facts(part: Item, read: Matched, table: pd.DataFrame, given: Reading) -> None:
    """Stop if a column would earn other points by what its sheet said of it, which joining tables has dropped."""
    name = read.column.name
    own, places = given.column(name), part.positions(read.predictor)
    for facts in [] if own.unit or own.factors or own.merged else lost_facts(table, name):
        stated = own.over(ColumnReading(unit=facts.unit, value_labels=facts.reading.value_labels))
        column = dataclasses.replace(read.column, own=stated, facts=facts)
        other = _read(part, column, confirmed=False, unit_given=False)
        refused = any(note.blocks for note in other.notes) > any(note.blocks for note in read.notes)
        if refused or not np.array_equal(part.positions(other.predictor), places):
            lost = f"is in {facts.unit}" if facts.unit and facts.unit != read.column.unit else "was read otherwise"
            raise InputError(
                f"“{name}” {lost} in a sheet that read_sheet has read, and a merge or concatenation drops what is "
                "known of a column. Score each sheet's own table first, and join the results. If this table is from "
                f"elsewhere, add confirm=[{name!r}]."
            )


def notes_of(matched: Iterable[Matched]) -> tuple[Note, ...]:
    """Every note once, although two items may share a column."""
    return tuple({note.text: note for each in matched for note in each.notes}.values())


def decisions_for(
    parts: Sequence[Item],
    table: NewTable,
    *,
    columns: Mapping[str, str] | None = None,
    units: Mapping[str, str | float] | None = None,
    recode: Mapping[str, Mapping[Any, object]] | None = None,
    confirm: Collection[str] = (),
    decimal: Mark | None = None,
) -> tuple[Mapping[str, str], Reading, tuple[str, ...]]:
    """A script's keywords as `read_parts` takes them. They may name a column as the card or as the table does."""
    names, given = names_of(table), Reading(decimal=decimal)
    matched = match_columns(parts, table, columns or {})

    def theirs(name: str) -> str:
        return matched.get(name) or (name if name in matched else names[place_of(names, name)])

    for name, unit in (units or {}).items():
        if not isinstance(unit, str) and not 0 < unit < np.inf:
            raise InputError(f"The factor for “{name}” must be a number above zero, not {unit}.")
        stated: dict[str, object] = {"unit": unit} if isinstance(unit, str) else by_factor(unit)
        given = given.changed(theirs(name), stated)
    for name, pairs in (recode or {}).items():
        given = given.changed(theirs(name), {"merged": {text_of(old): text_of(new) for old, new in pairs.items()}})
    return columns or {}, given, tuple(map(theirs, [confirm] if isinstance(confirm, str) else confirm))


def read_frame(parts: Sequence[Item], table: NewTable, **keywords: Any) -> tuple[Matched, ...]:
    """`read_parts` for a script, which gets a question as an error and a note in the log."""
    matched = read_parts(parts, table, *decisions_for(parts, table, **keywords))
    for note in notes_of(matched):
        text = f"{note.text} {_KEYWORDS.get(note.decision, '').format(repr(note.column))}".rstrip()
        if note.blocks:
            raise InputError(text)
        logging.getLogger(__name__).log(logging.WARNING if note.asks else logging.INFO, "%s", text)
    return matched


def _read(part: Item, column: NewColumn, *, confirmed: bool, unit_given: bool) -> Matched:
    limits, categories = limits_of(part), tuple(part.categories) or None
    factors = {each.unit: each.scale for each in limits.conversions if not each.offset}
    reading = replace(part.reading, factors=factors | part.reading.factors)
    found = read_new_column(column, reading, categories, unit_of(part))
    notes = [] if confirmed else list(coding_question(part, found, column))
    held, matched = np.zeros(len(found.typed), dtype=np.bool_), column
    if not notes and (ranges := _ranges(part, found, column.own)):
        matched, numbers = _into_ranges(part, column, ranges, confirmed=confirmed, unit_given=unit_given)
        held, notes = numbers.held, [note for note in numbers.notes if note.decision]
        notes.append(Note(f"In “{column.name}”, numbers were placed in the card's ranges.", column.name))
    elif not meanings_of(part) and (inside := _within_bands(part, found)):
        distinct = np.array([inside.get(text_of(cell), cell) for cell in column.cells.distinct], dtype=object)
        matched = dataclasses.replace(column, content=Cells(column.cells.codes, distinct))
        notes.append(Note(f"In “{column.name}”, ranges were placed in the card's bands.", column.name))
    if matched is not column:
        found = read_new_column(matched, reading, categories, unit_of(part))
    values, undecided = found.predictor.values, _undecided(part, found)
    doubted = limits.doubts(values) & (not confirmed)
    doubted[doubted] = ~np.isin(values[doubted], numbers_among(column.own.real))
    if not confirmed and not unit_given:
        notes += unit_question(part, limits, found, doubted, column.own)
    if not any(note.blocks for note in notes):
        notes += findings(part, limits, found, doubted, undecided, column.own)
    values[doubted | undecided] = np.nan
    return Matched(column, found.predictor, found.filled, held | doubted, tuple(notes))


def _ranges(part: Item, found: Found, own: ColumnReading) -> dict[str, str]:
    """The user's ranges for the card's values, or else its categories if they are ranges and the sheet has numbers."""
    if own.merged:
        return own.merged if any(len(set(inner_ends(old) or ())) > 1 for old in own.merged) else {}
    numbers = not np.isnan(found.typed[found.unreadable]).all()
    return {label: label for label in range_order(part.categories) if numbers}


def _into_ranges(part: Item, column: NewColumn, ranges: dict[str, str], **answers: bool) -> tuple[NewColumn, Matched]:
    """The column with its numbers read and doubted as for any measurement, ready to be placed in the ranges."""
    ends = {significant(end) for label in ranges for end in inner_ends(label) or () if np.isfinite(end)}
    points = (0,) * (len(ends) + 1)
    stand_in = Item(column=part.column, label=part.label, cuts=tuple(sorted(ends)), points=points, unknown=0)
    cells = column.cells
    plain = dataclasses.replace(column, own=replace(column.own, merged={}))
    numbers = _read(stand_in, plain, **answers)
    values, distinct = np.empty(len(cells.distinct)), cells.distinct.copy()
    values[cells.codes] = numbers.predictor.values
    measured = ~np.isnan(cells.numbers)
    measured[[index for index, each in cells.quantities.items() if not each.limit]] = True
    distinct[measured] = np.where(np.isnan(values), "unknown", values.astype(object))[measured]
    own = ColumnReading(merged=ranges, missing=column.own.missing)
    return dataclasses.replace(column, content=Cells(cells.codes, distinct), own=own), numbers


def _within_bands(part: Item, found: Found) -> dict[str, str]:
    """For each cell such as 65-74 that lies wholly in one band: a number that stands for it."""
    inside = {}
    for text in found.examples:
        if (ends := inner_ends(text)) and np.ptp(part.positions(Predictor("", np.clip(ends, -1e300, 1e300)))) == 0:
            low, high = ends
            inside[text] = (
                f"<{high:.12g}" if np.isinf(low) else f">{low:.12g}" if np.isinf(high) else f"{(low + high) / 2:.12g}"
            )
    return inside


def _undecided(part: Item, found: Found) -> Flags:
    """The results beyond a laboratory's limit that could lie on either side of a cut-off."""
    undecided = np.zeros(len(found.beyond), dtype=np.bool_)
    if len(rows := np.flatnonzero(found.beyond)):
        side, values = found.beyond[rows].astype(np.float64), found.predictor.values[rows]
        near = np.where(np.abs(side) > 1, np.nextafter(values, -side * np.inf), values)
        far = np.where(side > 0, 1e300, np.where(values > 0, 0.0, -1e300))
        first, last = (part.positions(Predictor("", each)) for each in (near, far))
        undecided[rows] = first != last
    return undecided
