"""Columns that are computed from others. A formula is parsed into a `Formula`, and never evaluated as code."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import cast

import msgspec
import numpy as np

from scorecard_app.errors import InputError
from scorecard_app.sheets.cells.cells import Cells
from scorecard_app.sheets.cells.spellings import key_of, name_key, text_of, yes_or_no
from scorecard_app.sheets.cells.units import conversion, unit_in_header
from scorecard_app.sheets.columns.categories import yes_no_words
from scorecard_app.sheets.columns.column import Column
from scorecard_app.sheets.columns.frame import place_of
from scorecard_app.sheets.columns.kinds import read_column
from scorecard_app.sheets.columns.suspects import without_codes
from scorecard_app.sheets.decisions import FUNCTIONS, ColumnReading, Formula, Function, Reading
from scorecard_app.sheets.notes import Answer, Note, quote
from scorecard_app.words import count, listing, significant
from solvers.arrays import Floats

_PAIR = re.compile(r"(\d{1,3}(?:\.\d+)?) ?/ ?(\d{1,3}(?:\.\d+)?)(?: ?mm ?hg)?", re.IGNORECASE)
_HALVES: dict[Function, str] = {"first": "systolic", "second": "diastolic"}
_FORMULA = re.compile(rf"\s*(.+?)\s*=\s*({'|'.join(FUNCTIONS)})\s*\((.*)\)\s*", re.IGNORECASE | re.DOTALL)


def parse_formulas(texts: Iterable[str], names: Mapping[str, str]) -> dict[str, ColumnReading]:
    """The columns that texts such as "BMI=bmi(Weight, Height)" ask for. `names` leads from a name to its header."""
    known, readings = dict(names), {}
    for text in texts:
        if not (found := _FORMULA.fullmatch(text)):
            raise InputError(
                f"“{text}” is no formula. Write NAME=FUNCTION(COLUMN, …), as in “BMI=bmi(Weight, Height)”. "
                f"The functions are {listing(FUNCTIONS)}."
            )
        name, function, parts = text_of(found[1]), cast(Function, found[2].casefold()), found[3].split(",")
        if name_key(name) in map(name_key, known):
            raise InputError(f"There is a column “{name}” already. Give the computed one another name.")
        columns: list[str] = []
        while parts and not (function == "group" and columns):
            # A column's own name may hold commas, so the longest run of parts that is a name counts.
            runs = [",".join(parts[:end]).strip().strip("\"'") for end in range(1, len(parts) + 1)]
            end = max((end for end, run in enumerate(runs) if name_key(run) in map(name_key, known)), default=0)
            # Whether there is such a half of a blood pressure shows once the cells are read.
            half = runs[end].rpartition(" ")[2] in _HALVES.values() and runs[end] not in known
            columns.append(runs[end] if half else list(known.values())[place_of(known, runs[end])])
            del parts[: end + 1]
        try:
            readings[name] = ColumnReading(source=Formula(function, tuple(columns)), merged=_groups(",".join(parts)))
        except ValueError as error:
            raise InputError(f"In “{text}”, {error}.") from None
        if function == "group" and not readings[name].merged:
            raise InputError(
                f"“{text}” names no groups. Write them as in “group(Site, Gut: Colon|Rectum, Lung: Lung)”."
            )
        known[name] = name
    return readings


def headers_of(columns: Sequence[Column]) -> dict[str, str]:
    """From whatever a formula may call a column to its header."""
    return {each.label: each.header for each in columns} | {each.name: each.header for each in columns}


def _groups(text: str) -> dict[str, str]:
    """From "Gut: Colon|Rectum, Chest: Lung" to each value's group."""
    groups = [each.partition(":") for each in re.split(r",(?=[^,|:]*:)", text)]
    return {text_of(value): text_of(name) for name, _, values in groups for value in values.split("|") if value.strip()}


