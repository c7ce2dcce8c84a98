"""Variable neighbourhood search: shake the best plane, descend to a local optimum, and shake harder on failure.

A descent replaces ‖w‖ ≥ 1 by the tangent at the current weights, solves that LP, and repeats. The tangent's far side
lies outside the ball, so no step can raise the loss.
"""

import numpy as np

from solvers.algorithms import Algorithm
from solvers.arrays import Floats, Integers
from solvers.plane.norms import normalised, pulled_to_sphere, tangents
from solvers.plane.problem import GAP
from solvers.plane.run import Run
from solvers.plane.simplex import cold_bases

SHAKES = 12  # Planes shaken and descended together.
NEIGHBOURHOODS = 4
MAX_DESCENT_STEPS = 30


def search(run: Run, patience: int) -> None:
    """Search until `patience` rounds in a row have found nothing better."""
    failures = 0
    starts = np.concatenate([run.weights[None], _shaken(run, 1)[: SHAKES // 3]])
    while not run.finished:
        run.algorithm = Algorithm.NEIGHBOURHOOD_SEARCH
        before = run.cutoff
        descend(run, starts)
        failures = 0 if run.objective < before else failures + 1
        if failures >= patience:
            return
        starts = _shaken(run, failures % NEIGHBOURHOODS + 1)


def _shaken(run: Run, neighbourhood: int) -> Floats:
    """The best weights with some of them drawn anew: a few in the first neighbourhood, and all in the last."""
    problem, rng = run.problem, run.rng
    shape = (min(SHAKES, run.batch_size), problem.columns)
    redrawn = rng.random(shape).argsort(axis=1) < np.ceil(problem.columns * neighbourhood / NEIGHBOURHOODS)
    w = np.where(redrawn, rng.normal(size=shape) * np.abs(run.weights).max(), run.weights)
    return np.where(problem.lower == 0, np.abs(w), np.where(problem.upper == 0, -np.abs(w), w))


def descend(run: Run, starts: Floats, bases: Integers | None = None) -> None:
    """Take each start to a local optimum, dropping those that fall too slowly to catch the best."""
    problem = run.problem
    w = normalised(starts, problem.norm)
    bases = cold_bases(*w.shape) if bases is None else bases
    losses = np.full(len(w), np.inf)
    for _ in range(MAX_DESCENT_STEPS):
        if run.finished or not len(w):
            return
        answer = run.solve_whole(tangents(w, problem.norm)[:, None], np.ones((len(w), 1)), bases)
        w = pulled_to_sphere(answer.weights, run.centre, problem.norm)
        previous, losses = losses, run.estimates(w)[1]
        best = losses.argmin()
        going = previous - losses > np.maximum((losses - min(run.objective, losses[best])) / 4, GAP * losses)
        if losses[best] < run.objective and run.examine(w[best][None]):
            going |= losses < run.cutoff
            losses = run.estimates(w)[1]
        going[np.setdiff1d(np.arange(len(w)), np.unique(losses.astype(np.float32), return_index=True)[1])] = False
        w, bases, losses = w[going], answer.bases[going], losses[going]
