"""An Excel workbook whose live formulas score a patient.

The sheet "Score" takes the values, and "Card" holds the bands, risks and advice that its formulas look up. Users'
text is only ever the content of a text cell, which formulas refer to: none of it is written into a formula.
"""

import io
import math
import re
import zipfile
from dataclasses import dataclass, replace
from typing import Any

from openpyxl import Workbook
from openpyxl.cell.cell import Cell
from openpyxl.drawing.spreadsheet_drawing import SpreadsheetDrawing
from openpyxl.formatting.rule import FormulaRule
from openpyxl.styles import Alignment, Border, Font, PatternFill, Protection, Side
from openpyxl.utils import column_index_from_string
from openpyxl.worksheet._writer import WorksheetWriter
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.worksheet import Worksheet
from openpyxl.writer.excel import ExcelWriter

from scorecard_app.cards.items import POINT_DECIMALS, Item
from scorecard_app.cards.limits import Limits, limits_of
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.reports.card.patient_wording import (
    PATIENT_PHRASES,
    doubt_sentence,
    risk_range_phrase,
    risk_sentences,
    verdict,
)
from scorecard_app.reports.card.risk_wording import printed_risks, risk_title
from scorecard_app.reports.card.wording import PHRASES, CardWording, as_answered, card_wording, item_title
from scorecard_app.words import risk_percent, xml_text

_ACCENT, _TINT, _INPUT, _DOUBT = "17405C", "EDF1F4", "FFF8DC", "F9C9A8"
_RULE = Side(style="thin", color="AEB8C1")
_WIDTHS = {"A": 36, "B": 22, "C": 26, "D": 16}
_CONFIRM, _MESSAGE = "EF"
# Hidden columns of "Score", which hold the steps of the calculation. On "Card" they hold what the formulas look up.
_HELD, _PLACE, _POINTS, _MIN, _MAX, _ITEM_MIN, _ITEM_MAX, _NAME, _TO_FIND = "GHIJKLMNO"


class _Writer:
    """Fills a sheet from the top, one row at a time."""

    def __init__(self, sheet: Worksheet) -> None:
        self.sheet, self.row = sheet, 0
        sheet.sheet_view.showGridLines = False
        sheet.protection.sheet = True
        sheet.protection.formatColumns = sheet.protection.formatRows = False
        sheet.sheet_properties.pageSetUpPr.fitToPage = True  # type: ignore[union-attr]
        sheet.page_setup.fitToHeight = 0
        for column, width in _WIDTHS.items():
            sheet.column_dimensions[column].width = width

    def line(self, *values: str | float | None, bold: bool = False, header: bool = False) -> int:
        """A ruled row of text and numbers."""
        self.row += 1
        for column in range(max(len(values), len(_WIDTHS))):
            cell = self.put(column + 1, values[column] if column < len(values) else None)
            if column < len(_WIDTHS):
                cell.font = Font(name="Calibri", bold=bold or header, color="FFFFFF" if header else "000000")
                cell.border = Border(bottom=_RULE)
                cell.alignment = Alignment(horizontal="center" if column else "left", vertical="center", wrap_text=True)
                if header:
                    cell.fill = PatternFill("solid", fgColor=_ACCENT)
        lengths = [len(str(value or "")) / width for value, width in zip(values, _WIDTHS.values(), strict=False)]
        self.sheet.row_dimensions[self.row].height = 15 * math.ceil(1.1 * max(*lengths, 0.1)) + 5
        return self.row

    def paragraph(self, text: str, *, size: int = 11, bold: bool = False, shaded: bool = False, room: int = 0) -> Cell:
        """Text across the sheet. Excel does not fit the height of merged cells, so that is set for `room` letters."""
        self.row += 1
        cell = self.put(1, text)
        cell.font = Font(name="Calibri", size=size, bold=bold, color=_ACCENT if size > 11 else "000000")
        cell.alignment = Alignment(horizontal="left", vertical="center", wrap_text=True)
        if shaded:
            cell.fill = PatternFill("solid", fgColor=_TINT)
        self.sheet.merge_cells(f"A{self.row}:D{self.row}")
        lines = math.ceil(max(len(text), room, 1) * size / 11 / sum(_WIDTHS.values()))
        self.sheet.row_dimensions[self.row].height = lines * size * 1.35 + 3
        return cell

    def put(self, column: int, value: str | float | None, row: int = 0) -> Cell:
        """A cell, by default of the current row, in which text stays text."""
        cell = self.sheet.cell(row or self.row, column)
        assert isinstance(cell, Cell)
        cell.value = cell_text(value) if isinstance(value, str) else value
        if isinstance(value, str):
            cell.data_type, cell.quotePrefix = "s", value[:1] in ("=", "+", "-", "@", "'")
        return cell


