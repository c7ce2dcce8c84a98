"""Excel and OpenDocument workbooks, and which of their sheets holds the patients."""

import io
import re
import struct
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from scorecard_app.errors import InputError
from scorecard_app.sheets.cells.spellings import name_key
from scorecard_app.sheets.formats.archives import Archive, Survey, shows_percent
from scorecard_app.sheets.formats.grid import Grid, check_size, gather
from scorecard_app.sheets.notes import Answer, Note, quote
from solvers.control import Control

ZIP, COMPOUND = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_PASSWORD = "It is protected by a password. Open it in Excel, save a copy without the password, and open that."
_DAMAGED = "It is damaged or incomplete, so nothing was read. Copy it again, or open it in Excel and save it anew."
_FAULTS = (
    *(CalamineError, zipfile.BadZipFile, zlib.error, ParseError, struct.error),
    *(EOFError, LookupError, StopIteration, RuntimeError, ValueError, OSError, OverflowError),
)
_ASIDE = re.compile(
    r"note|read ?me|code ?book|dictionar|legend|summar|\binfo|about|instruction|\bkey\b|\bcodes?\b|coding|variables"
    r"|pivot|lookup|\blists?$|overview|cover|description|contents|categor"
)
_PATIENTS = re.compile(r"patient|participant|subject|cohort")
_CODEBOOK = {"variable", "variable name", "field", "field name", "description", "label", "meaning", "coding", "unit"}


@dataclass(frozen=True)
class _Candidate:
    name: str
    cells: float
    weight: float
    """How much its name and look say that it holds patients."""
    expected: int
    top: frozenset[str]
    side: frozenset[str]


class Workbook(NamedTuple):
    """The sheet that was read, the names of all, and what to say of the choice."""

    grid: Grid
    names: tuple[str, ...]
    notes: list[Note]
    others: tuple[Grid, ...] = ()
    """The small sheets that may be a code book for it."""


def read_workbook(data: bytes, wanted: str | None, expected: Collection[str], control: Control) -> Workbook:
    """The wanted or likeliest sheet."""
    if data.startswith(COMPOUND) and "EncryptedPackage".encode("utf-16-le") in data:
        raise InputError(_PASSWORD)
    try:
        return _read(data, wanted, expected, control)
    except InputError:
        raise
    except PasswordError as error:
        raise InputError(_PASSWORD) from error
    except BaseException as error:
        # The library's Rust code panics on some damaged files, with an exception that cannot be imported.
        if isinstance(error, _FAULTS) or type(error).__name__ == "PanicException":
            raise InputError(_PASSWORD if b"manifest:encryption-data" in data else _DAMAGED) from error
        raise


def _read(data: bytes, wanted: str | None, expected: Collection[str], control: Control) -> Workbook:
    archive = Archive(data) if data.startswith(ZIP) else None
    if archive and archive.is_open_document:
        archive.survey("")
    surveys: dict[str, Survey] = {}
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except CalamineError:
        if archive is None:
            raise
        book = CalamineWorkbook.from_filelike(io.BytesIO(archive.repacked()))
    sheets = {each.name: each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet}
    names = tuple(sheets)
    latest: dict[str, CalamineSheet] = {}

    def load(name: str) -> CalamineSheet:
        if name not in surveys:
            surveys[name] = archive.survey(name) if archive else _survey_legacy(data, name)
        if name not in latest:
            control.report("Opening the workbook")
            # Only the tallest sheet so far stays in memory: it is the likeliest choice, and the slowest to load.
            for shorter in sorted(latest, key=lambda each: latest[each].height)[:-1]:
                del latest[shorter]
            latest[name] = book.get_sheet_by_name(name, load_merged_cells=archive is None)
        return latest[name]

    def grid_of(name: str) -> Grid:
        sheet, survey = load(name), surveys[name]
        latest.clear()
        if sheet.start is None or sheet.end is None:
            return Grid((), name)
        check_size(sheet.end[0] + 1, sheet.end[1] + 1)
        columns = gather(_rows(sheet), control, sheet.end[0] + 1)[0]
        hidden = None if survey.hidden is None else frozenset(survey.hidden)
        # The library would go through a zipped sheet a second time to find its merged cells.
        merged = survey.merged if archive else sheet.merged_cell_ranges
        return Grid(columns, name, hidden, dict(survey.uncomputed), tuple(merged), percent=dict(survey.percent))

    notes: list[Note] = []
    if wanted is not None:
        chosen = wanted if wanted in names else next((n for n in names if name_key(n) == name_key(wanted)), None)
        if chosen is None:
            raise InputError(f"It has no sheet “{wanted}”. Its sheets are {quote(names, 20)}.")
    elif len(names) == 1:
        chosen = names[0]
    else:
        found = [_candidate(load(name), sheets[name].visible == SheetVisibleEnum.Visible, expected) for name in names]
        chosen, notes = _choose([each for each in found if each.cells])
    grid = grid_of(chosen)
    small = [name for name in names if name != chosen and (archive is None or archive.is_small(name))]
    headers = {name_key(cell) for row in range(min(len(grid), 10)) for cell in grid.row(row)} - {""}
    return Workbook(grid, names, notes, tuple(grid_of(name) for name in small if _lists(load(name), headers)))


