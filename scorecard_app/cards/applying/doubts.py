"""What is amiss in a new table's column. Other rows may raise a question here, but never change a patient's total."""

import math
from collections.abc import Iterator

import numpy as np

from scorecard_app.cards.items import Item
from scorecard_app.cards.limits import Conversion, Limits, middle_of, unit_of
from scorecard_app.sheets.cells.spellings import key_of, name_key, text_of, yes_or_no
from scorecard_app.sheets.cells.units import unit_key
from scorecard_app.sheets.columns.numbers import numbers_among
from scorecard_app.sheets.columns.ranges import range_order
from scorecard_app.sheets.decisions import ColumnReading
from scorecard_app.sheets.new_sheet import Found, NewColumn
from scorecard_app.sheets.notes import Answer, Note, quote
from scorecard_app.words import count, listing, number, significant
from solvers.arrays import Flags, Floats

_CODES = (*(sign * nines for sign in (1, -1) for nines in (9, 99, 999, 9999, 99999)), -1, 0)
_MAX_ANSWERS = 4


def coding_question(part: Item, found: Found, column: NewColumn) -> Iterator[Note]:
    """With 1 for no and 2 for yes, the 2 is only unreadable, but the 1 would be scored as yes."""
    if not meanings_of(part):
        return
    if column.own.merged:
        yield from _left_over(found, column)
        return
    if part.categories and not found.unreadable.any():
        return
    name, values, typed = found.predictor.name, found.predictor.values, found.typed
    expected = np.arange(len(part.categories)) if part.categories else np.array(part.reading.levels or (0, 1))
    scored = np.isin(values, expected) & ~found.filled
    foreign = (found.unreadable | ~np.isnan(values)) & ~scored & ~found.filled & ~np.isnan(typed)
    # A code that the card has a label for is its own, even if no patient behind the card had it.
    labelled = numbers_among(part.reading.value_labels)
    if not foreign.any() or (np.isin(typed[foreign], labelled).all() and np.isin(expected, values[scored]).all()):
        return
    codes, strays = np.unique(typed[scored & ~np.isnan(typed)]), np.unique(typed[foreign])
    beside = foreign & (np.isin(typed, codes + 1) | np.isin(typed, codes - 1))
    shifted = beside.any() and (10 * beside.sum() > scored.sum() or not np.isin(expected, values[scored]).all())
    ranges = range_order(part.categories)
    # Numbers are placed in the card's ranges unasked, unless they look like the numbers of those ranges.
    numbered = bool(ranges) and np.isin(strays, range(len(ranges) + 1)).all() and not len(codes)
    if not (numbered if ranges else shifted):
        return
    present, meanings = [text_of(each) for each in np.union1d(codes, strays).tolist()], meanings_of(part)
    answers = [Answer("They are the measurements" if ranges else "They mean what the card's do", use=True)]
    if len(present) == len(meanings) and (len(meanings) == 2 or ranges):
        for order in (meanings, meanings[::-1])[: 1 + (len(meanings) == 2)][::-1]:
            pairs = dict(zip(present, order, strict=True))
            answers.insert(0, Answer(", ".join(f"{old} is {new}" for old, new in pairs.items()), {"merged": pairs}))
    text = f"“{name}” seems to be coded otherwise than on the card, which has {quote(meanings)}."
    yield Note(text, name, f"The file has {quote(present)}.", tuple(answers), "recode", asks=True, blocks=True)


def _left_over(found: Found, column: NewColumn) -> Iterator[Note]:
    """To say only that 2 is yes would leave 1 as yes too."""
    typed, values = column.cells.numbers[column.cells.codes], found.predictor.values
    listed = np.isin(typed, numbers_among(column.own.merged))
    if (clashing := ~listed & ~np.isnan(typed) & np.isin(values, values[listed])).any():
        text = f"“{column.name}” has codes whose meaning is not stated, and which would score as those that are."
        quoted = f"They are {quote(map(text_of, np.unique(typed[clashing]).tolist()))}."
        yield Note(text, column.name, quoted, decision="recode", asks=True, blocks=True)


def meanings_of(part: Item) -> list[str]:
    """The values of a category or of a two-valued number, in the order in which codes usually run."""
    if not part.categories:
        return (
            ["No", "Yes"]
            if part.yes_no
            else [text_of(each) for each in part.reading.levels if len(part.reading.levels) == 2]
        )
    return list(range_order(part.categories) or sorted(part.categories, key=lambda each: yes_or_no(key_of(each)) or 0))