def with_computed(columns: Sequence[Column], reading: Reading) -> list[tuple[Column, Cells]]:
    """The halves of any blood pressure and the columns that the reading defines, each with its cells."""
    known, added, halves = list(columns), [], _pressure_halves(columns)
    for header, own in (halves | reading.columns).items():
        formula, headers = own.source or halves.get(header, own).source, [column.header for column in known]
        if formula is None or header in headers:
            continue
        if absent := [each for each in formula.columns if each not in headers]:
            raise InputError(f"“{header}” is computed from {quote(absent)}, which the table does not have.")
        name = text_of(reading.names.get(header, "")) or header
        if name in (column.name for column in known):
            raise InputError(f"There is a column “{name}” already. Give the computed one another name.")
        own = msgspec.structs.replace(own, source=formula, header=header if name != header else "")
        added.append(computed_column(name, own, [known[headers.index(each)] for each in formula.columns]))
        known.append(added[-1][0])
    return added


def computed_column(name: str, reading: ColumnReading, sources: Sequence[Column]) -> tuple[Column, Cells]:
    """The column, with a formula that says how each source was read. It shares any open question about them."""
    assert reading.source is not None
    function = reading.source.function
    sources = [without_codes(replace(source))[0] for source in sources]
    asked = [note for source in sources for note in source.notes if note.blocks]
    if function == "bmi" and not asked:
        sources, asked = _with_body_units(*sources)
    readings = tuple(
        msgspec.structs.replace(
            each.reading.for_scoring(), kind=each.kind, unit=each.unit or None, blank_is_no=each.reading.blank_is_no
        )
        for each in sources
    )
    formula = Formula(function, tuple(each.name for each in sources), readings)
    try:
        cells, unit = (Cells.of(np.full(len(sources[0].values), np.nan)), "") if asked else compute(formula, sources)
    except InputError as error:
        raise InputError(f"“{name}” cannot be computed. {error}") from None
    kind = reading.kind or ("category" if function == "group" else "number")
    reading = msgspec.structs.replace(reading, kind=kind, source=formula, blank_is_no=False)
    column = read_column(name, cells, reading, unit_in_header(name) or unit)
    notes = [replace(note, text=f"“{name}” is not computed yet. {note.text}") for note in asked[:1]]
    complete = ~np.isnan([each.values for each in sources]).any(axis=0)
    if not asked and (lost := int((complete & np.isnan(column.values)).sum())):
        notes.append(Note(f"“{name}” is not known in {count(lost, 'row')} whose values give no possible result.", name))
    return replace(column, notes=(*notes, *column.notes)), cells


def compute(formula: Formula, sources: Sequence[Column]) -> tuple[Cells, str]:
    """The result in each row, and its unit. It is not known where any source is not."""
    first, unit = sources[0], ""
    with np.errstate(all="ignore"):
        match formula.function:
            case "group":
                texts = np.array([*map(first.text, first.levels), ""], dtype=object)
                return Cells(np.searchsorted(first.levels, first.values), texts), ""
            case "years" | "days":
                start, end = map(_days, sources)
                values, unit = _years(start, end) if formula.function == "years" else end - start, formula.function
                values[values < 0] = np.nan
            case "bmi":
                weight, height = (_in_unit(*pair) for pair in zip(sources, ("kg", "m"), strict=True))
                values, unit = np.where((weight > 0) & (height > 0), weight / height**2, np.nan), "kg/m²"
            case "ratio":
                values = _in_unit(first, "") / _in_unit(sources[1], "")
            case "difference":
                unit = first.unit or sources[1].unit
                values = _in_unit(first, unit) - _in_unit(sources[1], unit)
            case "count":
                values = np.sum([_ticks(each) for each in sources], axis=0)
            case "first" | "second":
                values, unit = _halves(first)[int(formula.function == "second")], first.unit
    cells = Cells.of(np.where(np.isfinite(values), values, np.nan))
    # 0.3 − 0.1 must be 0.2, or it would fall on the wrong side of a cut-off.
    distinct = np.array([each and significant(each) for each in cells.distinct], dtype=object)
    return Cells(cells.codes, distinct), unit


