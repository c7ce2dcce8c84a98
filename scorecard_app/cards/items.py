"""One line of a card: a column, its bands and their points."""

import math
import sys
from collections.abc import Callable, Iterable
from itertools import pairwise

import numpy as np
from msgspec import Struct

from scorecard_app.sheets.cohort import Predictor
from scorecard_app.sheets.decisions import ColumnReading
from scorecard_app.words import listing, number, significant
from solvers.arrays import Flags, Floats, Integers

POINT_DECIMALS = 6
"""Points have at most this many decimals, so that rounding a sum to them makes it exact."""
MAX_TOTALS = 20_000
_YES_NO = (("0", "No"), ("1", "Yes"))


class Band(Struct, frozen=True):
    """A printed choice: its wording and its points."""

    wording: str
    points: float


class Item(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A number with `cuts` and `points`, a category with `categories`, or the highest of the items in `either`."""

    column: str
    cuts: tuple[float, ...] = ()
    points: tuple[float, ...] = ()
    over: tuple[float, ...] = ()
    """The cuts at which an equal value belongs to the band below. At the others it belongs to the band above."""
    categories: dict[str, float] = {}
    either: "tuple[Item, ...]" = ()
    unknown: float
    """The points for a value that is not known. In an `either` item each part has its own, and this is unused."""
    unknown_fitted: bool = False
    """Whether `unknown` was fitted to the outcomes of the patients who lack the value."""
    label: str = ""
    wording: tuple[str, ...] = ()
    """The user's words for each band or category. An empty one is worded by the program."""
    unit: str = ""
    whole: bool = False
    """The column held whole numbers, so bands read "4 to 9". A value between two bands belongs to the lower."""
    yes_no: bool = False
    """The column holds 0 for no and 1 for yes. Any other number is not known."""
    usual: tuple[float, float] | None = None
    """A rounded range that held nearly all the original values, to notice another unit later."""
    median: float | None = None
    extent: tuple[float, float] | None = None
    """Their median, rounded, and a range that held them all, widened to one digit so that it is no patient's value."""
    reading: ColumnReading = ColumnReading()
    fitted: bool = False
    """A build chose it from some patients' outcomes, so those patients cannot validate a card that locks it."""

    def __post_init__(self) -> None:
        if problem := self._problem():
            raise ValueError(f"The item “{self.name}” {problem}.")

    def _problem(self) -> str:
        points = (*self.points, *self.categories.values(), self.unknown)
        if sum(map(bool, (self.points, self.categories, self.either))) != 1:
            return "needs points for bands, or for categories, or several parts, and only one of these"
        if (self.points or self.cuts) and len(self.points) != len(self.cuts) + 1:
            return "needs one more band of points than it has cut-offs"
        if not all(math.isfinite(value) for value in (*self.cuts, *points)):
            return "has a cut-off or points that are not a finite number"
        if any(round(value, POINT_DECIMALS) != value for value in points):
            return f"has points with more than {POINT_DECIMALS} decimals"
        if any(low >= high for low, high in pairwise(self.cuts)):
            return "needs its cut-offs in rising order, each once"
        if not set(self.over) <= set(self.cuts):
            return "is marked “over” at a value that is not one of its cut-offs"
        if self.yes_no and (self.cuts != (1,) or self.over):
            return "is a yes/no item, so its only cut-off is 1"
        if self.wording and len(self.wording) != len(self.band_points):
            return "needs its own wording for every band, or for none"
        if self.wording and len(set(self.band_names())) < len(self.band_points):
            return "has two bands with the same wording"
        if any(part.either for part in self.either):
            return "has a part with parts of its own"
        return ""

    @property
    def name(self) -> str:
        """What the card calls this item."""
        return self.label or self.reading.label or self.column

    @property
    def parts(self) -> "tuple[Item, ...]":
        """The one-column items whose highest points count: this item alone, unless it is an `either`."""
        return self.either or (self,)

    @property
    def band_points(self) -> tuple[float, ...]:
        """The points of each band or category of a one-column item, in order."""
        return self.points or tuple(self.categories.values())

    @property
    def category_points(self) -> dict[str, float]:
        """The points of each category, and of each value that the user merged into one."""
        merged = {old: self.categories[new] for old, new in self.reading.merged.items() if new in self.categories}
        return {**self.categories, **{old: points for old, points in merged.items() if old not in self.categories}}

    @property
    def missing_codes(self) -> list[float]:
        """The numbers, such as 999, that stand for not known."""
        from scorecard_app.sheets.columns.numbers import numbers_among

        return numbers_among(self.reading.missing)

    @property
    def printed_categories(self) -> dict[str, float]:
        """`category_points` under their printed names, in the variable's order if it has one."""
        names = dict(zip(self.categories, self.band_names(), strict=False))
        ranks = {name: rank for rank, name in enumerate(self.reading.order)}
        ordered = sorted(self.category_points.items(), key=lambda each: ranks.get(each[0], len(ranks)))
        return {names.get(name, name): points for name, points in ordered}

    @property
    def measured(self) -> bool:
        """Whether a one-column item has cut-offs on a scale, and not categories or a yes and a no."""
        return not self.categories and not self.yes_no

    @property
    def counts_whole(self) -> bool:
        """Whether the bands are worded as ranges of whole numbers."""
        return self.whole and bool(self.cuts) and not self.over and all(cut == int(cut) for cut in self.cuts)

    def possible_points(self) -> set[float]:
        """Every number of points that this item can give."""
        options = [{*part.band_points, part.unknown} for part in self.parts]
        floor = max(min(each) for each in options)
        return {points for each in options for points in each if points >= floor}

    def bands(self) -> tuple[Band, ...]:
        """The choices of a one-column item as printed. Categories with equal points share a band."""
        if self.categories:
            names: dict[float, list[str]] = {}
            for category, points in self.printed_categories.items():
                names.setdefault(points, []).append(category)
            return tuple(Band(listing(names[points], "or"), points) for points in sorted(names))
        return tuple(map(Band, self.band_names(), self.points))

    def band_names(self, *, own: bool = True) -> list[str]:
        """The words for each of `band_points`. Without `own`, those of the program alone."""
        if self.categories or self.yes_no:
            names = list(self.categories) or [self.reading.value_labels.get(*each) for each in _YES_NO]
        else:
            words = self._whole_wording if self.counts_whole else self._wording
            names = [words(*pair) for pair in pairwise((None, *self.cuts, None))]
        return [mine or name for mine, name in zip(self.wording, names, strict=True)] if own and self.wording else names

    def _whole_wording(self, low: float | None, high: float | None) -> str:
        def named(value: float) -> str:
            label = self.reading.value_labels.get(number(value).replace("−", "-"))
            return f"{number(value)} ({label})" if label else number(value)

        levels = self.reading.levels
        inside = [each for each in levels if (low is None or each >= low) and (high is None or each < high)]
        if len(levels) == 2 and len(inside) == 1:
            return named(inside[0])
        if high is None:
            return f"{named(low or 0)} or more"
        if low is None:
            # The lowest band has a first value only where the values plainly start there, as counts and scales do.
            starts_at_zero = self.usual and self.extent and self.usual[0] == self.extent[0] == 0
            low = inside[0] if inside and inside[0] in (0, 1) else 0 if starts_at_zero and high > 0 else None
        last = inside[-1] if inside else high - 1
        if low is None:
            return f"{named(last)} or less" if inside else f"under {number(high)}"
        return named(low) if low == last else f"{named(low)} to {named(last)}"

    def _wording(self, low: float | None, high: float | None) -> str:
        if low is None:
            if high is None:
                return "any value"
            return f"{number(high)} or less" if high in self.over else f"under {number(high)}"
        if high is None:
            return f"over {number(low)}" if low in self.over else f"{number(low)} or more"
        start = f"over {number(low)}" if low in self.over else number(low)
        return f"{start} up to {number(high)}" if high in self.over else f"{start} to under {number(high)}"

    def positions(self, predictor: Predictor) -> Integers:
        """Each patient's place in `band_points`, or −1 where the value is not known."""
        values = predictor.values
        if self.categories:
            place = {category: index for index, category in enumerate(self.categories)}
            places = np.array([*(place.get(each, -1) for each in predictor.categories or ()), -1], dtype=np.intp)
            return places[np.where(np.isnan(values), -1, values).astype(np.intp)]
        positions = np.zeros(len(values), dtype=np.intp)
        for cut in self.cuts:
            positions += values > cut if cut in self.over else values >= cut
        positions[(values != 0) & (values != 1) if self.yes_no else ~np.isfinite(values)] = -1
        return positions

    def score(self, read: "Callable[[Item], Predictor]") -> tuple[Floats, Flags]:
        """Each patient's points, and whether a value was not known. `read` gives the column of a one-column item."""
        positions = [part.positions(read(part)) for part in self.parts]
        points = [
            np.array([*part.band_points, part.unknown], dtype=np.float64)[places]
            for part, places in zip(self.parts, positions, strict=True)
        ]
        return np.max(points, axis=0), np.min(positions, axis=0) < 0


def add_up(items: Iterable[Item], read: Callable[[Item], Predictor], patients: int) -> tuple[Floats, Integers]:
    """Each patient's exact total, and the number of items that were not known."""
    totals, unknown = np.zeros(patients), np.zeros(patients, dtype=np.intp)
    for item in items:
        points, missing = item.score(read)
        totals += points
        unknown += missing
    return np.round(totals, POINT_DECIMALS) + 0.0, unknown


def possible_totals(items: Iterable[Item]) -> Floats:
    """Every total that the items can give, in rising order. Past `MAX_TOTALS`, an even selection with both ends."""
    totals: Floats = np.zeros(1)
    for item in items:
        sums: Floats = np.add.outer(totals, list(item.possible_points()))
        totals = np.unique(np.round(sums, POINT_DECIMALS)) + 0.0
        if len(totals) > MAX_TOTALS:
            totals = totals[np.linspace(0, len(totals) - 1, MAX_TOTALS).astype(np.intp)]
    return totals


def item_for(
    predictor: Predictor,
    points: Iterable[float],
    cuts: Iterable[float] = (),
    *,
    unknown: float | None = None,
) -> Item:
    """The item that gives these points to a predictor's bands, or to its categories in their order.

    Unless `unknown` is given, a missing value scores as the median's band or the commonest category. A category
    that none of these patients has is left off, and so scores as not known.
    """
    scores = tuple(plain_number(each) for each in points)
    known = predictor.values[~np.isnan(predictor.values)]
    edges = tuple(plain_number(each) for each in cuts)
    categories: dict[str, float] = {}
    usual = middle = extent = None
    if predictor.categories is None:
        # Neither end of the usual range is among the four most extreme values, which could identify a patient.
        last = len(known) - 1
        tail = min(max(len(known) // 200, 4), last // 2)
        places = [0, tail, last // 2, last - tail, last]
        least, low, median, high, most = np.partition(known, places)[places].tolist() if len(known) else [0.0] * 5
        typical = scores[int(np.searchsorted(edges, median, side="right"))]
        usual, middle = (significant(low, 2), significant(high, 2)), significant(median, 2)
        extent = (-_just_above(-least) + 0.0, _just_above(most))
    else:
        counts = np.bincount(known.astype(np.intp), minlength=len(scores))
        categories = {name: scores[index] for index, name in enumerate(predictor.categories) if counts[index]}
        # Of equally common categories the riskier is the safer guess, and does not depend on their order.
        typical = max(zip(counts, scores, strict=True))[1]
    return Item(
        column=predictor.name,
        cuts=edges,
        points=() if categories else scores,
        categories=categories,
        unknown=typical if unknown is None else plain_number(unknown),
        unknown_fitted=unknown is not None,
        unit=predictor.unit,
        yes_no=predictor.yes_no and edges == (1,),
        whole=not categories and not predictor.yes_no and bool((known == known.round()).all()),
        usual=usual,
        median=middle,
        extent=extent,
        reading=predictor.reading,
    )


def _just_above(value: float) -> float:
    """The next number with one significant digit."""
    digit, power = f"{value:.12e}".split("e")
    return min(float(f"{math.floor(float(digit)) + 1}e{power}"), sys.float_info.max) if value else 0.0


def plain_number(value: float) -> float:
    """A Python number, whole where it can be, so that a card file reads 65 and not 65.0."""
    return int(value) if float(value).is_integer() and abs(value) < 2**53 else float(value)
