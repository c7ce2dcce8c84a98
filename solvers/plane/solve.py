"""The plane that least misplaces two classes, with distances in the L1, L2 or L∞ norm."""

import math
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from solvers.algorithms import Algorithm, Engine, engine_of
from solvers.arrays import Flags, Floats, checked_problem
from solvers.control import Control, Progress, core_count, relative_gap
from solvers.plane.convex import relax_to_ball
from solvers.plane.milp import solve_milp
from solvers.plane.norms import DUAL_ORDER, normalised
from solvers.plane.problem import GAP, best_thresholds, posed
from solvers.plane.run import Run
from solvers.plane.search import search
from solvers.plane.tree import branch_and_cut, has_few_orthants

ENGINES = ("auto", "cbc", "search")
MAX_COLUMNS = 300
MAX_VALUE = 1e100
SEARCH_PATIENCE = 8
ON_PLANE = 1e-9  # A patient this near the plane, beside the typical size of a score, lies on it.


@dataclass(frozen=True)
class Plane:
    """A separating plane. Events lie where `X @ weights > threshold`.

    `objective` is computed afresh from the caller's data. No plane has a loss under `bound`, which is None for the
    search alone. `proven` says that the two are within a relative 1e-5, or within rounding error. `on_plane` counts
    the rows that lie on the plane, which it does not classify. `algorithm` is the one that gave the proof, or the
    last one that ran, and `engine` says whether that was CBC.
    """

    weights: Floats
    threshold: float
    objective: float
    bound: float | None
    proven: bool
    nodes: int
    seconds: float
    message: str
    trace: tuple[Progress, ...]
    on_plane: int
    algorithm: Algorithm

    @property
    def engine(self) -> Engine:
        return engine_of([self.algorithm])


def separating_plane(
    X: ArrayLike,
    y: ArrayLike,
    norm: str = "l2",
    clearance: float = 0.0,
    engine: str = "auto",
    time_limit: float | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    signs: ArrayLike | None = None,
    seed: int = 0,
    control: Control | None = None,
    heuristic: bool = True,
    threads: int | None = None,
) -> Plane:
    """Find the plane with the least total distance to the rows on its wrong side.

    With sᵢ = +1 where y is 1 and −1 where it is 0, cᵢ = `sample_weight` and ρ = `clearance`:

        minimise  Σ cᵢ max(0, ρ − sᵢ (w·xᵢ − γ))    subject to  ‖w‖ = 1 in the dual of `norm`

    `engine` is "auto" (exact), "cbc" (the mixed-integer program, for L∞ only) or "search" (quick, never proven).
    `signs` holds +1 for a weight that may not be negative, −1 for one that may not be positive, and 0 for a free one.
    `heuristic=False` starts the exact engines without the search. `threads` is the number of cores to use, by default
    all that `control` allows; the answer does not depend on it. A run that is stopped or out of time returns its best
    plane and bound.
    """
    rows, events, weights = checked_problem(X, y, sample_weight)
    _check_settings(rows, norm, clearance, engine, threads)
    directions = _checked_signs(signs, rows.shape[1])
    job = (control or Control()).within(time_limit)
    cores = threads or job.threads or core_count()
    # The matrices are too small for BLAS to gain from threads of its own, which would only compete with these.
    with _blas().limit(limits=1), ThreadPoolExecutor(cores) if cores > 1 else nullcontext() as pool:
        run = Run(posed(rows, events, weights, clearance, norm, directions), job, seed, pool)
        _solve(run, engine, heuristic)
        return _result(run, rows, events, weights, clearance)


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def _check_settings(rows: Floats, norm: str, clearance: float, engine: str, threads: int | None) -> None:
    if norm not in DUAL_ORDER:
        raise ValueError(f"norm must be one of {', '.join(DUAL_ORDER)}, not {norm!r}.")
    if engine not in ENGINES:
        raise ValueError(f"engine must be one of {', '.join(ENGINES)}, not {engine!r}.")
    if engine == "cbc" and norm != "linf":
        raise ValueError("The CBC engine finds planes under the L∞ norm only. Choose that norm, or another engine.")
    if not 0 <= clearance <= MAX_VALUE:
        raise ValueError(f"clearance must be a finite number, zero or more, not {clearance}.")
    if threads is not None and threads < 1:
        raise ValueError(f"threads must be 1 or more, or None for every core, not {threads}.")
    if rows.shape[1] > MAX_COLUMNS:
        raise ValueError(f"A plane can have {MAX_COLUMNS} columns at most, but X has {rows.shape[1]}. Choose fewer.")
    if max(rows.max(), -rows.min()) > MAX_VALUE:
        raise ValueError(f"X holds values larger than {MAX_VALUE:g}. Rescale those columns.")


