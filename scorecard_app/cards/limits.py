"""Which numbers an item scores without asking. Every interface and export applies this one rule."""

import math
from dataclasses import dataclass

import numpy as np

from scorecard_app.cards.items import Item
from scorecard_app.sheets.cells.measurements import Measurement, measurement_of
from scorecard_app.words import number, significant
from solvers.arrays import Flags, Floats

_CODES = (99, 999, 9999, 99999, -9, -99, -999, -9999)


@dataclass(frozen=True)
class Conversion:
    """A value in `unit`, times `scale` and plus `offset`, is in the item's unit."""

    unit: str
    scale: float
    offset: float = 0.0

    def apply(self, values: Floats) -> Floats:
        """The converted values, rounded so that 100.4 °F is exactly 38 °C."""
        return np.round(values * self.scale + self.offset, 6)


@dataclass(frozen=True)
class Limits:
    """A number under `low`, over `high` or among `codes` counts as not known until it is confirmed or converted."""

    low: float = -math.inf
    high: float = math.inf
    codes: tuple[float, ...] = ()
    """Numbers such as 999, which a patient could have, but which more often stand for not known."""
    conversions: tuple[Conversion, ...] = ()
    """The other units that this measurement is often typed in."""

    def doubts(self, values: Floats) -> Flags:
        """Which values are held back."""
        held: Flags = (values < self.low) | (values > self.high)
        return held | np.isin(values, self.codes) if self.codes else held

    def describe(self) -> str:
        """Such as "13 to 47" or "0 or more"."""
        if math.isinf(self.low) and math.isinf(self.high):
            return "any number but a missing code"
        if math.isinf(self.low) or math.isinf(self.high):
            return f"{number(self.high)} or less" if math.isinf(self.low) else f"{number(self.low)} or more"
        return f"{number(self.low)} to {number(self.high)}"


def middle_of(part: Item) -> float | None:
    """The median of the original values. A card that lacks it has the middle of its usual range, on a log scale."""
    if part.median is None and part.usual and part.usual[1] > 0:
        return math.sqrt(max(part.usual[0], part.usual[1] / 50) * part.usual[1])
    return part.median


def measured(part: Item) -> tuple[Measurement, str] | None:
    """The common measurement that the item is, if any, and its unit: the stated one, or the one that its values fit."""
    middle = middle_of(part)
    if middle is None and part.cuts and not part.unit:
        middle = part.cuts[len(part.cuts) // 2]
    names = filter(None, (part.column, part.reading.label, part.label))
    return next(filter(None, (measurement_of(name, part.unit, middle) for name in names)), None)


def unit_of(part: Item) -> str:
    """The item's unit: the stated one, or the one in which its values fit a common measurement."""
    return part.unit or (found[1] if part.points and not part.yes_no and (found := measured(part)) else "")


def limits_of(part: Item) -> Limits:
    """The variable's possible range, or else that of a common measurement, or else a wide one around the usual."""
    if not part.points or part.yes_no:
        return Limits()
    (low, high), conversions = _around_usual(part), []
    reading, inner = part.reading, [*part.cuts, *(part.usual or ())]
    if len(reading.levels) == 2:
        low, high = reading.levels
    elif (found := measured(part)) and (line := found[0].line(found[0].unit, found[1])):
        known, unit = found
        ends = [significant(end * line[0] + line[1], 3) for end in (known.low, known.high)]
        # Patients who lie outside it show that the name has misled.
        if all(ends[0] <= each <= ends[1] for each in inner):
            low, high = ends
            lines = {other: known.line(other, unit) for other in (known.unit, *known.others)}
            conversions = [Conversion(other, *each) for other, each in lines.items() if each and each != (1, 0)]
    low = min([low, *part.cuts]) if reading.minimum is None else reading.minimum
    high = max([high, *part.cuts]) if reading.maximum is None else reading.maximum
    least, most = min(inner, default=0), max(inner, default=0)
    reach = most - least if part.usual else 9 * max(most, -least)
    codes = [code for code in _CODES if low <= code <= high and not least - reach <= code <= most + reach]
    return Limits(
        low, high, tuple(code for code in codes if abs(code) > 99 or (inner and most < 20)), tuple(conversions)
    )


def _around_usual(part: Item) -> tuple[float, float]:
    """A skewed quantity has real values many times its usual top, so the range widens on a log scale too."""
    if part.usual is None or part.usual[0] == part.usual[1]:
        return -math.inf, math.inf
    first, last = part.usual
    low, high = first - (last - first), last + (last - first)
    if first >= 0:
        low = max(low, first / 3) if first > last / 50 else 0
        high = max(high, last * math.sqrt(last / max(first, last / 25)))
    least, most = part.extent or part.usual
    return min(_outwards(low, last - first, -1), least), max(_outwards(high, last - first, 1), most)


def _outwards(value: float, width: float, side: int) -> float:
    step = 10.0 ** (math.floor(math.log10(min(abs(value) or width, width))) - 1)
    return significant(side * math.ceil(side * value / step) * step) + 0.0
