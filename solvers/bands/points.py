"""The card whose totals best reproduce a smooth model's risks.

    minimise  Σᵢ KL(riskᵢ ‖ expit(a + s · totalᵢ)) + prices of the items and cut-offs    over the card, a and s ≥ 0

Each round takes the divergence as a weighted sum of squares, gives every item a menu of tables that follow what the
others leave unexplained, and picks from the menus by local search. A last pass also counts how well the totals
rank the patients.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from solvers.arrays import Floats
from solvers.bands.bins import Bins
from solvers.bands.combining import Menus, combine
from solvers.bands.menus import Rules, distinct, menu, moved_cuts, single_cuts
from solvers.bands.ranking import rerank
from solvers.bands.squares import Squares
from solvers.bands.subsets import DIGITS, Prices
from solvers.control import Control
from solvers.regression.likelihood import Logistic, expit
from solvers.regression.newton import newton

_MAX_ROUNDS = 3
_MISJUDGED = 0.1
"""Another round follows if the sum of squares missed the divergence by this share, as with risks near 0 or 1."""
_CURVE_SHARES = 6
"""A price as a share of the model's variance is about so many times that as a share of one item's curve."""
_SCALES = np.array([0.7, 0.9, 1.15, 1.6])
"""The starts' log-odds per point, as multiples of the one at which the widest curve just spans the levels."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """An item that the card may have. With `fixed`, those are its points; a `required` item always earns some."""

    bins: Bins
    effect: Floats
    """Its part of each patient's log-odds in the smooth model."""
    direction: int = 0
    required: bool = False
    fixed: Floats | None = None

    @property
    def kept(self) -> bool:
        """Whether it never leaves the card."""
        return self.required or self.fixed is not None


@dataclass(frozen=True, eq=False)
class Points:
    """The heights of the cells of each candidate that is on the card, by its place among the candidates."""

    tables: dict[int, Floats]
    scale: float
    """Log-odds per point."""
    log_odds: Floats
    """Each patient's, on the line through the totals that lies nearest to the smooth model's risks."""
    finished: bool = True


def fit_points(
    candidates: Sequence[Candidate],
    log_odds: Floats,
    rules: Rules,
    prices: Prices,
    *,
    first: int,
    most: int,
    control: Control,
) -> Points:
    """Start from the `first` candidates, and end with at most `most`. The first round is always completed."""
    rules = replace(rules, awkward_price=_CURVE_SHARES * prices.awkward)
    all_bins, risks = [each.bins for each in candidates], expit(log_odds)
    squares = Squares(all_bins, log_odds, risks * (1 - risks))
    curves = squares.curves([each.effect for each in candidates], first)
    unit, entropy = squares.variance / 2, Logistic(risks).loss(log_odds)

    offer = _Offer(candidates, squares, squares.targets(curves, range(first)), {}, rules, prices)
    best, least = Points({}, 0.0, log_odds), np.inf
    for count in range(_MAX_ROUNDS):
        picks, cost, explained = combine(offer.menus, offer.starts(list(best.tables) if count else range(first)), most)
        card = with_line(offer.tables(picks), all_bins, log_odds, risks, squares.patient_weights)
        divergence = Logistic(risks).loss(card.log_odds) - entropy
        if divergence / unit + cost > least - 10.0**-DIGITS:
            break
        best, least = card, divergence / unit + cost
        if control.over:
            return _smallest(best, candidates, rules, finished=False)
        misjudged = abs(divergence - (1 - explained) * squares.variance / 2) > _MISJUDGED * divergence + 1e-6
        if misjudged:
            # With these weights the sum of squares has the divergence's own gradient at the present card.
            apart = np.where(np.abs(log_odds - best.log_odds) < 1e-4, 1e-4, log_odds - best.log_odds)
            squares = Squares(all_bins, log_odds, (risks - expit(log_odds - apart)) / apart)
        now = [best.scale * best.tables[index] if index in best.tables else curve for index, curve in enumerate(curves)]
        closed = not misjudged and len(best.tables) == most
        offer = _Offer(candidates, squares, squares.targets(now, best.tables), best.tables, rules, prices, closed)
        if not misjudged:
            break
    start = dict.fromkeys(best.tables, 0)
    if (picks := rerank(offer.menus, offer.options, all_bins, risks, start, most, control)) != start:
        best = with_line(offer.tables(picks), all_bins, log_odds, risks, squares.patient_weights)
    return _smallest(best, candidates, rules, finished=not control.over)


