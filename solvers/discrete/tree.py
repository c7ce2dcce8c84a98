"""Branch and bound over the weights, for problems whose totals lie on a grid.

A node fixes the first weights. Patients who agree in all the remaining columns form a stratum, and the remaining
weights can only shift a stratum's totals as a whole. So a node is a table of each stratum's loss at each threshold,
whatever the number of patients, and letting every stratum choose its own threshold gives a lower bound.

The largest category is not branched on: at a given threshold, each of its indicators takes its best level alone.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from solvers.arrays import Floats, Integers
from solvers.discrete.lattice import Lattice
from solvers.discrete.problem import Problem, better
from solvers.discrete.search import Search

BATCH_CELLS = 1 << 18
MOST_NODE_CELLS = 1 << 23


@dataclass(frozen=True)
class _Branching:
    """Fixing one column merges strata. Each merge is the column's value, a run of old strata and their new ones."""

    column: int
    merges: list[tuple[int, slice, Integers]]
    strata: int
    span: int


@dataclass(frozen=True)
class Tree:
    """The order of the search. `leaves` counts the nodes at the last level if nothing were pruned."""

    lattice: Lattice
    strata: Integers
    branchings: list[_Branching]
    category: list[int]
    category_strata: Integers
    leaves: int


@dataclass(frozen=True)
class _Nodes:
    """Nodes of one depth. `losses[node, stratum, t]` is the loss if totals from t on predict the event."""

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


def plant(problem: Problem, lattice: Lattice, groups: list[list[int]] | None) -> Tree | None:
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

    spans = [int(np.abs(levels).max()) * int(top) for levels, top in zip(lattice.levels, rows.max(axis=0), strict=True)]
    width = lattice.gap + 1 + sum(spans[column] for column in order)
    if (len(last) + 1) * (width + 4 * max((spans[column] for column in last), default=0)) > MOST_NODE_CELLS:
        return None
    present, strata = np.unique((rows[:, last] > 0) @ np.arange(1, len(last) + 1), return_inverse=True)
    category_strata, count = present - 1, len(present)
    branchings: list[_Branching] = []
    for column in reversed(order):
        codes, strata = np.unique(rows[:, column] * count + strata, return_inverse=True)
        if max(count * len(lattice.levels[column]), 2 * len(codes)) * width > MOST_NODE_CELLS:
            return None
        values, firsts = np.unique(codes // count, return_index=True)
        runs = map(slice, firsts, [*firsts[1:], len(codes)])
        merges = [(int(value), run, codes[run] % count) for value, run in zip(values, runs, strict=True)]
        branchings.insert(0, _Branching(column, merges, count, spans[column]))
        count, width = len(codes), width - spans[column]
    return Tree(lattice, strata, branchings, last, category_strata, math.prod(len(lattice.levels[j]) for j in order))


def search_tree(search: Search, tree: Tree) -> None:
    """Search depth first, a batch of nodes at a time, until the optimum is proven or time is up."""
    problem = search.problem
    search.stage = "Branch and bound"
    # Raising the non-events' totals by gap − 1 leaves a plain threshold.
    root = np.zeros((1, tree.strata.max() + 1, tree.lattice.gap + 1))
    root[0, :, 1:] += np.bincount(tree.strata, problem.costs * (problem.signs > 0))[:, None]
    root[0, :, :-1] += np.bincount(tree.strata, problem.costs * (problem.signs < 0))[:, None]
    stack = [_Nodes(0, problem.smallest[None], root, np.zeros(1))]
    least = math.inf
    while stack and not search.over():
        nodes = stack.pop()
        alive = int(np.searchsorted(nodes.bounds, search.objective * (1 - 1e-11)))
        if alive and nodes.depth < len(tree.branchings):
            stack += _children(search, tree, nodes.depth, nodes.weights[:alive], nodes.losses[:alive])
        elif alive:
            weights, value = _best_leaf(problem, tree, nodes.weights[:alive], nodes.losses[:alive])
            least = min(least, value)
            if better(value, search.objective):
                search.score(weights[None])
        search.raise_bound(min([least, *(float(waiting.bounds[0]) for waiting in stack)]))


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


def _padded(losses: Floats, span: int) -> Floats:
    """Beyond the totals, moving the threshold changes nothing."""
    return losses.take(np.arange(-span, losses.shape[2] + span), axis=2, mode="clip")


def _children(search: Search, tree: Tree, depth: int, weights: Floats, losses: Floats) -> list[_Nodes]:
    """The children that may hold a better answer, in batches with the most promising last."""
    branching = tree.branchings[depth]
    column, span, levels = branching.column, branching.span, tree.lattice.levels[branching.column].tolist()
    padded, width, top = _padded(losses, span), losses.shape[2] + span, branching.merges[-1][0]
    tables = np.zeros((len(levels), len(weights), branching.strata, width))
    for table, level in zip(tables, levels, strict=True):
        for value, run, merged in branching.merges:
            first = span - (level * value - min(0, level * top))
            table[:, slice(None) if len(merged) == branching.strata else merged] += padded[
                :, run, first : first + width
            ]
    tables = tables.reshape(-1, branching.strata, width)
    children = np.tile(weights, (len(levels), 1))
    children[:, column] = search.problem.levels[column].repeat(len(weights))
    bounds = tables.min(axis=2).sum(axis=1) + 0.5 * (children**2).sum(axis=1)
    search.nodes += len(bounds)
    alive = bounds.argsort(kind="stable")[: (bounds < search.objective * (1 - 1e-11)).sum()]
    size = max(1, BATCH_CELLS // (tables[0].size * search.problem.level_table.shape[1]))
    batches = (alive[first : first + size] for first in reversed(range(0, len(alive), size)))
    return [_Nodes(depth + 1, children[batch], tables[batch], bounds[batch]) for batch in batches]


def _best_leaf(problem: Problem, tree: Tree, weights: Floats, losses: Floats) -> tuple[Floats, float]:
    """The best of these nodes once the last category has its levels, with its objective."""
    lattice = tree.lattice
    shifts = {column: lattice.levels[column] * lattice.rows[:, column].max() for column in tree.category}
    span = max((int(np.abs(each).max()) for each in shifts.values()), default=0)
    padded, width = _padded(losses, 2 * span), losses.shape[2] + 2 * span
    totals = np.zeros((len(weights), width)) + 0.5 * (weights**2).sum(axis=1)[:, None]
    extras = {column: (problem.levels[column] ** 2 - problem.smallest[column] ** 2) / 2 for column in tree.category}
    for stratum, member in enumerate(tree.category_strata):
        if member < 0:
            totals += padded[:, stratum, span : span + width]
            continue
        cheapest = np.full_like(totals, np.inf)
        for shift, extra in zip(shifts[tree.category[member]], extras[tree.category[member]], strict=True):
            np.minimum(cheapest, padded[:, stratum, span - shift : span - shift + width] + extra, out=cheapest)
        totals += cheapest
    node, threshold = divmod(int(totals.argmin()), width)
    best = weights[node].copy()
    for stratum, member in enumerate(tree.category_strata):
        if member >= 0:
            column = tree.category[member]
            options = padded[node, stratum, span - shifts[column] + threshold] + extras[column]
            best[column] = problem.levels[column][options.argmin()]
    return best, float(totals[node, threshold])
