"""A look inside a zipped workbook before it is loaded.

The workbook library says nothing of hidden rows or of formulas without results, and it sets aside memory for the
whole rectangle up to the last cell, so that one stray cell could end the program.
"""

import io
import posixpath
import re
import shutil
import struct
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from xml.etree import ElementTree

from scorecard_app.errors import InputError
from scorecard_app.sheets.formats.grid import MAX_CELLS, MAX_FILE_BYTES, MAX_UNPACKED_BYTES, Area, check_size

_BLOCK = 1 << 22
_FAR_COLUMN = re.compile(rb' r="([A-Z]{2,3})\d+"[^>]*(?<!/)><(?!/)')
_ADDRESS = re.compile(rb' r="([A-Z]{1,3})(\d+)"')
_HIDDEN_ROW = re.compile(rb'row (?=[^>]*\bhidden="(?:1|true)")[^>]*?\br="(\d+)"')
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d+):([A-Z]{1,3})(\d+)"')
_NO_RESULT = re.compile(
    rb"<(?:\w+:)?c( [^>]*)><(?:\w+:)?f\b[^>]*(?:/>|>[^<]*</(?:\w+:)?f>)(<(?:\w+:)?v ?(?:/>|></(?:\w+:)?v>))?</"
)


@dataclass
class Survey:
    """What a sheet holds besides its values. Rows and columns count from 0."""

    hidden: set[int] | None = None
    merged: list[Area] = field(default_factory=list)
    uncomputed: Counter[int] = field(default_factory=Counter)
    percent: defaultdict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    """By column: the rows whose cells are formatted as percentages."""


