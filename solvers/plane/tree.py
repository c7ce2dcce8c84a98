"""Branch and cut over boxes of weights, which proves a plane best.

Within a box, chords over-estimate each |wⱼ| or wⱼ², so ‖w‖ ≥ 1 relaxes to one linear cut, and an LP bounds the loss.
L∞ branches on signs and L2 on intervals. L1 needs no chords: its sphere is the 2n faces of the cube, one LP each.
Where the classes overlap, `screening` closes most boxes first, and only the rest get LPs.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from solvers.algorithms import Algorithm
from solvers.arrays import Floats, Integers
from solvers.plane.boxes import (
    MAX_OPEN_CELLS,
    Boxes,
    divided,
    faces,
    filled,
    fresh,
    joined,
    largest_errors,
    narrowed,
    orthants,
)
from solvers.plane.norms import chords, fitted_to_sphere, lengths
from solvers.plane.problem import PlaneProblem
from solvers.plane.run import Run
from solvers.plane.screening import screen
from solvers.plane.search import descend
from solvers.plane.simplex import LpBatch, Solutions, cold_bases

ALGORITHMS = {"l1": Algorithm.FACE_LPS, "linf": Algorithm.SIGN_BRANCHING, "l2": Algorithm.RLT}
TIGHTENING_PASSES = 16
FULL_ROUND = 64  # A round of fewer LPs costs hardly less, so a few boxes are divided further before they are solved.
ROUND_BATCHES = 8
EXACT_PER_ROUND = 8
MAX_FAILURES = 3
MAX_DIRECT_CELLS = 1_000_000  # Orthants × rows.
MIN_SHORT_PER_COLUMN = 6
MIN_SMOOTH_CHORD_ERROR = 0.01
# A clearance can make the loss so flat near the sphere that only an LP's precision tells the boxes apart.
MIN_GROWTH = 0.07


def branch_and_cut(run: Run, *, heuristic: bool) -> None:
    """Raise the run's bound until its plane is proven, the time is up, or only boxes with failing LPs are left."""
    norm, lower, upper = run.problem.norm, run.problem.lower, run.problem.upper
    run.algorithm = ALGORITHMS[norm]
    if norm == "l1":
        reach = run.problem.reach
        if reach.min() < 1e-4 * reach.max():  # A large column's rounding errors would swamp the bounds.
            lower, upper = _tightened(run, heuristic)
        _solve_boxes(
            run, faces(lower, upper, run.bound)[np.abs(np.concatenate([lower, upper])) == 1], heuristic=heuristic
        )
    elif has_few_orthants(run.problem):
        screen(run, orthants(lower, upper, run.bound), partial(_solve_boxes, run, heuristic=False), heuristic=False)
    else:
        if norm == "l2":
            _align(run)
        lower, upper = _tightened(run, heuristic)
        boxes = _filled(fresh(lower[None], upper[None], run.bound), run)
        if len(boxes) and not run.finished and _is_smooth(run, lower, upper):
            screen(run, boxes, partial(_solve_boxes, run, heuristic=heuristic), heuristic=heuristic)
        else:
            _solve_boxes(run, boxes, heuristic=heuristic)


def has_few_orthants(problem: PlaneProblem) -> bool:
    """Whether it is quicker to bound every orthant of an L∞ problem than to search and tighten first."""
    count = 2 ** int((problem.lower * problem.upper < 0).sum())
    small = count * max(len(problem.sides), 1000) <= MAX_DIRECT_CELLS
    return problem.norm == "linf" and small and problem.typical.min() >= 1e-4 * problem.reach.max()


def _is_smooth(run: Run, lower: Floats, upper: Floats) -> bool:
    """Whether a smoothed hinge can stand in for the LPs in this box."""
    problem = run.problem
    wide = largest_errors(lower, upper, problem.norm)[1].sum() > MIN_SMOOTH_CHORD_ERROR
    short = problem.shortfalls(run.weights, run.threshold) > 0
    steep = problem.growth(run.weights, run.threshold) >= MIN_GROWTH * run.objective
    return bool(wide and steep and short.sum() >= MIN_SHORT_PER_COLUMN * problem.columns)


