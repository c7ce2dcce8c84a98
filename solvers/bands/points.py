"""The card whose totals best reproduce a smooth model's risks.

    minimise  Σᵢ KL(riskᵢ ‖ expit(a + s · totalᵢ)) + prices of the items and cut-offs    over the card, a and s ≥ 0

Each round takes the divergence as a weighted sum of squares, gives every item a menu of tables that follow what the
others leave unexplained, and picks from the menus by local search. Within a round a and s are exact for every
card, and the work does not depend on the number of patients.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from solvers.arrays import Floats, Integers
from solvers.bands.additive import expit
from solvers.bands.combining import Menus, combine
from solvers.bands.ladders import Ladder
from solvers.bands.menus import Rules, distinct, menu, moved_cuts, single_cuts
from solvers.bands.subsets import item_price
from solvers.control import Control

_ROUNDS = 2
_SCALES = np.array([0.7, 0.85, 1.0, 1.2, 1.5, 2.0])
_CUT_PRICE = 0.002
_AWKWARD_PRICE = 0.002
_DAMPING = 0.5
_BALANCE = 0.0
_OWN = 1.0


@dataclass(frozen=True, eq=False)
class Candidate:
    """An item that the card may have. With `fixed`, those are its points; a `required` item always earns some."""

    ladder: Ladder
    effect: Floats
    """Its part of each patient's log-odds in the smooth model."""
    direction: int = 0
    required: bool = False
    fixed: Floats | None = None


@dataclass(frozen=True, eq=False)
class Points:
    """The heights of the cells of each candidate that is on the card, by its place among the candidates."""

    tables: dict[int, Floats]
    scale: float
    """Log-odds per point."""
    divergence: float
    """The mean Kullback-Leibler divergence from the smooth model's risks."""
    finished: bool


def fit_points(
    candidates: Sequence[Candidate], log_odds: Floats, rules: Rules, *, first: int, most: int, control: Control
) -> Points:
    """Start from the `first` candidates, and end with at most `most`. The first round is always completed."""
    shift = _BALANCE * np.log(expit(log_odds).mean() / expit(-log_odds).mean())
    log_odds = log_odds - shift
    risks = expit(log_odds)
    squares = _Squares(candidates, log_odds, risks * (1 - risks))
    price, tops = item_price(squares.variance), rules.tops()
    curves = _first_curves(candidates, squares, first)
    best: tuple[float, dict[int, Floats], float, float] | None = None
    tables: dict[int, Floats] = {}
    unit, entropy = squares.variance / 2, _cross_entropy(log_odds, risks)
    for count in range(_ROUNDS):
        control.report("Fitting bands and points", done=count, total=_ROUNDS)
        targets = squares.targets(curves, list(tables) if count else range(first))
        options = [
            _options(each, targets[at], squares.weights[squares.spans[at]], tables.get(at), rules, tops)
            for at, each in enumerate(candidates)
        ]
        menus = _menus(candidates, options, squares, price)
        starts = _starts(candidates, options, targets, squares, rules, list(tables) if count else list(range(first)))
        if count:
            starts.insert(0, dict.fromkeys(tables, 0))
        picks, cost = combine(menus, starts, most)
        if not count or any(picks.values()) or picks.keys() != tables.keys():
            tables = {at: options[at][row] for at, row in picks.items()}
        else:
            break
        totals = np.zeros(len(risks))
        for at, table in tables.items():
            totals += table[candidates[at].ladder.cells]
        fitted, scale = _line(totals, log_odds, squares.patient_weights, risks)
        divergence = _cross_entropy(fitted, risks) - entropy
        if best is None or divergence + cost * unit < best[0] - 1e-9 * unit:
            best = (divergence + cost * unit, tables, scale, divergence)
        if control.over or count == _ROUNDS - 1:
            break
        # With these weights the sum of squares has the divergence's own gradient at the present card.
        apart = np.where(np.abs(log_odds - fitted) < 1e-4, 1e-4, log_odds - fitted)
        if _OWN:
            squares = _Squares(candidates, log_odds, (risks - expit(log_odds - apart)) / apart)
        curves = [scale * tables[at] if at in tables else curve for at, curve in enumerate(curves)]
    assert best is not None
    _, tables, scale, divergence = best
    if all(each.fixed is None for each in candidates):
        tables, scale = _smallest(tables, scale, rules.heights)
    return Points(tables, scale, max(divergence, 0.0) / len(risks), finished=not control.over)


