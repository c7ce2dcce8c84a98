"""From a file to its table of raw cells, with nothing typed yet."""

import dataclasses
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from scorecard_app.errors import InputError
from scorecard_app.sheets.cells.cells import Cells
from scorecard_app.sheets.cells.spellings import is_date, name_key
from scorecard_app.sheets.cells.times import day_of
from scorecard_app.sheets.decisions import ColumnReading, Mark, Reading
from scorecard_app.sheets.formats.code_book_files import find_code_book, read_code_book
from scorecard_app.sheets.formats.code_books import CodeBook, variables_of
from scorecard_app.sheets.formats.contents import Contents, load_file, naming
from scorecard_app.sheets.formats.grid import Grid
from scorecard_app.sheets.formats.layout import Layout, find_layout
from scorecard_app.sheets.formats.repeating import carried_rows
from scorecard_app.sheets.notes import Answer, Note
from scorecard_app.words import count, significant
from solvers.arrays import Flags, Integers
from solvers.control import Control

HIDDEN = "Hidden in the spreadsheet"


@dataclass(frozen=True, eq=False)
class Source:
    """A file's table. `grid` has every cell of the sheet as typed, and `rows` the patients' places in it."""

    path: Path
    checksum: str
    sheet_names: tuple[str, ...]
    grid: Grid
    layout: Layout
    rows: Integers
    cells: tuple[Cells, ...]
    """The patients' cells, for each of `names`."""
    notes: tuple[Note, ...]
    flow: tuple[tuple[str, int], ...]
    variables: tuple[ColumnReading, ...]
    """What the file and its code book say of each column."""
    code_book: CodeBook | None = None
    """The part of that which came from another file."""

    @property
    def names(self) -> tuple[str, ...]:
        """The tidy, distinct column names."""
        return self.layout.names

    @cached_property
    def mark(self) -> Mark | None:
        """The decimal mark of the file's numbers, where all that prove one agree."""
        marks = {mark for cells in self.cells if _holds_numbers(cells) for mark in cells.marks}
        if self.grid.delimiter == "," and not marks and not any(map(_has_comma, self.cells)):
            return "."
        return marks.pop() if len(marks) == 1 else None

    @cached_property
    def day_first(self) -> bool | None:
        """The order of day and month in the file's dates, where all that prove one agree."""
        texts = (text.casefold() for cells in self.cells for text in cells.sample().words.values())
        days = [day for text in texts if is_date(text) and (day := day_of(text))]
        orders = {bool(np.isnan(day.month_first)) for day in days if np.isnan(day).any()}
        return orders.pop() if len(orders) == 1 else None

    def uncomputed(self, place: int) -> Note | None:
        """The question about a column with formulas that have no stored results."""
        name = self.names[place]
        if not (amount := self.grid.uncomputed.get(self.layout.columns[place])):
            return None
        text = (
            f"“{name}” has {count(amount, 'formula')} whose results are not stored in the file. "
            "Open the file in Excel, save it, and read it again."
        )
        return Note(text, name, decision="exclude", asks=True, blocks=True)


def _holds_numbers(cells: Cells) -> bool:
    """Codes such as 250.1 among words, or lists such as 1,2 among 1,2,3, prove nothing."""
    return not cells.is_prose and 5 * (len(cells.words) - len(cells.quantities) - 6) <= len(cells.distinct)


def _has_comma(cells: Cells) -> bool:
    return not cells.is_prose and any("," in cells.words[index] for index in cells.quantities)


def open_source(
    path: str | Path,
    reading: Reading | None = None,
    *,
    expected: Collection[str] = (),
    dictionary: str | Path | None = None,
    control: Control | None = None,
    verbatim: bool = True,
) -> Source:
    """Find the table. Column names that are `expected` help to choose the sheet and the header row."""
    reading = reading or Reading()
    contents = load_file(Path(path), reading, expected, control, verbatim=verbatim)
    return find_table(contents, reading, expected, dictionary)