@dataclass(frozen=True)
class _CardRows:
    """Some rows of the sheet "Card"."""

    first: int
    last: int

    def column(self, letter: str) -> str:
        return f"Card!${letter}${self.first}:${letter}${self.last}"


def cell_text(text: str) -> str:
    """Text that a workbook can hold and gives back unchanged, but for characters that XML forbids."""
    return re.sub("_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", xml_text(text))


def workbook_bytes(book: Workbook) -> bytes:
    """The .xlsx file. `Workbook.save` would pass each sheet through a temporary file, and fail on a full disk."""

    class InMemory(ExcelWriter):
        def write_worksheet(self, ws: Any) -> None:
            ws._drawing, writer = SpreadsheetDrawing(), WorksheetWriter(ws, io.BytesIO())
            writer.write()
            ws._rels = writer._rels  # type: ignore[attr-defined]
            archive.writestr(ws.path[1:], writer.read())
            self.manifest.append(ws)

    archive = zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED)
    InMemory(book, archive).save()
    return stream.getvalue()


def card_workbook(card: Scorecard) -> bytes:
    """The .xlsx file."""
    book, wording, card = Workbook(), card_wording(card), as_answered(card)
    book.remove(book.worksheets[0])
    score, tables = _Writer(book.create_sheet("Score")), _Writer(book.create_sheet("Card"))
    book.properties.title, book.properties.creator = cell_text(card.heading), "Scorecard"
    for writer in (score, tables):
        writer.paragraph(wording.title, size=16, bold=True)
        for label, text in wording.facts:
            writer.paragraph(f"{label}: {text}")
        writer.paragraph(wording.status, bold=True, shaded=True)
        for caution in wording.cautions:
            writer.paragraph(caution, shaded=True)
        writer.row += 1
    asked = PHRASES["answer"] if wording.ticks else "Type or choose each value in the yellow cells."
    score.paragraph(f"{asked} Leave a cell empty if the value is not known.")
    first = score.line("Item", "Value", "Band", "Points", header=True) + 1
    tables.line("Item", "Band", "Points", "Cut-off", header=True)
    inputs = [row for item in card.items for row in _item(item, score, tables)]
    _result(card, wording, score, tables, first, inputs)
    for writer in (score, tables):
        writer.row += 1
        writer.paragraph(wording.action, bold=True)
        for group in wording.groups:
            writer.paragraph(f"{group.heading}. {group.advice}".rstrip(), bold=True, shaded=group.acts)
            for sentence in group.figures:
                writer.paragraph(sentence, size=10, shaded=group.acts)
        for sentence in (*wording.notes, *wording.evidence):
            writer.paragraph(sentence)
        writer.paragraph(wording.footer, size=9)
        writer.sheet.column_dimensions.group(_HELD if writer is score else "F", "Z", hidden=True)
    score.sheet.column_dimensions[_CONFIRM].width = 12
    score.sheet.column_dimensions[_MESSAGE].width = 95
    score.sheet.print_area = f"A1:D{score.row}"
    selection = score.sheet.sheet_view.selection[0]
    selection.activeCell = selection.sqref = f"B{inputs[0] if inputs else 1}"
    return workbook_bytes(book)