class _Squares:
    """Σᵢ wᵢ (log-oddsᵢ − a − value of patient i's cells)² at its best a, as a quadratic in the cells' values."""

    def __init__(self, candidates: Sequence[Candidate], log_odds: Floats, weights: Floats) -> None:
        ladders = [each.ladder for each in candidates]
        self.patient_weights = weights = weights + 1e-9
        self.spans = [slice(*ends) for ends in pairwise(accumulate((each.size for each in ladders), initial=0))]
        centred = log_odds - log_odds @ weights / weights.sum()
        pulls = weights * centred
        self.variance = max(float(pulls @ centred), 1e-12)
        self.pull = np.concatenate([np.bincount(each.cells, pulls, each.size) for each in ladders])
        self.weights = np.concatenate([np.bincount(each.cells, weights, each.size) for each in ladders]) + 1e-12
        gram = np.zeros((len(self.pull), len(self.pull)))
        widest = max(each.size for each in ladders)
        for at, ladder in enumerate(ladders):
            rows = ladder.cells * widest
            for other, span in zip(ladders[:at], self.spans, strict=False):
                both = np.bincount(rows + other.cells, weights, ladder.size * widest)
                gram[self.spans[at], span] = both.reshape(-1, widest)[:, : other.size]
        self.gram = gram + gram.T + np.diag(self.weights) - np.outer(self.weights, self.weights / weights.sum())

    def targets(self, curves: Sequence[Floats], used: Sequence[int]) -> list[Floats]:
        """Each curve, plus the mean in each of its cells of what the `used` curves leave unexplained."""
        values = np.zeros(len(self.pull))
        for at in used:
            values[self.spans[at]] = curves[at]
        left = (self.pull - self.gram @ values) / (self.weights + _DAMPING)
        return [curve + left[span] for curve, span in zip(curves, self.spans, strict=True)]


def _first_curves(candidates: Sequence[Candidate], squares: _Squares, first: int) -> list[Floats]:
    """Each candidate's effect by cell. The `first` are stretched to stand in for the columns that are left out."""
    curves = np.zeros((len(candidates), len(squares.pull)))
    for each, curve, span in zip(candidates, curves, squares.spans, strict=True):
        sums = np.bincount(each.ladder.cells, each.effect * squares.patient_weights, each.ladder.size)
        curve[span] = sums / squares.weights[span]
    gram = curves[:first] @ squares.gram @ curves[:first].T
    ridge = np.diag(1e-3 * gram.diagonal() + 1e-12 * squares.variance)
    curves[:first] *= np.linalg.solve(gram + ridge, curves[:first] @ squares.pull)[:, None]
    return [curve[span] for curve, span in zip(curves, squares.spans, strict=True)]


def _options(
    candidate: Candidate, target: Floats, weights: Floats, present: Floats | None, rules: Rules, tops: Floats
) -> Floats:
    """The candidate's menu, which starts with its present table if it has one."""
    if candidate.fixed is not None:
        return candidate.fixed[None]
    tables = menu(candidate.ladder, candidate.direction, target, weights, rules, tops)
    if candidate.required:
        tables = np.vstack([tables, single_cuts(candidate.ladder, candidate.direction, rules)])
    if present is not None:
        tables = distinct(np.vstack([moved_cuts(candidate.ladder, present, rules.fewest), tables]))
    return tables


