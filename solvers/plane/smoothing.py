"""Bounds for boxes from a smoothed hinge, at a small part of an LP's cost.

Any multipliers αᵢ in [0, cᵢ] whose sum is the same in both classes give, whatever the threshold,

    loss(w) ≥ ρ Σ αᵢ + p·w    with    p = −Σ αᵢ sᵢ xᵢ

and the least value of that within a box and its chord is a continuous knapsack problem. Where the classes overlap, the
loss is nearly smooth, and the slopes of a smoothed hinge are nearly the LP's own multipliers. Two or three projected
gradient steps find them, each for two matrix products that serve a thousand boxes.

The products are in single precision. Whatever multipliers come out are within their ranges, so poor ones give a weak
bound and never a wrong one, and the rounding errors of their sums are taken off the bound.
"""

from dataclasses import dataclass

import numpy as np

from solvers.arrays import Flags, Floats
from solvers.control import Control
from solvers.plane.boxes import Boxes, largest_errors
from solvers.plane.norms import chords
from solvers.plane.problem import PlaneProblem

MAX_STEPS = 16
SMOOTHING = 0.4  # Smoothing then lowers a bound by about a 24th of this share of what the chords do.
# A box with exact chords cannot be divided. Its loss is found to this share, and if it may be the least, an LP follows.
EXACT_BOX_ACCURACY = 0.02
BLOCK_ROWS = 128  # Few enough to stay in cache, and to keep the rounding errors of a sum small.
# A sum of n products errs by at most about n/2 units in the last place of the sum of their sizes, in any order.
SUM_ERROR = (BLOCK_ROWS / 2 + 4) * float(np.finfo(np.float32).eps)


@dataclass(frozen=True)
class SmoothedBounds:
    """Each box's certificate, as in `Solutions`, and the last point (w, γ) of its steps, with about its loss.

    `undecided` says that the steps showed neither that the box can be closed nor that its LP would leave it open.
    """

    bounds: Floats
    slopes: Floats
    points: Floats
    losses: Floats
    undecided: Flags


