"""Finding the table in a sheet: its header, its units, and the rows that are not patients."""

import datetime
import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from scorecard_app.errors import InputError
from scorecard_app.sheets.cells import Cells
from scorecard_app.sheets.decisions import Reading
from scorecard_app.sheets.delimited import DELIMITERS
from scorecard_app.sheets.grid import Grid, letter
from scorecard_app.sheets.notes import Answer, Note, OpenQuestion, quote
from scorecard_app.sheets.spellings import DASHES, is_date, is_gap, key_of, name_key, quantity, text_of, yes_or_no
from scorecard_app.sheets.units import is_unit, unit_in_header
from scorecard_app.words import count, listing
from solvers.arrays import Flags, Integers

_HEAD = 60
_SUMMARY = re.compile(
    r"(?:(?:grand |sub-? ?)?totals?|sum|mean|average|avg|median|s\.?d\.?|std\.? ?dev\w*|standard deviation|iqr|count"
    r"|min(?:imum)?|max(?:imum)?|n|missing|valid|summe|gesamt\w*|mittelwert|moyenne|media|overall)(?:\b[ :(=/±].{0,40})?"
    r"|.{1,30} (?:sub)?total:?"
)


@dataclass(frozen=True, eq=False)
class Layout:
    """Where the table lies. Rows and columns are places in the grid."""

    header: int | None
    columns: tuple[int, ...]
    names: tuple[str, ...]
    units: tuple[str, ...]
    rows: Integers
    notes: tuple[Note, ...]


class _Shape:
    """What each column usually holds, to tell a patient's row from any other."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.filled: Integers = np.zeros(len(grid), dtype=np.intp)
        for column in grid.columns:
            self.filled += ~column.blank[column.codes]
        self.rows = np.flatnonzero(self.filled)
        later = self.rows[min(len(self.rows) // 2, _HEAD) :]
        sample = later[:: max(len(later) // 40, 1)]
        self.measured = [self._mostly_numbers(column, sample) for column in grid.columns]

    @staticmethod
    def _mostly_numbers(column: Cells, sample: Integers) -> bool:
        cells = [cell for cell in column.distinct[column.codes[sample]] if (key := name_key(cell)) and not is_gap(key)]
        return 2 * sum(map(_is_measure, cells)) > len(cells)

    def texts(self, row: int) -> list[str]:
        return [text_of(cell) for cell in self.grid.row(row)]

    def labels(self, row: int) -> list[int]:
        """The columns in which this row has a word that patients do not have."""
        found = []
        for at, column in enumerate(self.grid.columns):
            code = column.codes[row]
            cell = column.distinct[code]
            if column.blank[code] or _is_measure(cell) or is_gap(key := name_key(cell)):
                continue
            rare = column.counts[code] <= max(1, len(self.rows) // 15) and (len(key) < 2 or yes_or_no(key) is None)
            if self.measured[at] or rare:
                found.append(at)
        return found

    def is_heading(self, row: int) -> bool:
        """Whether the row has words over columns of numbers, and nothing that a patient would have."""
        labels, texts = self.labels(row), self.texts(row)
        plain = [at for at, text in enumerate(texts) if text and at not in labels and not is_gap(key_of(text))]
        return any(self.measured[at] for at in labels) and all(is_unit(texts[at]) for at in plain)


def _is_measure(cell: object) -> bool:
    if isinstance(cell, str):
        found = quantity(text := text_of(cell))
        return is_date(text.casefold()) or (found is not None and (not found.unit or is_unit(found.unit)))
    return isinstance(cell, int | float | datetime.date | datetime.time | datetime.timedelta)


def find_layout(grid: Grid, reading: Reading, expected: Collection[str] = ()) -> Layout:
    """The table's place. A row that holds the `expected` names is taken for the header."""
    shape = _Shape(grid)
    if not len(shape.rows):
        raise InputError(f"The sheet “{grid.name}” is empty." if grid.name else "It is empty.")
    notes: list[Note] = []
    if reading.header_row is None:
        header = _likely_header(shape, expected, notes)
    elif reading.header_row == 0:
        header = None
    elif reading.header_row - 1 in shape.rows:
        header = reading.header_row - 1
    else:
        raise InputError(f"Row {reading.header_row} is empty, so it cannot be the header. Choose another row.")
    names, units, heading = _heading(shape, header, reading, notes)
    rows = shape.rows[shape.rows > max(heading, default=-1)]
    if above := [row for row in shape.rows[shape.rows < (header or 0)].tolist() if row not in heading]:
        text = f"The header is row {(header or 0) + 1}. Left out above it: {row_list(above)}."
        notes.append(Note(text, option="--header-row N", asks=len(above) > 10))
    if reading.first_row is not None or reading.last_row is not None:
        inside = (rows + 1 >= (reading.first_row or 0)) & (rows + 1 <= (reading.last_row or len(grid)))
        if not inside.all():
            notes.append(Note(f"Left out as outside the chosen rows: {row_list(rows[~inside])}."))
        rows = rows[inside]
    if header is not None:
        rows = _without_headers(shape, rows, header, [*above, *heading], notes)
    if reading.first_row is None and reading.last_row is None:
        rows = _without_summaries(shape, rows, sum(map(bool, names)) or len(names), notes)
    if not len(rows):
        raise InputError("It has no table: there are no rows of patients under a row of column names.")
    _check_widths(grid, rows, header, notes)
    used = [
        at
        for at, column in enumerate(grid.columns)
        if names[at] or at in grid.uncomputed or not column.blank[column.codes[rows]].all()
    ]
    if empty := int(rows[-1] - rows[0] + 1 - np.count_nonzero(shape.filled[rows[0] : rows[-1] + 1])):
        notes.append(Note(f"{count(empty, 'empty row')} within the table skipped."))
    unique = _unique([names[at] for at in used], used, notes if header is not None else [])
    return Layout(header, tuple(used), unique, tuple(units[at] for at in used), rows, tuple(notes))