def _item(item: Item, score: _Writer, tables: _Writer) -> list[int]:
    """Write an item on both sheets, and give the rows that take its values."""
    top = score.row + 1
    if item.either:
        for writer in (score, tables):
            writer.line(f"{item_title(item)}: {PHRASES['either']}", bold=True)
    rows = [_part(part, score, tables, inner=bool(item.either)) for part in item.parts]
    for target, source in (("D", _POINTS), (_ITEM_MIN, _MIN), (_ITEM_MAX, _MAX)):
        score.sheet[f"{target}{top}"] = f"=MAX({source}{rows[0]}:{source}{rows[-1]})"
    for row, part in zip(rows, item.parts, strict=True):
        score.put(column_index_from_string(_NAME), part.name, row)
        above = f"{_TO_FIND}{row - 1 - (bool(item.either) and row == rows[0])}"
        matters = f"{_MAX}{row}>MAX({_MIN}{row},{_ITEM_MIN}{top})"
        score.sheet[f"{_TO_FIND}{row}"] = f'={above}&IF({matters},", "&{_NAME}{row},"")'
    return rows


def _part(part: Item, score: _Writer, tables: _Writer, *, inner: bool) -> int:
    """One column's bands on "Card", with not known last, and its row on "Score"."""
    bands = list(part.printed_categories.items()) or [(band.wording, band.points) for band in part.bands()]
    cuts = [None, *part.cuts] if part.measured else [None] * len(bands)
    first = tables.row + 1
    for index, ((wording, points), cut) in enumerate(zip(bands, cuts, strict=True)):
        tables.line(None if index else item_title(part), wording, points, cut, None, index + 1)
    known = _CardRows(first, tables.row)
    every = _CardRows(first, tables.line(None, PHRASES["not_known"], part.unknown))

    row, sheet = score.line(item_title(part), bold=not inner), score.sheet
    value, place = sheet[f"B{row}"], f"{_PLACE}{row}"
    value.fill, value.protection = PatternFill("solid", fgColor=_INPUT), Protection(locked=False)
    value.font, value.border = Font(name="Calibri"), Border(_RULE, _RULE, _RULE, _RULE)
    sheet[f"A{row}"].alignment = Alignment(vertical="center", wrap_text=True, indent=int(inner))
    sheet[place] = f"=IF({_HELD}{row},0,{_band_formula(part, f'B{row}', known)})"
    chosen = f"IF({place}=0,{len(bands) + 1},{place})"
    sheet[f"C{row}"] = f"=INDEX({every.column('B')},{chosen})"
    sheet[f"{_POINTS}{row}"] = f"=INDEX({every.column('C')},{chosen})"
    sheet[f"{_MIN}{row}"] = f"=IF({place}=0,MIN({every.column('C')}),{_POINTS}{row})"
    sheet[f"{_MAX}{row}"] = f"=IF({place}=0,MAX({every.column('C')}),{_POINTS}{row})"
    _hold_back(part, score, row)

    if not part.measured:
        # In a text cell, choosing a category such as =1+1 or 1/2 does not make a formula or a date of it.
        value.number_format = "@"
        check = DataValidation(type="list", formula1=known.column("B"), error="Choose a value from the list.")
    else:
        check = DataValidation(
            type="decimal", formula1="-1E+99", formula2="1E+99", error="Type a number, without unit."
        )
    check.allow_blank = check.showErrorMessage = True
    check.add(value)
    sheet.add_data_validation(check)
    return row


