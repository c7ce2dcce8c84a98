"""Long delimited text by pandas' fast parser, where that reads every cell as the general reader would."""

import io
import warnings
from typing import Any

import numpy as np
import pandas as pd

from scorecard_app.sheets.cells.cells import Cells, Parsed
from scorecard_app.sheets.cells.spellings import is_missing
from scorecard_app.sheets.decisions import Mark
from scorecard_app.sheets.formats.grid import check_size


def read_rectangle(
    data: bytes, head: list[list[str]], delimiter: str, lines: int, delimiters: int
) -> tuple[Cells, ...] | None:
    """The columns of UTF-8 text that starts with the rows in `head`, or None unless each line is a full row."""
    header, *sample = head
    if len(header) < 2 or any(len(row) != len(header) for row in sample) or delimiters < lines * (len(header) - 1):
        return None
    check_size(lines, len(header))
    samples = [Cells.of(np.array(column, dtype=object)) for column in zip(*sample, strict=True)]
    commas = any(
        "," in cells.marks or "," in "".join(cells.words[each] for each in cells.quantities) for cells in samples
    )
    mark: Mark = "," if delimiter != "," and any("," in cells.marks for cells in samples) else "."
    found = (_missing_spelling(cells, mark, delimiter == "," and not commas) for cells in samples)
    missing = {place: spelling for place, spelling in enumerate(found) if spelling is not None}
    # Other columns stay text, since 007 and 1.234 need a second look.
    spellings: Any = {place: [spelling] for place, spelling in missing.items()}
    kinds: Any = {place: object for place in range(len(header)) if place not in missing}
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            table = pd.read_csv(
                io.BytesIO(data),
                sep=delimiter,
                header=0,
                names=range(len(header)),
                dtype=kinds,
                decimal=mark,
                na_values=spellings,
                keep_default_na=False,
                skipinitialspace=True,
            )
    except pd.errors.ParserError:
        return None
    if len(table) + 1 != lines:
        return None
    columns, quoted, waiting = [], b'"' in data, dict(table.items())
    del table  # Each column's memory then serves the next.
    for place, (name, cells) in enumerate(zip(header, samples, strict=True)):
        series = waiting.pop(place)
        if (column := _column(series, cells, missing.get(place, ""))) is None:
            return None
        columns.append(column.under(name))
        if quoted:
            texts = [name] if series.dtype.kind in "fi" else list(map(str, columns[-1].distinct))
            if delimiter in "".join(texts):
                amounts = [1] if len(texts) == 1 else columns[-1].counts
                delimiters -= int(np.dot(amounts, [text.count(delimiter) for text in texts]))
    return tuple(columns) if delimiters == lines * (len(header) - 1) else None


def _missing_spelling(sample: Cells, mark: Mark, sure_of_mark: bool) -> str | None:
    """How a column writes its missing values, if it holds numbers whose spelling says nothing more than their value."""
    missing = [index for index in sample.words if index not in sample.quantities]
    worded = any(each.unit or each.limit for each in sample.quantities.values())
    if worded or len(missing) > 1 or (missing and sample.keys[missing[0]] and not is_missing(sample.keys[missing[0]])):
        return None
    whole = not sample.marks and not sample.quantities and len(sample.distinct) > len(missing)
    # Programs write measurements with equally many decimals, or with no final zero. As codes, 250.1 and 250.10 differ.
    decimals = {text.partition(mark)[2] for text in sample.texts if text[-1:].isdigit()}
    coded = len(set(map(len, decimals))) > 1 and any(len(each) > 1 and each.endswith("0") for each in decimals)
    if (whole and sure_of_mark) or (sample.marks == {mark} and not coded):
        return str(sample.distinct[missing[0]]) if missing else ""
    return None


def _column(series: "pd.Series[Any]", sample: Cells, spelling: str) -> Cells | None:
    """None where later rows have made the parser lose something: the digits of a long code, or the word inf."""
    if series.dtype.kind == "O":
        return Cells.of(series.to_numpy(object, na_value=spelling) if spelling else series.to_numpy(object))
    values = series.to_numpy()
    if max(np.fmax.reduce(values), -np.fmin.reduce(values)) >= 1e15:
        return None
    if len(sample.distinct) > 0.9 * len(sample.codes) and sample.marks:
        # So few values recur that finding those which do would cost more than it saves.
        known = ~np.isnan(values)
        numbers = values if known.all() else np.append(values[known], np.nan)
        codes = np.arange(len(values)) if known.all() else np.where(known, np.cumsum(known), len(numbers)) - 1
    else:
        codes, numbers = pd.factorize(values, use_na_sentinel=False)
    words = dict.fromkeys(np.flatnonzero(np.isnan(numbers)).tolist(), spelling)
    return Parsed(numbers.astype(np.float64, copy=False), words, sample.marks).cells(codes)
