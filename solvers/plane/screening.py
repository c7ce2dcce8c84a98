"""Branch and bound on the smoothed hinge's bounds, which clears most of the sphere before any LP is solved."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from solvers.plane.boxes import MAX_OPEN_CELLS, Boxes, divided, filled, joined, narrowed
from solvers.plane.norms import lengths
from solvers.plane.run import Run
from solvers.plane.search import descend
from solvers.plane.smoothing import SmoothedHinges

MAX_BATCH = 1024
MAX_BATCH_CELLS = 10_000_000  # Boxes × rows, which keeps Stop and progress prompt.
ROUND_BATCHES = 4
FULL_ROUND = 128  # A round of fewer boxes costs hardly less.
# Once the chords cost less than this share of the loss, too few patients change sides in a box for it to be smooth.
MIN_CHORD_LOSS = 1e-3
MAX_FAILURES = 3
SINGLES = 300


def screen(run: Run, root: Boxes, solve: Callable[[Boxes, float], float], *, heuristic: bool) -> None:
    """Raise the run's bound by searching the root, which holds every better plane.

    `solve` takes the boxes that need LPs and a bound for all other planes, and returns a bound for those boxes.
    """
    norm = run.problem.norm
    hinges = SmoothedHinges(run.problem, run.weights, run.threshold)
    waiting, for_lps = [root], root[:0]
    closed = np.inf  # The least bound of the boxes that are done with.
    capacity = MAX_OPEN_CELLS // run.problem.columns
    batch_size = max(16, min(MAX_BATCH, MAX_BATCH_CELLS // len(run.problem.sides)))
    while waiting and not run.finished:
        crowded = sum(map(len, waiting)) > capacity
        waiting.sort(key=lambda batch: float(batch.bounds[0]), reverse=not crowded)
        taken = [waiting.pop()]
        while waiting and sum(map(len, taken)) + len(waiting[-1]) <= ROUND_BATCHES * batch_size:
            taken.append(waiting.pop())
        boxes = joined(*taken)
        small = hinges.chord_losses(boxes) < MIN_CHORD_LOSS * run.objective
        boxes = _screened(run, hinges, boxes, batch_size, heuristic)
        done = boxes.bounds >= run.cutoff
        closed = min(closed, boxes.bounds[done].min(initial=np.inf))
        rough = ~done & (small | (boxes.failures > MAX_FAILURES))
        if rough.any():
            for_lps = joined(for_lps, boxes[rough])
        boxes = boxes[~done & ~rough]
        boxes = divided(boxes, norm, boxes.points[:, :-1])
        if not waiting:
            boxes = filled(boxes, norm, min(FULL_ROUND, batch_size))
        order = boxes.bounds.argsort()
        waiting += [boxes[order[first : first + batch_size]] for first in range(0, len(boxes), batch_size)]
        still_open = min((float(batch.bounds[0]) for batch in waiting), default=np.inf)
        if len(for_lps) > (capacity // 16 if waiting else 0) and not run.control.over:
            run.clusters = run.clusters_about_best(SINGLES)
            closed = min(closed, solve(replace(for_lps, failures=0 * for_lps.failures), min(closed, still_open)))
            for_lps = root[:0]
        run.bound = max(run.bound, min(closed, still_open, run.objective, for_lps.bounds.min(initial=np.inf)))


def _screened(run: Run, hinges: SmoothedHinges, boxes: Boxes, batch_size: int, heuristic: bool) -> Boxes:
    """Raise the boxes' bounds and narrow them, and offer the run the most promising plane that this met."""
    target = run.objective
    parts = np.array_split(np.arange(len(boxes)), -(-len(boxes) // batch_size))
    answers = run.mapped(lambda part: hinges.screened(boxes[part], target, run.control), parts)
    found = joined(*answers)
    run.nodes += len(boxes)
    w = found.points[:, :-1]
    losses = found.losses / np.maximum(lengths(w, run.problem.norm), 1e-30)
    if losses.min() < target:
        run.offer(w[losses.argmin()][None])
        if heuristic and run.objective < target * (1 - 1e-4):
            descend(run, run.weights[None])
    lower, upper = narrowed(boxes.lower, boxes.upper, found.slopes, run.objective - found.bounds)
    failures = (boxes.failures + 1) * found.undecided
    return Boxes(lower, upper, np.maximum(boxes.bounds, found.bounds), boxes.bases, found.points, failures)