def unit_question(part: Item, limits: Limits, found: Found, held: Flags, own: ColumnReading) -> Iterator[Note]:
    """A column in another unit also has values that look right, so none of them is scored until it is settled."""
    name, unit = found.predictor.name, unit_of(part)
    if found.unconverted and unit:
        text = f"“{name}” is in a different unit ({found.unconverted}) than the card ({unit}), and needs a factor."
        answers = [Answer(f"The numbers are in {unit}", {"unit": unit})]
        yield Note(text, name, "", tuple(answers), "new_unit", asks=True, blocks=True)
        return
    if meanings_of(part):
        return
    settled = set(map(unit_key, (*own.factors, *part.reading.factors)))
    if not unit and len({unit_key(each) for each in found.units} - settled) > 1:
        text = f"“{name}” has values in {listing(found.units)}, and the card states none. Put them all in its unit."
        yield Note(text, name, asks=True, blocks=True)
        return
    values = found.predictor.values
    # An even sample tells as much about the whole column.
    step = 1 + len(values) // 20_000
    values, held = values[::step], held[::step]
    known = ~np.isnan(values) & ~(held & np.isin(values, _CODES))
    values, n_held = values[known], int(np.count_nonzero(held & known))
    if len(values) < 3:
        return
    middle = float(np.median(values))
    likely = [each for each in limits.conversions if _fits_better(part, limits, middle, each)]
    low, high = part.usual if part.usual and part.usual[0] < part.usual[1] else (-math.inf, math.inf)
    # The ends of the usual range are rounded to two digits.
    outside = max(np.mean(values < low - abs(low) / 20), np.mean(values > high + abs(high) / 20))
    shifted = (
        (outside > 0.5 or bool(likely))
        if len(values) >= 10
        else outside == 1 and (n_held > 0 or not low - abs(low) / 2 <= middle <= high + abs(high))
    )
    if (
        shifted
        or _other_scale(part.median or 0, middle, values)
        or (n_held >= 3 and 5 * n_held > len(values) and not own.real)
    ):
        usual = f"about {number(low)} to {number(high)}" if math.isfinite(low) else limits.describe()
        text = f"“{name}” may be in another unit: the card was made on values from {f'{usual} {unit}'.rstrip()}."
        quoted = f"Here they run from {_span(values)}."
        answers = (
            [] if found.converted else [Answer(f"They are in {each.unit}", {"unit": each.unit}) for each in likely]
        )
        answers.append(Answer("The unit is right", {"unit": unit}))
        yield Note(text, name, quoted, tuple(answers), "new_unit", asks=True, blocks=True)


def _other_scale(own: float, middle: float, values: Floats) -> bool:
    """A skewed measurement can be ten times off and still lie within its usual range, but its median gives it away."""
    if len(values) < 30 or min(own, middle) <= 0 or 1 / 5 < middle / own < 5:
        return False
    return bool(max(np.mean(values < own), np.mean(values > own)) > 0.85)


def _fits_better(part: Item, limits: Limits, middle: float, conversion: Conversion) -> bool:
    """Whether the conversion takes the middle of the new values most of the way to the card's own."""
    own, converted = middle_of(part) or 0, conversion.apply(np.array(middle)).item()
    if not own:
        return limits.low <= converted <= limits.high and not limits.low <= middle <= limits.high
    if min(own, middle, converted) <= 0 or abs(math.log(converted / middle)) < math.log(1.5):
        return False
    return 3 * abs(math.log(converted / own)) < abs(math.log(middle / own))


def _span(values: Floats) -> str:
    return " to ".join(number(significant(each, 3)) for each in (values.min(), values.max()))


def findings(
    part: Item, limits: Limits, found: Found, held: Flags, undecided: Flags, own: ColumnReading
) -> Iterator[Note]:
    """Every cell that was converted or is not scored, counted."""
    name, values, unit = found.predictor.name, found.predictor.values, unit_of(part)
    if name_key(name) != name_key(part.column):
        yield Note(f"The card's “{part.column}” was taken from “{name}”.", name)
    if unreadable := int(found.unreadable.sum()):
        fault = "a category that the card does not have" if part.categories else "no readable number"
        text = f"“{name}” has {count(unreadable, 'cell')} with {fault}, scored as not known."
        yield Note(text, name, f"The file has {quote(found.examples)}.", asks=True)
    missing = int(np.isnan(values).sum())
    if part.yes_no and (odd := int(np.count_nonzero(part.positions(found.predictor) < 0)) - missing):
        text = f"“{name}” has {count(odd, 'number')} other than 0 for no and 1 for yes, scored as not known."
        yield Note(text, name, asks=True)
    if held.any():
        text = (
            f"“{name}” has {count(int(held.sum()), 'value')} that may be impossible, a code or in another unit, scored "
            f"as not known. The card takes {limits.describe()}{f' ({unit})' * bool(unit)}."
        )
        typed = tuple(map(text_of, np.unique(values[held])[: _MAX_ANSWERS + 1].tolist()))
        answers = [Answer(f"{each} is right", {"real": (*own.real, each)}) for each in typed]
        answers = answers if len(typed) <= _MAX_ANSWERS else [Answer("They are all right", use=True)]
        yield Note(text, name, f"The file has {quote(typed, _MAX_ANSWERS)}.", tuple(answers), "confirm", asks=True)
    if undecided.any():
        text = f"“{name}” has {count(int(undecided.sum()), 'result')} beyond a laboratory's limit"
        yield Note(f"{text} that could lie on either side of a cut-off, scored as not known.", name, asks=True)
    if empty := missing - unreadable:
        text = f"“{name}” is not known for {count(empty, 'patient')}, and scored as {number(part.unknown)}."
        yield Note(text, name, asks=empty == len(values) > 1)
    if found.converted:
        yield Note(
            f"“{name}” has {count(found.converted, 'cell')} converted to {unit or 'the unit of the card'}.", name
        )
    if stated := [] if unit else list(dict.fromkeys(filter(None, (*found.units, found.unconverted)))):
        text = f"“{name}” has values in {listing(stated)}, and the card states no unit. They were scored as typed."
        yield Note(f"{text} Check that the card's cut-offs are in the same unit.", name, asks=True)