class SmoothedHinges:
    """The patients in blocks of one class, centred on those near the given plane and scaled by column."""

    def __init__(self, problem: PlaneProblem, weights: Floats, threshold: float) -> None:
        costs, sides = problem.costs, problem.sides
        self._clearance, self._norm = problem.clearance, problem.norm
        # The chords overstate the length of the weights, or for L2 its square.
        self._growth = problem.growth(weights, threshold) / (2 if problem.norm == "l2" else 1)
        distances = np.abs(problem.shortfalls(weights, threshold))
        band = max(float(np.quantile(distances, 0.3)), 1e-9)
        near = costs * (distances <= band)
        self.centre = near @ problem.points / near.sum()
        centred = problem.points - self.centre
        self._covariance = (centred.T * costs) @ centred / costs.sum()
        self._scales = np.sqrt(np.maximum(self._covariance.diagonal(), 1e-24))
        self._variances = np.append(self._scales**2, 1.0)
        # The loss's curvature is the density of patients at the plane, which falls as their scores spread out.
        self._curvature = near.sum() / (2 * band) * float(self._deviations(weights[None])[0])

        scaled = centred / self._scales
        sizes = np.linalg.norm(scaled, axis=1)
        # The best threshold is a weighted quantile of the scores, so it is no further out than the same one of these.
        order = np.argsort(-sizes)
        lighter = min(costs[sides > 0].sum(), costs[sides < 0].sum())
        self._threshold_reach = float(sizes[order[np.searchsorted(costs[order].cumsum(), lighter / 2)]])
        rows = np.column_stack([-scaled * sides[:, None], sides, np.ones(len(sides))])
        terms = np.column_stack([rows[:, :-2], sizes, np.ones(len(sides))]) * costs[:, None]
        self._blocks = [
            [
                (rows[block].astype(np.float32), terms[block].T.astype(np.float32, order="C"))
                for block in np.array_split(members, -(-len(members) // BLOCK_ROWS))
            ]
            for members in (np.flatnonzero(sides > 0), np.flatnonzero(sides < 0))
        ]

    def chord_losses(self, boxes: Boxes) -> Floats:
        """About how far the chords can put each box's bound under its least loss."""
        return np.asarray(self._growth * largest_errors(boxes.lower, boxes.upper, self._norm)[1].sum(axis=1))

    @np.errstate(all="ignore")  # Steps that break down fill with NaN, and end with no bound.
    def screened(self, boxes: Boxes, target: float, control: Control) -> SmoothedBounds:
        """Step from each box's point until its bound reaches `target`, or its relaxed loss is seen to be lower."""
        lower, upper, count = boxes.lower, boxes.upper, len(boxes)
        cuts, intercepts = chords(lower, upper, self._norm)
        needs = 1 - intercepts.sum(axis=1)
        extents = self._extents(lower, upper)
        chord_losses = self.chord_losses(boxes)
        exact = chord_losses <= 0
        smoothing = SMOOTHING * np.where(exact, 2 * EXACT_BOX_ACCURACY * target, chord_losses)
        found = SmoothedBounds(
            bounds=np.full(count, -np.inf),
            slopes=np.zeros_like(lower),
            points=boxes.points.copy(),
            losses=np.full(count, np.inf),
            undecided=np.zeros(count, bool),
        )
        active, point = np.arange(count), boxes.points.copy()
        previous: tuple[Floats, Floats, Floats] | None = None
        for _ in range(MAX_STEPS):
            point[:, :-1] = _projected(point[:, :-1], self._variances[:-1], lower, upper, cuts, needs)
            rates = self._deviations(point[:, :-1]) / self._curvature
            widths = np.sqrt(smoothing[active] * rates)
            gradient, losses, slopes, constants = self._evaluated(point, widths, extents[active])
            bounds, slopes = _least(slopes, lower, upper, cuts, needs)
            bounds += constants
            sound = np.isfinite(bounds + losses)
            better = sound & (bounds > found.bounds[active])
            found.bounds[active[better]], found.slopes[active[better]] = bounds[better], slopes[better]
            found.points[active[sound]], found.losses[active[sound]] = point[sound], losses[sound]
            found.undecided[active[~sound]] = True
            if previous is not None:  # The step length of Barzilai and Borwein.
                step = point - previous[0]
                rise = np.maximum(_dots(step, gradient - previous[1]), 1e-200)
                rates = (step**2 @ self._variances / rise).clip(previous[2] / 4, 2 * previous[2])
            target = min(target, (1 + EXACT_BOX_ACCURACY) * losses[exact[active] & sound].min(initial=np.inf))
            enough = np.where(exact[active], (1 + EXACT_BOX_ACCURACY) * bounds, target)
            going = np.flatnonzero((bounds < target) & (losses > enough))
            active, lower, upper, cuts, needs = active[going], lower[going], upper[going], cuts[going], needs[going]
            if not len(active) or control.over:
                break
            previous = point[going], gradient[going], rates[going]
            point = previous[0] - previous[2][:, None] * previous[1] / self._variances
        found.undecided[active] = True
        return found

    def _extents(self, lower: Floats, upper: Floats) -> Floats:
        """The greatest length of the weights in each box, with each in units of its column's scale."""
        return np.asarray(np.sqrt(np.maximum(-lower, upper) ** 2 @ self._variances[:-1]))

    def _deviations(self, w: Floats) -> Floats:
        return np.sqrt(np.maximum(_dots(w @ self._covariance, w), 1e-24))

    def _evaluated(self, points: Floats, widths: Floats, extents: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The smoothed loss's gradient and a value a little under the loss; then p and the constant of the bound.

        The bound holds for all weights within `extents`.
        """
        planes = np.vstack([(points[:, :-1] * self._scales).T, points[:, -1], self._clearance + widths / 2]) / widths
        single = planes.clip(-1e15, 1e15).astype(np.float32, order="C")
        events, others = sums = np.zeros((2, *single.shape))
        for total, blocks in zip(sums, self._blocks, strict=True):
            for rows, terms in blocks:
                shares = rows @ single
                total += terms @ shares.clip(0, 1, out=shares)
        gradient = np.column_stack([(events[:-2] + others[:-2]).T * self._scales, events[-1] - others[-1]])
        losses = _dots(gradient, points) + self._clearance * (events[-1] + others[-1])
        # Scaling down the heavier class makes the threshold drop out.
        lighter = np.minimum(events[-1], others[-1])
        balanced = (sums * (lighter / np.maximum(sums[:, -1], 1e-300))[:, None]).sum(axis=0)
        mass = balanced[-1]
        sizes = balanced[-2] * extents + mass * (self._threshold_reach * extents + 2 * self._clearance)
        # The last term allows for numbers too small for single precision.
        constants = self._clearance * mass - SUM_ERROR * sizes - 1e-25
        return gradient, losses, balanced[:-2].T * self._scales, constants


def _dots(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", a, b))


def _least(p: Floats, lower: Floats, upper: Floats, cuts: Floats, needs: Floats) -> tuple[Floats, Floats]:
    """A bound on p·w within each box and its cut, and the slopes once the cut has its multiplier."""
    prices = p / np.where(cuts == 0, np.inf, cuts)
    order = prices.argsort(axis=1)
    index = np.arange(len(p))
    gains = (np.abs(cuts) * (upper - lower))[index[:, None], order].cumsum(axis=1)
    missing = needs - np.minimum(cuts * lower, cuts * upper).sum(axis=1)
    multipliers = prices[index, order[index, (gains[:, :-1] < missing[:, None]).sum(axis=1)]]
    multipliers = np.where(missing > 0, multipliers, 0.0).clip(0, 1e30)
    slopes = p - multipliers[:, None] * cuts
    eased = needs - 1e-14 * p.shape[1]  # The cut's terms are at most 2 each, which limits their rounding errors.
    return np.minimum(slopes * lower, slopes * upper).sum(axis=1) + multipliers * eased, slopes


def _projected(w: Floats, metric: Floats, lower: Floats, upper: Floats, cuts: Floats, needs: Floats) -> Floats:
    """The nearest weights within each box and its cut. They lie along the cut's normal, bent by the box's sides."""
    normals = np.where(np.abs(cuts) > 1e-9, cuts, 1e-9) / metric
    at_lower, at_upper = (lower - w) / normals, (upper - w) / normals
    kinks = np.hstack([np.minimum(at_lower, at_upper), np.maximum(at_lower, at_upper)]).clip(min=0)
    order = kinks.argsort(axis=1)
    index = np.arange(len(w))
    rises = normals * cuts
    kinks, speeds = kinks[index[:, None], order], np.hstack([rises, -rises])[index[:, None], order].cumsum(axis=1)
    gains = (speeds[:, :-1] * np.diff(kinks, axis=1)).cumsum(axis=1)
    missing = needs - _dots(cuts, w.clip(lower, upper))
    piece = (gains[:, :-1] < missing[:, None]).sum(axis=1)
    distances = kinks[index, piece + 1] - (gains[index, piece] - missing) / np.maximum(speeds[index, piece], 1e-100)
    return (w + np.where(missing > 0, distances, 0.0)[:, None] * normals).clip(lower, upper)
