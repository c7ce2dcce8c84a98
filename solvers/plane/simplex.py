"""A simplex method that solves hundreds of small hinge-loss LPs at once, with bounds that hold even if it fails.

Each LP of a batch shares the rows (aᵢ, ρ, cᵢ) and has its own box and cuts. With z = (w, γ):

    minimise  Σ cᵢ max(0, ρ − aᵢ·z)    subject to  lower ≤ w ≤ upper,  cuts @ w ≥ needs

Its dual has n + 1 rows and one multiplier αᵢ in [0, cᵢ] for each patient. This is the dual simplex method on that LP,
with steepest-edge pricing and long steps. A basis is n + 1 rows that hold with equality. Box sides and cuts are rows
too, with a prohibitive cost, so any basis is a valid start. A pivot is a few array operations over all LPs.

Nothing rests on the method having converged. Any multipliers within their ranges give a linear function that is
nowhere above the loss, and the reported bound is the least value of that function over the box.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import Flags, Floats, Integers
from solvers.control import Control

PROHIBITIVE = 1e9  # The cost of breaking a box side or a cut, as a multiple of all the patients' costs.
ROUNDING = 4e-15  # Allowed for in a bound, as a share of the size of its terms.


@dataclass(frozen=True)
class Hinges:
    """The rows that all LPs share."""

    rows: Floats
    costs: Floats
    clearance: float
    reach: Floats  # The largest size of each column, which limits γ and the rounding errors.
    metric: Floats  # ‖step @ metric‖ is about how far a step in z moves the patients' scores.


@dataclass(frozen=True)
class LpBatch:
    """One LP a row. An LP's certificate is to hold for all w with |w| ≤ `scope`, which covers its box at least."""

    lower: Floats
    upper: Floats
    scope: Floats
    cuts: Floats
    needs: Floats
    bases: Integers


@dataclass(frozen=True)
class Solutions:
    """Each LP's answer, and its certificate: for all w within its scope and its cuts,

    loss(w) ≥ bound + slopes·w − (the least slopes·w in the box)
    """

    weights: Floats
    thresholds: Floats
    bounds: Floats
    allowances: Floats  # What has been taken off the bounds for rounding errors.
    slopes: Floats
    bases: Integers


def cold_bases(count: int, columns: int) -> Integers:
    """Bases that start at the middle of the box."""
    return np.tile(np.arange(columns + 1), (count, 1))


def first_cut(columns: int) -> int:
    """The number of the first cut among a basis's rows. The cuts are followed by the shared rows."""
    return 3 * (columns + 1)


def solve_batch(hinges: Hinges, batch: LpBatch, precision: float, control: Control) -> Solutions:
    """Solve every LP to about `precision` in the loss, or go as far as `control` allows."""
    with np.errstate(all="ignore"):  # An LP that breaks down fills with NaN, and ends with no bound.
        simplex = _Simplex(hinges, batch, precision)
        return simplex.certified(*simplex.pivoted(*simplex.factored(batch.bases), control))


