"""Rows under the header that are not patients: repeated headers, totals and notes."""

import re

import numpy as np

from scorecard_app.sheets.cells.spellings import is_missing, key_of, name_key, quantity, text_of, yes_or_no
from scorecard_app.sheets.formats.grid import Grid
from scorecard_app.sheets.formats.shape import Shape, is_measure, row_list
from scorecard_app.sheets.notes import Answer, Note, OpenQuestion, quote
from solvers.arrays import Flags, Integers

_TOTAL = r"(?:grand |sub-? ?)?totals?|mean|average|median|summe|gesamt\w*|mittelwert|moyenne"
_STATISTIC = r"sum|avg|s\.?d|std\.? ?dev\w*|standard deviation|iqr|count|min(?:imum)?|max(?:imum)?|media|overall|valid"
_ANYWHERE = re.compile(rf"(?:{_TOTAL})(?:[ :(=/±].{{0,40}})?|.{{1,30}} (?:sub)?total:?")
_AT_THE_END = re.compile(rf"{_ANYWHERE.pattern}|(?:{_STATISTIC}|n|missing)(?:[ :(=/±].{{0,40}})?")
_TAIL_ROWS, _STATISTIC_ROWS = 40, 12


def without_headers(shape: Shape, rows: Integers, header: int, top: list[int], notes: list[Note]) -> Integers:
    """Exports that were pasted together repeat the header, and the title and units with it."""
    grid, names = shape.grid, [name_key(text) for text in shape.texts(header)]
    known = {name for name in names if name and not is_measure(name) and yes_or_no(name) is None}
    named, in_place = np.zeros(len(rows), dtype=np.intp), np.zeros(len(rows), dtype=np.intp)
    smallest_first = sorted(zip(grid.columns, names, strict=True), key=lambda pair: len(pair[0].distinct))
    for looked, (column, name) in enumerate(smallest_first):
        if len(names) - looked < 0.6 * len(known) and not named.any():
            return rows
        words = {index: text.casefold() for index, text in column.words.items() if text.casefold() in known}
        if any(column.counts[index] > (index == column.codes[header]) for index in words):
            codes = column.codes[rows]
            named += np.isin(codes, list(words))
            in_place += np.isin(codes, [index for index, word in words.items() if word == name])
    # Ticks are sometimes typed as the column's own name, but such a patient also has values.
    headers: Flags = named >= np.maximum(
        min(2, max(len(known), 1)), np.maximum(0.6 * len(known), 0.75 * shape.filled[rows])
    )
    if (moved := rows[headers & (in_place < named)]).size:
        raise OpenQuestion(
            f"Row {moved[0] + 1} starts a second table with its columns in another order. "
            "Put the columns in the same order, or read only the rows above it.",
            "last_row",
            None,
            str(moved[0]),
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


def without_summaries(shape: Shape, rows: Integers, width: int, notes: list[Note]) -> Integers:
    """Totals, footnotes and titles of sections, in a table of `width` named columns."""
    other = _labelled_rows(shape, rows, width)
    other[_tail_start(shape, rows, other, width) :] = True
    kept = np.flatnonzero(~other)
    other[kept[_statistics_start(shape.grid, rows[kept]) :]] = True
    other[_tail_start(shape, rows, other, width) :] = True
    if other.all() or not other.any():
        return rows
    answers = (Answer("Read them as patients", {"last_row": int(rows[-1]) + 1}, whole_file=True),)
    text = f"Left out as totals or notes, not patients: {row_list(rows[other])}."
    quoted = quote((next(filter(None, shape.texts(row)), "") for row in rows[other]), 4)
    notes.append(Note(text, None, f"They start {quoted}.", answers, "last_row"))
    return rows[~other]


def _labelled_rows(shape: Shape, rows: Integers, width: int) -> Flags:
    """Subtotals and lone lines of text, wherever they stand. Each row is judged by its first filled cell."""
    other, first = np.zeros(len(rows), dtype=np.bool_), np.ones(len(rows), dtype=np.bool_)
    for index, column in enumerate(shape.grid.columns):
        if not first.any():
            break
        codes = column.codes[rows]
        here = first & ~column.blank[codes]
        first &= ~here
        # Among numbers or identifiers a word stands out. Among categories, only one that hardly recurs does.
        odd = shape.measured[index] or len(column.distinct) > len(rows) / 2
        if odd and here.any():
            totals = column.matching(_ANYWHERE)
            for place in np.flatnonzero(here & np.isin(codes, totals)).tolist():
                other[place] = _only_numbers_follow(shape.texts(rows[place]))
        lone = here & (shape.filled[rows] == 1) & (width > 1)
        for place in np.flatnonzero(lone & np.isnan(column.numbers[codes]) if lone.any() else lone).tolist():
            key = key_of(text_of(column.distinct[codes[place]]))
            if (odd or column.counts[codes[place]] <= 2) and not is_missing(key) and not is_measure(key):
                phrase = key.count(" ") > 2 or not any(map(str.isalnum, key)) or key[0] in "*†#" or ": " in key
                title = shape.measured[index] or (" " in key and not any(map(str.isdigit, key)))
                # Such as "400 records listed", where no identifier has a space.
                usual = column.distinct[codes[:: len(codes) // 20 + 1]]
                wordy = key.count(" ") > np.quantile([text_of(cell).count(" ") for cell in usual], 0.8, method="lower")
                other[place] |= (
                    phrase
                    or (title and width > 2)
                    or (wordy and key.lstrip("([")[:1].isdigit())
                    or " = " in key
                    or key[:2] == "n="
                )
    return other


def _tail_start(shape: Shape, rows: Integers, other: Flags, width: int) -> int:
    """Where the statistics, key or signature under the last patient begin."""
    start, unsure = len(rows), False
    for place in range(len(rows) - 1, max(len(rows) - _TAIL_ROWS, 0), -1):
        texts = shape.texts(rows[place])
        index, label = next(((index, key_of(text)) for index, text in enumerate(texts) if text), (0, ""))
        column = shape.grid.columns[index]
        rare = column.counts[column.codes[rows[place]]] <= 2
        statistic = rare and _AT_THE_END.fullmatch(label) and _only_numbers_follow(texts)
        if other[place]:
            unsure = False
        elif statistic or (": " in f"{label} " and shape.filled[rows[place]] <= 2 < width - 2):
            # A last patient may be called Max, or have "N" or "missing" in the first column.
            unsure = label in ("n", "missing", "max", "min") and shape.filled[rows[place]] == width
            unsure = unsure and (start > place + 1 or place == len(rows) - 1)
        elif _is_remark(shape, int(rows[place]), width):
            unsure = True
        else:
            break
        if not unsure or rows[place] - rows[place - 1] > 1:
            start = place
    return start


def _only_numbers_follow(texts: list[str]) -> bool:
    """A patient whose operation was "Total" has words in other columns as well."""
    rest = [text for text in texts if text][1:]
    return all(text[0].isdigit() or is_measure(text) or is_missing(key_of(text)) for text in rest)


def _is_remark(shape: Shape, row: int, width: int) -> bool:
    """Whether the row is sparse, and holds only words that no patient has."""
    texts, labels = shape.texts(row), shape.labels(row)
    if not labels or shape.filled[row] > (width + 1) // 2 or len(labels) < shape.filled[row]:
        return False
    return any(shape.measured[index] for index in labels) or not any(map(str.isdigit, texts[labels[0]]))


def _statistics_start(grid: Grid, rows: Integers) -> int:
    """Where unlabelled statistics of the rows above begin, or else the number of rows."""
    first = max(len(rows) - _STATISTIC_ROWS, 6)
    gaps = [place for place in range(first, len(rows)) if rows[place] - rows[place - 1] > 1]
    for start in range(first, len(rows)):
        # Whatever stands with a statistic under an empty row is no patient either.
        apart = start in gaps and 4 * (len(rows) - start) < len(rows)
        block = rows[start : next((gap for gap in gaps if gap > start), None) if apart else start + 1]
        if any(_is_statistic(grid, rows[:start], row, apart=apart) for row in block.tolist()):
            return start
    return len(rows)


def _number_in(cell: object) -> float:
    found = quantity(text_of(cell))
    return np.nan if found is None or found.limit or found.unit not in ("", "%") else found.with_point


@np.errstate(all="ignore")
def _is_statistic(grid: Grid, patients: Integers, row: int, *, apart: bool) -> bool:
    """Whether the row holds one statistic of each column. Only an empty row above tells a median from a patient."""
    agreed, telling = np.ones(12 if apart else 9, dtype=np.bool_), 0.0
    cells = [
        (column, column.distinct[column.codes[row]]) for column in grid.columns if not column.blank[column.codes[row]]
    ]
    values = [(column, _number_in(cell)) for column, cell in cells if not str(cell).startswith("#")]
    if any(np.isnan(value) or column.is_prose for column, value in values):
        return False
    for column, value in values:
        # Each different cell stands for all that equal it, which spares a long sheet a dozen passes.
        amounts = np.bincount(column.codes[patients], minlength=len(column.distinct))
        known, blanks = (amounts > 0) & ~np.isnan(column.numbers), float(amounts[column.blank].sum() / len(patients))
        numbers, amounts = column.numbers[known], amounts[known]
        numbers, amounts = (numbers, amounts) if amounts.sum() > 1 else (np.zeros(1), np.array([2]))
        size, total = amounts.sum(), (numbers * amounts).sum()
        squares = ((numbers - total / size) ** 2 * amounts).sum()
        counts = [blanks * len(patients), (1 - blanks) * len(patients), size * numbers.any(), blanks, 100 * blanks]
        statistics = [*counts, total, total / size, np.sqrt(squares / size), np.sqrt(squares / (size - 1))]
        statistics += [np.median(numbers.repeat(amounts)), numbers.min(), numbers.max()] if apart else []
        decimals = len(text_of(float(value)).partition(".")[2])
        agreed &= np.abs(np.array(statistics) - value) <= max(0.5 * 10.0 ** -max(decimals, 1), 1e-9 * abs(value))
        if not agreed.any():
            return False
        # One cell tells if no patient could have it. Otherwise it takes several varied columns.
        impossible = not numbers.min() / 2 <= value <= 2 * numbers.max() and value != 0
        unrounded = decimals and (numbers.round(3 * (decimals > 6)) == numbers).all()
        varied = len(column.distinct) > 10 and amounts[numbers == value].sum() < 0.1 * size
        telling += 3 if impossible or unrounded else varied * (1 + apart / 2 + (value < numbers.min()) / 2)
    return telling >= 2.5
