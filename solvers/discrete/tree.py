"""Branch and bound over the weights, for problems whose totals lie on a grid.

A node fixes the first weights. Patients who agree in all the remaining columns form a stratum, and the remaining
weights can only shift a stratum's totals as a whole. So a node is a table of each stratum's loss at each threshold,
whatever the number of patients, and letting every stratum choose its own threshold gives a lower bound.

The largest category is not branched on: at a given threshold, each of its indicators takes its best level alone.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from solvers.arrays import Floats, Integers
from solvers.discrete.lattice import Lattice
from solvers.discrete.problem import SvmProblem, better
from solvers.discrete.search import SearchState

BATCH_CELLS = 1 << 18
MAX_NODE_CELLS = 1 << 23
MAX_LEAVES = 10**13


@dataclass(frozen=True)
class _Branching:
    """Fixing one column merges the strata that differ only in it.

    `sources[v, new]` is the old stratum with the column's v-th value, or −1 if there is none. With the k-th level,
    threshold t of the new table is threshold t + `offsets[k, v]` of the old.
    """

    column: int
    sources: Integers
    offsets: Integers
    width: int


@dataclass(frozen=True)
class Tree:
    """The order of the search. If nothing were pruned, it would end in `leaves` nodes and add up `cells` numbers."""

    lattice: Lattice
    strata: Integers
    branchings: list[_Branching]
    category: list[int]
    category_strata: Integers
    leaves: int
    cells: int


@dataclass(frozen=True)
class _Nodes:
    """Nodes of one depth. `losses[t, stratum, node]` is the loss if totals from t on predict the event."""

    depth: int
    weights: Floats
    losses: Floats
    bounds: Floats


def checked_groups(groups: Sequence[Sequence[int]], rows: Floats) -> list[list[int]]:
    """Raise ValueError unless each group lists 0/1 columns of which no patient has two."""
    lists = [list(group) for group in groups]
    columns = [column for group in lists for column in group]
    if len(set(columns)) < len(columns) or not all(isinstance(j, Integral) and 0 <= j < rows.shape[1] for j in columns):
        raise ValueError(f"groups must list column numbers from 0 to {rows.shape[1] - 1}, each at most once.")
    for group in lists:
        part = rows[:, group]
        if ((part != 0) & (part != 1)).any() or (part.sum(axis=1) > 1).any():
            raise ValueError(f"Columns {group} are not the indicators of one category. Leave them out of groups.")
    return lists


def build_tree(problem: SvmProblem, lattice: Lattice, groups: list[list[int]] | None) -> Tree | None:
    """Plan the search, or return None if the totals are too finely spaced for its tables."""
    rows = lattice.rows
    varying = np.flatnonzero(rows.any(axis=0)).tolist()
    found = _categories(problem.rows, varying) if groups is None else groups
    patients = problem.costs @ (rows > 0)
    categories = sorted((sorted(set(group) & set(varying), key=lambda j: -patients[j]) for group in found), key=len)
    # Numbers go first: each merges many strata, and a wrong sign for one of them is soon pruned.
    numbers = sorted(set(varying).difference(*categories), key=lambda j: -rows[:, j].std())
    last = categories.pop() if categories else []
    order = numbers + [column for category in categories for column in category]

    if math.prod(len(lattice.levels[j]) for j in order) > MAX_LEAVES:
        return None
    reaches = (float(np.abs(levels).max()) * top for levels, top in zip(lattice.levels, rows.max(axis=0), strict=True))
    if lattice.gap + 5 * max(reaches) > MAX_NODE_CELLS / (len(last) + 1):
        return None

    frames = []
    lowest, highest = np.zeros((2, len(rows)), dtype=np.intp)
    for column in order:
        values, kinds = np.unique(rows[:, column], return_inverse=True)
        points = np.outer(lattice.levels[column], values)
        if column in numbers:
            # A node's totals may all be shifted alike. Starting them from 0 halves the width of the tables.
            points -= points.min(axis=1, keepdims=True)
        before = lowest.min()
        lowest += points.min(axis=0)[kinds]
        highest += points.max(axis=0)[kinds]
        frames.append((column, kinds, lowest.min() - before - points, highest.max() - lowest.min() + lattice.gap + 1))

    present, strata = np.unique((rows[:, last] > 0) @ np.arange(1, len(last) + 1), return_inverse=True)
    count = len(present)
    branchings: list[_Branching] = []
    for column, kinds, offsets, width in reversed(frames):
        if count * int(width) * max(offsets.shape) > MAX_NODE_CELLS:
            return None
        codes, strata = np.unique(kinds * count + strata, return_inverse=True)
        sources = np.full((offsets.shape[1], count), -1)
        sources.flat[codes] = np.arange(len(codes))
        branchings.insert(0, _Branching(column, sources, offsets, int(width)))
        count = len(codes)
    if count * lattice.gap > MAX_NODE_CELLS:
        return None
    leaves, cells = 1, 0
    for branching in branchings:
        leaves *= len(branching.offsets)
        cells += leaves * branching.sources.size * branching.width
    return Tree(lattice, strata, branchings, last, present - 1, leaves, cells)


def search_tree(search: SearchState, tree: Tree) -> Iterator[None]:
    """Search depth first until the optimum is proven or time is up. Pauses after each batch of nodes."""
    problem = search.problem
    # Raising the non-events' totals by gap − 1 leaves a plain threshold.
    root = np.zeros((tree.lattice.gap + 1, tree.strata.max() + 1, 1))
    root[1:, :, 0] += np.bincount(tree.strata, problem.costs * (problem.signs > 0))
    root[:-1, :, 0] += np.bincount(tree.strata, problem.costs * (problem.signs < 0))
    stack = [_Nodes(0, problem.smallest[None], root, np.zeros(1))]
    least = math.inf
    while stack and not search.over():
        search.stage = "Branch and bound"
        nodes = stack.pop()
        alive = int(better(nodes.bounds, search.objective).sum())
        weights, losses = nodes.weights[:alive], nodes.losses[:, :, :alive]
        if alive and nodes.depth < len(tree.branchings):
            stack += _children(search, tree, nodes.depth, weights, losses)
        elif alive:
            best, value = _best_leaf(problem, tree, weights, losses)
            least = min(least, value)
            if better(value, search.objective):
                search.score(best[None])
        search.raise_bound(min([least, *(float(waiting.bounds[0]) for waiting in stack)]))
        yield


def _categories(rows: Floats, columns: list[int]) -> list[list[int]]:
    """Sets of 0/1 columns of which no patient has two."""
    groups: list[tuple[list[int], Floats]] = []
    for column in columns:
        values = rows[:, column]
        if ((values == 0) | (values == 1)).all():
            for members, taken in reversed(groups):
                if not taken @ values:
                    members.append(column)
                    taken += values
                    break
            else:
                groups.append(([column], values.copy()))
    return [members for members, _ in groups]


def _window(losses: Floats, first: int, end: int) -> Floats:
    """The losses at these thresholds. Beyond the totals, moving the threshold changes nothing."""
    return losses.take(np.arange(first, end), axis=0, mode="clip")


def _children(search: SearchState, tree: Tree, depth: int, weights: Floats, losses: Floats) -> list[_Nodes]:
    """The children that may hold a better answer, in batches with the most promising last."""
    branching = tree.branchings[depth]
    levels, width = search.problem.levels[branching.column], branching.width
    tables = np.empty((len(levels), width, branching.sources.shape[1], len(weights)))
    losses = np.concatenate([losses, np.zeros_like(losses[:, :1])], axis=1)
    for value, (sources, offsets) in enumerate(zip(branching.sources, branching.offsets.T.tolist(), strict=True)):
        first = min(offsets)
        part = _window(losses.take(sources, axis=1), first, max(offsets) + width)
        for table, offset in zip(tables, offsets, strict=True):
            if value:
                table += part[offset - first : offset - first + width]
            else:
                table[:] = part[offset - first : offset - first + width]
    children = np.tile(weights, (len(levels), 1))
    children[:, branching.column] = levels.repeat(len(weights))
    bounds = tables.min(axis=1).sum(axis=1).ravel() + 0.5 * np.einsum("ij,ij->i", children, children)
    search.nodes += len(bounds)
    alive = bounds.argsort(kind="stable")[: better(bounds, search.objective).sum()]
    size = max(1, BATCH_CELLS // (tables[0, :, :, 0].size * search.problem.level_table.shape[1]))
    batches = (alive[first : first + size] for first in reversed(range(0, len(alive), size)))
    by_node = tables.transpose(1, 2, 0, 3)
    return [
        _Nodes(depth + 1, children[b], by_node[:, :, b // len(weights), b % len(weights)], bounds[b]) for b in batches
    ]


def _best_leaf(problem: SvmProblem, tree: Tree, weights: Floats, losses: Floats) -> tuple[Floats, float]:
    """The best of these nodes once the last category has its levels, with its objective."""
    lattice = tree.lattice
    shifts = {column: lattice.levels[column] * lattice.rows[:, column].max() for column in tree.category}
    span = max((int(np.abs(each).max()) for each in shifts.values()), default=0)
    padded, width = _window(losses, -2 * span, len(losses) + 2 * span), len(losses) + 2 * span
    totals = np.zeros((width, 1)) + 0.5 * np.einsum("ij,ij->i", weights, weights)
    extras = {column: (problem.levels[column] ** 2 - problem.smallest[column] ** 2) / 2 for column in tree.category}
    for stratum, member in enumerate(tree.category_strata):
        if member < 0:
            totals += padded[span : span + width, stratum]
            continue
        cheapest = np.full_like(totals, np.inf)
        for shift, extra in zip(shifts[tree.category[member]], extras[tree.category[member]], strict=True):
            np.minimum(cheapest, padded[span - shift : span - shift + width, stratum] + extra, out=cheapest)
        totals += cheapest
    threshold, node = divmod(int(totals.argmin()), len(weights))
    best = weights[node].copy()
    for stratum, member in enumerate(tree.category_strata):
        if member >= 0:
            column = tree.category[member]
            options = padded[span - shifts[column] + threshold, stratum, node] + extras[column]
            best[column] = problem.levels[column][options.argmin()]
    return best, float(totals[threshold, node])