class Archive:
    """An .xlsx, .xlsm, .xlsb or .ods file."""

    def __init__(self, data: bytes) -> None:
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        parts = self._zip.infolist()
        self._parts = {part.filename.replace("\\", "/").lower(): part for part in parts}
        self._main = next((name for name in self._parts if re.search(r"(^|/)workbook\.(xml|bin)$", name)), "")
        self._main = next((name for name in ("xl/workbook.xml", "xl/workbook.bin") if name in self._parts), self._main)
        if not self._main and not self.is_open_document:
            raise InputError("It is a zip file or a document, not a spreadsheet. Open an .xlsx, .ods or .csv file.")
        others = [part for name, part in self._parts.items() if "worksheets/" not in name and name != "content.xml"]
        for among, most in ((parts, MAX_UNPACKED_BYTES), (others, MAX_FILE_BYTES)):
            if (size := sum(part.file_size for part in among)) > most:
                raise InputError(
                    f"It unpacks to {size / 2**30:.1f} GB, and the limit is {most >> 30} GB. "
                    "Save only the sheet, rows and columns that you need."
                )
        for part in others:
            # Unpacking checks the stated size and the checksum, which the workbook library takes on trust.
            if part.filename.endswith((".xml", ".bin")):
                with self._zip.open(part) as stream:
                    while stream.read(_BLOCK):
                        pass

    @property
    def is_open_document(self) -> bool:
        """Such a workbook is loaded whole when it is opened, so it must be surveyed first."""
        return "content.xml" in self._parts

    def repacked(self) -> bytes:
        """The same parts in a new zip file. The workbook library refuses harmless flaws in a zip's own records."""
        with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as fresh:
            for part in self._parts.values():
                with self._zip.open(part) as old, fresh.open(part.filename, "w", force_zip64=True) as new:
                    shutil.copyfileobj(old, new)
        return packed.getvalue()

    def is_small(self, sheet: str) -> bool:
        """Whether the sheet loads in a moment, as far as the format tells."""
        return not self._main.endswith(".xml") or self._part_of(sheet).file_size < _BLOCK

    def survey(self, sheet: str) -> Survey:
        """Refuses a sheet past the limits."""
        if self._main.endswith(".xml"):
            return self._survey_xml(self._part_of(sheet))
        if self.is_open_document:
            return self._survey_open_document(sheet)
        for name, part in self._parts.items():
            if re.fullmatch(r"xl/worksheets/sheet[^/]*\.bin", name):
                self._check_binary(part)
        return Survey()

    def _part_of(self, sheet: str) -> zipfile.ZipInfo:
        folder = self._main.removesuffix("workbook.xml")
        book, links = self._tree(self._main), self._tree(f"{folder}_rels/workbook.xml.rels")
        entry = next(each for each in book.findall(".//{*}sheet") if each.get("name") == sheet)
        link = next(value for name, value in entry.items() if name.endswith("}id"))
        target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
        path = target if target.startswith(("/", folder)) else folder + target
        return self._parts[posixpath.normpath(path).lstrip("/").lower()]

    def _tree(self, name: str) -> ElementTree.Element:
        return ElementTree.fromstring(self._zip.read(self._parts[name]))

    def _percent_cells(self) -> re.Pattern[bytes] | None:
        """Finds the cells whose style shows a number times 100, if any style does. Formats 9 and 10 are built in."""
        if (name := self._main.replace("workbook.xml", "styles.xml")) not in self._parts:
            return None
        styles = self._tree(name)
        codes = {each.get("numFmtId"): each.get("formatCode", "") for each in styles.findall("{*}numFmts/{*}numFmt")}
        formats = [
            ({"9": "%", "10": "%"} | codes).get(each.get("numFmtId", ""), "")
            for each in styles.findall("{*}cellXfs/{*}xf")
        ]
        found = "|".join(str(index) for index, code in enumerate(formats) if shows_percent(code))
        return (
            re.compile(rf'[<:]c(?=[^>]* s="(?:{found})")[^>]*? r="([A-Z]+)(\d+)"[^>]*(?<!/)>'.encode())
            if found
            else None
        )

    def _blocks(self, part: zipfile.ZipInfo) -> Iterator[bytes]:
        """The part in pieces that end with a row."""
        rest = b""
        with self._zip.open(part) as stream:
            while block := stream.read(_BLOCK):
                block = rest + block
                end = block.rfind(b"row>") + 4 if b"row>" in block else len(block)
                rest = block[end:]
                yield block[:end]
        yield rest

    def _survey_xml(self, part: zipfile.ZipInfo) -> Survey:
        hidden: set[int] = set()
        survey, rows, columns = Survey(hidden), 1, 26
        percent = self._percent_cells()
        for block in self._blocks(part):
            columns = max(columns, *(_place(letters) + 1 for letters in {b"A", *_FAR_COLUMN.findall(block)}))
            if (last := max(block.rfind(b"v></"), block.rfind(b"is></"))) > 0:
                address = _ADDRESS.match(block, max(block.rfind(b' r="', 0, last), 0))
                rows = max(rows, int(address[2]) if address else rows + block.count(b"row>") // 2)
            check_size(rows, columns)
            if b"hidden=" in block:
                hidden.update(int(row) - 1 for row in _HIDDEN_ROW.findall(block))
            for left, top, right, bottom in _MERGED.findall(block):
                survey.merged.append(((int(top) - 1, _place(left)), (int(bottom) - 1, _place(right))))
            for letters, row in percent.findall(block) if percent else ():
                survey.percent[_place(letters)].append(int(row) - 1)
            if b"f><" in block or b"<f " in block:
                for attributes, result in _NO_RESULT.findall(block):
                    # An empty result that is marked as text is a formula that gave "".
                    if (address := _ADDRESS.search(attributes)) and not (result and b't="str"' in attributes):
                        survey.uncomputed[_place(address[1])] += 1
        return survey

    def _survey_open_document(self, sheet: str) -> Survey:
        hidden: set[int] = set()
        part, survey = self._parts["content.xml"], Survey(hidden)
        telling = re.compile(rb'visibility="[cf]|-repeated="\d{3}|value-type="percentage"')
        if not any(telling.search(block) for block in self._blocks(part)):
            return survey
        name, row, widest = "", 0, 1
        with self._zip.open(part) as stream:
            for event, element in ElementTree.iterparse(stream, ("start", "end")):
                tag = element.tag.rpartition("}")[2]
                if tag == "table" and event == "start":
                    name, row, widest = _attribute(element, "name"), 0, 1
                elif tag == "table-row" and event == "end":
                    rows, column, filled = int(_attribute(element, "number-rows-repeated") or 1), 0, 0
                    for cell in element:
                        first, column = column, column + int(_attribute(cell, "number-columns-repeated") or 1)
                        filled = column if _attribute(cell, "value-type") else filled
                        if name == sheet and _attribute(cell, "value-type") == "percentage":
                            check_size(row + rows, column)
                            for place in range(first, column):
                                survey.percent[place] += range(row, row + rows)
                    if filled:
                        widest = max(widest, filled)
                        check_size(row + rows, widest)
                        if name == sheet and _attribute(element, "visibility") in ("collapse", "filter"):
                            hidden.update(range(row, row + rows))
                    row += rows
                    element.clear()
        return survey

    def _check_binary(self, part: zipfile.ZipInfo) -> None:
        """Follows the records of [MS-XLSB] 2.1.4: 148 states the used range, 0 starts a row, 2 to 11 are values."""
        row = columns = 1
        with io.BufferedReader(self._zip.open(part)) as stream:  # type: ignore[type-var]
            while (kind := _varying(stream)) is not None:
                record = stream.read(min(_varying(stream) or 0, _BLOCK))
                if kind == 148:
                    _, last_row, _, last_column = struct.unpack_from("<4I", record)
                    if (last_row + 1) * (last_column + 1) <= MAX_CELLS:
                        return
                elif kind == 0:
                    row = struct.unpack_from("<I", record)[0] + 1
                elif 2 <= kind <= 11:
                    columns = max(columns, struct.unpack_from("<I", record)[0] + 1)
                    check_size(row, columns)


def shows_percent(code: str) -> bool:
    """Whether a number format multiplies by 100. A per cent sign in quotation marks or after \\ is only printed."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].|\[[^]]*]', "", code)


def _varying(stream: io.BufferedIOBase) -> int | None:
    value = 0
    for shift in range(0, 28, 7):
        if not (byte := stream.read(1)):
            return None
        value |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            break
    return value


def _attribute(element: ElementTree.Element, name: str) -> str:
    return next((value for key, value in element.items() if key.endswith(f"}}{name}")), "")


def _place(letters: bytes) -> int:
    return reduce(lambda total, code: 26 * total + code - 64, letters, 0) - 1
