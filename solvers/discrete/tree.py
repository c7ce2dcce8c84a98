"""The plan of the branch and bound over the weights, for problems whose totals lie on a grid.

A node fixes the first weights. Patients who agree in all the remaining columns form a stratum, and the remaining
weights can only shift a stratum's totals as a whole. So a node is a table of each stratum's loss at each threshold,
whatever the number of patients, and letting every stratum choose its own threshold gives a lower bound.

A branching fixes one number, or a few indicators of one category. The two largest categories are left to `leaves`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from solvers.arrays import Floats, Integers
from solvers.discrete.lattice import Lattice
from solvers.discrete.problem import SvmProblem

MAX_NODE_CELLS = 1 << 23
MAX_LEAVES = 10**13
MAX_CHILDREN = 128  # Of a branching on several indicators.
MAX_BLOCK_CELLS = 1 << 20


@dataclass(frozen=True)
class Term:
    """The part of a child's table that one column's level decides.

    `sources[v, new]` is the old stratum with the column's v-th value, or −1 if there is none. With the k-th level,
    threshold t of the new table is threshold t + `offsets[k, v]` of the old.
    """

    sources: Integers
    offsets: Integers


@dataclass(frozen=True)
class Branching:
    """Fixing these columns merges the strata that differ only in them. A child's table is the sum of the terms.

    `weights` has a row for each child, in which the last term's level changes most slowly.
    """

    columns: list[int]
    weights: Floats
    terms: list[Term]
    width: int

    @property
    def cells(self) -> int:
        """The size of the tables of one node's children."""
        return len(self.weights) * len(self.terms[0].sources[0]) * self.width


@dataclass(frozen=True)
class Tree:
    """The order of the search. If nothing were pruned, it would end in `leaves` nodes and add up `cells` numbers.

    The branchings leave the indicators `inner` and `last` open. The strata are then all pairs of the two's values.
    """

    lattice: Lattice
    strata: Integers
    strata_count: int
    branchings: list[Branching]
    inner: list[int]
    last: list[int]
    leaves: int
    cells: int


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
    numbers, categories = _ordered_items(problem, rows, groups)
    last = categories.pop() if categories else []
    if math.prod(len(lattice.levels[j]) for j in [*numbers, *(j for each in categories for j in each)]) > MAX_LEAVES:
        return None
    reaches = (float(np.abs(levels).max()) * top for levels, top in zip(lattice.levels, rows.max(axis=0), strict=True))
    reach = max(reaches)
    if lattice.gap + 5 * reach > MAX_NODE_CELLS / (len(last) + 1):
        return None
    # Where the tables are large, a branching has room for fewer children.
    table_cells = (lattice.gap + 2 * reach * (len(numbers) + len(categories))) * (len(last) + 1) * 25
    most = min(MAX_CHILDREN, MAX_BLOCK_CELLS / table_cells)
    blocks = [block for category in categories for block in _blocks(category, lattice, most)]
    inner = blocks.pop() if blocks and math.prod(len(lattice.levels[j]) for j in blocks[-1]) <= most else []

    frames = []
    lowest, highest = np.zeros((2, len(rows)), dtype=np.intp)
    for columns in [*([j] for j in numbers), *blocks]:
        if columns[0] in numbers:
            values, kinds = np.unique(rows[:, columns[0]], return_inverse=True)
            points = [np.outer(lattice.levels[columns[0]], values)]
            # A node's totals may all be shifted alike. Starting them from 0 halves the width of the tables.
            points[0] -= points[0].min(axis=1, keepdims=True)
        else:
            kinds = category_values(rows, columns)
            points = [np.zeros((1, 1), np.intp), *(shifts_of(lattice, j)[:, None] for j in columns)]
        before = lowest.min()
        lowest += np.concatenate([each.min(axis=0) for each in points])[kinds]
        highest += np.concatenate([each.max(axis=0) for each in points])[kinds]
        width = int(highest.max() - lowest.min() + lattice.gap + 1)
        frames.append((columns, kinds, [lowest.min() - before - each for each in points], width))

    strata = category_values(rows, inner) * (len(last) + 1) + category_values(rows, last)
    count = (len(inner) + 1) * (len(last) + 1)
    branchings: list[Branching] = []
    for columns, kinds, offsets, width in reversed(frames):
        weights, ends = level_combinations(problem, columns), np.cumsum([each.shape[1] for each in offsets])
        if count * width * max(len(weights), int(ends[-1])) > MAX_NODE_CELLS:
            return None
        codes, strata = np.unique(kinds * count + strata, return_inverse=True)
        sources = np.full((ends[-1], count), -1)
        sources.flat[codes] = np.arange(len(codes))
        terms = [Term(*pair) for pair in zip(np.split(sources, ends[:-1]), offsets, strict=True)]
        branchings.insert(0, Branching(columns, weights, terms, width))
        count = len(codes)
    if count * lattice.gap > MAX_NODE_CELLS:
        return None
    leaves, cells = 1, 0
    for branching in branchings:
        cells += leaves * branching.cells * len(branching.terms[-1].sources)
        leaves *= len(branching.weights)
    leaves *= math.prod(len(lattice.levels[j]) for j in inner)
    return Tree(lattice, strata, count, branchings, inner, last, leaves, cells + leaves * (len(last) + 1))


def category_values(rows: Integers, columns: list[int]) -> Integers:
    """Which of a category's indicators each row has, counting from 1, or 0 for none."""
    return np.asarray((rows[:, columns] > 0) @ np.arange(1, len(columns) + 1))


def shifts_of(lattice: Lattice, column: int) -> Integers:
    """What each level of an indicator adds to the totals of the patients who have it."""
    return np.asarray(lattice.levels[column] * lattice.rows[:, column].max())


def level_combinations(problem: SvmProblem, columns: list[int]) -> Floats:
    """Every choice of levels for these columns, one a row. The last column's changes most slowly."""
    grids = np.meshgrid(*(problem.levels[j] for j in reversed(columns)), indexing="ij")
    return np.column_stack([grid.ravel() for grid in reversed(grids)]) if columns else np.zeros((1, 0))


def _ordered_items(
    problem: SvmProblem, rows: Integers, groups: list[list[int]] | None
) -> tuple[list[int], list[list[int]]]:
    """The numbers and the categories, each in the order of branching."""
    varying = np.flatnonzero(rows.any(axis=0)).tolist()
    found = _categories(problem.rows, varying) if groups is None else groups
    patients = problem.costs @ (rows > 0)
    categories = [sorted(set(group) & set(varying), key=lambda j: -patients[j]) for group in found]

    def strength(columns: list[int]) -> float:
        values = category_values(rows, columns)
        surpluses = np.bincount(values, problem.costs * problem.signs)
        return float((surpluses**2 / np.maximum(np.bincount(values, problem.costs), 1e-300)).sum())

    # Numbers go first: each merges many strata, and a wrong sign for one of them is soon pruned.
    numbers = sorted(set(varying).difference(*categories), key=lambda j: -rows[:, j].std())
    return numbers, sorted(filter(None, categories), key=lambda columns: (len(columns), -strength(columns)))


def _blocks(category: list[int], lattice: Lattice, most: float) -> list[list[int]]:
    """Runs of indicators with at most so many choices of levels, or of one indicator. The last are the longest."""
    blocks: list[list[int]] = []
    for column in reversed(category):
        if blocks and math.prod(len(lattice.levels[j]) for j in [column, *blocks[0]]) <= most:
            blocks[0].insert(0, column)
        else:
            blocks.insert(0, [column])
    return blocks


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
