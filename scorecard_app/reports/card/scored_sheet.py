"""The user's sheet with each patient's total and risk added. Every row and column stays, in order and as typed."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Sequence
from itertools import chain, product
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd

from scorecard_app.cards.applying.scores import Scores, earlier_scores, free_names
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.errors import InputError
from scorecard_app.reports.card.patient_wording import PATIENT_PHRASES
from scorecard_app.reports.card.wording import card_wording
from scorecard_app.sheets.cells.cells import Cells, Objects
from scorecard_app.sheets.cells.names import ADDED_BY_SCORING
from scorecard_app.sheets.formats.source import Source

_EXCEL_ROWS = 1_048_576
_EXCEL_CHARACTERS = 32_767
_CUT = " … [cut here: too long for Excel. A .csv file keeps it whole]"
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
    earlier = {source.layout.columns[place] for place in earlier_scores(source.names)}
    kept = [index for index in range(len(source.grid.columns)) if index not in earlier]
    added, own_formats = _added(card, scores), _number_formats(source)
    columns, header = [source.grid.columns[index] for index in kept], source.layout.header
    names = free_names(source.names, added)
    columns += [_placed(source, cells, name) for name, (cells, _) in zip(names, added.values(), strict=True)]
    formats = [*(own_formats.get(index, "General") for index in kept), *(shown for _, shown in added.values())]
    if header is None:
        # The sheet had no names, and the new columns need theirs.
        columns = [_with_first(column, name) for column, name in zip(columns, [""] * len(kept) + names, strict=True)]
    if suffix.lower() == ".csv":
        return _delimited(source, columns, formats)
    if len(columns[0].codes) > _EXCEL_ROWS:
        raise InputError(f"An Excel sheet holds at most {_EXCEL_ROWS:,} rows. Save the scored sheet as .csv.")
    wording = card_wording(card)
    about = [wording.title, *(f"{label}: {text}" for label, text in wording.facts), wording.status, *wording.cautions]
    about += [wording.action, *(note.text for note in scores.notes), wording.footer]
    return _workbook(source, columns, formats, header or 0, about)


def _added(card: Scorecard, scores: Scores) -> dict[str, tuple[Cells, str]]:
    """By name: each new column's cells for the patients, and its number format."""
    total, risk, unknown, group, advice, lowest, highest, to_find = ADDED_BY_SCORING
    added = {
        total: (Cells.of(scores.totals), "General"),
        risk: (Cells.of(scores.risks), _RISK_FORMAT),
        unknown: (Cells.of(scores.unknown.astype(np.float64)), "General"),
    }
    given = ~np.isnan(scores.risks)
    for other in card.further_risks:
        added[f"{risk}: {other.endpoint}"] = Cells.of(np.where(given, other.at(scores.totals), np.nan)), _RISK_FORMAT
    if len(groups := card.groups) > 1:
        starts = [each.from_total for each in groups[1:]]
        first, last = (np.searchsorted(starts, each, side="right") for each in (scores.lowest, scores.highest))
        codes = np.where(scores.nothing_known, len(groups) ** 2, first * len(groups) + last)
        pairs = list(product(groups, groups))
        if all(each.name for each in groups):
            names = [low.name if low is high else f"{low.name} to {high.name}" for low, high in pairs]
            added[group] = Cells(codes, _objects([*names, ""])), "General"
        if any(each.advice for each in groups):
            texts = [low.advice if low is high else PATIENT_PHRASES["withheld"] for low, high in pairs]
            added[advice] = Cells(codes, _objects([*texts, ""])), "General"
    if scores.unknown.any():
        for name, totals in ((lowest, scores.lowest), (highest, scores.highest)) if card.risks else ():
            risks = card.risks.at(totals) if card.risks else totals
            added[name] = Cells.of(np.where(given & (scores.unknown > 0), risks, np.nan)), _RISK_FORMAT
        added[to_find] = _to_find(card, scores), "General"
    return added


