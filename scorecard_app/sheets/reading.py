"""From a file to a typed table, with everything that was decided on the way."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from scorecard_app.errors import InputError
from scorecard_app.sheets.cells.names import names_outcome
from scorecard_app.sheets.cells.spellings import text_of
from scorecard_app.sheets.cells.units import unit_in_header
from scorecard_app.sheets.cohorts.events import outcome_values
from scorecard_app.sheets.cohorts.filters import filter_words, filtered_column, passes
from scorecard_app.sheets.cohorts.patients import named_identifier
from scorecard_app.sheets.columns.column import Column
from scorecard_app.sheets.columns.computed import with_computed
from scorecard_app.sheets.columns.frame import place_among, table_of
from scorecard_app.sheets.columns.kinds import read_column
from scorecard_app.sheets.columns.lost_facts import note_facts
from scorecard_app.sheets.decisions import ColumnReading, Reading
from scorecard_app.sheets.findings import (
    Originals,
    Summary,
    code_notes,
    copied_rows,
    originals_of,
    repeat_notes,
    summarise,
    with_suspects,
)
from scorecard_app.sheets.formats.contents import naming
from scorecard_app.sheets.formats.source import Source, open_source
from scorecard_app.sheets.notes import Note, OpenQuestion, quote
from scorecard_app.words import count, listing
from solvers.arrays import Integers
from solvers.control import Control

COPIES = "An exact copy of an earlier row"


@dataclass(frozen=True, eq=False)
class Sheet:
    """A file as it was read. It passes between processes as a few arrays, and makes `table` when first asked."""

    path: Path
    checksum: str
    """SHA-256 of the file."""
    name: str
    """The sheet's name. Delimited text has none."""
    sheet_names: tuple[str, ...]
    reading: Reading
    header_row: int | None
    row_numbers: Integers
    """Each table row's number in the file, from 1."""
    columns: tuple[Column, ...]
    variables: tuple[ColumnReading, ...]
    """What the file and its code book say of each column, under the user's decisions."""
    summaries: tuple[Summary, ...]
    originals: tuple[Originals, ...]
    choices: dict[str, tuple[str, ...]]
    """By header: the values of a column that has few, before any filter."""
    findings: tuple[Note, ...]
    flow: tuple[tuple[str, int], ...]
    """Why patients' rows were left out, and how many for each reason."""
    top: tuple[tuple[str, ...], ...]
    """The first rows of the file as they stand, to choose the header from."""

    def __len__(self) -> int:
        return len(self.row_numbers)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "table"}

    @cached_property
    def table(self) -> pd.DataFrame:
        """Numbers as floats, categories as text, missing as NA. Raises OpenQuestion while the alphabet is unknown."""
        if unsure := [note for note in self.findings if note.blocks and note.decision == "encoding"]:
            raise OpenQuestion(f"{unsure[0]} Give it as the reading's encoding.", "encoding")
        return note_facts(table_of(self.columns, self.flow))

    @property
    def notes(self) -> list[str]:
        """Every finding in words. These may quote identifiers: what is saved takes `Note.text` from `findings`."""
        return [str(note) for note in self.findings]

    @property
    def questions(self) -> list[Note]:
        """The findings that the user should answer."""
        return [note for note in self.findings if note.asks]

    @property
    def names(self) -> list[str]:
        """The columns' names."""
        return [column.name for column in self.columns]

    @property
    def population(self) -> str:
        """Who was kept, in words that a card may print. Empty if everyone was."""
        wordings = [
            words for each in self.reading.filters if (words := filter_words(filtered_column(self.columns, each), each))
        ]
        return f"Patients where {listing(wordings)}" if wordings else ""

    def column(self, name: str) -> Column:
        """The column with that name or label."""
        return self.columns[place_among(self.columns, name)]

    def value_counts(self, name: str) -> dict[str, int]:
        """How many patients have each value of that column, if it has few."""
        return self.summaries[self.names.index(name)].counts

    def variable(self, place: int, reading: Reading) -> ColumnReading:
        """What the user and the code book together say of the column at that place."""
        return _variable(self.variables[place], self.columns[place].header, reading)

    def with_variable(self, place: int, reading: Reading, variable: ColumnReading) -> Reading:
        """The decisions under which that is `variable`."""
        header = self.columns[place].header
        own = _decisions(variable, _variable(self.variables[place], header, Reading(names=reading.names)))
        columns = {name: each for name, each in {**reading.columns, header: own}.items() if each != ColumnReading()}
        return msgspec.structs.replace(reading, columns=columns)

    def likely_outcome(self) -> str | None:
        """A column to propose: one with few values and a telling name, or else a last column with two values."""
        ranks = {}
        for place, (column, summary) in enumerate(zip(self.columns, self.summaries, strict=True)):
            values, named = len(summary.counts), max(map(names_outcome, (column.name, column.label)))
            last = place == len(self.columns) - 1
            if not summary.guard and ((named and 2 <= values <= 4) or (last and values == 2)):
                ranks[column.name] = (named, values == 2, place)
        return max(ranks, key=ranks.__getitem__, default=None)