def _in_unit(column: Column, unit: str) -> Floats:
    if column.kind != "number":
        raise InputError(f"“{column.name}” does not hold numbers.")
    if (factor := conversion(column.unit, unit) if unit and column.unit else 1.0) is None:
        raise InputError(f"“{column.name}” is in {column.unit}, which cannot be turned into {unit}.")
    return column.values * factor


def _with_body_units(weight: Column, height: Column) -> tuple[list[Column], list[Note]]:
    """Units that the file does not state are kg and m or cm, if these give a likely BMI. If not, the user is asked."""
    if not len(weight.ordered) or not len(height.ordered):
        return [weight, height], []
    sources = [replace(weight, unit=weight.unit or "kg"), height]
    sources[1] = replace(height, unit=height.unit or ("m" if np.median(height.ordered) < 3 else "cm"))
    kilograms, metres = (
        float(np.median(each.ordered)) * (conversion(each.unit, unit) or np.nan)
        for each, unit in zip(sources, ("kg", "m"), strict=True)
    )
    if kilograms < 10 * metres**2 or kilograms > 42 * metres**2:
        for column, units in ((height, ("cm", "in")), (weight, ("kg", "lb", "g"))):
            if not column.unit and (column is weight or 3 <= np.median(height.ordered) < 100):
                answers = tuple(Answer(f"It is in {each}", {"unit": each}) for each in units)
                return sources, [
                    Note(f"Which unit is “{column.name}” in?", column.name, "", answers, "unit", True, True)
                ]
    return sources, []


def _days(column: Column) -> Floats:
    if np.isnan(days := column.days).all() and len(column.ordered):
        raise InputError(f"“{column.name}” does not hold dates.")
    return days


def _years(start: Floats, end: Floats) -> Floats:
    """By the calendar, so that the result is whole on each anniversary."""

    def calendar(days: Floats) -> Floats:
        dates = np.nan_to_num(days).astype("datetime64[D]")
        months = dates.astype("datetime64[M]")
        return np.where(np.isnan(days), np.nan, 31 * months.astype(int) + (dates - months).astype(int))

    return (calendar(np.floor(end)) - calendar(np.floor(start))) / (12 * 31)


def _ticks(column: Column) -> Floats:
    keys = [key_of(column.reading.value_labels.get(text, text)) for text in map(column.text, column.levels[:50])]
    # Where blank means no, whatever else the cells hold is the tick.
    ticked = column.reading.blank_is_no and len(set(keys) - {"no", "0"}) <= 1
    answers = {key: yes_or_no(key) is not False for key in keys} if ticked else yes_no_words(keys)
    if others := [key for key in keys if key not in answers]:
        raise InputError(f"“{column.name}” holds {quote(others)}, which is neither yes nor no.")
    return np.array([*(answers[key] for key in keys), np.nan])[np.searchsorted(column.levels, column.values)]


def _halves(column: Column) -> Floats:
    pairs = [_PAIR.fullmatch(column.text(level)) for level in column.levels]
    if pairs and not any(pairs):
        raise InputError(f"“{column.name}” does not hold pairs of numbers such as 120/80.")
    halves = np.array([found.groups() if found else ("nan", "nan") for found in (*pairs, None)], dtype=np.float64)
    return halves[np.searchsorted(column.levels, column.values)].T


def holds_pairs(column: Column) -> bool:
    """Whether the cells are mostly such as 120/80, and too varied to be categories."""
    if column.kind not in ("text", "category") or len(column.labels) <= 12:
        return False
    sample = range(0, len(column.labels), len(column.labels) // 40 + 1)
    return sum(bool(_PAIR.fullmatch(column.labels[place])) for place in sample) >= 0.8 * len(sample)


def _pressure_halves(columns: Sequence[Column]) -> dict[str, ColumnReading]:
    """A blood pressure in one cell is split unasked."""
    halves = {}
    for column in columns:
        if holds_pairs(column):
            high, low = np.nanmedian(_halves(column), axis=1)
            if 60 <= high <= 200 and 0.4 * high <= low <= 0.8 * high:
                for function, half in _HALVES.items():
                    halves[f"{column.header} {half}"] = ColumnReading(source=Formula(function, (column.header,)))
    return halves
