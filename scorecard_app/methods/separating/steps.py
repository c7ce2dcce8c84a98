"""One column as the papers' methods weigh it: a count of steps, or indicators of categories."""

from dataclasses import dataclass, replace
from functools import cached_property

import msgspec
import numpy as np

from scorecard_app.cards.items import POINT_DECIMALS, Item, item_for, plain_number
from scorecard_app.cards.settings import Settings
from scorecard_app.methods.choices import direction_of, order_of
from scorecard_app.methods.separating.step_grids import MAX_BANDS, Grids, equal_steps, grids_for, joined
from scorecard_app.sheets.cohort import Cohort, Predictor
from scorecard_app.words import listing, number, significant
from solvers.arrays import Flags, Floats, Integers
from solvers.bands.rounding import min_band_patients
from solvers.bands.subsets import DIGITS

MAX_GROUPS = 5
"""A category with more values has its most alike joined, since each further indicator multiplies an exact search."""


@dataclass(frozen=True, eq=False)
class Steps:
    """One item as the solvers see it. A band's points are its row of `counts` times the item's weights."""

    item: Item
    """The bands or categories, without points yet."""
    counts: Floats
    """A row for each band and a last for a missing value, and a column for each weight."""
    labels: tuple[str, ...]
    levels: tuple[tuple[float, ...], ...]
    signs: tuple[int, ...]
    """1 or −1 where the user's direction fixes the sign of a weight, and otherwise 0."""
    span: tuple[float, float, float] | None = None
    """For a measured number: the range within which its first column is held, and what a missing one counts as."""

    def columns(self, cohort: Cohort) -> Floats:
        """Each patient's row of `counts`."""
        return self.counts[self.item.positions(cohort.predictor(self.item.column))]

    def scored(self, weights: Floats) -> Item:
        """The item with these weights."""
        *points, unknown = (plain_number(round(float(each), POINT_DECIMALS)) for each in self.counts @ weights)
        if self.item.categories:
            categories = dict(zip(self.item.categories, points, strict=True))
            return msgspec.structs.replace(self.item, categories=categories, unknown=unknown)
        if len(set(points)) == 1:
            return msgspec.structs.replace(self.item, cuts=(), points=(points[0],), yes_no=False, unknown=unknown)
        return msgspec.structs.replace(self.item, points=tuple(points), unknown=unknown)


def lean_of(settings: Settings) -> int:
    """1 to count steps towards higher risk, or −1 to count them towards lower, where the levels are mostly negative."""
    levels = np.array(settings.allowed_points)
    return -1 if (np.sign(levels).sum(), levels.sum()) < (0, 0) else 1


