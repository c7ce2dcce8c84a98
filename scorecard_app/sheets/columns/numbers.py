"""Cells read as numbers: decimal marks, units, laboratory limits and missing codes."""

import dataclasses
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from scorecard_app.sheets.cells.cells import Cells, Texts
from scorecard_app.sheets.cells.names import names_age
from scorecard_app.sheets.cells.spellings import (
    DASHES,
    REDCAP_CODES,
    is_date,
    is_missing,
    key_of,
    quantity,
    text_of,
    yes_or_no,
)
from scorecard_app.sheets.cells.units import conversion, converted, is_unit, unit_key
from scorecard_app.sheets.columns.categories import labels_by_code, missing_keys
from scorecard_app.sheets.columns.column import Column, with_changes
from scorecard_app.sheets.decisions import ColumnReading, Mark
from scorecard_app.sheets.notes import Answer, Change, Note, quote
from scorecard_app.words import count, listing, number, significant
from solvers.arrays import Flags, Floats

_FLAGS = ("H", "HH", "L", "LL")
"""A laboratory's marks for high and low, unless they fit the column as hours or litres."""


@dataclass(frozen=True, eq=False)
class ReadNumbers:
    """For each different cell: its number, what was done to it, and −1 or 1 if it lies beyond a limit."""

    values: Floats
    changes: NDArray[np.uint8]
    beyond: NDArray[np.int8]

    def limits(self) -> tuple[float, float]:
        """The highest lower limit and the lowest upper one."""
        low, high = self.values[self.beyond < 0], self.values[self.beyond > 0]
        return float(low.max(initial=-np.inf)), float(high.min(initial=np.inf))

    def for_scoring(self) -> Floats:
        """The numbers with <5 a hair under 5, so that it falls on the right side of a cut-off at 5."""
        return np.where(self.beyond == 0, self.values, np.nextafter(self.values, np.copysign(np.inf, self.beyond)))


def numbers_among(texts: Iterable[str]) -> list[float]:
    """The numbers in a list of values that the user typed."""
    found = (quantity(text_of(text)) for text in texts)
    return [each.with_point for each in found if each and not each.limit and not each.unit]


def as_codes(column: Column) -> Column:
    """A scale whose steps all have labels as its numbers again, to compare with one. Any other column as it is."""
    codes = {key_of(label): code for code, label in labels_by_code(column.reading).items()}
    if column.kind != "category" or not codes:
        return column
    numbers = numbers_among(codes.get(key_of(label), label) for label in column.labels.all())
    if len(numbers) < len(column.labels):
        return column
    values = np.append(numbers, np.nan)[np.nan_to_num(column.values, nan=-1).astype(np.intp)]
    return dataclasses.replace(column, kind="number", values=values, labels=Texts())


def read_numbers(cells: Cells, reading: ColumnReading, unit: str, *, yes_no: bool = True) -> ReadNumbers:
    """Each cell by itself and the decisions, with no regard to the other cells."""
    values = cells.numbers + 0.0
    changes, beyond = np.zeros(len(values), dtype=np.uint8), np.zeros(len(values), dtype=np.int8)
    missing, codes = missing_keys(reading), numbers_among(reading.missing)
    labelled = {key_of(label): quantity(code) for code, label in labels_by_code(reading).items()}
    spans = cells.spans if 0 < (conversion(unit, "weeks") or 0) <= 1 else {}
    factors = {unit_key(name): factor for name, factor in reading.factors.items()}
    for index, key in cells.keys.items():
        found = spans.get(index) or labelled.get(key) or cells.quantities.get(index)
        if key in missing:
            changes[index] = Change.MISSING
        elif reading.blank_is_no and (not key or key in DASHES):
            values[index], changes[index] = 0.0, Change.FILLED
        elif not key or is_missing(key) or key in REDCAP_CODES:
            changes[index] = Change.MISSING if key else Change.NONE
        elif found is None:
            answer = yes_or_no(key) if yes_no and not reading.levels else None
            values[index], changes[index] = (np.nan, Change.UNREADABLE) if answer is None else (answer, Change.RESPELT)
        else:
            value = found.with_comma if reading.decimal == "," else found.with_point
            factor = factors.get(unit_key(found.unit))
            result = significant(value * factor) if factor else _in_unit(value, found.unit, unit)
            unsure = reading.decimal is None and found.with_point != found.with_comma and "," in cells.words[index]
            if value in codes and not found.limit:
                changes[index] = Change.MISSING
            elif result is None or unsure:
                changes[index] = Change.UNREADABLE
            else:
                values[index], beyond[index] = result + 0.0, found.limit
                changes[index] = Change.LIMIT if found.limit else Change.NONE if result == value else Change.CONVERTED
    if codes:
        coded = np.isin(cells.numbers, codes)
        values[coded], changes[coded] = np.nan, Change.MISSING
    for among, factor in _rescaled(values, reading):
        values[among], changes[among] = [significant(each * factor) for each in values[among]], Change.CONVERTED
    outside = impossible(values, reading)
    values[outside], changes[outside], beyond[outside] = np.nan, Change.IMPOSSIBLE, 0
    return ReadNumbers(values, changes, beyond)


