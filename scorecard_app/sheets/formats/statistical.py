"""SPSS, Stata and SAS files, with what they say of their variables."""

import datetime
import io
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from scorecard_app.errors import InputError
from scorecard_app.sheets.cells.cells import Cells
from scorecard_app.sheets.cells.spellings import text_of
from scorecard_app.sheets.decisions import ColumnReading
from scorecard_app.sheets.formats.grid import MAX_CELLS, MAX_ROWS, Grid, check_size

_SIGNATURES = {
    "sav": re.compile(rb"\$FL[23]"),
    "por": re.compile(rb".{0,40}ASCII SPSS PORT FILE", re.DOTALL),
    "dta": re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01"),
    "sas7bdat": re.compile(rb"\0{12}\xc2\xea\x81\x60"),
    "xport": re.compile(rb"HEADER RECORD\*{7}LIB"),
}


_DAMAGED = "It is damaged or incomplete{}, so nothing was read. Copy it again, or save it anew in SPSS, Stata or SAS."
_PROBE = (
    "import sys, pyreadstat; getattr(pyreadstat, sys.argv[1])(sys.argv[2], metadataonly=True, output_format='dict')"
)


def statistical_format(data: bytes) -> str:
    """The format's name in pyreadstat, or nothing for any other file."""
    return next((name for name, signature in _SIGNATURES.items() if signature.match(data)), "")


def read_statistical(data: bytes, path: Path, encoding: str | None) -> tuple[Grid, dict[str, ColumnReading]]:
    """The cells under a row of names, and each variable's labels and missing codes."""
    import pyreadstat

    kind = statistical_format(data)
    options: dict[str, Any] = {"user_missing": True} if kind in ("sav", "dta", "sas7bdat") else {}
    options |= {"encoding": encoding} if encoding and kind != "por" else {}

    def read(**more: Any) -> Any:
        return getattr(pyreadstat, f"read_{kind}")(io.BytesIO(data), **options, **more)

    # The library would read what is left of these two formats without a word.
    cut = len(data) % 80 if kind == "xport" else data.startswith(b"<stata_dta>") and b"</stata_dta>" not in data[-64:]
    if cut or _crashes(kind, path):
        raise InputError(_DAMAGED.format(""))
    try:
        about = read(metadataonly=True)[1]
        check_size(about.number_rows or 0, about.number_columns)
        # Some files do not state their length.
        table, about = read(row_limit=min(MAX_ROWS, MAX_CELLS // max(about.number_columns, 1)) + 1)
        check_size(len(table), table.shape[1])
        labels = about.variable_value_labels
        catalogs = [
            each for each in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")) if each.is_file()
        ]
        if kind in ("sas7bdat", "xport") and catalogs:
            formats = pyreadstat.read_sas7bcat(catalogs[0])[1].value_labels
            labels = {name: formats.get(used, {}) for name, used in about.variable_to_label.items()}
        columns = {name: _cells(table[name], about, read) for name in table.columns}
    except InputError:
        raise
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError, LookupError) as error:
        raise InputError(_DAMAGED.format(f" ({str(error)[:100].rstrip('.')})")) from error
    variables = {name: _variable(name, cells, labels.get(name, {}), about) for name, cells in columns.items()}
    return Grid(tuple(cells.under(name) for name, cells in columns.items()), hidden=None, regular=True), variables


def _crashes(kind: str, path: Path) -> bool:
    """Some damage to the list of variables makes the library end the process, so another process tries it first."""
    if getattr(sys, "frozen", False):
        return False  # A bundle has no interpreter to start, and its window reads in a worker process.
    command = [sys.executable, "-P", "-c", _PROBE, f"read_{kind}", str(path.absolute())]
    return subprocess.run(command, capture_output=True, check=False).returncode not in (0, 1)


def _cells(series: "pd.Series[Any]", about: Any, read: Callable[..., Any]) -> Cells:
    cells = Cells.of(series.to_numpy(None if series.dtype.kind in "fi" else object))
    distinct, stored = cells.distinct, about.readstat_variable_types[series.name]
    if any(isinstance(cell, datetime.time) for cell in distinct[:2]):
        # The library takes a length of time for a time of day, which ends at 24 hours.
        seconds = read(usecols=[series.name], disable_datetime_conversion=True)[0][series.name]
        if stored != "string" and 86_400 <= seconds.max() < 1e8 and about.file_format != "dta":
            return Cells.of(pd.to_timedelta(seconds, unit="s").to_numpy(object))
    if stored != "string" and series.dtype.kind == "O":
        distinct[:] = [f".{cell}" if isinstance(cell, str) and cell else cell for cell in distinct]
    if stored == "float":
        # 0.7 in single precision is under 0.7, and would fall on the wrong side of a cut-off.
        distinct[:] = [float(str(np.float32(cell))) if isinstance(cell, float) else cell for cell in distinct]
    return Cells(cells.codes, distinct)


def _variable(name: str, cells: Cells, labels: dict[Any, str], about: Any) -> ColumnReading:
    numeric = about.readstat_variable_types[name] != "string"
    value_labels = {text_of(code): label for code, label in labels.items() if not (numeric and isinstance(code, str))}
    missing: list[str] = []
    for span in about.missing_ranges.get(name, ()):
        low, high = span["lo"], span["hi"]
        coded = np.union1d(cells.numbers, [code for code in labels if not isinstance(code, str)])
        missing += map(text_of, [low] if low == high else coded[(coded >= low) & (coded <= high)].tolist())
    graded = about.variable_measure.get(name) == "ordinal" and len(cells.distinct) <= len(labels) + len(missing) + 1
    graded = graded and numeric and set(map(text_of, cells.distinct)) <= {*value_labels, *missing, ""}
    return ColumnReading(
        label=text_of(about.column_names_to_labels.get(name)),
        value_labels=value_labels,
        missing=tuple(missing),
        order=tuple(sorted(value_labels, key=float)) if graded else (),
    )
