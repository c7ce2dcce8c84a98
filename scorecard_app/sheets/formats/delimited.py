"""Comma-, semicolon- and tab-separated text."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from scorecard_app.errors import InputError
from scorecard_app.sheets.cells.cells import Cells
from scorecard_app.sheets.cells.spellings import is_missing
from scorecard_app.sheets.decisions import Mark, Reading
from scorecard_app.sheets.formats.grid import Grid, check_size, gather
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
_SAMPLE_ROWS = 1_000
_FOREIGN_WORD = re.compile(rb"[A-Za-z]{0,30}[\x80-\xff][A-Za-z\x80-\xff]*")
_DECLARED = re.compile(r'"?sep=(.)"?[;,\t]*(?:\r\n?|\n)', re.IGNORECASE)
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_NO_TABLE = "It is not a spreadsheet or a table of text. Open an .xlsx, .xls, .ods or .csv file."


def read_delimited(data: bytes, reading: Reading, control: Control, verbatim: bool = True) -> tuple[Grid, list[Note]]:
    """The cells of a text file, with rows numbered as in a spreadsheet. Unless `verbatim`, 2.50 may come as 2.5."""
    text, encoding = _decoded(data, reading.encoding)
    start = text[:200_000]
    if re.match(r"\s*<(?:[!?]|html|table|meta|head|body|div|style|workbook)", start, re.IGNORECASE):
        raise InputError("It is a web page or XML, whatever its name says. Open it in Excel and save it as .xlsx.")
    if start.startswith(("%PDF", "{\\rtf")) or len(re.findall("[\0-\x08\x0e-\x19]", start)) > len(start) // 200:
        raise InputError(_NO_TABLE)
    declared = _DECLARED.match(start)
    delimiter = reading.delimiter or (declared[1] if declared else _likely_delimiter(start))
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise InputError("The delimiter must be one character, such as a comma, a semicolon or a tab.")
    text = text[declared.end() :] if declared else text
    lines = max(text.count("\n") or text.count("\r"), 1)
    notes = [] if reading.encoding or encoding.startswith("utf") else [_alphabet_note(data, text)]
    delimiters = text.count(delimiter)
    if '"' not in text:
        # Without quoted cells, counting gives the size at once.
        check_size(lines, delimiters // (lines + 1) + 1)
    if not verbatim and lines > 2 * _SAMPLE_ROWS:
        control.report("Reading rows")
        if columns := _rectangle(text, delimiter, lines + (text[-1] not in "\r\n"), delimiters):
            return Grid(columns, delimiter=delimiter), notes
    columns, widths = gather(_records(text, delimiter), control, lines)
    return Grid(columns, delimiter=delimiter, widths=widths), notes


def _decoded(data: bytes, chosen: str | None) -> tuple[str, str]:
    """The text and its encoding: the chosen one, or else Unicode, or else Windows-1252."""
    marks = {codecs.BOM_UTF32_LE: "utf-32", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
    encoding = next((name for mark, name in marks.items() if data.startswith(mark)), chosen or "utf-8")
    try:
        text = data.decode("utf-8" if data.startswith(codecs.BOM_UTF8) else encoding)
    except (UnicodeError, LookupError) as error:
        if chosen:
            raise InputError(
                f"It is not text in “{chosen}”. Choose another encoding, or save it as “CSV UTF-8”."
            ) from error
        text, encoding = data.decode("cp1252", "replace"), "cp1252"
    return text.removeprefix("\ufeff").rstrip("\x1a"), encoding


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
            Answer(f"{words[:18]} ({alphabet})", {"encoding": ALPHABETS[alphabet]}, whole_file=True)
            for alphabet, words in previews.items()
        ),
        decision="encoding",
        asks=True,
        blocks=True,
    )


def _rectangle(text: str, delimiter: str, lines: int, delimiters: int) -> tuple[Cells, ...] | None:
    """The columns by pandas' fast parser, if every line is a row and all have the same number of fields."""
    header, *sample = islice(_records(text, delimiter), _SAMPLE_ROWS)
    if not 1 < len(header) == len(sample[0]) or any(len(row) != len(header) for row in sample) or "\0" in text:
        return None
    if delimiter == " " or not delimiter.isascii() or delimiters < lines * (len(header) - 1):
        return None
    check_size(lines, len(header))
    samples = [Cells.of(np.array(column, dtype=object)) for column in zip(*sample, strict=True)]
    mark: Mark = "," if delimiter != "," and any("," in cells.marks for cells in samples) else "."
    gaps = {place: gap for place, cells in enumerate(samples) if (gap := _gap_among_decimals(cells, mark)) is not None}
    # Other columns stay text, since 007 and 1.234 need a second look. Repeated text is quickest as categories.
    kinds = {
        place: "category" if 2 * len(cells.distinct) < len(sample) else "object"
        for place, cells in enumerate(samples)
        if place not in gaps
    }
    try:
        table = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=delimiter,
            header=0,
            names=range(len(header)),
            dtype=kinds,  # type: ignore[arg-type]
            decimal=mark,
            na_values={place: [gap] for place, gap in gaps.items()},
            keep_default_na=False,
            skipinitialspace=True,
            low_memory=False,
        )
    except pd.errors.ParserError:
        return None
    columns = tuple(_column(table[place], gaps.get(place, ""), mark).under(name) for place, name in enumerate(header))
    if delimiters > lines * (len(header) - 1) or '"' in text:
        for cells in (each for each in columns if not each.parsed or delimiter in each.distinct[each.codes[0]]):
            inside = [cell.count(delimiter) if isinstance(cell, str) else 0 for cell in cells.distinct]
            delimiters -= int(cells.counts @ inside)
    return columns if len(table) + 1 == lines and delimiters == lines * (len(header) - 1) else None


def _gap_among_decimals(sample: Cells, mark: Mark) -> str | None:
    """How a column of many different decimals writes its gaps, if it holds nothing else and proves the mark."""
    gaps = [index for index in sample.words if index not in sample.quantities]
    plain = all(not each.unit and not each.limit for each in sample.quantities.values())
    if 2 * len(sample.distinct) < len(sample.codes) or sample.marks != {mark} or len(gaps) > 1 or not plain:
        return None
    return (
        ""
        if not gaps or sample.blank[gaps[0]]
        else sample.distinct[gaps[0]]
        if is_missing(sample.keys[gaps[0]])
        else None
    )


def _column(series: "pd.Series[Any]", gap: str, mark: Mark) -> Cells:
    if isinstance(series.dtype, pd.CategoricalDtype):
        return Cells(series.cat.codes.to_numpy(np.intp), series.cat.categories.to_numpy(object))
    if series.dtype.kind != "f" or np.isinf(series).any():
        return Cells.of(series.to_numpy(object, na_value=gap) if gap or series.dtype != object else series.to_numpy())
    codes, numbers = pd.factorize(series.to_numpy(), use_na_sentinel=False)
    distinct = numbers.astype(object)
    distinct[np.isnan(numbers)] = gap
    return Cells(codes, distinct, (numbers, {mark}))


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