def row_list(rows: Iterable[int], most: int = 8) -> str:
    """Such as "rows 1 and 2", numbered as the spreadsheet does."""
    places = np.fromiter(rows, dtype=np.intp)
    shown = [str(row + 1) for row in places[:most]] + [f"{len(places) - most:,} more"] * (len(places) > most)
    return f"{'row' if len(places) == 1 else 'rows'} {listing(shown)}"


def _likely_header(shape: _Shape, expected: Collection[str], notes: list[Note]) -> int | None:
    wanted = {name_key(name) for name in expected}

    def score(row: int) -> float:
        texts, labels = shape.texts(row), shape.labels(row)
        names = {texts[at] for at in labels if not is_unit(texts[at]) or texts[at].isalpha()}
        return len(names) + 0.3 * (int(shape.filled[row]) - len(names)) + 2 * len(wanted & {*map(name_key, texts)})

    head: list[int] = shape.rows[:_HEAD].tolist()
    scores = [score(row) for row in head]
    best = head[int(np.argmax(scores))]
    place = head.index(best)
    # Under the true header there are patients. A row that is no more unusual than theirs is a patient too.
    usual = float(np.median(scores[place + 1 :] or [0.0]))
    words = any(shape.measured[at] for at in shape.labels(best))
    full = next(row for row in head if shape.filled[row] > shape.filled[head].max() / 2)
    if shape.is_heading(best) or wanted & {*map(name_key, shape.texts(best))}:
        return best
    if best <= full and (words or scores[place] > usual + 0.5):
        return best
    if shape.is_heading(full) or len(shape.labels(full)) == shape.filled[full] or not any(shape.measured):
        return full
    if 2 * len(shape.labels(best)) > shape.filled[best] and words:
        return best
    answers = (
        Answer("There is no header", {"header_row": 0}, whole_file=True),
        Answer(f"Row {full + 1} is the header", {"header_row": full + 1}, whole_file=True),
    )
    text = "No row of column names was found, so the columns are named by letter. Is there a header?"
    notes.append(Note(text, None, "", answers, "--header-row N (0 for none)", asks=True, blocks=True))
    return None


def _heading(
    shape: _Shape, header: int | None, reading: Reading, notes: list[Note]
) -> tuple[list[str], list[str], list[int]]:
    """Each column's name and unit, and the rows that they were taken from."""
    width = len(shape.grid.columns)
    if header is None:
        return [""] * width, [""] * width, []
    names, units, rows, groups = shape.texts(header), [""] * width, [header], [""] * width
    if header and shape.filled[header - 1] > 1 and len(shape.labels(header - 1)) == shape.filled[header - 1]:
        groups = shape.texts(header - 1)
        if any(group and not name for group, name in zip(groups, names, strict=True)) or _repeats(names):
            rows.append(header - 1)
    for row in shape.rows[shape.rows > header][:2].tolist():
        if row == shape.rows[-1] or (reading.first_row is not None and row + 1 >= reading.first_row):
            break
        texts = shape.texts(row)
        found = [_unit_in(text) if shape.measured[at] else "" for at, text in enumerate(texts)]
        measures = any(shape.measured[at] and _is_measure(text) and not found[at] for at, text in enumerate(texts))
        naming = any(text and not name for text, name in zip(texts, names, strict=True))
        if (any(found) and not measures and not naming) or {key_of(text) for text in texts} <= {"", *DASHES}:
            units = found
            notes.append(Note(f"Row {row + 1} holds units, and is not a patient.", option="--first-row N"))
        elif not shape.is_heading(row):
            break
        elif naming or _repeats(names):
            groups, names = names, texts
        elif 2 * shape.filled[row] > sum(map(bool, names)):
            notes.append(Note(f"Row {row + 1} describes the columns, and is not a patient.", option="--first-row N"))
        else:
            break
        rows.append(row)
    if any(groups) and len(rows) > 1 and (header - 1 in rows or names != shape.texts(header)):
        repeated, group = _repeats(names), ""
        for at in range(width):
            group = groups[at] or group
            names[at] = f"{group} {names[at]}".strip() if names[at] in repeated else names[at] or groups[at]
        notes.append(Note(f"The column names were taken from {row_list(sorted(rows)[:2])}.", option="--header-row N"))
    return names, [unit or unit_in_header(name) for unit, name in zip(units, names, strict=True)], rows