def _rescaled(values: Floats, reading: ColumnReading) -> list[tuple[Flags, float]]:
    """Where cells do not state their unit, a factor is given for the values beyond a number, as for >500."""
    sides = ((quantity(text), factor) for text, factor in reading.factors.items())
    return [(side.limit * (values - side.with_point) > 0, factor) for side, factor in sides if side and side.limit]


def impossible(values: Floats, reading: ColumnReading) -> Flags:
    """Which values lie outside the variable's possible range."""
    low, high = reading.minimum, reading.maximum
    return (values < (-np.inf if low is None else low)) | (values > (np.inf if high is None else high))


def _in_unit(value: float, found: str, wanted: str) -> float | None:
    if not found or unit_key(found) == unit_key(wanted):
        return value
    result = converted(value, found, wanted) if wanted else value if is_unit(found) else None
    return value if result is None and found in _FLAGS else result


def units_in(cells: Cells) -> Counter[str]:
    """How many cells carry each unit, under its commonest spelling."""
    spellings: Counter[str] = Counter()
    for index, found in cells.quantities.items():
        if found.unit:
            spellings[found.unit] += int(cells.counts[index])
    names: dict[str, str] = {}
    units: Counter[str] = Counter()
    for spelling in sorted(spellings, key=lambda each: (-spellings[each], each)):
        units[names.setdefault(unit_key(spelling), spelling)] += spellings[spelling]
    return units


def other_units(cells: Cells, unit: str) -> list[str]:
    """The units that cells carry, other than this one."""
    return [each for each in units_in(cells) if is_unit(each) and _in_unit(1.0, each, unit) != 1]


