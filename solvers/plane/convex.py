"""The convex relaxation ‖w‖ ≤ 1, by tangent cuts. With a clearance, its answer is often the optimum itself."""

import numpy as np

from solvers.algorithms import Algorithm
from solvers.plane.norms import lengths, tangents
from solvers.plane.problem import GAP
from solvers.plane.run import Run
from solvers.plane.simplex import cold_bases, first_cut

ROUNDS = 2000


def relax_to_ball(run: Run) -> None:
    """Raise the run's bound to the least loss over the ball, and leave the weights that give it in `run.centre`."""
    problem = run.problem
    columns, norm = problem.columns, problem.norm
    slots = 1 if norm == "l1" else 4 * columns + 4
    cuts, needs = np.zeros((1, slots, columns)), np.full((1, slots), -1.0)
    last_used = np.zeros(slots)
    bases = cold_bases(1, columns)
    for turn in range(1, ROUNDS):
        if run.finished:
            return
        run.algorithm = Algorithm.CONVEX
        answer = run.solve_whole(cuts, needs, bases)
        w, bases = answer.weights[0], answer.bases
        run.bound = max(run.bound, float(answer.bounds[0]))
        length = float(lengths(w, norm))
        if length > 1 - GAP:
            run.offer(answer.weights)
        split = run.clusters.split(w, float(answer.thresholds[0]), run.may_hide(0.0))
        if length > 1 + 1e-9:
            active = bases[0] - first_cut(columns)
            last_used[active[(active >= 0) & (active < slots)]] = turn
            slot = last_used.argmin()
            cuts[0, slot], last_used[slot] = -tangents(w, norm), turn
        elif not split:
            run.offer(answer.weights)
            run.centre = w
            return