def _unit_in(text: str) -> str:
    """In a row of units, brackets vouch for a unit that is not a common one."""
    bracketed = re.fullmatch(r"[(\[](.{1,24})[)\]]", text)
    if bracketed and not is_gap(key_of(text)) and not is_gap(key_of(bracketed[1])):
        return bracketed[1]
    return text if is_unit(text) else ""


def _repeats(names: list[str]) -> set[str]:
    return {name for name, times in Counter(names).items() if name and times > 1}


def _unique(names: list[str], places: list[int], notes: list[Note]) -> tuple[str, ...]:
    taken, seen, unique = {name_key(name) for name in names}, set[str](), []
    for name, place in zip(names, places, strict=True):
        new = name
        if not name or name in seen:
            base = name or f"Column {letter(place)}"
            options = (f"{base} ({at})" if at > 1 else base for at in range(2 if name else 1, 2 * len(names) + 3))
            new = next(each for each in options if name_key(each) not in taken)
            taken.add(name_key(new))
            had = f"repeats the name “{name}”" if name else "has no name"
            notes.append(Note(f"Column {letter(place)} {had}, and is called “{new}”.", new))
        seen.add(name)
        unique.append(new)
    return tuple(unique)


def _without_headers(shape: _Shape, rows: Integers, header: int, top: list[int], notes: list[Note]) -> Integers:
    """Exports that were pasted together repeat the header, and the title and units with it."""
    grid, names = shape.grid, [name_key(text) for text in shape.texts(header)]
    known = {name for name in names if name and not _is_measure(name) and yes_or_no(name) is None}
    named, in_place = np.zeros(len(rows), dtype=np.intp), np.zeros(len(rows), dtype=np.intp)
    for column, name in zip(grid.columns, names, strict=True):
        words = {at: text.casefold() for at, text in column.words.items() if text.casefold() in known}
        if any(column.counts[at] > (at == column.codes[header]) for at in words):
            codes = column.codes[rows]
            named += np.isin(codes, list(words))
            in_place += np.isin(codes, [at for at, word in words.items() if word == name])
    # Ticks are sometimes typed as the column's own name, but such a patient also has values.
    headers: Flags = named >= np.maximum(
        min(2, max(len(known), 1)), np.maximum(0.6 * len(known), 0.75 * shape.filled[rows])
    )
    if (moved := rows[headers & (in_place < named)]).size:
        raise OpenQuestion(
            f"Row {moved[0] + 1} starts a second table with its columns in another order. "
            "Put the columns in the same order, or read only the rows above it.",
            f"--last-row {moved[0]}",
        )
    if not headers.any():
        return rows
    for row in top[-20:]:
        same = np.flatnonzero(shape.filled[rows] == shape.filled[row])
        for column in grid.columns:
            same = same[column.codes[rows[same]] == column.codes[row]]
        headers[same] = True
    notes.append(Note(f"Left out as a repeat of the header: {row_list(rows[headers])}."))
    return rows[~headers]


