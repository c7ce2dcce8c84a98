"""Comma-, semicolon- and tab-separated text."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from operator import itemgetter

from scorecard_app.errors import InputError
from scorecard_app.sheets.decisions import Reading
from scorecard_app.sheets.formats.grid import Grid, check_size, gather
from scorecard_app.sheets.notes import OpenQuestion
from solvers.control import Control

DELIMITERS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma"}
_ENCODINGS = ["utf-8", "windows-1252"]
_DECLARED = re.compile(r'"?sep=(.)"?[;,\t]*(?:\r\n?|\n)', re.IGNORECASE)
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_NO_TABLE = "It is not a spreadsheet or a table of text. Open an .xlsx, .xls, .ods or .csv file."


def read_delimited(data: bytes, reading: Reading, control: Control) -> Grid:
    """The cells of a text file. Rows are numbered as a spreadsheet would show them."""
    from bs4.dammit import UnicodeDammit

    decoded = UnicodeDammit(data, [reading.encoding] if reading.encoding else [], user_encodings=_ENCODINGS)
    text = (decoded.unicode_markup or "").rstrip("\x1a")
    start = text[:200_000]
    if re.match(r"\s*<(?:[!?]|html|table|meta|head|body|div|style|workbook)", start, re.IGNORECASE):
        raise InputError("It is a web page or XML, whatever its name says. Open it in Excel and save it as .xlsx.")
    if start.startswith(("%PDF", "{\\rtf")) or len(re.findall("[\0-\x08\x0e-\x19]", start)) > len(start) // 200:
        raise InputError(_NO_TABLE)
    if decoded.contains_replacement_characters:
        raise OpenQuestion("Its letters cannot be made out. Save it as “CSV UTF-8”.", "encoding")
    declared = _DECLARED.match(start)
    delimiter = reading.delimiter or (declared[1] if declared else _likely_delimiter(start))
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise InputError("The delimiter must be one character, such as a comma, a semicolon or a tab.")
    lines = max(text.count("\n"), text.count("\r"), 1)
    if '"' not in text:
        # Without quoted cells, counting gives the size at once.
        check_size(lines, text.count(delimiter) // (lines + 1) + 1)
    columns, widths = gather(_records(text[declared.end() :] if declared else text, delimiter), control, lines)
    return Grid(
        columns, delimiter=delimiter, encoding=codecs.lookup(decoded.original_encoding or "utf-8").name, widths=widths
    )


def _records(text: str, delimiter: str) -> Iterator[list[str]]:
    reader = csv.reader(
        map(itemgetter(0), _LINE.finditer(text)), delimiter=delimiter, skipinitialspace=delimiter != " "
    )
    line = width = 0
    try:
        for row in reader:
            # A cell may hold line breaks, but whole rows inside one were swallowed by a stray quotation mark.
            if reader.line_num > line + 1 and width > 1 and any(_holds_rows(cell, delimiter, width) for cell in row):
                raise csv.Error
            line, width = reader.line_num, len(row) or width
            yield row
    except csv.Error as error:
        message = f"Line {line + 1:,} opens a quotation mark that is not closed, or has a huge cell. Mend that line."
        raise InputError(message) from error


def _holds_rows(cell: str, delimiter: str, width: int) -> bool:
    later = cell.splitlines()[1:]
    return sum(line.count(delimiter) == width - 1 for line in later) > (len(later) // 2 if width > 2 else 3)


def _likely_delimiter(start: str) -> str:
    """The one that splits nearly every line, and most often into the same number of fields."""
    found = {}
    for delimiter in DELIMITERS:
        rows = islice(csv.reader(io.StringIO(start[:130_000], newline=""), delimiter=delimiter), 300)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if widths:
            found[delimiter] = (widths.total(), *widths.most_common(1)[0])
    if not found:
        return ","
    most = max(lines for lines, _, _ in found.values())
    found = {delimiter: each for delimiter, each in found.items() if each[0] >= 0.8 * most}
    # Commas are also decimal marks and punctuation, so they must split more finely than a rival does.
    if "," in found and any(width >= found[","][1] for delimiter, (_, width, _) in found.items() if delimiter != ","):
        del found[","]
    return max(found, key=lambda delimiter: found[delimiter][2])