class _Simplex:
    """The LPs' rows, in the order: anchors, lower sides, upper sides, cuts, shared rows.

    An anchor holds one coordinate at the middle of the box at no cost. It can leave a basis but never enter one.
    """

    def __init__(self, hinges: Hinges, batch: LpBatch, precision: float) -> None:
        lower, upper, cuts, needs = batch.lower, batch.upper, batch.cuts, batch.needs
        count, columns = lower.shape
        size = columns + 1
        self.hinges = hinges
        self.own = slice(first_cut(columns), first_cut(columns) + needs.shape[1])
        # Some best threshold lies within the clearance of some patient's score.
        self.scope = batch.scope
        self.span = batch.scope @ hinges.reach + hinges.clearance
        self.lower = np.concatenate([lower, -self.span[:, None]], axis=1)
        self.upper = np.concatenate([upper, self.span[:, None]], axis=1)
        self.cuts = np.concatenate([cuts, np.zeros((*needs.shape, 1))], axis=2)
        self.targets = np.concatenate([(self.lower + self.upper) / 2, self.lower, -self.upper, needs], axis=1)
        unit = np.eye(size)
        self.rows = np.concatenate([unit, unit, -unit, np.zeros((needs.shape[1], size)), hinges.rows])
        self.total = float(hinges.costs.sum())
        self.costs = np.concatenate([np.full(self.own.stop, PROHIBITIVE * self.total), hinges.costs])
        self.costs[:size] = 0.0
        # Tied patients would make the method cycle, so each row is eased by a different tiny amount.
        self.easing = max(precision / self.total, 1e-16) * (1 + np.sin(np.arange(len(self.rows)) ** 2.0) / 2)
        self.easing[size : 3 * size] /= np.tile(np.append(np.maximum(hinges.reach, 1e-3), 1.0), 2)
        self.easing[self.own] *= 1e-3
        self.index = np.arange(count)[:, None]

    def _basic_rows(self, bases: Integers) -> Floats:
        matrices = self.rows[bases]
        index, place = np.nonzero((bases >= self.own.start) & (bases < self.own.stop))
        matrices[index, place] = self.cuts[index, bases[index, place] - self.own.start]
        return matrices

    def _basic_targets(self, bases: Integers) -> Floats:
        own = self.targets[self.index, np.minimum(bases, self.own.stop - 1)]
        return np.where(bases < self.own.stop, own, self.hinges.clearance)

    def factored(self, bases: Integers) -> tuple[Integers, Floats]:
        """The bases and their edges: edge k raises basic row k by 1 and keeps the others. Singular ones start cold."""
        size = bases.shape[1]
        matrices = self._basic_rows(bases).transpose(0, 2, 1)
        try:
            edges = np.linalg.inv(matrices)
        except np.linalg.LinAlgError:
            singular = np.linalg.slogdet(matrices).sign == 0
            edges = np.linalg.inv(np.where(singular[:, None, None], np.eye(size), matrices))
        errors = np.einsum("lk,lkj->lj", np.ones(bases.shape), edges)
        unsound = ~(np.abs(np.einsum("lj,ljk->lk", errors, matrices) - 1).max(axis=1) < 1e-7)
        edges[unsound] = np.eye(size)
        return np.where(unsound[:, None], np.arange(size), bases), np.asarray(edges, np.float64)

    def pivoted(self, bases: Integers, edges: Floats, control: Control) -> tuple[Integers, Floats, Flags, Floats]:
        """Pivot until each LP is optimal. Return the bases, edges, violated rows and basic multipliers."""
        count, size = bases.shape
        own, costs, metric = self.own, self.costs, self.hinges.metric
        width = len(costs)
        across = self.rows.T.copy()
        across[:, :size] = 0.0
        pulls = self.rows * costs[:, None]
        cuts = self.cuts.copy()

        start = np.einsum("lk,lkj->lj", self._basic_targets(bases) - self.easing[bases], edges)
        shortfalls = (self.hinges.clearance - self.easing) - start @ across
        shortfalls[:, : own.stop] += self.targets - self.hinges.clearance
        shortfalls[:, own] = self.targets[:, own] - self.easing[own] - np.einsum("lcj,lj->lc", cuts, start)
        shortfalls[:, :size] = -np.inf
        shortfalls[self.index, bases] = -np.inf  # A basic row is then neither violated nor in the way of a step.

        ended = np.empty_like(bases), np.empty_like(edges), np.empty((count, width), bool), np.empty((count, size))
        origin, every, numbers = np.arange(count), np.arange(count), np.arange(width)
        scratch, speed_space = np.empty((count, width)), np.empty((count, width))
        number_bits = (1 << width.bit_length()) - 1
        steps = min(16 + width // 24, width)  # The most rows that one pivot may carry across the plane.
        for pivots_left in range(40 * size + 200, -1, -1):
            violated = np.greater_equal(shortfalls, 0.0, out=scratch[:count])
            pull = violated @ pulls
            pull += costs[own.start] * np.einsum("lc,lcj->lj", violated[:, own], cuts)
            multipliers = -np.einsum("lkj,lj->lk", edges, pull)
            descents = np.maximum(-multipliers, multipliers - costs[bases])
            stretched = edges.reshape(-1, size) @ metric
            steepness = descents / np.sqrt(np.einsum("ij,ij->i", stretched, stretched)).reshape(count, size)
            leaving = steepness.argmax(axis=1)
            going = steepness[every, leaving] > 1e-13 * self.total
            if not pivots_left or control.over:
                going[:] = False
            if not going.all():
                done = np.flatnonzero(~going)
                for store, values in zip(ended, (bases, edges, violated, multipliers), strict=True):
                    store[origin[done]] = values[done]
                count -= len(done)
                if not count:
                    break
                # The last LPs move into the gaps, which copies far less than closing them up.
                gaps, movers = done[done < count], count + np.flatnonzero(going[count:])
                state: list[NDArray[Any]] = [origin, bases, edges, cuts, shortfalls, multipliers, descents, leaving]
                for array in state:
                    array[gaps] = array[movers]
                origin, bases, edges, cuts, shortfalls, multipliers, descents, leaving = (a[:count] for a in state)
                every = every[:count]

            sense = np.copysign(1.0, -multipliers[every, leaving])
            edge = edges[every, leaving]
            direction = edge * sense[:, None]
            speeds = np.matmul(direction, across, out=speed_space[:count])
            speeds[:, own] = np.einsum("lcj,lj->lc", cuts, direction)
            # The rows met first have the largest speed ÷ shortfall. Positive floats sort as their bits do, and with
            # the row's number in the last bits, a plain partition does the work of the far slower argpartition.
            keys = np.divide(speeds, shortfalls, out=scratch[:count]).view(np.int64)
            keys &= ~number_bits
            keys |= numbers
            keys.partition(width - steps, axis=1)
            nearest = np.sort(keys[:, width - steps :], axis=1)[:, ::-1] & number_bits
            slowing = (np.abs(speeds[every[:, None], nearest]) * costs[nearest]).cumsum(axis=1)
            passed = (slowing[:, :-1] < descents[every, leaving][:, None]).sum(axis=1)
            entering = nearest[every, passed]

            step = shortfalls[every, entering] / speeds[every, entering]
            speeds *= step[:, None]
            shortfalls -= speeds
            left = bases[every, leaving]
            shortfalls[every, left] = np.where(left < size, -np.inf, -step * sense)
            shortfalls[every, entering] = -np.inf
            bases[every, leaving] = entering
            row = self.rows[entering]
            is_cut = np.flatnonzero((entering >= own.start) & (entering < own.stop))
            row[is_cut] = cuts[is_cut, entering[is_cut] - own.start]
            rises = np.einsum("lkj,lj->lk", edges, row)
            edge /= rises[every, leaving][:, None]
            edges -= np.einsum("lk,lj->lkj", rises, edge)
            edges[every, leaving] = edge
        return ended

    def certified(self, bases: Integers, edges: Floats, violated: Flags, multipliers: Floats) -> Solutions:
        """Build each LP's bound from its multipliers and the rows as given, less an allowance for rounding."""
        hinges, own = self.hinges, self.own
        alphas = violated * self.costs
        alphas[self.index, bases] = np.clip(multipliers, 0.0, self.costs[bases])
        on_cuts, on_rows, needs = alphas[:, own], alphas[:, own.stop :], self.targets[:, own]
        mass = on_rows.sum(axis=1)
        slopes = -(on_rows @ hinges.rows) - np.einsum("lc,lcj->lj", on_cuts, self.cuts)
        bounds = hinges.clearance * mass + (on_cuts * needs).sum(axis=1)
        bounds += np.minimum(slopes * self.lower, slopes * self.upper).sum(axis=1)
        cut_sizes = np.abs(needs) + np.einsum("lcj,lj->lc", np.abs(self.cuts[..., :-1]), self.scope)
        allowances = ROUNDING * (2 * mass * self.span + (on_cuts * cut_sizes).sum(axis=1))
        bounds -= allowances

        points = np.einsum("lk,lkj->lj", self._basic_targets(bases), edges)
        sound = np.isfinite(bounds + points.sum(axis=1))
        points = np.clip(np.where(sound[:, None], points, self.targets[:, : bases.shape[1]]), self.lower, self.upper)
        return Solutions(
            weights=points[:, :-1],
            thresholds=points[:, -1],
            bounds=np.where(sound, bounds, -np.inf),
            allowances=np.where(sound, allowances, 0.0),
            slopes=np.where(sound[:, None], slopes[:, :-1], 0.0),
            bases=np.where(sound[:, None], bases, np.arange(bases.shape[1])),
        )
