"""The plane that least misplaces two classes, with distances in the L1, L2 or L∞ norm."""

import heapq
import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from solvers.arrays import Floats, checked_problem
from solvers.control import Control, Progress

DUAL_ORDER = {"l1": np.inf, "l2": 2.0, "linf": 1.0}


@dataclass(frozen=True)
class Plane:
    """Events lie where `X @ weights > threshold`."""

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
    """Minimise Σ cᵢ max(0, ρ − sᵢ (w·xᵢ − γ)) subject to ‖w‖ = 1 in the dual of `norm`."""
    import highspy

    rows, events, c = checked_problem(X, y, sample_weight)
    if norm not in DUAL_ORDER:
        raise ValueError(f"norm must be one of {', '.join(DUAL_ORDER)}, not {norm!r}.")
    job = (control or Control()).within(time_limit)
    m, n = rows.shape
    s, order = np.where(events, 1.0, -1.0), DUAL_ORDER[norm]
    fixed = np.zeros(n) if signs is None else np.asarray(signs, dtype=float)
    low, high = np.where(fixed > 0, 0.0, -1.0), np.where(fixed < 0, 0.0, 1.0)
    best: list[tuple[float, Floats, float]] = []

    def offer(w: Floats) -> None:
        w = np.clip(w, low, high)
        if w.any():
            w = w / np.linalg.norm(w, order)
            kinks = rows @ w - s * clearance
            rank = np.argsort(kinks)
            gamma = kinks[rank[min(m - 1, int(np.searchsorted(np.cumsum(c[rank]), c[~events].sum())))]]
            value = float(c @ np.maximum(0, s * (gamma - kinks)))
            if not best or value < best[0][0]:
                best[:] = [(value, w, float(gamma))]

    lp = highspy.Highs()
    lp.setOptionValue("output_flag", False)
    lp.setOptionValue("presolve", "off")
    lp.addRows(n + 1, np.zeros(n + 1), np.zeros(n + 1), 0, [], [], [])

    def add(columns: Floats, gain: Floats, cap: Floats) -> None:
        k = len(columns)
        starts, index = np.arange(k) * (n + 1), np.tile(np.arange(n + 1), k)
        lp.addCols(k, -gain, np.zeros(k), cap, columns.size, starts, index, columns.ravel())

    def solve(lo: Floats, up: Floats, a: Floats, b: float) -> tuple[float, Floats]:
        lp.changeColsCost(2 * n + 1, np.arange(m, m + 2 * n + 1), -np.r_[lo, -up, b])
        for j in range(n):
            lp.changeCoeff(j, m + 2 * n, a[j])
        lp.setOptionValue("time_limit", lp.getRunTime() + job.remaining)
        lp.run()
        solved = lp.getModelStatus() == highspy.HighsModelStatus.kOptimal
        return -lp.getObjectiveValue() if solved else 0.0, -np.array(lp.getSolution().row_dual[:n])

    add(s[:, None] * np.c_[rows - rows.mean(0), -np.ones(m)], np.full(m, clearance), c)
    add(np.r_[np.eye(n, n + 1), -np.eye(n, n + 1), np.zeros((1, n + 1))], np.zeros(2 * n + 1), np.full(2 * n + 1, 1e8))
    offer(low + high + (fixed == 0))
    floor, nodes = 0.0, 0
    while clearance > 0 and not job.over:
        floor, w = solve(low, high, np.zeros(n), 0)
        offer(w)
        if np.linalg.norm(w, order) <= 1 + 1e-7:
            break
        add(-np.r_[np.sign(w) if norm == "linf" else w / np.linalg.norm(w), 0][None], -np.ones(1), np.full(1, 1e8))
    tick = itertools.count()
    heap = [(floor, next(tick), low.copy(), high.copy())]
    face: Callable[[int, float, Floats], Floats] = lambda j, v, side: np.where(np.arange(n) == j, v, side)  # noqa: E731
    faces = [(j, v) for j in range(n) for v in (low[j], high[j]) if v]
    if norm == "l1":
        heap = [(floor, next(tick), face(j, v, low), face(j, v, high)) for j, v in faces]
    elif clearance == 0:
        values = []
        for j, v in faces:
            value, w = solve(face(j, v, low * 1e4), face(j, v, high * 1e4), np.zeros(n), 0)
            offer(w / max(1e-300, np.abs(w).max()))
            values.append(value)
        for (j, v), value in zip(faces, values, strict=True):
            if value > best[0][0]:
                heap[0][3 if v > 0 else 2][j] = v * max(1e-4, best[0][0] / value)
    trace = [job.report("Proving", objective=best[0][0], bound=floor)]
    while heap and heap[0][0] < best[0][0] * (1 - 1e-5) - 1e-12 and not job.over:
        if job.seconds > trace[-1].seconds + 0.1:
            trace.append(job.report("Proving", objective=best[0][0], bound=heap[0][0], nodes=nodes))
        parent, _, lo, up = heapq.heappop(heap)
        a = lo + up if norm == "l2" else (np.abs(up) - np.abs(lo)) / np.maximum(up - lo, 1e-300)
        b = (lo**2 if norm == "l2" else np.abs(lo)) - a * lo
        value, w = solve(lo, up, a, -1e3 if norm == "l1" else 1 - b.sum())
        nodes += 1
        offer(w)
        j = int(np.argmax(a * w + b - (w**2 if norm == "l2" else np.abs(w))))
        cut = (lo[j] + up[j]) / 2 if norm == "l2" or lo[j] * up[j] >= 0 else 0.0
        for child in ((lo, face(j, cut, up)), (face(j, cut, lo), up)):
            heapq.heappush(heap, (max(parent, value), next(tick), *child))
    objective, w, gamma = best[0]
    bound = min(objective, heap[0][0])
    proven = engine != "search" and bound >= objective * (1 - 1e-5) - 1e-12
    trace.append(job.report("Finished", objective=objective, bound=bound, nodes=nodes))
    on_plane = int((np.abs(rows @ w - gamma) < 1e-9).sum())
    message = "Proven best." if proven else "Best found."
    shown = None if engine == "search" else bound
    return Plane(w, gamma, objective, shown, proven, nodes, job.seconds, message, tuple(trace), on_plane)