def _solve_boxes(run: Run, waiting: Boxes, elsewhere: float = np.inf, *, heuristic: bool) -> float:
    """Search these boxes by LPs, and return a bound on their loss. No plane outside has a loss under `elsewhere`."""
    closed = np.inf  # The least bound of the boxes that are done with.
    while True:
        done = (waiting.bounds >= run.cutoff) | (waiting.failures > MAX_FAILURES)
        closed = min(closed, waiting.bounds[done].min(initial=np.inf))
        least = float(min(closed, run.objective, waiting.bounds.min(initial=np.inf)))
        run.bound = max(run.bound, min(least, elsewhere))
        if done.all() or run.finished:
            return least
        order = np.flatnonzero(~done)
        count = ROUND_BATCHES * run.batch_size
        if len(order) > count:
            priority = -waiting.bounds if waiting.lower.size > MAX_OPEN_CELLS else waiting.bounds
            order = order[np.argpartition(priority[order], count)]
        waiting = joined(waiting[order[count:]], *_expanded(run, waiting[order[:count]], heuristic))


def _expanded(run: Run, boxes: Boxes, heuristic: bool) -> list[Boxes]:
    """Solve the boxes' LPs, and return boxes that still cover every better plane that these held."""
    norm, hinges = run.problem.norm, run.clusters.hinges
    answer = _relaxed(run, boxes, boxes.lower, boxes.upper)
    bounds = np.maximum(boxes.bounds, answer.bounds)
    # Dividing cannot close a box that only rounding errors keep open, so that counts as a failure too.
    failures = boxes.failures + (np.isinf(answer.bounds) | (answer.bounds + 2 * answer.allowances >= run.objective))
    lower, upper = narrowed(boxes.lower, boxes.upper, answer.slopes, run.objective - answer.bounds)
    # Where the LP's answer reaches the sphere, the chords are not at fault, and dividing the box would not help.
    exact = np.ones(len(boxes), bool)
    if norm != "l1":
        exact = lengths(answer.weights, norm) > 1 - 1e-9
        exact |= largest_errors(boxes.lower, boxes.upper, norm)[1].max(axis=1) < 1e-14
    _learn(run, answer, np.flatnonzero(~exact & (bounds < run.cutoff)), heuristic)

    bases = answer.bases
    for index in np.flatnonzero(exact)[bounds[exact].argsort()][:EXACT_PER_ROUND]:
        if bounds[index] >= run.cutoff or run.control.over:
            break
        loss = run.offer(answer.weights[index][None])[2][0]
        run.clusters.split(answer.weights[index], answer.thresholds[index], run.may_hide(loss))
        # Nor are the clusters, so unless its plane closes the box, the LP went wrong.
        if run.clusters.hinges is hinges:
            failures[index] += 1
            if failures[index] == MAX_FAILURES:
                bases[index] = cold_bases(1, run.problem.columns)

    boxes = Boxes(lower, upper, bounds, bases, boxes.points, failures)
    divide = ~exact & (bounds < run.cutoff)
    if not divide.any():
        return [boxes]
    return [boxes[~divide], _filled(divided(boxes[divide], norm, answer.weights[divide]), run)]


def _filled(boxes: Boxes, run: Run) -> Boxes:
    return filled(boxes, run.problem.norm, min(FULL_ROUND, run.batch_size))


