"""Finding the code book of a table: in its workbook, beside it, or where the user says."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from scorecard_app.errors import InputError
from scorecard_app.sheets.decisions import Reading
from scorecard_app.sheets.formats.code_books import CodeBook, code_book_in, entries_for
from scorecard_app.sheets.formats.contents import Contents, load_file
from scorecard_app.sheets.notes import Answer, Note, quote
from scorecard_app.words import count

_CODE_BOOK = re.compile(r"(?:data.?)?dictionary|code.?bu?[oc][okh]k?|legend|coding|variables|\bcodes\b|\bkey\b")
_BESIDE = re.compile(r"(?:data.?)?dictionary|code.?book|codebuch")


def read_code_book(path: Path, names: Sequence[str]) -> CodeBook:
    """What a code book, a REDCap dictionary or a labelled data file says of the columns with these names."""
    contents = load_file(path, Reading())
    grids = [
        contents.grid,
        *(
            load_file(path, Reading(sheet=name)).grid
            for name in contents.sheet_names[:10]
            if name != contents.grid.name
        ),
    ]
    books = [contents.variables] if contents.variables else [code_book_in(grid, names, sure=True) for grid in grids]
    if not (entries := max((entries_for(names, book) for book in books), key=len)):
        raise InputError(
            f"“{path.name}” describes none of the columns {quote(names)}. A code book has a row for each column, "
            "under headings such as Variable, Label, Unit, Values and Missing codes."
        )
    return entries


def find_code_book(contents: Contents, names: Sequence[str], notes: list[Note]) -> tuple[CodeBook, CodeBook | None]:
    """The file's own entries with those of a code-book sheet, or else with those of the one code book beside it."""

    def tell(where: str, entries: CodeBook) -> None:
        answers = (Answer("Do not use it", {"code_book": {}}, whole_file=True),)
        text = f"The code book in {where} describes {count(len(entries), 'column')}."
        notes.append(Note(text, None, "", answers, "dictionary"))

    found: CodeBook = {}
    for grid in contents.others:
        sure = bool(_CODE_BOOK.search(grid.name.casefold()))
        entries = entries_for(names, code_book_in(grid, names, sure=sure))
        if entries and (sure or 2 * len(entries) >= len(names)):
            tell(f"the sheet “{grid.name}”", entries)
            found |= {name: found[name].over(entry) if name in found else entry for name, entry in entries.items()}
    if found:
        return found, None
    books = {}
    for path in _beside(contents.path):
        with suppress(InputError):
            if 2 * len(entries := read_code_book(path, names)) >= len(names):
                books[path.name] = entries
    if len(books) > 1:
        text = f"Several code books lie beside the file, so none was used: {quote(books)}. Choose one."
        notes.append(Note(text, decision="dictionary", asks=True))
    elif books:
        tell(f"“{min(books)}”", books[min(books)])
    return contents.variables, books[min(books)] if len(books) == 1 else None


def _beside(path: Path) -> Iterator[Path]:
    """Files such as codebook.xlsx, or Ward7_DataDictionary_2024-05-01.csv beside Ward7_DATA_2024-05-02.csv."""
    with suppress(OSError):
        for other in sorted(path.absolute().parent.iterdir()):
            if other.name != path.name and other.suffix.lower() in (".csv", ".xlsx", ".xls", ".ods", ".tsv"):
                study, *rest = _BESIDE.split(other.stem.casefold(), 1)
                if rest and path.stem.casefold().startswith(study.strip(" _-.")):
                    yield other
