"""Loading a file of any format."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from scorecard_app.errors import InputError
from scorecard_app.sheets.decisions import Reading
from scorecard_app.sheets.formats.code_books import CodeBook
from scorecard_app.sheets.formats.delimited import read_delimited
from scorecard_app.sheets.formats.grid import MAX_FILE_BYTES, Grid
from scorecard_app.sheets.formats.statistical import read_statistical, statistical_format
from scorecard_app.sheets.formats.workbooks import COMPOUND, ZIP, read_workbook
from scorecard_app.sheets.notes import Note
from solvers.control import Control


@dataclass(frozen=True, eq=False)
class Contents:
    """What a file holds, before its table is looked for."""

    path: Path
    checksum: str
    options: tuple[str | None, str | None, str | None]
    """The sheet, delimiter and encoding that were asked for."""
    grid: Grid
    sheet_names: tuple[str, ...] = ()
    notes: Sequence[Note] = ()
    others: tuple[Grid, ...] = ()
    variables: CodeBook = field(default_factory=dict)

    def serves(self, reading: Reading) -> bool:
        """Whether reading the file with these decisions would give the same."""
        return self.options == (reading.sheet, reading.delimiter, reading.encoding)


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


def load_file(
    path: Path,
    reading: Reading,
    expected: Collection[str] = (),
    control: Control | None = None,
    *,
    verbatim: bool = True,
) -> Contents:
    """The file's cells. Its format is told from its content. `verbatim` keeps numbers in text as they were typed."""
    with naming(path):
        data, control = _bytes(path), control or Control()
        about = path, hashlib.sha256(data).hexdigest(), (reading.sheet, reading.delimiter, reading.encoding)
        if data.startswith((ZIP, COMPOUND)):
            book = read_workbook(data, reading.sheet, expected, control)
            return Contents(*about, book.grid, book.names, book.notes, book.others)
        if reading.sheet is not None:
            raise InputError(f"It is no workbook, and has no sheets, so “{reading.sheet}” cannot be chosen.")
        if statistical_format(data):
            control.report("Reading rows")
            grid, variables = read_statistical(data, path, reading.encoding)
            return Contents(*about, grid, variables=variables)
        grid, notes = read_delimited(data, reading, control, verbatim)
        return Contents(*about, grid, notes=notes)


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
