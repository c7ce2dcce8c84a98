"""The ways in which one item could be printed: points for its cells that keep every rule of a card.

For each number of cut-offs, dynamic programming finds the bands that lie nearest to the item's curve. Their means
are then rounded to the levels at several scales. Neither step can add a turn to the curve.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from solvers.arrays import Floats, Integers
from solvers.bands.bins import Bins
from solvers.bands.shapes import rising, turning_once
from solvers.bands.subsets import DIGITS

_MAX_TOPS = 16


@dataclass(frozen=True, eq=False)
class Rules:
    """What every item must respect. `heights` are the allowed points above the lowest-risk band's, from 0 up."""

    heights: Floats
    max_cuts: int
    min_patients: int
    awkward_price: float = 0.06
    """The share of a curve's variance that is given up to have the roundest cut-off in place of the least round."""

    @cached_property
    def middles(self) -> Floats:
        """Where rounding passes from one height to the next. A half goes up, whatever the arithmetic noise."""
        return (self.heights[1:] + self.heights[:-1]) / 2 * (1 - 1e-9)

    @cached_property
    def tops(self) -> Floats:
        """Unrounded heights to try for an item's highest band: at each level, and a little to either side."""
        heights = self.heights
        if len(heights) > _MAX_TOPS:
            return heights[np.unique(np.geomspace(1, len(heights) - 1, 3 * _MAX_TOPS).round().astype(np.intp))]
        aside = 0.35 * np.diff(heights)
        return np.concatenate([heights[1:], heights[1:] - aside, heights[1:] + aside, heights[-1:] * 1.35])


def menu(bins: Bins, direction: int, target: Floats, weights: Floats, rules: Rules) -> Floats:
    """Tables of heights, one a row, that follow the target curve at different scales and in different detail."""
    known = len(bins.counts)
    if bins.size == 2 and not bins.missing_cell:
        return _yes_or_no(bins, direction, target, rules)
    order = np.arange(known) if bins.ordered else np.argsort(target[:known].round(DIGITS), kind="stable")
    curve, sizes = target[order], weights[order]
    if bins.ordered:
        curve = direction * rising(direction * curve, sizes) if direction else turning_once(curve, sizes)
    means = _band_means(curve, sizes, bins.counts[order], bins.awkward, rules)
    shapes = np.empty((len(means), bins.size))
    shapes[:, order], shapes[:, known:] = means, target[known:]
    shapes -= shapes.min(axis=1, keepdims=True)
    ranges = shapes.max(axis=1)
    shapes = shapes[ranges > 1e-9] / ranges[ranges > 1e-9, None]
    places = rules.middles.searchsorted(shapes[:, None] * rules.tops[:, None])
    return np.asarray(rules.heights[places]).reshape(-1, bins.size)


def distinct(tables: Floats) -> Floats:
    """Each table once, in the order of first appearance."""
    rows = np.ascontiguousarray(tables).view(f"V{8 * tables.shape[1]}").ravel().tolist()
    return np.frombuffer(b"".join(dict.fromkeys(rows))).reshape(-1, tables.shape[1])


def moved_cuts(bins: Bins, table: Floats, min_patients: int) -> Floats:
    """The table, and every table that differs from it in the place of one cut-off."""
    tables = [table]
    if bins.ordered:
        known, below = len(bins.counts), [0, *bins.counts.cumsum().tolist()]
        edges = [0, *(np.flatnonzero(table[1:known] != table[: known - 1]) + 1).tolist(), known]
        for (start, cut), (_, end) in pairwise(pairwise(edges)):
            for place in range(max(start + 1, cut - 3), min(end, cut + 4)):
                if place != cut and below[start] + min_patients <= below[place] <= below[end] - min_patients:
                    moved = table.copy()
                    moved[start:place], moved[place:end] = table[start], table[end - 1]
                    tables.append(moved)
    return np.array(tables)


def single_cuts(bins: Bins, direction: int, rules: Rules) -> Floats:
    """Every table with one cut-off and the fewest points, for an item that must score whatever its curve says."""
    known = len(bins.counts)
    ranks = np.arange(known) if bins.ordered else np.argsort(np.argsort(bins.counts, kind="stable"))
    above = ranks >= np.arange(1, known)[:, None]
    smaller = np.minimum(above @ bins.counts, ~above @ bins.counts)
    # A resample may have fewer patients on one side than the whole cohort had.
    above = above[
        smaller >= (rules.min_patients if bins.missing_cell else np.clip(smaller.max(initial=0), 1, rules.min_patients))
    ]
    tables = np.zeros((len(above) * (1 if direction else 2), bins.size))
    tables[:, :known] = {1: above, -1: ~above, 0: np.vstack([above, ~above])}[direction] * rules.heights[1]
    if not bins.missing_cell:
        return tables
    missing = np.arange(bins.size) == known
    return np.vstack([tables, missing * rules.heights[1], ~missing * rules.heights[1]])


def _yes_or_no(bins: Bins, direction: int, target: Floats, rules: Rules) -> Floats:
    rise = target[1] - target[0]
    if bins.counts.min() < rules.min_patients or rise * direction < 0 or abs(rise) <= 1e-9:
        return np.empty((0, 2))
    heights = rules.heights[1:] if len(rules.heights) <= _MAX_TOPS else rules.tops
    tables = np.zeros((len(heights), 2))
    tables[:, int(rise > 0)] = heights
    return tables


def _band_means(curve: Floats, weights: Floats, counts: Integers, awkward: Floats, rules: Rules) -> Floats:
    """The nearest step function to the curve with 0, 1, 2 … cut-offs, one a row, as far as there is one."""
    cells = len(curve)
    curve = curve - (mean := curve @ weights / weights.sum())
    running = np.zeros((3, cells + 1))
    np.cumsum([weights, weights * curve, counts], axis=1, out=running[:, 1:])
    # Entry [end, start] of each of these is about the band of the cells from start to just before end.
    weight, total, patients = running[:, :, None] - running[:, None, :]
    means = total / np.where(weight > 0, weight, np.inf)
    gains = np.where(patients >= rules.min_patients, means * total / max(weights @ curve**2, 1e-18), -np.inf)
    gains[:, :cells] -= rules.awkward_price * awkward
    best, starts, rows = gains[:, 0], [], [np.zeros(cells)]
    for _ in range(min(rules.max_cuts, cells - 1)):
        options = (gains + best).round(DIGITS)
        best = options.max(axis=1)
        if best[-1] == -np.inf:
            break
        starts.append(options.argmax(axis=1).tolist())
        row, end = np.empty(cells), cells
        for start in reversed(starts):
            row[start[end] : end] = means[end, start[end]]
            end = start[end]
        row[:end] = means[end, 0]
        rows.append(row)
    return np.asarray(np.array(rows) + mean)