@dataclass(frozen=True, eq=False)
class ChosenColumn:
    """One chosen column, with what its points should follow and each patient's weight in that."""

    predictor: Predictor
    target: Floats
    weights: Floats
    settings: Settings

    @cached_property
    def missing(self) -> Flags:
        return np.isnan(self.predictor.values)

    @cached_property
    def known(self) -> Floats:
        return np.sort(self.predictor.values[~self.missing])

    @property
    def min_patients(self) -> int:
        return min_band_patients(len(self.target))

    @property
    def unknown_fitted(self) -> bool:
        enough = self.min_patients <= len(self.known) <= len(self.target) - self.min_patients
        return enough and self.predictor.name in self.settings.score_gaps

    @property
    def graded(self) -> bool:
        return order_of(self.predictor, self.settings) is not None

    @cached_property
    def typical(self) -> float:
        """The median, or the commonest category."""
        if self.predictor.categories is None:
            return float(self.known[(len(self.known) - 1) // 2])
        return float(np.bincount(self.known.astype(np.intp)).argmax())

    def places(self) -> Integers:
        """Each patient's category, or −1 for a missing value."""
        return np.where(self.missing, -1, self.predictor.values).astype(np.intp)

    def means(self, bands: Integers, count: int = 0) -> tuple[Floats, Floats]:
        """The mean target in each band, and its patients' weight."""
        masses = np.bincount(bands, self.weights, count).astype(np.float64) + 1e-15
        return (np.bincount(bands, self.weights * self.target, count) / masses).round(DIGITS), masses

    def grids(self) -> Grids | None:
        """A number's candidate cut-offs: the user's alone, if there are any."""
        if self.predictor.categories is not None:
            return None
        if self.predictor.name in self.settings.cuts:
            cuts = np.unique(self.settings.cuts[self.predictor.name])[None].astype(np.float64)
        else:
            cuts = equal_steps(self.known, self.min_patients, self.predictor.limits)
        if not cuts.size:
            return None
        values = np.where(self.missing, self.typical, self.predictor.values)
        grids = grids_for(cuts, values, self.target, self.weights * ~(self.missing & self.unknown_fitted))
        if way := direction_of(self.predictor, self.settings):
            return replace(grids, covariance=np.maximum(way * grids.covariance, 0))
        return grids

    def groups(self) -> Integers:
        """The group of each category and, last, of missing. Grades keep their order; others go by rising risk."""
        count, places = len(self.predictor.categories or ()), self.places()
        apart = self.unknown_fitted and not self.graded
        places[self.missing] = count if apart else self.typical
        patients = np.bincount(places, minlength=count + apart).astype(np.float64)
        means, masses = self.means(places, count + apart)
        order = np.arange(count) if self.graded else np.argsort(means, kind="stable")
        groups = np.empty(count + apart, dtype=np.intp)
        most = MAX_BANDS if self.graded else MAX_GROUPS
        groups[order] = joined(patients[order], masses[order], means[order], self.min_patients, most)
        return groups if apart else np.append(groups, groups[int(self.typical)])

    def number_steps(self, cuts: Floats) -> Steps:
        """A count of the steps between these cut-offs."""
        item = item_for(self.predictor, np.zeros(len(cuts) + 1), cuts)
        bands = np.append(np.arange(len(cuts) + 1), np.searchsorted(cuts, self.typical, side="right"))
        steps = self._ordered_steps(item, bands)
        if not len(cuts) or item.yes_no:
            return steps
        # The risk may level off or turn beyond the bands, so an open band reaches only one more step, or its median.
        if len(cuts) > 1:
            low, high = (significant(end) for end in (2 * cuts[0] - cuts[1], 2 * cuts[-1] - cuts[-2]))
        else:
            below = int(np.searchsorted(self.known, cuts[0]))
            low, high = self.known[[max(below - 1, 0) // 2, (below + len(self.known) - 1) // 2]]
        fill = self.typical
        if self.unknown_fitted:
            alike = self.known[steps.counts[np.searchsorted(cuts, self.known, side="right"), 0] == steps.counts[-1, 0]]
            fill = alike[len(alike) // 2] if len(alike) else fill
        return replace(steps, span=(float(low), float(high), float(np.clip(fill, low, high))))

    def category_steps(self, groups: Integers) -> Steps:
        """A count of grades, or an indicator for each group but that of lowest risk."""
        names = self.predictor.categories or ()
        # A grade that no patient has is still scored, like its neighbour.
        present = np.arange(len(names)) if self.graded else np.unique(self.known).astype(np.intp)
        item = item_for(self.predictor, np.zeros(len(names)))
        item = msgspec.structs.replace(item, categories={names[index]: 0 for index in present})
        groups = groups[[*present, -1]]
        if self.graded:
            return self._ordered_steps(item, groups)
        scored = np.arange(1, groups.max() + 1) if lean_of(self.settings) > 0 else np.arange(groups.max())[::-1]
        counts = (groups[:, None] == scored).astype(np.float64)
        wordings = [*item.categories, *["not known"] * self.unknown_fitted]
        labels = [
            f"{item.name}: {listing((name for name, has in zip(wordings, column, strict=False) if has), 'or')}"
            for column in counts.T
        ]
        return self._steps(item, counts, labels, needed=len(labels) - 1)

    def _ordered_steps(self, item: Item, bands: Integers) -> Steps:
        """One weight for ordered bands, and another for a missing value if the user lets that earn points."""
        lean, top = lean_of(self.settings), int(bands.max())
        places = np.where(self.missing & self.unknown_fitted, top + 1, bands[item.positions(self.predictor)])
        means, masses = self.means(places, top + 2)
        centred = np.arange(top + 1) - np.average(np.arange(top + 1), weights=masses[:-1])
        fixed = direction_of(self.predictor, self.settings)
        rising = (fixed or (1 if round(float(centred @ (masses * means)[:-1]), DIGITS) >= 0 else -1)) * lean > 0
        counts = (bands if rising else top - bands)[:, None].astype(np.float64)
        labels = [_step_label(item, counts[:-1, 0], rising)] if top else []
        counts = counts[:, : len(labels)]
        if self.unknown_fitted:
            # Missing starts from the furthest band that it equals or passes, so its own weight needs no other sign.
            passed = int((lean * means[:-1] <= lean * means[-1]).sum())
            counts[-1] = max(passed - 1, 0)
            counts = np.column_stack([counts, (np.arange(len(counts)) == len(counts) - 1) == bool(passed)])
            labels.append(f"{item.name}: {'not known' if passed else 'known'}")
        return self._steps(item, counts, labels, needed=0, sign=lean * bool(fixed and top))

    def _steps(self, item: Item, counts: Floats, labels: list[str], needed: int, sign: int = 0) -> Steps:
        """`sign` is that of the first weight, if fixed. A required item's weight number `needed` cannot be zero."""
        signs = tuple(sign * (index == 0) for index in range(len(labels)))
        required = item.column in self.settings.require
        # Columns are counted the way that the risk runs. Left free, the count of errors can be lowered by chance with
        # a weight against that, and the card would then call a risk factor protective.
        lean = 0 if self.settings.as_published else lean_of(self.settings)
        levels = tuple(
            tuple(
                each
                for each in self.settings.allowed_points
                if each * (way or lean) >= 0 and (each or not (required and index == needed))
            )
            for index, way in enumerate(signs)
        )
        return Steps(
            msgspec.structs.replace(item, unknown_fitted=self.unknown_fitted), counts, tuple(labels), levels, signs
        )


def _step_label(item: Item, counts: Floats, rising: bool) -> str:
    """Such as "Age: each 10 years more", or "Smoker: yes"."""
    if counts.max() == 1:
        wordings = item.categories or [band.wording for band in item.bands()]
        return f"{item.name}: {listing((name for name, has in zip(wordings, counts, strict=True) if has), 'or')}"
    widths = {significant(width, 9) for width in np.diff(item.cuts)}
    if len(widths) != 1:
        return f"{item.name}: each {'grade' if item.categories else 'band'} {'higher' if rising else 'lower'}"
    unit = "" if item.unit in item.name else f" {item.unit}"
    return f"{item.name}: each {number(widths.pop())}{unit} {'more' if rising else 'less'}"
