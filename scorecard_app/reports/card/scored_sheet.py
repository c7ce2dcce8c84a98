"""The user's sheet with each patient's total and risk added. Every row and column stays, in order and as typed."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Sequence
from itertools import chain
from xml.sax.saxutils import escape

import numpy as np

from scorecard_app.cards.applying import Scores
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.errors import InputError
from scorecard_app.reports.card.wording import card_wording
from scorecard_app.sheets.cells.cells import Cells, Objects
from scorecard_app.sheets.cells.names import ADDED_BY_SCORING
from scorecard_app.sheets.cells.spellings import name_key
from scorecard_app.sheets.formats.source import Source

_EXCEL_ROWS = 1_048_576
_RISK_FORMAT = '[<0.001]"<0.1%";[>0.999]">99.9%";0.0%'
_PLAIN_NUMBER = re.compile(r"(?:-?[1-9][0-9]{0,8}|0|-0(?=\.0*[1-9]))(?:\.([0-9]{1,6}))?")
_FORMULA = re.compile(r"\s*(?:[=@].|[-+](?![-+/ ]*$|[0-9.,]+(?:[eE][-+]?[0-9]+)?%?\s*$))", re.DOTALL)
_BLOCK_ROWS = 20_000
_TEXT_CELL = '<c t="inlineStr"'
_TIME_FORMATS: dict[type, str] = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


def scored_sheet(card: Scorecard, source: Source, scores: Scores, suffix: str) -> bytes:
    """The content of an .xlsx or a .csv file."""
    columns = [*source.grid.columns, *_added(source, scores)]
    header = source.layout.header
    if header is None:
        # The sheet had no names, and the new columns need theirs.
        names = [""] * len(source.grid.columns) + list(ADDED_BY_SCORING)
        columns = [_with_first(column, name) for column, name in zip(columns, names, strict=True)]
    if suffix.lower() == ".csv":
        return _delimited(source, columns)
    if len(columns[0].codes) > _EXCEL_ROWS:
        raise InputError(f"An Excel sheet holds at most {_EXCEL_ROWS:,} rows. Save the scored sheet as .csv.")
    wording = card_wording(card)
    about = [wording.title, *(f"{label}: {text}" for label, text in wording.facts), wording.status, *wording.cautions]
    about += [wording.action, *(note.text for note in scores.notes), wording.footer]
    return _workbook(source, columns, header or 0, about)


def _added(source: Source, scores: Scores) -> list[Cells]:
    taken, added = {name_key(name) for name in source.names}, []
    for name, values in zip(ADDED_BY_SCORING, (scores.totals, scores.risks, scores.unknown), strict=True):
        options = chain([name], (f"{name} ({again})" for again in range(2, len(taken) + 3)))
        column = np.full(len(source.grid), np.nan)
        column[source.rows] = values
        cells = Cells.of(column)
        if source.layout.header is not None:
            cells.codes[source.layout.header] = len(cells.distinct)
        free = next(option for option in options if name_key(option) not in taken)
        added.append(Cells(cells.codes, _objects([*cells.distinct, free])))
    return added


def _with_first(column: Cells, cell: str) -> Cells:
    return Cells(np.append(len(column.distinct), column.codes), _objects([*column.distinct, cell]))


def _objects(values: Sequence[object]) -> Objects:
    return np.array(values, dtype=object)


def _rows(columns: Sequence[Cells], written: Sequence[Objects]) -> Iterable[tuple[str, ...]]:
    """Each row, given how every column's different cells are written."""
    for start in range(0, len(columns[0].codes), _BLOCK_ROWS):
        parts = (texts[each.codes[start : start + _BLOCK_ROWS]] for each, texts in zip(columns, written, strict=True))
        yield from zip(*(part.tolist() for part in parts), strict=True)


def _delimited(source: Source, columns: list[Cells]) -> bytes:
    delimiter = source.grid.delimiter or ","
    mark = "," if source.mark == "," and delimiter != "," else "."
    formats = _number_formats(source)

    def text(cell: object, digits: int) -> str:
        if isinstance(cell, bool):
            return str(cell).upper()
        if isinstance(cell, int | float):
            whole = float(cell).is_integer()
            return f"{cell:0{digits}.0f}" if whole else np.format_float_positional(cell).replace(".", mark)
        typed = str(getattr(cell, "value", cell))
        # A spreadsheet would run such a cell as a formula. The apostrophe is its own sign for text.
        return f"'{typed}" if _FORMULA.match(typed) else typed

    written = []
    for index, column in enumerate(columns):
        digits = len(padded) if re.fullmatch("0+", padded := formats.get(index, "")) else 1
        written.append(_objects([text(cell, digits) for cell in column.distinct]))
    stream = io.StringIO()
    csv.writer(stream, delimiter=delimiter).writerows(_rows(columns, written))
    content = stream.getvalue()
    # Without a byte order mark, Excel garbles every letter beyond ASCII.
    return content.encode("utf-8" if content.isascii() else "utf-8-sig")