def read_sheet(
    path: str | Path,
    reading: Reading | None = None,
    *,
    sheet: str | None = None,
    dictionary: str | Path | None = None,
    expected: Collection[str] = (),
    control: Control | None = None,
) -> Sheet:
    """Read a workbook, delimited text, or an SPSS, Stata or SAS file.

    `dictionary` is a code book or a REDCap data dictionary. Column names that are `expected` help to find the table.
    """
    reading = reading or Reading()
    if sheet is not None:
        reading = msgspec.structs.replace(reading, sheet=sheet)
    source = open_source(path, reading, expected=expected, dictionary=dictionary, control=control, verbatim=False)
    return type_sheet(source, reading, control)


def type_sheet(source: Source, reading: Reading, control: Control | None = None) -> Sheet:
    """Type every column, keep the wanted patients, and look for what is amiss."""
    control, reading = control or Control(), msgspec.structs.replace(reading, code_book=source.code_book)
    with naming(source.path):
        columns = []
        for place, name in enumerate(_new_names(source.names, reading)):
            control.report("Reading columns", done=place, total=len(source.names))
            columns.append(_column(source, place, name, reading))
        computed = with_computed(columns, reading)
        columns += [column for column, _ in computed]
        every = [*source.cells, *(cells for _, cells in computed)]
        choices = {column.header: tuple(outcome_values(replace(column))) for column in columns if reading.filters}
        kept, flow = _wanted_rows(columns, reading)
    if len(kept) < len(source.rows):
        columns = [column.take(kept) for column in columns]
    notes = [*source.notes, *(Note(f"{reason}: {count(amount, 'row')} left out.") for reason, amount in flow)]
    summaries = tuple(summarise(column) for column in columns)
    notes += repeat_notes(columns, named_identifier(columns))
    for place, (column, summary) in enumerate(zip(columns, summaries, strict=True)):
        choices.setdefault(column.header, tuple(summary.counts))
        # The copy leaves behind the sorted values, which would double the size.
        columns[place] = replace(with_suspects(column))
        notes += columns[place].notes
    notes += code_notes(columns, summaries)
    grid, header = source.grid, source.layout.header
    return Sheet(
        path=source.path,
        checksum=source.checksum,
        name=grid.name,
        sheet_names=source.sheet_names,
        reading=reading,
        header_row=None if header is None else header + 1,
        row_numbers=source.rows[kept] + 1,
        columns=tuple(columns),
        variables=(*source.variables, *(ColumnReading() for _ in computed)),
        summaries=summaries,
        originals=tuple(originals_of(cells, each) for cells, each in zip(every, columns, strict=True)),
        choices=choices,
        findings=tuple(notes),
        flow=(*source.flow, *flow),
        top=tuple(tuple(text_of(cell)[:60] for cell in grid.row(row)[:30]) for row in range(min(len(grid), 30))),
    )


def _new_names(headers: Sequence[str], reading: Reading) -> list[str]:
    names = [text_of(reading.names.get(header, "")) or header for header in headers]
    if len(set(names)) < len(names):
        twice = {name for name in names if names.count(name) > 1}
        raise InputError(f"Renaming would give two columns the name {quote(twice)}. Choose another name.")
    return names


def _variable(declared: ColumnReading, header: str, reading: Reading) -> ColumnReading:
    """A code book's unit counts as a header's does, and settles no question. A new name replaces its label."""
    label = "" if reading.names.get(header) else declared.label
    return reading.column(header).over(msgspec.structs.replace(declared, unit=None, label=label))


def _decisions(variable: ColumnReading, entry: ColumnReading) -> ColumnReading:
    """The fewest decisions that give this variable over a code book's entry."""
    wanted = msgspec.structs.replace(variable, ignore_code_book=False)
    own = {name: value for name, value in msgspec.structs.asdict(wanted).items() if value != getattr(entry, name)}
    own["missing"] = tuple(code for code in wanted.missing if code not in entry.missing)
    added = ColumnReading(**own)
    return added if added.over(entry) == wanted else msgspec.structs.replace(variable, ignore_code_book=True)


def _column(source: Source, place: int, name: str, reading: Reading) -> Column:
    header, cells = source.names[place], source.cells[place]
    declared = source.variables[place]
    own = msgspec.structs.replace(_variable(declared, header, reading), header=header if name != header else "")
    if (
        own.decimal is None
        and reading.decimal
        and not cells.is_prose
        and any(each.shows is None for each in cells.quantities.values())
    ):
        own = msgspec.structs.replace(own, decimal=reading.decimal)
    unit = unit_in_header(reading.column(header).label) or declared.unit or ""
    column = read_column(name, cells, own, unit, source.mark)
    if column.kind == "date" and column.doubt:
        day_first = source.day_first if reading.day_first is None else reading.day_first
        column = read_column(name, cells, msgspec.structs.replace(own, day_first=day_first))
    if note := source.uncomputed(place):
        return replace(column, notes=(replace(note, column=name), *column.notes))
    return column


def _wanted_rows(columns: list[Column], reading: Reading) -> tuple[Integers, list[tuple[str, int]]]:
    kept, flow = np.ones(len(columns[0].values), dtype=np.bool_), []
    tests = [(COPIES, ~copied_rows(columns))] if reading.drop_copies else []
    for each in reading.filters:
        column = filtered_column(columns, each)
        words = filter_words(column, each)
        reason = f"Not among those where {words}" if words else f"Not chosen by {column.name}"
        tests.append((reason, passes(column, each)))
    for reason, passing in tests:
        if amount := int((kept & ~passing).sum()):
            flow.append((reason, amount))
        kept &= passing
    if not kept.any():
        raise InputError("No patient meets all the conditions. Remove or change one.")
    return np.flatnonzero(kept), flow
