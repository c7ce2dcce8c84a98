"""The exact method with `engine="auto"`: picks the quickest route to a proof, and searches well where there is none."""

import math

import numpy as np

from solvers.algorithms import Algorithm
from solvers.discrete.branching import search_tree
from solvers.discrete.lattice import lattice_of
from solvers.discrete.milp import solve_milp
from solvers.discrete.polish import Guide, explore
from solvers.discrete.search import BATCH, SearchState
from solvers.discrete.tree import build_tree

QUICK_LEAVES = 10**6
# With fewer rows a column than this, strata hold single patients and bound nothing, while CBC does well.
MIN_ROWS_PER_COLUMN = 8
# Candidates times rows. The larger is about ten seconds.
QUICK_ENUMERATION = 5 * 10**7
MAX_ENUMERATION = 8 * 10**8
# The tree adds this many cells, pruning allowed for, in the time that enumeration takes to sort one row.
CELLS_PER_ROW = 100


def solve_exactly(search: SearchState, guide: Guide, groups: list[list[int]] | None, rng: np.random.Generator) -> None:
    """Improve the search's weights until they are proven best or time is up."""
    problem = search.problem
    rows, columns = problem.rows.shape
    lattice = lattice_of(problem)
    tree = None if lattice is None else build_tree(problem, lattice, groups)
    work = math.prod(map(len, problem.levels)) * (rows + 4 * columns)
    if tree is not None and work <= MAX_ENUMERATION and tree.cells > CELLS_PER_ROW * work:
        tree = None
    if tree is not None and (tree.leaves <= QUICK_LEAVES or rows >= MIN_ROWS_PER_COLUMN * columns):
        search.algorithms.append(Algorithm.BRANCH_AND_BOUND)
        for batches, _ in enumerate(search_tree(search, tree), start=1):
            # Depth first can stay long in one corner, so a long search also looks elsewhere now and then.
            if batches % 300 == 0:
                explore(search, guide, rng, patience=max(2, 6000 // (rows + 300)), share=0.2)
    elif work <= MAX_ENUMERATION:
        if work > QUICK_ENUMERATION:
            explore(search, guide, rng, patience=2 * columns, share=0.3)
        search.algorithms.append(Algorithm.ENUMERATION)
        enumerate_weights(search)
    else:
        search.algorithms.append(Algorithm.LOCAL_SEARCH)
        explore(search, guide, rng, patience=min(rows, 50 * columns), share=0.7)
        solve_milp(search)


def enumerate_weights(search: SearchState) -> None:
    """Score every set of weights whose penalty leaves it a chance."""
    problem = search.problem
    search.stage = "Enumeration"
    shape = [len(levels) for levels in problem.levels]
    count, size = math.prod(shape), BATCH // 16
    strides = np.cumprod([1, *shape[:-1]])
    for first in range(0, count, size):
        places = np.arange(first, min(count, first + size))[:, None] // strides % shape
        candidates = problem.level_table[np.arange(len(shape)), places]
        hopeful = 0.5 * (candidates**2).sum(axis=1) + problem.floor < search.objective
        if not np.isfinite(search.score(candidates[hopeful])).all() or (first + size < count and search.over()):
            return
    search.raise_bound(search.objective)