def number_column(name: str, cells: Cells, reading: ColumnReading, unit: str, file_mark: Mark | None) -> Column:
    """The column as numbers. `unit` is what its header says, and `file_mark` what the rest of the file shows."""
    units = units_in(cells)
    flagged = {"H", "L"} <= units.keys()
    likely = (
        []
        if flagged
        else [
            each
            for each in units
            if (is_unit(each) and each not in _FLAGS) or 2 * units[each] > cells.counts[~cells.blank].sum()
        ]
    )
    borrowed = reading.unit is None and not unit
    unit = reading.unit if reading.unit is not None else unit or max(likely, key=units.__getitem__, default="")
    notes = []
    if cells.spans and (10 * cells.counts[list(cells.spans)].sum() > cells.counts[~cells.blank].sum()):
        index, span = next(iter(cells.spans.items()))
        unit, text = unit or span.unit, cells.words[index]
        if re.search("m+(in)?:s", name.casefold()) and text.count(":") == 1:
            reading = replace(reading, factors={"min": (conversion("s", unit) or 1.0), **reading.factors})
        if not np.isnan(value := read_numbers(Cells.each([text]), reading, unit).values[0]):
            example = f"So “{text}” is {number(round(value, 2))}."
            notes.append(Note(f"“{name}” holds lengths of time, read as {unit}.", name, example))
    unsure = [index for index, found in cells.quantities.items() if found.with_point != found.with_comma]
    if unsure and reading.decimal is None:
        shown = cells.marks or ({file_mark} if file_mark else set())
        if len(shown) == 1:
            reading = replace(reading, decimal=min(shown))
        if reading.decimal != "." or any("," in cells.words[index] for index in unsure):
            notes.append(_decimal_note(name, cells, unsure[0], reading.decimal))
    elif len(cells.marks) > 1:
        notes.append(Note(f"“{name}” has both decimal points and decimal commas. Both are read as decimals.", name))
    read = read_numbers(cells, reading, unit, yes_no=False)
    _drop_day_numbers(read, reading)
    asked = set(unsure if reading.decimal is None else ())
    foreign = other_units(cells, unit)
    notes += _unit_notes(name, reading, unit, foreign, units, cells)
    if borrowed and unit and not any(note.blocks for note in notes):
        notes += _borrowed_unit_notes(name, unit, units[unit], cells)
    asked |= {index for index, found in cells.quantities.items() if found.unit and is_unit(found.unit)}
    notes += _unreadable_notes(name, cells, read, reading, asked)
    if (outside := read.changes == Change.IMPOSSIBLE).any():
        notes.append(_range_note(name, cells, outside, reading, unit))
    notes += [
        Note(f"In “{name}”, values {side} are multiplied by {number(factor)}.", name)
        for side, factor in reading.factors.items()
        if side.startswith(("<", ">"))
    ]
    low, high = read.limits()
    if read.beyond.any():
        ends = [f"at or under {number(low)}"] * (low > -np.inf) + [f"over {number(high)}"] * (high < np.inf)
        text = (
            f"“{name}” has {count(int(cells.counts[read.beyond != 0].sum()), 'cell')} beyond a laboratory limit "
            f"({quote(cells.spelt(read.beyond != 0))}). Each is read as the limit itself, "
            f"and no cut-off is placed {listing(ends, 'or')}."
        )
        notes.append(Note(text, name))
    if reading.decimal is None:
        read.changes[unsure] = np.maximum(read.changes[unsure], Change.DOUBTFUL)
    if reading.decimal == "." and not any("," in cells.words[index] for index in unsure):
        # A card reads 1.234 so anyway, and should not depend on whether its numbers were stored as text.
        reading = replace(reading, decimal=None)
    values = read.values[cells.codes]
    column = Column(name, "number", values, unit=unit, limits=(low, high), reading=reading, notes=tuple(notes))
    return with_changes(column, cells, read.changes)


def _range_note(name: str, cells: Cells, outside: Flags, reading: ColumnReading, unit: str) -> Note:
    low, high = reading.minimum, reading.maximum
    ends = [f"{side} {number(end)}" for side, end in (("under", low), ("over", high)) if end is not None]
    text = (
        f"“{name}” has {count(int(cells.counts[outside].sum()), 'cell')} outside its possible range "
        f"({listing(ends, 'or')}), read as gaps."
    )
    values = read_numbers(cells, replace(reading, minimum=None, maximum=None), unit).values[outside]
    # Rounded outwards, so that the card's range is no patient's own value.
    reach = 10.0 ** np.ceil(np.log10(np.abs(values).max() + 1)).item()
    wider = {"minimum": -reach} if low is not None and values.min() < low else {}
    wider |= {"maximum": reach} if high is not None and values.max() > high else {}
    answers = (Answer("Leave them as gaps", {"drop_unreadable": True}), Answer("The values are real", dict(wider)))
    quoted = f"The file has {quote(cells.spelt(outside), 4)}."
    # So many are no slips: the range is perhaps the normal one, or in another unit.
    asks, many = not reading.drop_unreadable, 5 * cells.counts[outside].sum() > cells.counts[~cells.blank].sum()
    return Note(text, name, quoted, answers[not asks :], "range", asks, bool(asks and many))


def _drop_day_numbers(read: ReadNumbers, reading: ColumnReading) -> None:
    """An entry such as 2.5 that Excel took for a date shows as about 45,000 once the date format is lost."""
    days = (read.values >= 36_526) & (read.values < 55_000)
    days[days] = read.values[days] % 1 == 0
    if days.any() and not reading.real:
        rest = read.values[~days & ~np.isnan(read.values)]
        if len(rest) > 5 and np.quantile(np.abs(rest), 0.9) < 100 and rest.max() < 1000 and (rest % 1).any():
            read.values[days], read.changes[days] = np.nan, Change.UNREADABLE


def _decimal_note(name: str, cells: Cells, index: int, mark: Mark | None) -> Note:
    found, text = cells.quantities[index], cells.words[index]
    readings = {".": number(found.with_point), ",": number(found.with_comma)}
    answers = tuple(Answer(f"{text} is {readings[each]}", {"decimal": each}) for each in ".," if each != mark)
    if mark:
        said = f"“{name}” is read with a decimal {'point' if mark == '.' else 'comma'}, as the file uses elsewhere."
        return Note(said, name, f"So “{text}” is {readings[mark]}.", answers, "decimal")
    said = f"The numbers in “{name}” fit both a decimal point and a decimal comma."
    return Note(said, name, f"Is “{text}” {' or '.join(readings.values())}?", answers, "decimal", True, True)


