"""The terms that one column brings to the additive model: a line and hinges, or indicators."""

import math
from dataclasses import dataclass, replace

import numpy as np

from solvers.arrays import Floats
from solvers.bands.rounding import magnitude

_KNOT_SHARES = (0.2, 0.5, 0.8)
_MAX_INDICATORS = 40
_MIN_IN_CATEGORY = 3
_SKEWED = 2.0
"""A column gets a log scale if its upper tail is so many times longer than its lower one."""
_FENCE = 2.0
_CLIP = 0.01
_HIDDEN = 4
"""The limits are printed in equations, so none is among this many most extreme values."""


@dataclass(frozen=True, eq=False)
class Feature:
    """Numbers, or for a category the codes 0 to `categories` − 1. A missing value is NaN."""

    values: Floats
    categories: int = 0
    graded: bool = False
    """The categories are in order, lowest first."""
    score_gaps: bool = False
    needed: bool = False
    """It stays in the model however many columns are stronger."""


@dataclass(frozen=True)
class SplineBasis:
    """A column's terms, in this order: the line, a hinge at each knot, the indicators, and one for a missing value.

    A number x is held within `limits`. With u = log(x + `shift`), or u = x without a shift, the line is
    (u − u(fill)) / `spread`, and a hinge is max(0, u − u(knot)) / `spread`.
    """

    fill: float
    """What stands in for a missing value: the median, or the commonest category."""
    limits: tuple[float, float] | None = None
    shift: float | None = None
    spread: float = 1.0
    knots: tuple[float, ...] = ()
    indicators: tuple[int, ...] = ()
    missing_term: bool = False
    two_valued: bool = False

    @property
    def size(self) -> int:
        """The number of terms."""
        return (self.limits is not None) + len(self.knots) + len(self.indicators) + self.missing_term

    def straight(self) -> "SplineBasis":
        """The same without hinges."""
        return replace(self, knots=())

    def scaled(self, value: float) -> float:
        """u for one number."""
        return value if self.shift is None else math.log(value + self.shift)

    def write(self, values: Floats, out: Floats) -> None:
        """Fill `out`, which has one row a term and one column a value."""
        missing = np.isnan(values)
        if missing.any():
            values = np.where(missing, self.fill, values)
        if self.limits is not None:
            line, centre = out[0], self.scaled(self.fill)
            np.minimum(np.maximum(values, self.limits[0], out=line), self.limits[1], out=line)
            if self.shift is not None:
                np.log(line + self.shift, out=line)
            line -= centre
            line /= self.spread
            for row, knot in enumerate(self.knots, 1):
                np.maximum(line - (self.scaled(knot) - centre) / self.spread, 0, out=out[row])
        for row, code in enumerate(self.indicators):
            out[row] = values == code
        if self.missing_term:
            out[-1] = missing

    def terms(self, values: Floats) -> Floats:
        """One row a term and one column a value."""
        out = np.empty((self.size, len(values)))
        self.write(values, out)
        return out


def basis_for(column: Feature) -> SplineBasis:
    """Terms that suit the column's values. The outcome plays no part."""
    missing = np.isnan(column.values)
    n_missing = np.count_nonzero(missing)
    known = column.values[~missing] if n_missing else column.values
    if not len(known):
        return SplineBasis(0.0)
    missing_term = bool(column.score_gaps and n_missing >= _MIN_IN_CATEGORY)
    if column.categories and not (column.graded and column.categories > 2):
        return _indicators(np.bincount(known.astype(np.intp)).tolist(), missing_term)
    return _curve(np.sort(known), column.graded, missing_term)


def _indicators(counts: list[int], missing_term: bool) -> SplineBasis:
    present = sorted((code for code, count in enumerate(counts) if count), key=lambda code: -counts[code])
    if len(present) <= 2:
        return SplineBasis(present[0], indicators=tuple(present[1:]), missing_term=missing_term, two_valued=True)
    common = [code for code in present[:_MAX_INDICATORS] if counts[code] >= _MIN_IN_CATEGORY]
    return SplineBasis(present[0], indicators=tuple(sorted(common)), missing_term=missing_term)


def _curve(ordered: Floats, graded: bool, missing_term: bool) -> SplineBasis:
    last = len(ordered) - 1
    least = 0 if graded else min(_HIDDEN, last // 4)
    trim = 0 if graded else max(least, int(min(_CLIP * last, math.sqrt(last) / 2)))
    if ordered[trim] == ordered[last - trim]:
        trim = least
    tenth = max(trim, last // 10)
    ranks = [trim, tenth, last // 2, last - tenth, last - trim]
    low, lower, median, upper, high = ordered[ranks].tolist()
    if high - low <= 1e-12 * abs(high):
        return SplineBasis(median, missing_term=missing_term)
    inner = ordered[ordered.searchsorted(low, side="right") : ordered.searchsorted(high)]
    if not len(inner):
        return SplineBasis(median, (low, high), spread=high - low, missing_term=missing_term, two_valued=True)

    width = upper - lower or high - low
    shift = None
    if not graded and low >= 0 and (upper - median) + (high - median) > (_SKEWED + 1e-9) * (2 * median - lower - low):
        # Where zeros rule out a plain logarithm, the shift is a small value of the column's own.
        shift = 0.0 if low > 0 else _short(float(inner[len(inner) // 4]), width)
    rough = SplineBasis(median, shift=shift)
    if not graded and lower < median < upper:
        # Typing errors can be commoner than one in a hundred, so a tail also ends at a multiple of its own width.
        below, middle, above = rough.scaled(lower), rough.scaled(median), rough.scaled(upper)
        reach = _FENCE * max(above - middle, middle - below)
        ends = [max(rough.scaled(low), below - reach), min(rough.scaled(high), above + reach)]
        low, high = ends if shift is None else (max(math.exp(end) - shift, low) for end in ends)
    low, high = _short(low, width), _short(high, width)
    knots = {_short(float(inner[int(share * len(inner))]), width) for share in _KNOT_SHARES}
    return SplineBasis(
        fill=min(max(_short(median, width), low), high),
        limits=(low, high),
        shift=shift,
        spread=rough.scaled(high) - rough.scaled(low),
        knots=tuple(sorted(knot for knot in knots if low < knot < high)),
        missing_term=missing_term,
    )


def _short(value: float, width: float) -> float:
    """The value with few enough digits to print in an equation."""
    if abs(value) <= 1e-12 * width:
        return 0.0 if value <= 0 else value
    digits = 2 - magnitude(min(abs(value), width))
    # The nudge sends a half the same way in every unit.
    return round(value + 10.0 ** (-digits - 4), digits)