def find_table(
    contents: Contents, reading: Reading, expected: Collection[str] = (), dictionary: str | Path | None = None
) -> Source:
    """The patients' cells and what they mean. `dictionary` is a code book in another file."""
    grid, notes = contents.grid, list(contents.notes)
    with naming(contents.path):
        fixed = replace(reading, header_row=1, first_row=reading.first_row or 2) if grid.regular else reading
        layout = find_layout(grid, fixed, expected)
        rows, flow = _visible(grid, layout.rows, reading, notes)
        origins = _merged_down(grid, layout, notes)
    cells, units = [], list(layout.units)
    for place, index in enumerate(layout.columns):
        taken = origins[index][rows] if index in origins else rows
        cells.append(grid.columns[index].take(taken))
        if index in grid.percent and (shown := np.isin(taken, grid.percent[index])).any():
            cells[place], units[place] = _as_percent(cells[place], shown, units[place])
    names, own = layout.names, contents.variables
    carried, said = carried_rows(names, cells.__getitem__)
    cells = [each.take(carried[place]) if place in carried else each for place, each in enumerate(cells)]
    book = reading.code_book if dictionary is None else read_code_book(Path(dictionary), names)
    if book is None and not any(each.label or each.value_labels for each in own.values()):
        own, book = find_code_book(contents, names, notes)
    variables = variables_of(names, units, own, book or {})
    layout = dataclasses.replace(layout, units=tuple(each.unit or "" for each in variables))
    notes += [*layout.notes, *said]
    about = contents.path, contents.checksum, contents.sheet_names
    return Source(*about, grid, layout, rows, _unanswered(names, cells), tuple(notes), flow, variables, book)


def _as_percent(cells: Cells, formatted: Flags, unit: str) -> tuple[Cells, str]:
    """The cells as Excel shows them, 45 for 0.45, and the column's unit."""
    stored = np.array([type(cell) in (float, int) for cell in cells.distinct])
    if not (formatted := formatted & stored[cells.codes]).any():
        return cells, unit
    shown = np.array([significant(100 * number) for number in cells.numbers], dtype=object)
    values = np.where(formatted, shown[cells.codes], cells.distinct[cells.codes])
    return Cells.of(values), unit or "%" * bool(2 * formatted.sum() > cells.counts[stored].sum())


def _unanswered(names: Sequence[str], cells: Sequence[Cells]) -> tuple[Cells, ...]:
    """REDCap exports a checkbox's missing code as one more box. Where it is ticked, the others are not known."""
    result = list(cells)
    for name, ticks in zip(names, cells, strict=True):
        if found := re.fullmatch(r"(.+___)(unk|ni|nask|asku|nav|navu|msk|inv)", name_key(name)):
            ticked = (ticks.numbers == 1)[ticks.codes]
            for place, other in enumerate(names):
                if ticked.any() and other != name and name_key(other).startswith(found[1]):
                    result[place] = Cells.of(np.where(ticked, "UNK", result[place].distinct[result[place].codes]))
    return tuple(result)


def _merged_down(grid: Grid, layout: Layout, notes: list[Note]) -> dict[int, Integers]:
    """By column: the row that holds each row's value. A cell merged over several patients is true of them all."""
    origins: dict[int, Integers] = {}
    for (top, left), (bottom, _) in grid.merged:
        if layout.rows[0] <= top < min(bottom, layout.rows[-1]) and left in layout.columns:
            if left not in origins:
                origins[left] = np.arange(len(grid))
                name = layout.names[layout.columns.index(left)]
                notes.append(Note(f"“{name}” has cells merged over several rows. Each row takes the cell's value."))
            origins[left][top : bottom + 1] = top
    return origins


def _visible(
    grid: Grid, rows: Integers, reading: Reading, notes: list[Note]
) -> tuple[Integers, tuple[tuple[str, int], ...]]:
    if grid.hidden is None and reading.visible_only:
        raise InputError("Hidden rows cannot be told apart in this format. Save the file as .xlsx.")
    hidden = np.isin(rows, list(grid.hidden or ()))
    if not (amount := int(hidden.sum())):
        return rows, ()
    label = "Read all rows" if reading.visible_only else "Keep only the visible rows"
    answers = (Answer(label, {"visible_only": not reading.visible_only}, whole_file=True),)
    fate = "They are left out." if reading.visible_only else "They were read with the others."
    notes.append(
        Note(f"{count(amount, 'row is', 'rows are')} hidden or filtered. {fate}", None, "", answers, "visible_only")
    )
    if not reading.visible_only:
        return rows, ()
    if hidden.all():
        raise InputError("Every patient's row is hidden. Read all rows instead.")
    return rows[~hidden], ((HIDDEN, amount),)