def _to_find(card: Scorecard, scores: Scores) -> Cells:
    """The items that each patient lacks. One whose cell was held back is to be checked."""
    codes, texts = np.zeros(len(scores.totals), dtype=np.intp), [list[str]()]
    for part, each in zip(card.parts, scores.matched, strict=True):
        states = (part.positions(each.predictor) < 0).astype(np.intp) + each.held
        codes, patterns = pd.factorize(3 * codes + states)
        words = (list[str](), [part.name], [f"{part.name} (check the value)"])
        texts = [texts[pattern // 3] + words[pattern % 3] for pattern in patterns.tolist()]
    return Cells(codes, _objects(["; ".join(dict.fromkeys(names)) for names in texts]))


def _placed(source: Source, cells: Cells, name: str) -> Cells:
    """The patients' cells in their rows of the sheet, under the column's name."""
    codes = np.full(len(source.grid), len(cells.distinct))
    codes[source.rows] = cells.codes
    if source.layout.header is not None:
        codes[source.layout.header] += 1
    return Cells(codes, _objects([*cells.distinct, "", name]))


def _with_first(column: Cells, cell: str) -> Cells:
    return Cells(np.append(len(column.distinct), column.codes), _objects([*column.distinct, cell]))


def _objects(values: Sequence[object]) -> Objects:
    return np.array(values, dtype=object)


def _rows(columns: Sequence[Cells], written: Sequence[Objects]) -> Iterable[tuple[str, ...]]:
    """Each row, given how every column's different cells are written."""
    for start in range(0, len(columns[0].codes), _BLOCK_ROWS):
        parts = (texts[each.codes[start : start + _BLOCK_ROWS]] for each, texts in zip(columns, written, strict=True))
        yield from zip(*(part.tolist() for part in parts), strict=True)


def _delimited(source: Source, columns: list[Cells], formats: list[str]) -> bytes:
    delimiter = source.grid.delimiter or ","
    mark = "," if source.mark == "," and delimiter != "," else "."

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
    for column, shown in zip(columns, formats, strict=True):
        digits = len(shown) if re.fullmatch("0+", shown) else 1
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


def _workbook(source: Source, columns: list[Cells], formats: list[str], header: int, about: list[str]) -> bytes:
    """openpyxl makes the file around the cells. It is slow to write many, so they are added here."""
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter
    from openpyxl.utils.datetime import to_excel

    from scorecard_app.reports.card.workbook import cell_text, workbook_bytes

    book = Workbook()
    book.properties.creator = "Scorecard"
    sheet = book.worksheets[0]
    sheet.title = re.sub(r"[\\*?:/\[\]]", " ", cell_text(source.grid.name))[:31].strip("'") or "Scored"
    sheet.freeze_panes = f"A{header + 2}" if header < 10 else None
    notes = book.create_sheet("Notes on the scores")
    notes.column_dimensions["A"].width = 120
    for index, sentence in enumerate(about, 1):
        cell = notes.cell(index, 1, cell_text(_fitted(sentence)))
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
        typed = escape(cell_text(_fitted(str(getattr(cell, "value", cell)))), {"\r": "&#13;"})
        return f'<c t="inlineStr"><is><t xml:space="preserve">{typed}</t></is></c>' if typed else "<c/>"

    written = []
    for index, column in enumerate(columns):
        written.append(_objects([markup(cell, formats[index]) for cell in column.distinct]))
        longest = max(len(str(cell)) for cell in column.distinct[column.codes[header : header + 50]])
        sheet.column_dimensions[get_column_letter(index + 1)].width = min(max(longest + 3, 11), 40)
    sheet["A1"].font = Font(name="Calibri", size=11, bold=True)
    bold = f'<c s="{sheet["A1"].style_id}" t="inlineStr"'
    lines = (
        f'<row r="{index + 1}">{"".join(row).replace(_TEXT_CELL, bold) if index == header else "".join(row)}</row>'
        for index, row in enumerate(_rows(columns, written))
    )
    frame = io.BytesIO(workbook_bytes(book))
    return _with_cells(frame, lines, f"A1:{get_column_letter(len(columns))}{len(columns[0].codes)}")


def _fitted(text: str) -> str:
    """Excel counts a cell's length in UTF-16 units, and refuses a whole file over one cell that is too long."""
    if 2 * len(text) <= _EXCEL_CHARACTERS or len(units := text.encode("utf-16-le", "replace")) <= 2 * _EXCEL_CHARACTERS:
        return text
    return units[: 2 * (_EXCEL_CHARACTERS - len(_CUT))].decode("utf-16-le", "ignore") + _CUT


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