def _without_summaries(shape: _Shape, rows: Integers, width: int, notes: list[Note]) -> Integers:
    grid = shape.grid
    other: Flags = np.zeros(len(rows), dtype=np.bool_)
    first = np.ones(len(rows), dtype=np.bool_)
    for at, column in enumerate(grid.columns):
        if not first.any():
            break
        codes = column.codes[rows]
        # A label that many rows share is a category, unless the column is one of numbers or identifiers.
        odd = shape.measured[at] or len(column.distinct) > len(rows) / 2
        words = {code: key for code, key in column.keys.items() if odd or column.counts[code] <= 2}
        totals = [code for code, key in words.items() if _SUMMARY.fullmatch(key)]
        for place in np.flatnonzero(first & np.isin(codes, totals)).tolist():
            other[place] = _is_summary(shape, int(rows[place]), at)
        if (lone := first & (shape.filled[rows] <= (2 if width > 4 else 1)) & ~column.blank[codes]).any() and width > 1:
            # A footnote or a section's title: words where patients have numbers, or a phrase among identifiers.
            for code in np.unique(codes[lone]).tolist():
                key = words.get(code, "")
                phrase = key.count(" ") > 1 or not any(map(str.isalnum, key)) or key[:1] in tuple("*†#") or ":" in key
                wrong = shape.measured[at] or (" " in key and not any(map(str.isdigit, key)) and width > 2)
                if key and not is_gap(key) and not _is_measure(key) and (phrase or wrong) and width > 2 - phrase:
                    other |= lone & (codes == code) & ((shape.filled[rows] == 1) | phrase)
        first &= column.blank[codes]
    # Under the last empty rows there may be a key or a signature.
    for start in (np.flatnonzero(np.diff(rows[-40:]) > 1)[::-1] + 1 + max(len(rows) - 40, 0)).tolist():
        if not all(other[at] or _is_remark(shape, int(rows[at]), width) for at in range(start, len(rows))):
            break
        other[start:] = True
    while (~other).sum() > 5 and _is_unlabelled_total(grid, kept := rows[~other]):
        other |= rows == kept[-1]
    if other.all() or not other.any():
        return rows
    answers = (Answer("Read them as patients", {"last_row": int(rows[-1]) + 1}, whole_file=True),)
    text = f"Left out as totals or notes, not patients: {row_list(rows[other])}."
    quoted = quote((next(filter(None, shape.texts(row))) for row in rows[other]), 4)
    notes.append(Note(text, None, f"They start {quoted}.", answers, "--last-row N"))
    return rows[~other]


def _is_remark(shape: _Shape, row: int, width: int) -> bool:
    """Whether the row is sparse, and holds only words that no patient has."""
    texts, labels = shape.texts(row), shape.labels(row)
    if shape.filled[row] > (width + 1) // 2 or len(labels) < shape.filled[row]:
        return False
    return any(shape.measured[at] for at in labels) or not any(map(str.isdigit, texts[labels[0]]))


def _is_summary(shape: _Shape, row: int, labelled: int) -> bool:
    """A patient called Max, or one whose operation was "Total", has words in other columns as well."""
    texts = shape.texts(row)
    rest = [text for at, text in enumerate(texts) if at != labelled and text and not is_gap(key_of(text))]
    if key_of(texts[labelled]) == "n" and not shape.measured[labelled] and row < shape.rows[-10:][0]:
        return False
    return all(text[0].isdigit() or _is_measure(text) for text in rest)


def _is_unlabelled_total(grid: Grid, rows: Integers) -> bool:
    """Whether the last row holds nothing but sums or means of the rows above."""
    matched = telling = filled = 0
    for column in grid.columns:
        code = column.codes[rows[-1]]
        if column.blank[code]:
            continue
        if np.isnan(value := column.numbers[code]) or filled - matched > 1:
            return False
        filled += 1
        above = column.numbers[column.codes[rows[:-1]]]
        if len(above := above[~np.isnan(above)]) > 4:
            total, mean = np.isclose(value, [above.sum(), above.mean()], rtol=1e-9, atol=0)
            matched += bool(total or mean)
            telling += bool((total and value > 2 * above.max() > 0) or (mean and round(value, 3) != value))
    return telling > 0 and 2 * matched > filled


def _check_widths(grid: Grid, rows: Integers, header: int | None, notes: list[Note]) -> None:
    """In delimited text, one stray delimiter moves every later value into the wrong column."""
    if grid.widths is None or header is None:
        return
    widths, named = grid.widths[rows], int(grid.widths[header])
    spilt = np.zeros(len(rows), dtype=np.bool_)
    for column in grid.columns[named:]:
        spilt |= ~column.blank[column.codes[rows]]
    if spilt.any() or ((spilt := widths > named).any() and spilt.mean() < 0.5):
        raise InputError(
            f"In {row_list(rows[spilt], 4)} there are more fields than the header's {named}, so values would land "
            f"in the wrong columns. Look there for a stray {DELIMITERS.get(grid.delimiter, 'delimiter')}, or a name that the header lacks."
        )
    if (short := rows[widths < named]).size:
        text = f"Fewer fields than the header has, so the last columns are read as blank: {row_list(short)}."
        notes.append(Note(text, asks=len(short) < len(rows) / 10))