def _hold_back(part: Item, score: _Writer, row: int) -> None:
    """A doubted number counts once it is typed again beside it. Unlike a tick, that cannot outlast the patient."""
    sheet, value, limits = score.sheet, f"B{row}", limits_of(part)
    message = f'IF(AND({_PLACE}{row}=0,TRIM({value})<>""),"This value scores as not known.","")'
    sheet[f"{_HELD}{row}"] = False
    if limits != Limits():
        again = sheet[f"{_CONFIRM}{row}"]
        again.protection, again.alignment = Protection(locked=False), Alignment("center", "center")
        unconfirmed = f'OR({again.coordinate}="",{again.coordinate}<>{value})'
        tests = [_doubted(limits, value), unconfirmed, *(f"{value}<>{code}" for code in part.missing_codes)]
        sheet[f"{_HELD}{row}"] = f"=IF(ISNUMBER({value}),AND({','.join(tests)}),FALSE)"
        asking = FormulaRule([f"${_HELD}${row}"], fill=PatternFill("solid", bgColor=_DOUBT))  # type: ignore[no-untyped-call]
        for cell in (value, again.coordinate):
            sheet.conditional_formatting.add(cell, asking)
        outside = _doubted(replace(limits, codes=()), value)
        words = f'IF({outside},"{doubt_sentence(part)}","{PATIENT_PHRASES["code"]}")'
        for each in limits.conversions:
            result = f"ROUND({value}*{each.scale}+{each.offset},6)"
            words += f'&IF({_doubted(limits, result)},""," If it is in {each.unit}, type "&{result}&".")'
        words += f'&" If it is right, type it again in {again.coordinate}."'
        message = f"IF({_HELD}{row},{words},{message})"
    cell = sheet[f"{_MESSAGE}{row}"]
    cell.value, cell.font = f"={message}", Font(name="Calibri", color="A33E00")
    cell.alignment = Alignment(vertical="center", indent=1)
    band = sheet[f"C{row}"]
    band.value = f'=IF({_HELD}{row},"not scored",{band.value[1:]})'


def _doubted(limits: Limits, value: str) -> str:
    ends = [f"{value}{sign}{end}" for sign, end in (("<", limits.low), (">", limits.high)) if math.isfinite(end)]
    return f"OR({','.join([*ends, *(f'{value}={code}' for code in limits.codes), 'FALSE'])})"


def _band_formula(part: Item, value: str, bands: _CardRows) -> str:
    """The place of the value's band, counted from 1, or 0 for not known."""
    if part.categories:
        # EXACT, because MATCH would read * and ? in a category as wildcards.
        names = part.printed_categories
        fold = "LOWER(TRIM({}))" if len({name.strip().lower() for name in names}) == len(names) else '{}&""'
        return f"SUMPRODUCT(EXACT({fold.format(bands.column('B'))},{fold.format(value)})*{bands.column('F')})"
    if part.yes_no:
        word = f"LOWER(TRIM({value}))"
        no, yes = (f"{word}=LOWER(Card!$B${row})" for row in (bands.first, bands.last))
        return f'IF({no},1,IF({yes},2,IF(OR({word}="no",{word}="0"),1,IF(OR({word}="yes",{word}="1"),2,0))))'
    passed = "".join(
        f"+IF({value}{'>' if cut in part.over else '>='}Card!$D${bands.first + index + 1},1,0)"
        for index, cut in enumerate(part.cuts)
    )
    tests = [f"ISNUMBER({value})", *(f"{value}<>{code}" for code in part.missing_codes)]
    return f"IF(AND({','.join(tests)}),1{passed},0)"


