"""The checklist whose count of ticks best ranks the patients, judged by a smooth model's risks.

    maximise  ((the count's expected AUC − ½) / (the smooth model's − ½))² − prices    over lists of ticks

With equal points the cut-offs alone must weigh the items, and a count has so few values that its ties decide the AUC.
So every tick that a column can give is judged by the AUC itself: in a beam search, then by exchanging one at a time.
A strong column may give two ticks, as age 65 and age 75 do in CHA₂DS₂-VASc.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from solvers.arrays import Floats
from solvers.bands.menus import Rules, distinct, single_cuts
from solvers.bands.points import Candidate, Points, with_line
from solvers.bands.ranking import auc_of_counts
from solvers.bands.subsets import DIGITS, Prices
from solvers.control import Control
from solvers.regression.likelihood import expit

_BEAM = 4
_EXCHANGED = 2
"""So many of the beam's best lists are improved by exchanges."""
_MAX_PATIENTS = 10_000
"""The risks are smooth, so an even sample of a larger cohort gives nearly the same AUCs."""
_ITEM_DISCOUNT = 0.2
"""A whole point for a weak item lowers the AUC by itself, so an item's price need be only this share of the usual."""
_RANGE_PRICE = 0.02
"""What a tick with two cut-offs must add, since it is harder to read."""

Ticks = tuple[int, ...]


def fit_checklist(
    candidates: Sequence[Candidate], log_odds: Floats, rules: Rules, prices: Prices, *, most: int, control: Control
) -> Points:
    """At most `most` ticks. Each candidate's table counts its own. After Stop, one list is still completed."""
    risks = expit(log_odds)
    search = _Search(candidates, risks, rules, replace(prices, item=_ITEM_DISCOUNT * prices.item))
    kept = [index for index, each in enumerate(candidates) if each.kept and index in search.owners]
    beam: dict[Ticks, float] = {(): 0.0}
    found = {} if kept else beam
    for size in range(most):
        beam = search.extended(beam, 1 if control.over else _BEAM, kept[size : size + 1])
        if size + 1 >= len(kept):
            found = found | beam
    improved = dict(search.exchanged(ticks, found[ticks], most, kept, control) for ticks in _best(found, _EXCHANGED))
    tables: dict[int, Floats] = {}
    for tick in _best(improved, 1)[0]:
        owner = int(search.owners[tick])
        tables[owner] = tables.get(owner, 0.0) + search.tables[tick]
    card = with_line(tables, [each.bins for each in candidates], log_odds, risks, risks * (1 - risks) + 1e-9)
    return replace(card, finished=not control.over)


def ticks_of(candidate: Candidate, rules: Rules) -> Floats:
    """The tables of 0 and 1, one a row, that keep the rules and tick where the column's own effect is higher."""
    if candidate.fixed is not None:
        return candidate.fixed[None]
    bins, known = candidate.bins, len(candidate.bins.counts)
    sizes = np.bincount(bins.cells, minlength=bins.size)
    curve = np.bincount(bins.cells, candidate.effect, bins.size) / np.maximum(sizes, 1)
    order = np.arange(known) if bins.ordered else np.argsort(curve[:known].round(DIGITS), kind="stable")
    below, sums = (np.append(0, np.cumsum(each[order])) for each in (bins.counts, bins.counts * curve[:known]))

    # The cells from `starts` to just before `ends` differ from the rest. Most such runs reach the top.
    starts, ends = np.triu_indices(known + 1, 1)
    last = ends == known
    fewest = np.minimum(below[starts], below[ends] - below[starts])
    fewest = np.where(last, fewest, np.minimum(fewest, below[-1] - below[ends]))
    may_turn = bins.ordered and rules.max_cuts > 1 and not candidate.direction
    allowed = (fewest >= rules.min_patients) & (last | may_turn)
    starts, ends, last = starts[allowed], ends[allowed], last[allowed]
    inside = (sums[ends] - sums[starts]) / (below[ends] - below[starts])
    rise = inside - sums[starts] / below[starts]
    fall = inside - (sums[-1] - sums[ends]) / np.maximum(below[-1] - below[ends], 1)
    agrees = (np.abs(rise) > 1e-9) & (rise * candidate.direction >= 0) & (last | (rise * fall > 1e-18))
    ranks = np.argsort(order)
    runs = (ranks >= starts[agrees, None]) & (ranks < ends[agrees, None])
    tables = (runs == (rise[agrees, None] > 0)) * 1.0
    if bins.missing_cell:
        tables = np.vstack([tables, np.zeros(known), np.ones(known)])
        tables = np.vstack([np.column_stack([tables, np.full(len(tables), tick)]) for tick in (0, 1)])
        tables = tables[np.ptp(tables, axis=1) > 0]
    if candidate.required and not len(tables):
        return distinct(single_cuts(bins, candidate.direction, rules))
    return np.asarray(tables)


