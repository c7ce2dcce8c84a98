"""Finding the table in a sheet: its header, names and units, and its patients' rows."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from scorecard_app.errors import InputError
from scorecard_app.sheets.cells.spellings import DASHES, is_missing, key_of, name_key
from scorecard_app.sheets.cells.units import is_unit, unit_in_header
from scorecard_app.sheets.decisions import Reading
from scorecard_app.sheets.formats.delimited import DELIMITERS
from scorecard_app.sheets.formats.grid import Grid, letter
from scorecard_app.sheets.formats.other_rows import without_headers, without_summaries
from scorecard_app.sheets.formats.shape import HEAD_ROWS, Shape, is_measure, row_list
from scorecard_app.sheets.notes import Answer, Note
from scorecard_app.words import count
from solvers.arrays import Integers


@dataclass(frozen=True, eq=False)
class Layout:
    """Where the table lies. Rows and columns are places in the grid."""

    header: int | None
    columns: tuple[int, ...]
    names: tuple[str, ...]
    units: tuple[str, ...]
    rows: Integers
    notes: tuple[Note, ...]


def find_layout(grid: Grid, reading: Reading, expected: Collection[str] = ()) -> Layout:
    """The table's place. A row that holds the `expected` names is taken for the header."""
    shape = Shape(grid)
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
        notes.append(Note(text, decision="header_row", asks=len(above) > 10))
    if reading.first_row is not None or reading.last_row is not None:
        inside = (rows + 1 >= (reading.first_row or 0)) & (rows + 1 <= (reading.last_row or len(grid)))
        if not inside.all():
            notes.append(Note(f"Left out as outside the chosen rows: {row_list(rows[~inside])}."))
        rows = rows[inside]
    if header is not None:
        rows = without_headers(shape, rows, header, [*above, *heading], notes)
    if reading.first_row is None and reading.last_row is None:
        rows = without_summaries(shape, rows, sum(map(bool, names)) or len(names), notes)
    if not len(rows):
        raise InputError("It has no table: there are no rows of patients under a row of column names.")
    _check_widths(grid, rows, header, notes)
    used = [
        index
        for index, column in enumerate(grid.columns)
        if names[index] or index in grid.uncomputed or not column.blank[column.codes[rows]].all()
    ]
    if empty := int(rows[-1] - rows[0] + 1 - np.count_nonzero(shape.filled[rows[0] : rows[-1] + 1])):
        notes.append(Note(f"{count(empty, 'empty row')} within the table skipped."))
    unique = _unique([names[index] for index in used], used, notes if header is not None else [])
    return Layout(header, tuple(used), unique, tuple(units[index] for index in used), rows, tuple(notes))


def _likely_header(shape: Shape, expected: Collection[str], notes: list[Note]) -> int | None:
    wanted = {name_key(name) for name in expected}

    def score(row: int) -> float:
        texts, labels = shape.texts(row), shape.labels(row)
        names = {texts[index] for index in labels if not is_unit(texts[index]) or texts[index].isalpha()}
        return len(names) + 0.3 * (int(shape.filled[row]) - len(names)) + 2 * len(wanted & {*map(name_key, texts)})

    head: list[int] = shape.rows[:HEAD_ROWS].tolist()
    if score(head[0]) >= len(shape.grid.columns) + 2 * len(wanted) and shape.is_heading(head[0]):
        return head[0]  # No row could score more.
    scores = [score(row) for row in head]
    best = head[int(np.argmax(scores))]
    place = head.index(best)
    # Under the true header there are patients. A row that is no more unusual than theirs is a patient too.
    usual = float(np.median(scores[place + 1 :] or [0.0]))
    words = any(shape.measured[index] for index in shape.labels(best))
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
    notes.append(Note(text, None, "", answers, "header_row", asks=True, blocks=True))
    return None


def _heading(
    shape: Shape, header: int | None, reading: Reading, notes: list[Note]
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
        found = [_unit_in(text) if shape.measured[index] else "" for index, text in enumerate(texts)]
        measures = any(
            shape.measured[index] and is_measure(text) and not found[index] for index, text in enumerate(texts)
        )
        naming = any(text and not name for text, name in zip(texts, names, strict=True))
        if (any(found) and not measures and not naming) or {key_of(text) for text in texts} <= {"", *DASHES}:
            units = found
            notes.append(Note(f"Row {row + 1} holds units, and is not a patient.", decision="first_row"))
        elif not shape.is_heading(row):
            break
        elif naming or _repeats(names):
            groups, names = names, texts
        elif 2 * sum(" " in text for text in texts) > sum(map(bool, names)) > 2:
            notes.append(Note(f"Row {row + 1} describes the columns, and is not a patient.", decision="first_row"))
        else:
            break
        rows.append(row)
    if any(groups) and len(rows) > 1 and (header - 1 in rows or names != shape.texts(header)):
        repeated, group = _repeats(names), ""
        for index in range(width):
            group = groups[index] or group
            names[index] = (
                f"{group} {names[index]}".strip() if names[index] in repeated else names[index] or groups[index]
            )
        notes.append(Note(f"The column names were taken from {row_list(sorted(rows)[:2])}.", decision="header_row"))
    return names, [unit or unit_in_header(name) for unit, name in zip(units, names, strict=True)], rows


def _unit_in(text: str) -> str:
    """In a row of units, brackets vouch for a unit that is not a common one."""
    bracketed = re.fullmatch(r"[(\[](.{1,24})[)\]]", text)
    if bracketed and not is_missing(key_of(text)) and not is_missing(key_of(bracketed[1])):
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
            options = (
                f"{base} ({index})" if index > 1 else base for index in range(2 if name else 1, 2 * len(names) + 3)
            )
            new = next(each for each in options if name_key(each) not in taken)
            taken.add(name_key(new))
            had = f"repeats the name “{name}”" if name else "has no name"
            notes.append(Note(f"Column {letter(place)} {had}, and is called “{new}”.", new))
        seen.add(name)
        unique.append(new)
    return tuple(unique)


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
            f"in the wrong columns. Look there for a stray {DELIMITERS.get(grid.delimiter, 'delimiter')}, "
            "or a name that the header lacks."
        )
    if (short := rows[widths < named]).size:
        text = f"Fewer fields than the header has, so the last columns are read as blank: {row_list(short)}."
        notes.append(Note(text, asks=len(short) < len(rows) / 10))
