"""Branch and bound along a `Tree`, depth first and in batches.

The tables hold costs rounded down to small whole numbers, which are several times faster to add than floats and can
only lower a bound. Weights that they cannot rule out are scored exactly.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from solvers.arrays import Floats
from solvers.discrete.leaves import Leaves, Tables, window
from solvers.discrete.problem import SvmProblem, better
from solvers.discrete.search import SearchState
from solvers.discrete.tree import Term, Tree

BATCH_BYTES = 1 << 21
MAX_ROUNDING_LOSS = 2e-3


@dataclass(frozen=True)
class _Nodes:
    """Nodes of one depth. `losses[t, stratum, node]` is the loss if totals from t on predict the event."""

    depth: int
    weights: Floats
    losses: Tables
    bounds: Floats


def search_tree(search: SearchState, tree: Tree) -> Iterator[None]:
    """Search until the optimum is proven or time is up. Pauses after each batch of nodes."""
    problem = search.problem
    scale, costs = whole_costs(problem)
    leaves = Leaves(search, tree, scale, costs.dtype)
    # Raising the non-events' totals by gap − 1 leaves a plain threshold.
    root = np.zeros((tree.lattice.gap + 1, tree.strata_count, 1), costs.dtype)
    for rows, sign in ((slice(1, None), 1), (slice(-1), -1)):
        sums = np.bincount(tree.strata, costs * (problem.signs == sign), tree.strata_count)
        root[rows, :, 0] += sums.astype(costs.dtype)
    stack = [_Nodes(0, problem.smallest[None], root, np.zeros(1))]
    least = math.inf
    while stack and not search.over():
        search.stage = "Branch and bound"
        nodes = stack.pop()
        alive = better(nodes.bounds, search.objective)
        weights, losses = nodes.weights, nodes.losses
        if not alive.all():
            weights, losses = weights[alive], losses.compress(alive, axis=2)
        if len(weights) and nodes.depth < len(tree.branchings):
            stack += _children(search, tree, nodes.depth, weights, losses, scale)
        elif len(weights):
            least = min(least, leaves.completed(weights, losses))
        search.raise_bound(min([least, *(float(waiting.bounds[0]) for waiting in stack)]))
        yield


def whole_costs(problem: SvmProblem) -> tuple[float, Tables]:
    """A scale, and the costs times it rounded down, in the smallest type that loses little and holds any objective."""
    costs = problem.costs
    total = costs.sum() + (problem.level_table**2).max(axis=1).sum() / 2
    values, counts = np.unique(costs, return_counts=True)
    # Costs are mostly multiples of one or two patients' weights, so some scales lose far less than others.
    for kind in (np.uint16, np.uint32):
        units = np.floor(np.iinfo(kind).max * (1 - 1e-9) / total * values[0]) - np.arange(32)
        scales = units[units > 0] / values[0] * (1 + 1e-13)
        kept = np.floor(np.outer(scales, values)) @ counts / scales
        if kept.max(initial=0) >= (1 - MAX_ROUNDING_LOSS) * costs.sum():
            scale = float(scales[kept.argmax()])
            return scale, np.floor(costs * scale).astype(kind)
    scale = 2.0**52 / total
    return scale, np.floor(costs * scale).astype(np.uint64)


def _term_tables(term: Term, losses: Tables, width: int) -> Tables:
    """The term's part of the new table, for each of its levels."""
    tables = np.zeros((len(term.offsets), width, term.sources.shape[1], losses.shape[2]), losses.dtype)
    for sources, offsets in zip(term.sources, term.offsets.T.tolist(), strict=True):
        part = losses.take(sources, axis=1)
        part[:, sources < 0] = 0
        first = min(offsets)
        part = window(part, first, max(offsets) + width)
        for table, offset in zip(tables, offsets, strict=True):
            table += part[offset - first : offset - first + width]
    return tables


def _children(
    search: SearchState, tree: Tree, depth: int, weights: Floats, losses: Tables, scale: float
) -> list[_Nodes]:
    """The children that may hold a better answer, in batches with the most promising last."""
    branching = tree.branchings[depth]
    tables = _term_tables(branching.terms[0], losses, branching.width)
    for term in branching.terms[1:]:
        tables = (_term_tables(term, losses, branching.width)[:, None] + tables).reshape(-1, *tables.shape[1:])
    others = np.delete(weights, branching.columns, axis=1)
    penalties = ((branching.weights**2).sum(axis=1)[:, None] + (others**2).sum(axis=1)) / 2
    bounds = (tables.min(axis=1).sum(axis=1, dtype=tables.dtype) / scale + penalties).ravel()
    search.nodes += len(bounds)
    alive = np.flatnonzero(better(bounds, search.objective))
    alive = alive[bounds[alive].argsort()]
    cells = tree.branchings[depth + 1].cells if depth + 1 < len(tree.branchings) else 4 * tables[0, :, :, 0].size
    size = max(1, BATCH_BYTES // (cells * tables.itemsize))
    batches = []
    for first in reversed(range(0, len(alive), size)):
        batch = alive[first : first + size]
        choices, parents = np.divmod(batch, len(weights))
        children = weights[parents]
        children[:, branching.columns] = branching.weights[choices]
        kept = np.ascontiguousarray(tables[choices, :, :, parents].transpose(1, 2, 0))
        batches.append(_Nodes(depth + 1, children, kept, bounds[batch]))
    return batches