def _result(
    card: Scorecard, wording: CardWording, score: _Writer, tables: _Writer, first: int, inputs: list[int]
) -> None:
    """The total, the risk and the advice, as `cards.patient.assess` gives them."""
    last, sheet = score.row, score.sheet
    row = score.line("Total points", bold=True)
    total, lowest, highest, nothing = (f"{column}{row}" for column in ("D", _ITEM_MIN, _ITEM_MAX, _PLACE))
    for place in (total, lowest, highest):
        sheet[place] = f"=ROUND(SUM({place[0]}{first}:{place[0]}{last}),{POINT_DECIMALS})" if inputs else 0
    sheet[nothing] = f"=SUM({_PLACE}{first}:{_PLACE}{last})=0" if inputs else False
    for column in "AD":
        sheet[f"{column}{row}"].font = Font(name="Calibri", size=14, bold=True, color=_ACCENT)
    score.row += 1

    def looked_up(rows: _CardRows, letter: str, value: str) -> str:
        """The text of the last row that starts at the value or below it."""
        return f'INDEX({rows.column(letter)},MAX(1,SUMPRODUCT(({rows.column("F")}<={value})*1)))&""'

    phrases = {name: f'"{text}"' for name, text in PATIENT_PHRASES.items()}
    risks, span = [f'"{PHRASES["no_risks"]}"'], f'{phrases["range"]}&" "&{lowest}&" to "&{highest}'
    if card.risks:
        rows = _risk_tables(card, wording, tables)
        risks = [looked_up(rows, chr(ord("I") + index), total) for index in range(1 + len(card.further_risks))]
        low, high = (looked_up(rows, "G", each) for each in (lowest, highest))
        span += f'&IF({low}={high},"",Card!$H${rows.first}&" "&{low}&" to "&{high})'
    for index, risk in enumerate(risks):
        cell = score.paragraph("", size=11 if index else 14, bold=not index, shaded=True)
        without = '""' if index else phrases["nothing"]
        cell.value = f"=IF({nothing},{without},{risk})"

    def crosses(edge: float) -> str:
        return f"AND({lowest}<{edge},{highest}>={edge})"

    span = f'IF({lowest}<{highest},{span}&". "&{phrases["find"]}&MID({_TO_FIND}{last},2,8000)&". ","")'
    action = '""'
    if card.groups:
        tables.row += 1
        for group in card.groups:
            words = f"{verdict(card, group)} {group.advice}".strip()
            tables.row += 1
            tables.put(6, group.from_total)
            tables.put(7, words)
            tables.sheet.row_dimensions[tables.row].hidden = True
        action = looked_up(_CardRows(tables.row - len(card.groups) + 1, tables.row), "G", total)
    if edges := [crosses(each.from_total) for each in card.groups[1:]]:
        side = '""'
        if threshold := card.threshold:
            side = f'IF({total}>={threshold.total},{phrases["act"]},{phrases["wait"]})&" "'
            side = f'IF({crosses(threshold.total)},"",{side})'
        action = f"IF(OR({','.join(edges)}),{side}&{phrases['withheld']},{action})"
    room = 220 + max((len(each.advice) for each in card.groups), default=0) + sum(len(each.name) for each in card.parts)
    score.paragraph("", shaded=True, room=room).value = f'=IF({nothing},"",{span}&{action})'
    if wording.risks:
        score.paragraph(wording.risks.note, size=9)


def _risk_tables(card: Scorecard, wording: CardWording, tables: _Writer) -> _CardRows:
    """A table for each endpoint. Beside the main one stand the sentences of them all."""
    assert wording.risks is not None
    counted = "Events seen / patients" if card.outcome.follow_up else "Events / patients"
    for risks in printed_risks(card):
        tables.row += 1
        start = tables.line("Total", risk_title(risks), "95% interval", counted, header=True) + 1
        for index, row in enumerate(risks.rows):
            risk, main = risk_percent(row.risk), risks is card.risks
            hidden = [None, row.low, risk, risk_range_phrase(card), *risk_sentences(card, index)] if main else []
            counts = f"{row.events:,} / {row.patients:,}"
            tables.line(row.totals, risk, row.interval, counts, *hidden, bold=index == wording.risks.marked)
        if risks is card.risks:
            rows = _CardRows(start, tables.row)
    tables.paragraph(wording.risks.note)
    return rows
