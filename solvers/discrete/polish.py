"""From real weights to good levels: round at several scales, then move one or two weights at a time.

There are too many pairs of moves to score them all. They are ranked by the angle that they leave between the weights
and the real-valued direction, measured among the patients near its boundary, and only the best are scored.
"""

from dataclasses import dataclass

import numpy as np

from solvers.arrays import Floats, Integers
from solvers.discrete.problem import SvmProblem, better, distinct
from solvers.discrete.relaxation import draw_levels
from solvers.discrete.search import SearchState

SCALES = 20
PAIRS = 24
MAX_PAIRED_MOVES = 128
MAX_STARTS = 6
SHAKES_PER_BASIN = 10
# Further starts are tried only until this many patients have been scored.
POLISH_WORK = 80_000


@dataclass(frozen=True)
class Guide:
    """A real-valued direction, and the covariance of the columns among the patients near its boundary."""

    direction: Floats
    covariance: Floats


def guide_from(problem: SvmProblem, direction: Floats) -> Guide:
    """Weigh patients by their nearness to the boundary, on the scale of the typical error's distance from it."""
    scores = problem.rows @ direction + problem.best_intercept(direction)
    distances, wrong = np.abs(scores), scores * problem.signs <= 0
    width = np.average(distances[wrong], weights=problem.costs[wrong]) if wrong.any() else 0.0
    width = max(width, np.partition(distances, len(distances) // 20)[len(distances) // 20]) or 1.0
    nearness = problem.costs * np.exp(-np.minimum(distances / width, 50))
    nearness /= nearness.sum()
    centred = problem.rows - nearness @ problem.rows
    covariance = (centred.T * nearness) @ centred
    covariance[np.diag_indices(len(direction))] *= 1.001
    return Guide(direction, covariance)


def polish(search: SearchState, guide: Guide, starts: Floats) -> None:
    """Descend from the best roundings of the direction, and from `starts` if they are better."""
    problem = search.problem
    search.stage = "Polish"
    candidates = np.vstack([problem.nearest(_scalings(problem, guide.direction)), starts])
    candidates = candidates[np.sort(np.unique(distinct(candidates)[1], return_index=True)[1])]
    values = search.score(candidates)
    first_node = search.nodes
    for rank, start in enumerate(values.argsort(kind="stable")[:MAX_STARTS]):
        # The smallest weights are often a trap with no better neighbour, so one other start is always tried.
        tried_another = rank > (1 if np.array_equal(search.weights, problem.smallest) else 0)
        if tried_another and (search.nodes - first_node) * len(problem.rows) > POLISH_WORK:
            break
        _descend(search, guide, candidates[start], values[start])
    while not search.over():
        before = search.objective
        search.score(_far_moves(problem, search.weights))
        if search.objective == before:
            break
        _descend(search, guide, search.weights, search.objective)


def explore(search: SearchState, guide: Guide, rng: np.random.Generator, patience: int, share: float) -> None:
    """Shake and descend, until `patience` shakes in a row find nothing or `share` of the time left is spent.

    A basin that has stopped yielding is left for a fresh random rounding, or now and then for the best weights.
    """
    problem = search.problem
    search.stage = "Local search"
    allowance = search.control.within(share * search.control.remaining)
    scalings = _scalings(problem, guide.direction)
    weights, value, stale, idle = search.weights, search.objective, 0, 0
    while idle < patience and not (search.proven or search.over() or allowance.over):
        if stale >= SHAKES_PER_BASIN and rng.random() < 0.3:
            weights, value, stale = search.weights, search.objective, 0
        if stale >= SHAKES_PER_BASIN:
            shaken, value = draw_levels(problem, rng.choice(scalings), rng), np.inf
        elif rng.random() < 0.25:
            towards = rng.choice(scalings) if rng.random() < 0.5 else weights * rng.uniform(0.5, 2)
            shaken = draw_levels(problem, towards, rng)
        else:
            shaken = weights.copy()
            for column in rng.integers(len(weights), size=rng.integers(2, 6)):
                shaken[column] = rng.choice(problem.levels[column])
        before = search.objective
        reached, reached_value = _descend(search, guide, shaken, search.score(shaken[None])[0])
        idle = 0 if search.objective < before else idle + 1
        stale = 0 if better(reached_value, value) else stale + 1
        if reached_value <= value:
            weights, value = reached, reached_value


def _scalings(problem: SvmProblem, direction: Floats) -> Floats:
    """Multiples of the direction, from one that rounds to a single item to one that takes several to their limit."""
    sizes = np.abs(problem.level_table[problem.level_table != 0])
    if not (sizes.size and direction.any()):
        return direction[None]
    unit = direction / np.abs(direction).max()
    # The first fills the levels exactly. It is the one that is scored if time allows for no more.
    scales = np.append(sizes.max(), np.geomspace(0.6 * sizes.min(), 4 * sizes.max(), SCALES))
    return np.vstack([np.outer(scales, unit), direction])


def _descend(search: SearchState, guide: Guide, weights: Floats, value: float) -> tuple[Floats, float]:
    problem = search.problem
    while not search.over():
        columns, levels = _near_moves(problem, weights)
        if not len(columns):
            break
        singles = _moved(weights, columns[:, None], levels[:, None])
        pairs = _best_pairs(guide, weights, columns, levels)
        candidates = np.vstack([singles, _moved(weights, columns[pairs], levels[pairs])])
        values = search.score(candidates)
        # Moves that help alone often help together, which saves whole rounds when there are many columns.
        helpful = values[: len(singles)].argsort(kind="stable")[: (values[: len(singles)] < value).sum()][:8]
        if len(helpful) > 2:
            together = np.tile(weights, (len(helpful), 1))
            for row, move in enumerate(helpful):
                together[row:, columns[move]] = levels[move]
            candidates, values = np.vstack([candidates, together[1:]]), np.append(values, search.score(together[1:]))
        if not better(values.min(), value):
            break
        weights, value = candidates[values.argmin()], float(values.min())
    return weights, value


def _near_moves(problem: SvmProblem, weights: Floats) -> tuple[Integers, Floats]:
    """Each weight's next level down and up, as columns and their new levels."""
    table, places = problem.level_table, problem.places(weights)
    columns = np.tile(np.arange(len(weights)), 2)
    levels = table[columns, np.concatenate([places - 1, places + 1]).clip(0, table.shape[1] - 1)]
    real = levels != weights[columns]
    return columns[real], levels[real]


def _far_moves(problem: SvmProblem, weights: Floats) -> Floats:
    """The weights with one of them moved by two levels or more."""
    table, places = problem.level_table, problem.places(weights)
    columns, far = np.nonzero(np.abs(np.arange(table.shape[1]) - places[:, None]) > 1)
    return _moved(weights, columns[:, None], table[columns, far][:, None])


def _moved(weights: Floats, columns: Integers, levels: Floats) -> Floats:
    candidates = np.tile(weights, (len(columns), 1))
    candidates[np.arange(len(columns))[:, None], columns] = levels
    return candidates


def _best_pairs(guide: Guide, weights: Floats, columns: Integers, levels: Floats) -> Integers:
    """The pairs of moves that leave the smallest angle to the guide, as indices into the moves."""
    covariance, steps = guide.covariance, levels - weights[columns]
    to_guide, to_self = covariance @ guide.direction, covariance @ weights
    products = weights @ to_guide / 2 + steps * to_guide[columns]
    squares = weights @ to_self / 2 + steps * (2 * to_self[columns] + steps * covariance[columns, columns])
    alone = (products + weights @ to_guide / 2) / np.sqrt(np.maximum(squares + weights @ to_self / 2, 1e-100))
    moves = np.argsort(-alone, kind="stable")[:MAX_PAIRED_MOVES]
    one, other = (moves[side] for side in np.nonzero(columns[moves][:, None] < columns[moves]))
    lengths = squares[one] + squares[other] + 2 * steps[one] * steps[other] * covariance[columns[one], columns[other]]
    cosines = (products[one] + products[other]) / np.sqrt(np.maximum(lengths, 1e-100))
    best = np.argsort(-cosines, kind="stable")[:PAIRS]
    return np.column_stack([one[best], other[best]])