class _Search:
    """Every tick of every candidate in one row. A list is the rising places of its ticks there."""

    def __init__(self, candidates: Sequence[Candidate], risks: Floats, rules: Rules, prices: Prices) -> None:
        self._options = [ticks_of(each, rules) for each in candidates]
        self.tables = [table for tables in self._options for table in tables]
        self.owners = np.repeat(np.arange(len(candidates)), [len(tables) for tables in self._options])
        costs, sides, sizes = [], [], []
        for candidate, tables in zip(candidates, self._options, strict=True):
            bins, known = candidate.bins, tables[:, : len(candidate.bins.counts)]
            turns = np.count_nonzero(np.diff(known), axis=1) > 1
            costs.append(prices.of(tables, bins) + _RANGE_PRICE * (turns & bins.ordered))
            pairs = bins.ordered and not bins.missing_cell and candidate.fixed is None and rules.max_cuts > 1
            sides.append(pairs * (known[:, -1] - known[:, 0]))
            sizes.append(known @ bins.counts)
        # A side is 1 for a tick above a cut-off, −1 for one below, and 0 for one that must be its column's only tick.
        self._prices, self._sides, self._sizes = map(np.concatenate, (costs, sides, sizes))
        self._min_patients = rules.min_patients
        spacing = -(-len(risks) // _MAX_PATIENTS)
        sample = np.argsort(risks)[spacing // 2 :: spacing]
        self._weights = np.array([risks[sample], 1 - risks[sample]])
        self._cells = [each.bins.cells[sample] for each in candidates]
        self._ceiling = max(float(auc_of_counts(*self._weights)) - 0.5, 1e-6)

    def values(self, ticks: Ticks) -> Floats:
        """The objective of this list with each further tick, and −∞ for those that cannot join it."""
        totals, width, used = np.zeros(self._weights.shape[1], dtype=np.intp), len(ticks) + 2, self.owners[list(ticks)]
        for tick, owner in zip(ticks, used.tolist(), strict=True):
            totals += self.tables[tick].astype(np.intp)[self._cells[owner]]
        ticked = []
        for tables, cells in zip(self._options, self._cells, strict=True):
            places = cells * width + totals
            counts = np.array([np.bincount(places, each, tables.shape[1] * width) for each in self._weights])
            counts = counts.reshape(2, -1, width)
            ticked.append(tables @ counts)
        moved = np.concatenate(ticked, axis=1)
        joined = counts.sum(axis=1, keepdims=True) - moved
        joined[..., 1:] += moved[..., :-1]
        ranking = (auc_of_counts(joined[0], joined[1]) - 0.5) / self._ceiling
        values = ranking * np.abs(ranking) - self._prices - self._prices[list(ticks)].sum()
        for tick, owner in zip(ticks, used.tolist(), strict=True):
            beside = (self._sides * self._sides[tick] > 0) & (
                abs(self._sizes - self._sizes[tick]) >= self._min_patients
            )
            values[(self.owners == owner) & ~(beside & (np.count_nonzero(used == owner) == 1))] = -np.inf
        return np.asarray(values.round(DIGITS))

    def extended(self, beam: Iterable[Ticks], width: int, only: Sequence[int] = ()) -> dict[Ticks, float]:
        """The best lists with one more tick, of `only` these candidates if any are given.

        Lists that differ only in their cut-offs would fill the beam, so each set of columns enters once.
        """
        best: dict[tuple[int, ...], tuple[Ticks, float]] = {}
        for ticks in beam:
            values = self.values(ticks)
            ranked = np.argsort(-values, kind="stable")
            for tick in ranked[np.unique(self.owners[ranked], return_index=True)[1]].tolist():
                columns = tuple(sorted(self.owners[[*ticks, tick]].tolist()))
                if (not only or self.owners[tick] in only) and values[tick] > best.get(columns, ((), -np.inf))[1]:
                    best[columns] = tuple(sorted((*ticks, tick))), float(values[tick])
        found = dict(best.values())
        return {ticks: found[ticks] for ticks in _best(found, width)}

    def exchanged(
        self, ticks: Ticks, value: float, most: int, kept: Sequence[int], control: Control
    ) -> tuple[Ticks, float]:
        """The list and its objective, once no exchange of one tick and no further tick improves it."""
        place, idle = 0, 0
        while len(self.tables) and idle < min(len(ticks) + 1, most) and not control.over:
            place, idle = (place + 1) % min(len(ticks) + 1, most), idle + 1
            rest = (*ticks[:place], *ticks[place + 1 :])
            values = self.values(rest)
            for owner in set(kept) - set(self.owners[list(rest)].tolist()):
                values[self.owners != owner] = -np.inf
            if values.max() > value + 10.0 ** (1 - DIGITS):
                ticks, value, idle = tuple(sorted((*rest, int(values.argmax())))), float(values.max()), 0
        return ticks, value


def _best(values: dict[Ticks, float], count: int) -> list[Ticks]:
    return sorted(values, key=lambda ticks: (-values[ticks], ticks))[:count]