def _menus(candidates: Sequence[Candidate], options: Sequence[Floats], squares: _Squares, price: float) -> Menus:
    sizes = [len(each) for each in options]
    products, pulls, prices = [], [], []
    for candidate, tables, span in zip(candidates, options, squares.spans, strict=True):
        ladder = candidate.ladder
        products.append(tables @ squares.gram[span])
        pulls.append(tables @ squares.pull[span])
        known = tables[:, : len(ladder.counts)]
        known = known if ladder.ordered else np.sort(known)
        prices.append((known[:, 1:] != known[:, :-1]) @ (_CUT_PRICE + _AWKWARD_PRICE * ladder.awkward[1:]) + price)
    stacked = np.vstack(products)
    gram = np.vstack([tables @ stacked[:, span].T for tables, span in zip(options, squares.spans, strict=True)])
    kept = [each.required or each.fixed is not None for each in candidates]
    return Menus(sizes, kept, gram, np.concatenate(pulls) / np.sqrt(squares.variance), np.concatenate(prices))


def _starts(
    candidates: Sequence[Candidate],
    options: Sequence[Floats],
    targets: Sequence[Floats],
    squares: _Squares,
    rules: Rules,
    used: Sequence[int],
) -> list[dict[int, int]]:
    """For each of several scales, the table of each used item that lies nearest to its target."""
    used = [at for at in used if len(options[at])]
    parts = {}
    for at in used:
        products = options[at] @ squares.gram[squares.spans[at], squares.spans[at]]
        parts[at] = (products * options[at]).sum(axis=1), products @ targets[at]
    widest = max((np.ptp(targets[at]) for at in used), default=0.0)
    locked = [
        parts[at][1][0] / parts[at][0][0] for at in used if candidates[at].fixed is not None and parts[at][0][0] > 0
    ]
    scales = np.concatenate([_SCALES * widest / rules.heights[-1], np.abs(locked)])[:, None]
    rows = {
        at: ((scales**2 * size - 2 * scales * pull) / squares.variance).round(9).argmin(axis=1).tolist()
        for at, (size, pull) in parts.items()
    }
    return [{at: rows[at][start] for at in used} for start in range(len(scales))]


def _line(totals: Floats, log_odds: Floats, weights: Floats, risks: Floats) -> tuple[Floats, float]:
    """The log-odds, straight in the totals, that lie nearest to the risks, and their slope."""
    centred = totals - totals @ weights / weights.sum()
    spread = float(weights @ centred**2)
    if np.ptp(totals) < 1e-9:
        return np.full(len(totals), np.log(risks.mean() / (1 - risks.mean()))), 0.0
    height, slope = log_odds @ weights / weights.sum(), (weights * centred) @ log_odds / spread
    fitted = expit(height + slope * centred)
    curvature = fitted * (1 - fitted) + 1e-9
    cross = curvature @ centred
    step = np.linalg.solve(
        [[curvature.sum(), cross], [cross, curvature @ centred**2]],
        [(risks - fitted).sum(), (risks - fitted) @ centred],
    )
    return height + step[0] + (slope + step[1]) * centred, float(slope + step[1])


def _cross_entropy(log_odds: Floats, risks: Floats) -> float:
    return float((np.maximum(log_odds, 0) + np.log1p(np.exp(-np.abs(log_odds)))).sum() - risks @ log_odds)


def _smallest(tables: dict[int, Floats], scale: float, heights: Floats) -> tuple[dict[int, Floats], float]:
    """The same card with the smallest points that the levels allow: 0, 1, 2 and not 0, 2, 4."""
    used = np.unique(np.concatenate([[0.0], *tables.values()]))
    for top in heights[1:][heights[1:] < used[-1]]:
        distances = np.abs(used[:, None] * (top / used[-1]) - heights)
        if distances.min(axis=1).max() < 1e-9:
            smaller = heights[distances.argmin(axis=1)]
            return {at: smaller[used.searchsorted(table)] for at, table in tables.items()}, scale * used[-1] / top
    return tables, scale