@dataclass(frozen=True, eq=False)
class _Offer:
    """One round's menus. An item that is on the `present` card has that table first."""

    candidates: Sequence[Candidate]
    squares: Squares
    targets: Sequence[Floats]
    present: dict[int, Floats]
    rules: Rules
    prices: Prices
    closed: bool = False
    """Whether no other item can join the present ones, and so none needs a menu."""

    @cached_property
    def options(self) -> list[Floats]:
        return [self._options(index, candidate) for index, candidate in enumerate(self.candidates)]

    def _options(self, index: int, candidate: Candidate) -> Floats:
        if candidate.fixed is not None:
            return candidate.fixed[None]
        if self.closed and index not in self.present:
            return np.empty((0, candidate.bins.size))
        bins, weights = candidate.bins, self.squares.weights[self.squares.spans[index]]
        parts = [menu(bins, candidate.direction, self.targets[index], weights, self.rules)]
        if candidate.required:
            parts.append(single_cuts(bins, candidate.direction, self.rules))
        if index in self.present:
            parts.insert(0, moved_cuts(bins, self.present[index], self.rules.min_patients))
        return distinct(np.concatenate(parts))

    def tables(self, picks: dict[int, int]) -> dict[int, Floats]:
        return {index: self.options[index][row] for index, row in picks.items()}

    @cached_property
    def menus(self) -> Menus:
        squares, products, pulls, prices = self.squares, [], [], []
        for candidate, tables, span in zip(self.candidates, self.options, squares.spans, strict=True):
            products.append(tables @ squares.gram[span])
            pulls.append(tables @ squares.pull[span])
            prices.append(self.prices.of(tables, candidate.bins))
        stacked = np.concatenate(products).T
        return Menus(
            sizes=[len(tables) for tables in self.options],
            kept=[each.kept for each in self.candidates],
            gram=np.concatenate([each @ stacked[span] for each, span in zip(self.options, squares.spans, strict=True)]),
            pull=np.concatenate(pulls) / np.sqrt(squares.variance),
            prices=np.concatenate(prices),
        )

    def starts(self, used: Sequence[int]) -> list[dict[int, int]]:
        """The present card, and for each of several scales the used items' tables that lie nearest to their targets."""
        parts = {}
        for index in used:
            if len(tables := self.options[index]):
                products = tables @ self.squares.gram[self.squares.spans[index], self.squares.spans[index]]
                parts[index] = (products * tables).sum(axis=1), products @ self.targets[index]
        widest = max((self.targets[index].max() - self.targets[index].min() for index in parts), default=0.0)
        locked = [
            abs(pull[0]) / size[0]
            for index, (size, pull) in parts.items()
            if self.candidates[index].fixed is not None and size[0] > 1e-6
        ]
        scales = np.concatenate([_SCALES * widest / self.rules.heights[-1], locked])[:, None]
        rows = {
            index: (scales * (scales * size - 2 * pull) / self.squares.variance).round(DIGITS).argmin(axis=1).tolist()
            for index, (size, pull) in parts.items()
        }
        nearest = [{index: rows[index][start] for index in parts} for start in range(len(scales))]
        return [dict.fromkeys(self.present, 0), *nearest] if self.present else nearest


def with_line(
    tables: dict[int, Floats], all_bins: Sequence[Bins], log_odds: Floats, risks: Floats, weights: Floats
) -> Points:
    """The card with its line: weighted least squares, then one Newton step on the divergence."""
    totals = np.zeros(len(risks))
    for index, table in tables.items():
        totals += table[all_bins[index].cells]
    if totals.max() - totals.min() < 1e-9:
        return Points(tables, 0.0, Logistic(risks).null())
    centred = totals - totals @ weights / weights.sum()
    height, slope = log_odds @ weights / weights.sum(), (weights * centred) @ log_odds / (weights @ centred**2)
    fit = newton(Logistic(risks), np.stack([np.ones(len(risks)), centred]), np.array([height, slope]), max_steps=1)
    return Points(tables, float(fit.coefficients[1]), fit.eta)


def _smallest(card: Points, candidates: Sequence[Candidate], rules: Rules, *, finished: bool) -> Points:
    """The same card with the smallest points that the levels allow: 0, 1, 2 and not 0, 2, 4."""
    heights, used = rules.heights, np.unique(np.concatenate([[0.0], *card.tables.values()]))
    if all(each.fixed is None for each in candidates):
        for top in heights[1:][heights[1:] < used[-1]]:
            distances = np.abs(used[:, None] * (top / used[-1]) - heights)
            if distances.min(axis=1).max() < 1e-9:
                smaller = heights[distances.argmin(axis=1)]
                tables = {index: smaller[used.searchsorted(table)] for index, table in card.tables.items()}
                return Points(tables, card.scale * used[-1] / top, card.log_odds, finished)
    return Points(card.tables, card.scale, card.log_odds, finished)