def _relaxed(run: Run, boxes: Boxes, lower: Floats, upper: Floats) -> Solutions:
    """Solve the boxes' LPs, for certificates that hold wherever the sphere is between `lower` and `upper`."""
    if run.problem.norm == "l1":
        cuts, needs = np.zeros_like(lower), np.full(len(lower), -1.0)
    else:
        cuts, intercepts = chords(lower, upper, run.problem.norm)
        needs = 1 - intercepts.sum(axis=1)
    run.nodes += len(boxes)
    scope = np.maximum(-lower, upper)
    return run.solve(LpBatch(boxes.lower, boxes.upper, scope, cuts[:, None], needs[:, None], boxes.bases))


def _learn(run: Run, answer: Solutions, indices: Integers, heuristic: bool) -> None:
    """Examine the most promising of these LP answers, and a middling one: for a better plane and for finer clusters."""
    hinges = run.clusters.hinges
    sizes = lengths(answer.weights, run.problem.norm)
    indices = indices[sizes[indices] > 1e-6]
    if not len(indices) or run.control.over:
        return
    indices = indices[:: -(-len(indices) // run.batch_size)]
    planes = np.column_stack([answer.weights[indices], answer.thresholds[indices]]) / sizes[indices, None]
    ranked = indices[(np.maximum(hinges.clearance - planes @ hinges.rows.T, 0.0) @ hinges.costs).argsort()]
    before = run.objective
    run.examine(answer.weights[ranked[np.unique([0, len(ranked) // 3])]])
    if heuristic and run.objective < before * (1 - 1e-3):
        descend(run, run.weights[None], answer.bases[ranked[:1]])


def _tightened(run: Run, heuristic: bool) -> tuple[Floats, Floats]:
    """Bound tightening: solve the LP on each face of the box, and let each certificate narrow the whole box."""
    problem = run.problem
    lower, upper = problem.lower, problem.upper
    bases = faces(lower, upper, 0.0).bases
    # A pass costs 2n LPs and the tree about 2ⁿ, so with many columns even a slight gain is worth another.
    worthwhile = 0.85 if problem.columns < 12 else 0.985
    for _ in range(TIGHTENING_PASSES):
        if run.finished:
            break
        sides = replace(faces(lower, upper, 0.0), bases=bases)
        whole = np.tile(lower, (len(sides), 1)), np.tile(upper, (len(sides), 1))
        answer = _relaxed(run, sides, *whole)
        _learn(run, answer, np.arange(len(sides)), heuristic)
        bases, slopes = answer.bases, answer.slopes
        drops = np.minimum(slopes * sides.lower, slopes * sides.upper) - np.minimum(slopes * lower, slopes * upper)
        room = run.objective - answer.bounds + drops.sum(axis=1)
        lows, highs = narrowed(*whole, slopes, room)
        low, high = lows.max(axis=0), highs.min(axis=0)
        if problem.norm != "l1":
            low, high = fitted_to_sphere(low, high, problem.norm)
        if (low > high).any():
            break
        kept = (high - low + 1e-30) / (upper - lower + 1e-30)
        lower, upper = low, high
        if kept.mean() > worthwhile and kept.min() > 0.1:
            break
    return lower, upper


def _align(run: Run) -> None:
    """Turn the axes, which the L2 norm allows: one along the best plane, the rest along the loss's curvature.

    The weights worth searching then fill more of their box. Turning mixes the columns, so it is left out when they
    differ enough in size for the small ones to lose digits.
    """
    problem, hinges = run.problem, run.clusters.hinges
    free = np.flatnonzero(problem.lower * problem.upper < 0)
    if len(free) < 2 or problem.typical[free].min() < 1e-4 * problem.reach[free].max():
        return
    moments = hinges.metric @ hinges.metric.T
    curvature = moments[np.ix_(free, free)] - np.outer(moments[-1, free], moments[-1, free]) / moments[-1, -1]
    frame = np.linalg.qr(run.weights[free, None], mode="complete")[0]
    across = frame[:, 1:]
    frame[:, 1:] = across @ np.linalg.eigh(across.T @ curvature @ across)[1]
    rotation = np.eye(problem.columns)
    rotation[np.ix_(free, free)] = frame
    run.turn(rotation)
