"""The end of the branch and bound: the threshold and the last two categories.

At a given threshold, each indicator of one category takes its best level alone, once the other's levels are known. So
letting those differ from stratum to stratum gives a strong bound, either way round, and few pairs of a node and a
threshold pass both. For those, every choice of the inner category's levels is tried.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import Floats
from solvers.discrete.problem import better
from solvers.discrete.search import SearchState
from solvers.discrete.tree import Tree, category_values, level_combinations, shifts_of

Tables = NDArray[np.unsignedinteger[Any]]
BATCH_CELLS = 1 << 19


def window(losses: NDArray[Any], first: int, end: int) -> NDArray[Any]:
    """The losses at these thresholds. Beyond the totals, moving the threshold changes nothing."""
    return losses.take(np.arange(first, end), axis=0, mode="clip")


class _Category:
    """For each of a category's values, the first being its reference: what each level adds to totals and penalty."""

    def __init__(self, search: SearchState, tree: Tree, columns: list[int]) -> None:
        problem = search.problem
        self.shifts = [np.zeros(1, np.intp), *(shifts_of(tree.lattice, j) for j in columns)]
        self.penalties = [np.zeros(1), *((problem.levels[j] ** 2 - problem.smallest[j] ** 2) / 2 for j in columns)]
        self.low, self.high = min(int(each[0]) for each in self.shifts), max(int(each[-1]) for each in self.shifts)

    def cheapest(self, losses: NDArray[Any], penalties: list[NDArray[Any]] | None) -> NDArray[Any]:
        """The sum over the values, on the second axis, of each one's least loss over its levels, at each threshold.

        The result's first threshold is number `high` of the table, and it has `high − low` fewer of them.
        """
        width = len(losses) - (self.high - self.low)
        total = losses[self.high : self.high + width, 0].copy()
        for value, shifts in enumerate(self.shifts[1:], start=1):
            options = [losses[self.high - shift : self.high - shift + width, value] for shift in shifts.tolist()]
            if penalties is not None:
                options = [option + penalty for option, penalty in zip(options, penalties[value], strict=True)]
            least = np.minimum(options[0], options[-1])
            for option in options[1:-1]:
                np.minimum(least, option, out=least)
            total += least
        return total


class Leaves:
    """Completes nodes whose tables hold the costs times `scale`, rounded down."""

    def __init__(self, search: SearchState, tree: Tree, scale: float, kind: np.dtype[Any]) -> None:
        self._search, self._tree, self._scale = search, tree, scale
        self._inner, self._last = _Category(search, tree, tree.inner), _Category(search, tree, tree.last)
        self._inner_penalties, self._last_penalties = (
            [np.floor(each * scale).astype(kind) for each in category.penalties]
            for category in (self._inner, self._last)
        )
        self._choices = level_combinations(search.problem, tree.inner)
        self._last_values = category_values(tree.lattice.rows, tree.last)

    def completed(self, weights: Floats, losses: Tables) -> float:
        """Give the search these nodes' best weights if they are better, and return a bound for those that could be."""
        search, inner, last = self._search, self._inner, self._last
        span = inner.high - inner.low + last.high - last.low
        losses = window(losses, -span, len(losses) + span)
        losses = losses.reshape(-1, len(inner.shifts), len(last.shifts), len(weights))
        penalties = 0.5 * np.einsum("ij,ij->i", weights, weights)
        room = (search.objective - penalties) * self._scale
        hopeful = inner.cheapest(last.cheapest(losses.swapaxes(1, 2), None), self._inner_penalties) < room
        thresholds, nodes = np.nonzero(hopeful)
        least = math.inf
        size = max(1, BATCH_CELLS // ((span + 1) * losses[0, :, :, 0].size))
        for first in range(0, len(nodes), size):
            batch = slice(first, first + size)
            near = losses[thresholds[batch] + np.arange(span + 1)[:, None], :, :, nodes[batch]].transpose(0, 2, 3, 1)
            near = np.ascontiguousarray(near)
            passed = last.cheapest(inner.cheapest(near, None), self._last_penalties)[0] < room[nodes[batch]]
            least = min(least, self._tried(weights[nodes[batch][passed]], near.compress(passed, axis=3)))
        return least

    def _tried(self, weights: Floats, near: Tables) -> float:
        """Try every choice of the inner levels, given each node's losses near one threshold."""
        search, inner, last = self._search, self._inner, self._last
        if not len(weights):
            return math.inf
        width = last.high - last.low + 1
        tables = np.zeros((1, width, *near.shape[2:]), near.dtype)
        for value, shifts in enumerate(inner.shifts):
            terms = np.stack([near[inner.high - shift : inner.high - shift + width, value] for shift in shifts])
            tables = (terms[:, None] + tables).reshape(-1, *tables.shape[1:])
        losses = last.cheapest(tables.transpose(1, 2, 0, 3), self._last_penalties)[0]
        others = np.delete(weights, self._tree.inner, axis=1)
        bounds = losses / self._scale + ((self._choices**2).sum(axis=1)[:, None] + (others**2).sum(axis=1)) / 2
        search.nodes += bounds.size
        choices, nodes = np.nonzero(better(bounds, search.objective))
        least = math.inf
        for index in bounds[choices, nodes].argsort():
            bound = float(bounds[choices[index], nodes[index]])
            if not better(bound, search.objective):
                break
            if search.over():
                return min(least, bound)
            candidate = weights[nodes[index]].copy()
            candidate[self._tree.inner] = self._choices[choices[index]]
            least = min(least, self._scored(candidate))
        return least

    def _scored(self, weights: Floats) -> float:
        """The exact objective once the last category has its best levels, which go to the search if they are better."""
        search, lattice, last = self._search, self._tree.lattice, self._last
        problem = search.problem
        levels = np.array([each[place] for each, place in zip(lattice.levels, problem.places(weights), strict=True)])
        levels[self._tree.last] = 0
        totals = lattice.rows @ levels + (lattice.gap - 1) * (problem.signs < 0)
        span, count = last.high - last.low, len(last.shifts)
        totals += span + 1 - totals.min()
        cells, width = totals * count + self._last_values, int(totals.max()) + span + 2
        events, others = (
            np.bincount(cells, problem.costs * (problem.signs == sign), width * count).reshape(width, count)
            for sign in (1, -1)
        )
        losses = events.cumsum(axis=0)[:-1] + others[::-1].cumsum(axis=0)[::-1][1:]
        values = last.cheapest(losses, last.penalties)
        threshold, objective = int(values.argmin()), float(values.min() + weights @ weights / 2)
        if better(objective, search.objective):
            for value, column in enumerate(self._tree.last, start=1):
                options = losses[threshold + last.high - last.shifts[value], value] + last.penalties[value]
                weights[column] = problem.levels[column][options.argmin()]
            search.score(weights[None])
        return objective