def _survey_legacy(data: bytes, name: str) -> Survey:
    """The percent cells of an .xls sheet. Only this second library knows the cells' formats."""
    import xlrd

    survey = Survey()
    # What this stricter library cannot open, the first one has read.
    with suppress(xlrd.XLRDError, xlrd.compdoc.CompDocError, AssertionError, *_FAULTS):
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, on_demand=True, ragged_rows=True, logfile=io.StringIO()
        )
        styles = {
            each.xf_index
            for each in book.xf_list
            if not each.is_style and shows_percent(book.format_map[each.format_key].format_str or "")
        }
        for row, cells in enumerate(book.sheet_by_name(name).get_rows() if styles else ()):
            for column in (place for place, cell in enumerate(cells) if cell.xf_index in styles):
                survey.percent[column].append(row)
    return survey


def _lists(sheet: CalamineSheet, headers: set[str]) -> bool:
    """Whether one of the sheet's first columns holds some of the headers."""
    rows = list(islice(sheet.iter_rows(), 5_000)) if sheet.start else []
    return any(name_key(cell) in headers for row in rows[1:] for cell in row[:4] if isinstance(cell, str))


def _rows(sheet: CalamineSheet) -> Iterator[list[object]]:
    """The library starts at the first row of the sheet, but at the first column that is used."""
    margin: list[object] = [""] * (sheet.start[1] if sheet.start else 0)
    rows: Iterator[Any] = sheet.iter_rows(preserve_errors=True)
    return (margin + row for row in rows) if margin else rows


def _candidate(sheet: CalamineSheet, visible: bool, expected: Collection[str]) -> _Candidate:
    head = list(islice(sheet.iter_rows(), 200)) if sheet.start else []
    rows = [filled for row in head if (filled := [name_key(cell) for cell in row if cell != ""])]
    cells = sum(map(len, rows)) * max(1, sheet.height / max(len(head), 1))
    top = frozenset(max(rows[:10], key=len, default=()))
    aside = not visible or bool(_ASIDE.search(sheet.name.casefold())) or len(top & _CODEBOOK) > 1
    headers = {cell for row in rows[:20] if len(row) > 1 for cell in row} if not aside else top
    matched = sum(name_key(name) in headers for name in expected)
    weight = 1 / 20 if aside else 8 if _PATIENTS.search(sheet.name.casefold()) else 1
    return _Candidate(sheet.name, cells, weight, matched, top, frozenset(row[0] for row in rows))


def _choose(candidates: list[_Candidate]) -> tuple[str, list[Note]]:
    if not candidates:
        raise InputError("All its sheets are empty.")

    def describes_another(each: _Candidate) -> bool:
        return any(len(each.side & other.top) > max(len(other.top) / 2, 1) for other in candidates if other is not each)

    def rank(each: _Candidate) -> tuple[bool, int, float]:
        return not describes_another(each), each.expected, each.cells * each.weight

    best, *others = sorted(candidates, key=rank, reverse=True)
    peers = [each for each in others if rank(each)[:2] == rank(best)[:2]]
    # A telling name alone does not settle it against a sheet as full.
    close = [
        each.name
        for each in peers
        if rank(each)[2] >= rank(best)[2] / 2 or (each.weight >= 1 and each.cells >= best.cells / 2)
    ]
    if close:
        answers = tuple(Answer(name, {"sheet": name}, whole_file=True) for name in (best.name, *close)[:6])
        text = f"The sheets {quote([best.name, *close])} could each hold the patients. Which one is meant?"
        return best.name, [Note(text, None, "", answers, "sheet", asks=True, blocks=True)]
    if not others:
        return best.name, []
    text = f"The sheet “{best.name}” was read, and not {quote(each.name for each in others)}."
    return best.name, [Note(text, decision="sheet")]