def _checked_signs(signs: ArrayLike | None, columns: int) -> Floats:
    directions = np.zeros(columns) if signs is None else np.asarray(signs)
    if directions.shape != (columns,) or not np.isin(directions, (-1, 0, 1)).all():
        raise ValueError(f"signs must hold +1, -1 or 0 for each of the {columns} columns of X.")
    return directions.astype(np.float64)


def _solve(run: Run, engine: str, heuristic: bool) -> None:
    problem = run.problem
    run.shows_bound = engine != "search"
    run.tell()
    if problem.clearance > 0 and (heuristic or engine != "cbc"):
        relax_to_ball(run)
    if engine == "search":
        search(run, SEARCH_PATIENCE)
    elif heuristic and problem.norm != "l1" and not (engine == "auto" and has_few_orthants(problem)):
        # The proof's cost doubles with each column, so a longer search pays only when there are many.
        search(run, min(max(problem.columns - 12, 0) // 2, SEARCH_PATIENCE))
    run.stage = "Proving"
    if engine == "cbc":
        solve_milp(run, heuristic=heuristic)
    elif engine == "auto" and not run.finished:
        branch_and_cut(run, heuristic=heuristic)
    if problem.clearance == 0 and run.objective <= run.noise:
        _prefer_clear_plane(run)


def _prefer_clear_plane(run: Run) -> None:
    """Of the planes that cost nothing, take one that leaves patients off it, if there is one.

    A plane through every patient costs nothing too, and so does one that just touches two separable classes.
    """
    problem = run.problem
    sizes = np.where(problem.reach > 0, problem.reach, 1.0)
    for clearance in (1e-1, 1e-3, 1e-6):
        if run.control.over:
            return
        wider = replace(problem, points=problem.points / sizes, clearance=clearance, norm="l1")
        relaxed = Run(wider, run.control.within(None, quiet=True), 0, None)
        relax_to_ball(relaxed)
        w = relaxed.centre if relaxed.centre.any() else relaxed.weights
        planes, thresholds, losses = run.offer(normalised(w[None] * (sizes.min() / sizes), "l1"))
        w, threshold, loss = planes[0], float(thresholds[0]), float(losses[0])
        if loss <= problem.noise(w, threshold) and np.ptp(problem.points @ w) > 0:
            run.keep(w, threshold, loss)
            if problem.shortfalls(w, threshold).max() < -ON_PLANE * np.abs(w) @ problem.typical:
                return


def _result(run: Run, rows: Floats, events: Flags, weights: Floats, clearance: float) -> Plane:
    """Score the run's plane on the caller's own data, and judge the proof by that score."""
    problem, job = run.problem, run.control
    w = normalised(problem.axes @ run.weights, problem.norm) + 0.0
    scores, counted = rows @ w, weights > 0
    thresholds, losses = best_thresholds(scores[None, counted], problem.sides, weights[counted], clearance)
    threshold, objective = float(thresholds[0]), float(losses[0])
    bound = min(float(min(run.bound, run.objective)) * problem.loss_unit, objective) if run.shows_bound else None
    spread = float(np.abs(run.weights) @ problem.typical) * problem.unit
    # Columns far from zero lose digits in the caller's own arithmetic. That is excused only while it is negligible.
    lost = 4 * math.ulp(float(np.abs(w) @ np.abs(rows[0])))
    noise = run.noise * problem.loss_unit + min(lost, ON_PLANE * spread) * float(weights.sum())
    solved = run.objective - run.bound <= GAP * run.objective + run.noise
    proven = bool(bound is not None and solved and objective - bound <= GAP * objective + noise)
    width = ON_PLANE * spread + 4 * math.ulp(threshold)
    on_plane = int((np.abs(scores - threshold) <= width).sum())
    message = _verdict(job, proven, relative_gap(objective, bound))
    if 2 * on_plane > len(rows):
        message += (
            f" But {on_plane:,} of the {len(rows):,} patients lie on the plane itself, so it does not separate them."
            " A constant, duplicated or rare yes/no column can cause this: leave it out, or use a clearance."
        )
    last = job.report("Finished", objective=objective, bound=bound, nodes=run.nodes)
    trace = (*run.trace, last)
    return Plane(
        w, threshold, objective, bound, proven, run.nodes, last.seconds, message, trace, on_plane, run.algorithm
    )


def _verdict(job: Control, proven: bool, gap: float | None) -> str:
    if proven:
        return "Proven best."
    if gap is None:
        return "Best found by a quick search, not proven."
    if job.over:
        cause = "before the search was stopped" if job.stopped else "within the time limit"
        return f"Best found {cause}, not proven. Another plane could be up to {_percentage(gap)} better."
    return (
        f"Best found, not proven: rounding errors leave room for a plane up to {_percentage(gap)} better."
        " Correct any extreme values and bring the columns to similar sizes to allow a proof."
    )


def _percentage(share: float) -> str:
    return f"{100 * share:.2g}%" if share < 0.1 else f"{math.ceil(100 * share)}%"
