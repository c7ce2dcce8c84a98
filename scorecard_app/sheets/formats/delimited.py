"""Comma-, semicolon- and tab-separated text."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np

from scorecard_app.errors import InputError
from scorecard_app.sheets.decisions import Reading
from scorecard_app.sheets.formats.grid import Grid, check_size, gather
from scorecard_app.sheets.formats.rectangle import read_rectangle
from scorecard_app.sheets.notes import Answer, Note
from solvers.control import Control

DELIMITERS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma"}
ALPHABETS = {
    "Cyrillic": "cp1251",
    "Greek": "cp1253",
    "Chinese": "gb18030",
    "Japanese": "cp932",
    "Korean": "cp949",
    "Chinese, traditional": "cp950",
    "Arabic": "cp1256",
    "Hebrew": "cp1255",
    "Thai": "cp874",
    "Central European": "cp1250",
    "Turkish": "cp1254",
    "Baltic": "cp1257",
    "Western European": "cp1252",
    "Old Macintosh": "mac_roman",
}
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_SAMPLE_ROWS = 250
_FOREIGN_WORD = re.compile(rb"[A-Za-z]{0,30}[\x80-\xff][A-Za-z\x80-\xff]*")
_DECLARED = re.compile(r'"?sep=(.)"?[;,\t]*(?:\r\n?|\n)', re.IGNORECASE)
_NO_TABLE = "It is not a spreadsheet or a table of text. Open an .xlsx, .xls, .ods, .csv, .sav or .dta file."


def read_delimited(data: bytes, reading: Reading, control: Control, verbatim: bool = True) -> tuple[Grid, list[Note]]:
    """The cells of a text file, with rows numbered as in a spreadsheet. Unless `verbatim`, 2.50 may come as 2.5."""
    data, notes = _as_utf_8(data, reading.encoding)
    start = data[:200_000].decode(errors="ignore")
    if re.match(r"\s*<(?:[!?]|html|table|meta|head|body|div|style|workbook)", start, re.IGNORECASE):
        raise InputError("It is a web page or XML, whatever its name says. Open it in Excel and save it as .xlsx.")
    if start.startswith(("%PDF", "{\\rtf")) or len(re.findall("[\0-\x08\x0e-\x19]", start)) > len(start) // 200:
        raise InputError(_NO_TABLE)
    declared = _DECLARED.match(start)
    delimiter = reading.delimiter or (declared[1] if declared else _likely_delimiter(start))
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise InputError("The delimiter must be one character, such as a comma, a semicolon or a tab.")
    data = data[len(declared[0].encode()) :] if declared else data
    lines = max(_count(data, "\n") or _count(data, "\r"), 1)
    delimiters = _count(data, delimiter)
    if b'"' not in data:
        # Without quoted cells, counting gives the size at once.
        check_size(lines, delimiters // (lines + 1) + 1)
    if not verbatim and lines > 20 * _SAMPLE_ROWS and delimiter in DELIMITERS and b"\0" not in data:
        control.report("Reading rows")
        head = list(islice(_records(data, delimiter), _SAMPLE_ROWS))
        if columns := read_rectangle(data, head, delimiter, lines + (data[-1:] not in b"\r\n"), delimiters):
            return Grid(columns, delimiter=delimiter), notes
    columns, widths = gather(_records(data, delimiter), control, lines)
    return Grid(columns, delimiter=delimiter, widths=widths), notes


def _count(data: bytes, character: str) -> int:
    """Several times as fast as `bytes.count`."""
    codes, wanted = np.frombuffer(data, dtype=np.uint8), character.encode()[-1]
    return sum(int(np.count_nonzero(codes[start : start + 2**18] == wanted)) for start in range(0, len(codes), 2**18))


def _as_utf_8(data: bytes, chosen: str | None) -> tuple[bytes, list[Note]]:
    """The text by its byte-order mark or the chosen encoding, or else as UTF-8, or else as Windows-1252."""
    encoding = next((name for mark, name in _BYTE_ORDER_MARKS.items() if data.startswith(mark)), chosen)
    if encoding is None and data.isascii():
        return data.rstrip(b"\x1a"), []
    try:
        return data.decode(encoding or "utf-8").rstrip("\x1a").encode(), []
    except (UnicodeError, LookupError) as error:
        if chosen:
            raise InputError(
                f"It is not text in “{chosen}”. Choose another encoding, or save it as “CSV UTF-8”."
            ) from error
    text = data.decode("cp1252", "replace").rstrip("\x1a")
    return text.encode(), [_alphabet_note(data, text)]


def _alphabet_note(data: bytes, text: str) -> Note:
    """Western words have an accent here and there. Whole words outside ASCII could be in any alphabet."""
    start = max(re.search(rb"[\x80-\xff]|$", data).start() - 30, 0)  # type: ignore[union-attr]
    words = list(dict.fromkeys(_FOREIGN_WORD.findall(data[start : start + 200_000])))
    letters = b"".join(word for word in words if len(word) > 1)
    if 5 * sum(letter > 127 for letter in letters) <= 3 * len(letters) and "\ufffd" not in text:
        said = "The text was read as Western European (cp1252). If letters look wrong, choose its encoding."
        return Note(said, decision="encoding")
    previews = {}
    for alphabet, encoding in ALPHABETS.items():
        # A character of two bytes may end in one that looks like punctuation, so whole fields are decoded.
        fields = re.split(r'[\t\r\n,;"]', data[start : start + 200_000].decode(encoding, "replace"))[:-1]
        if not any("\ufffd" in field for field in fields):
            previews[alphabet] = ", ".join(list(dict.fromkeys(each for each in fields if not each.isascii()))[:3])[:30]
    return Note(
        "The file is not Unicode, and does not say which alphabet it is in. Which of these reads right?",
        quoted="; ".join(f"{ALPHABETS[alphabet]}: “{words}”" for alphabet, words in previews.items()) + ".",
        answers=tuple(
            Answer(
                f"{words[:16].rpartition(', ')[0] or words[:16]} ({alphabet})",
                {"encoding": ALPHABETS[alphabet]},
                whole_file=True,
            )
            for alphabet, words in previews.items()
        ),
        decision="encoding",
        asks=True,
        blocks=True,
    )


def _records(data: bytes, delimiter: str) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")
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
    # Commas are also decimal marks and punctuation, so they must split more finely than another delimiter does.
    if "," in found and any(width >= found[","][1] for delimiter, (_, width, _) in found.items() if delimiter != ","):
        del found[","]
    return max(found, key=lambda delimiter: found[delimiter][2])