def _number_formats(source: Source) -> dict[int, str]:
    """How an .xlsx file shows each column's first numbers: 7 may have been typed as 007, and 0.45 as 45%."""
    if source.path.suffix.lower() not in (".xlsx", ".xlsm") or source.grid.delimiter:
        return {}
    from openpyxl import load_workbook

    formats: dict[int, str] = {}
    first = int(source.rows[0]) + 1
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            book = load_workbook(io.BytesIO(source.path.read_bytes()), read_only=True, data_only=True)
            for row in book[source.grid.name].iter_rows(first, first + 200, 1, len(source.grid.columns)):
                for index, cell in enumerate(row):
                    if type(cell.value) in (int, float):
                        formats.setdefault(index, cell.number_format)
        except Exception:  # The values are already read, by a reader that forgives more. Only their look is lost.
            return {}
    return formats


def _workbook(source: Source, columns: list[Cells], header: int, about: list[str]) -> bytes:
    """openpyxl makes the file around the cells. It would pass them through a temporary file, so they are added here."""
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter
    from openpyxl.utils.datetime import to_excel

    from scorecard_app.reports.card.workbook import cell_text

    book = Workbook()
    book.properties.creator = "Scorecard"
    sheet = book.worksheets[0]
    sheet.title = re.sub(r"[\\*?:/\[\]]", " ", source.grid.name)[:31] or "Scored"
    sheet.freeze_panes = f"A{header + 2}" if header < 10 else None
    notes = book.create_sheet("Notes on the scores")
    notes.column_dimensions["A"].width = 120
    for index, sentence in enumerate(about, 1):
        cell = notes.cell(index, 1, cell_text(sentence))
        cell.data_type, cell.alignment = "s", Alignment(wrap_text=True)
    styles: dict[str, int] = {}

    def style(number_format: str) -> int:
        if number_format not in styles:
            sample = sheet[f"A{len(styles) + 2}"]
            sample.number_format = number_format
            styles[number_format] = sample.style_id
        return styles[number_format]

    def markup(cell: object, number_format: str) -> str:
        if isinstance(cell, bool):
            return f'<c t="b"><v>{int(cell)}</v></c>'
        if isinstance(cell, str) and source.grid.delimiter and (plain := _PLAIN_NUMBER.fullmatch(cell)):
            if not plain[1] or source.mark != ",":
                return f'<c s="{style("0." + "0" * len(plain[1]) if plain[1] else "General")}"><v>{cell}</v></c>'
        elif isinstance(cell, int | float):
            return f'<c s="{style(number_format)}"><v>{repr(cell).removesuffix(".0")}</v></c>'
        elif type(cell) in _TIME_FORMATS:
            days = to_excel(cell)  # type: ignore[no-untyped-call]
            return f'<c s="{style(_TIME_FORMATS[type(cell)])}"><v>{days}</v></c>'
        typed = escape(cell_text(str(getattr(cell, "value", cell))), {"\r": "&#13;"})
        return f'<c t="inlineStr"><is><t xml:space="preserve">{typed}</t></is></c>' if typed else "<c/>"

    formats, written = {**_number_formats(source), len(columns) - 2: _RISK_FORMAT}, []
    for index, column in enumerate(columns):
        written.append(_objects([markup(cell, formats.get(index, "General")) for cell in column.distinct]))
        longest = max(len(str(cell)) for cell in column.distinct[column.codes[header : header + 50]])
        sheet.column_dimensions[get_column_letter(index + 1)].width = min(max(longest + 3, 11), 40)
    sheet["A1"].font = Font(name="Calibri", size=11, bold=True)
    bold = f'<c s="{sheet["A1"].style_id}" t="inlineStr"'
    lines = (
        f'<row r="{index + 1}">{"".join(row).replace(_TEXT_CELL, bold) if index == header else "".join(row)}</row>'
        for index, row in enumerate(_rows(columns, written))
    )
    frame = io.BytesIO()
    book.save(frame)
    return _with_cells(frame, lines, f"A1:{get_column_letter(len(columns))}{len(columns[0].codes)}")


def _with_cells(frame: io.BytesIO, lines: Iterable[str], extent: str) -> bytes:
    """The workbook with these rows in place of its first sheet's."""
    result = io.BytesIO()
    with zipfile.ZipFile(frame) as old, zipfile.ZipFile(result, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new:
        for name in old.namelist():
            if name != "xl/worksheets/sheet1.xml":
                new.writestr(name, old.read(name))
                continue
            before, after = re.split("<sheetData>.*</sheetData>", old.read(name).decode())
            before = re.sub('<dimension ref="[^"]*"', f'<dimension ref="{extent}"', before)
            with io.TextIOWrapper(new.open(name, "w"), encoding="utf-8", newline="") as part:
                part.writelines(chain([before, "<sheetData>"], lines, ["</sheetData>", after]))
    return result.getvalue()
