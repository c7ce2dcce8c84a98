"""From a file to its table of raw cells, with nothing typed yet."""

import hashlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from scorecard_app.errors import InputError
from scorecard_app.sheets.cells.cells import Cells
from scorecard_app.sheets.decisions import Mark, Reading
from scorecard_app.sheets.formats.delimited import read_delimited
from scorecard_app.sheets.formats.grid import MAX_FILE_BYTES, Grid
from scorecard_app.sheets.formats.layout import Layout, find_layout
from scorecard_app.sheets.formats.workbooks import COMPOUND, ZIP, read_workbook
from scorecard_app.sheets.notes import Answer, Note
from scorecard_app.words import count
from solvers.arrays import Integers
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


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Puts the file's name in front of any message about it."""
    try:
        yield
    except InputError as error:
        error.args = (f"Cannot read “{path.name or path}”. {error}",)
        raise
    except MemoryError as error:
        raise InputError(f"“{path.name}” is too large for this computer's memory. Save fewer columns.") from error


def open_source(
    path: str | Path, reading: Reading | None = None, *, expected: Collection[str] = (), control: Control | None = None
) -> Source:
    """Find the table. Column names that are `expected` help to choose the sheet and the header row."""
    path, reading, control = Path(path), reading or Reading(), control or Control()
    with naming(path):
        data = _bytes(path)
        if data.startswith((ZIP, COMPOUND)):
            grid, sheets, notes = read_workbook(data, reading.sheet, expected, control)
        elif reading.sheet is not None:
            raise InputError(f"It is plain text, which has no sheets, so “{reading.sheet}” cannot be chosen.")
        else:
            grid, sheets, notes = read_delimited(data, reading, control), (), []
        if grid.encoding and not grid.encoding.startswith("utf"):
            text = f"The text was read as {grid.encoding}. If letters look wrong, save the file as “CSV UTF-8”."
            notes.append(Note(text, decision="encoding"))
        layout = find_layout(grid, reading, expected)
        rows, flow = _visible(grid, layout.rows, reading, notes)
        origins = _merged_down(grid, layout, notes)
        cells = tuple(
            grid.columns[index].take(origins[index][rows] if index in origins else rows) for index in layout.columns
        )
    checksum = hashlib.sha256(data).hexdigest()
    return Source(path, checksum, sheets, grid, layout, rows, cells, (*notes, *layout.notes), flow)


def _bytes(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise InputError("It is a folder or a device. Choose a spreadsheet file.")
        if (size := path.stat().st_size) > MAX_FILE_BYTES:
            limit = f"It has {size / 2**30:.1f} GB, and the limit is {MAX_FILE_BYTES >> 30} GB."
            raise InputError(f"{limit} Save only the rows and columns that you need.")
        if not size:
            raise InputError("It is empty.")
        return path.read_bytes()
    except FileNotFoundError as error:
        raise InputError(f"The file was not found in “{path.parent}”. Check its name and folder.") from error
    except OSError as error:
        raise InputError(f"{error.strerror}. Close it in other programs, or open a copy.") from error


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