def _unit_notes(
    name: str, reading: ColumnReading, unit: str, foreign: list[str], units: Counter[str], cells: Cells
) -> Iterator[Note]:
    factors = {unit_key(each): factor for each, factor in reading.factors.items()}
    for other in foreign:
        start = f"“{name}” mixes units: {count(units[other], 'cell')} in {other}, beside {unit}."
        if factor := factors.get(unit_key(other)) or conversion(other, unit):
            yield Note(f"{start} They are multiplied by {number(significant(factor, 6))} to give {unit}.", name)
        elif converted(1.0, other, unit) is not None:
            yield Note(f"{start} They are converted to {unit}.", name)
        elif reading.drop_unreadable:
            yield Note(f"{start} They are read as gaps.", name)
        else:
            answers = (Answer("Read them as gaps", {"drop_unreadable": True}),)
            yield Note(
                f"{start} What factor turns {other} into {unit}?", name, "", answers, "convert", True, True, (other,)
            )
    bare = ~np.isnan(cells.numbers)
    fractions = unit == "%" and units and bare.any() and cells.numbers[bare].max() <= 1
    fractions = fractions and any(each.unit and each.with_point > 1 for each in cells.quantities.values())
    if reading.unit is None and bare.any() and (foreign or fractions) and "" not in factors:
        amount = count(int(cells.counts[bare].sum()), "cell")
        answers = (Answer(f"They are in {unit}", {"unit": unit}),)
        text = f"“{name}” has {amount} with no unit, beside cells on another scale. Are they in {unit}?"
        yield Note(text, name, "", answers, "unit", True, True, (unit,))


def _borrowed_unit_notes(name: str, unit: str, stating: int, cells: Cells) -> Iterator[Note]:
    """People often type a unit just where it is not the usual one: "6 months" among ages, "850 g" among weights."""
    plain = ~np.isnan(cells.numbers)
    bare, amount = cells.numbers[plain], int(cells.counts[plain].sum())
    if amount <= stating or not stating:
        return
    stated = float(np.median([each.with_point for each in cells.quantities.values() if each.unit]))
    infants = names_age(name) and conversion(unit, "years") != 1
    start = f"“{name}” has {count(stating, 'cell')} in {unit}, and {count(amount, 'cell')} with no unit."
    if infants or (bare.min() > 0 and not bare.min() / 2 <= stated <= bare.max() * 2):
        answers = tuple(Answer(f"They are in {each}", {"unit": each}) for each in (*["years"] * infants, unit))
        yield Note(f"{start} Which unit are those in?", name, "", answers, "unit", True, True)
    else:
        yield Note(f"{start} All are read as {unit}.", name)


def _unreadable_notes(
    name: str, cells: Cells, read: ReadNumbers, reading: ColumnReading, asked: set[int]
) -> Iterator[Note]:
    unreadable = read.changes == Change.UNREADABLE
    unreadable[list(asked)] = False
    dates = np.zeros_like(unreadable)
    dates[
        [
            index
            for index in np.flatnonzero(unreadable).tolist()
            if index not in cells.keys or is_date(cells.keys[index])
        ]
    ] = True
    for among, what, advice in (
        (dates, "a date", " Excel turns an entry such as 2.5 into 2 May: retype them in the file."),
        (unreadable & ~dates, "no number", ""),
    ):
        if amount := int(cells.counts[among].sum()):
            text = f"“{name}” has {count(amount, 'cell')} with {what}, read as gaps.{advice}"
            quoted = f"The file has {quote(cells.spelt(among), 4)}."
            answers = (
                Answer("Leave them as gaps", {"drop_unreadable": True}),
                Answer("Read the column as categories", {"kind": "category"}),
            )
            # Many words among numbers usually mean something, such as "negative", and are not missing at random.
            many = not advice and 5 * amount > int(cells.counts[~cells.blank].sum())
            settled = reading.drop_unreadable
            yield Note(text, name, quoted, () if settled else answers, "unreadable", not settled, many and not settled)
