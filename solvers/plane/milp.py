"""The L∞ plane as the mixed-integer program (12) of Audet et al., through PuLP and CBC.

minimise    Σ cᵢ eᵢ
subject to  eᵢ ≥ ρ − sᵢ ((w⁺ − w⁻)·xᵢ − γ),   Σ (w⁺ⱼ + w⁻ⱼ) = 1,   w⁺ⱼ ≤ δⱼ,   w⁻ⱼ ≤ 1 − δⱼ
            e, w⁺, w⁻ ≥ 0,   δ binary
"""

from typing import Any

import numpy as np

from solvers.algorithms import Algorithm
from solvers.cbc import solve_with_cbc
from solvers.plane.problem import GAP
from solvers.plane.run import Run
from solvers.plane.search import descend

# CBC works to absolute tolerances of 1e-7, so its bound is believed only where they are small beside the problem.
MIN_COLUMN_SIZE = 1e-4
MIN_MEAN_LOSS = 1e-5


def solve_milp(run: Run, *, heuristic: bool) -> None:
    """Give the run CBC's plane and bound. With `heuristic`, CBC starts from the run's plane."""
    model = _model(run)
    if model is None:
        return
    problem, sizes = run.problem, run.problem.typical
    well_scaled = sizes[sizes > 0].min(initial=1.0) >= MIN_COLUMN_SIZE

    def relay(_objective: float | None, bound: float | None, nodes: int) -> None:
        run.nodes = nodes
        run.bound = max(floor, believed(bound))
        run.tell()

    def believed(bound: float | None) -> float:
        """CBC's bound, unless the problem is beyond its precision or a known plane refutes it."""
        precise = well_scaled and run.objective >= MIN_MEAN_LOSS * problem.costs.sum()
        return bound if bound is not None and precise and bound <= run.objective * (1 + GAP / 2) else 0.0

    def take(values: dict[str, float]) -> None:
        run.offer(np.array([[values.get(f"plus{j}", 0) - values.get(f"minus{j}", 0) for j in range(problem.columns)]]))

    floor = run.bound
    start = _start(run) if heuristic else None
    answer = solve_with_cbc(model, run.control, start=start, on_progress=relay, on_solution=take)
    run.bound, run.nodes = floor, answer.nodes
    if answer.started:
        run.algorithm = Algorithm.CBC_MILP
    if answer.values is not None:
        take(answer.values)
        if run.objective * (1 - GAP / 2) > (answer.objective or 0.0):
            descend(run, run.weights[None])  # Recovers what CBC's tolerances lost.
    run.bound = max(floor, believed(answer.bound))


def _model(run: Run) -> Any:
    """The PuLP model, or None if the time ran out while it was being built."""
    import pulp

    problem = run.problem
    model = pulp.LpProblem("plane", pulp.LpMinimize)
    columns = range(problem.columns)
    plus = [model.add_variable(f"plus{j}", 0, float(problem.upper[j])) for j in columns]
    minus = [model.add_variable(f"minus{j}", 0, abs(float(problem.lower[j]))) for j in columns]
    threshold = model.add_variable("threshold")
    model += pulp.lpSum(plus + minus) == 1
    for j in columns:
        positive = model.add_variable(f"positive{j}", 0, 1, cat="Integer")
        model += plus[j] <= positive
        model += minus[j] <= 1 - positive
    errors = []
    for i, (point, side) in enumerate(zip(problem.points, problem.sides, strict=True)):
        run.tell()
        if run.control.over:
            return None
        errors.append(model.add_variable(f"error{i}", 0))
        factors = np.concatenate([side * point, -side * point, [-side, 1.0]]).tolist()
        row = [pair for pair in zip([*plus, *minus, threshold, errors[-1]], factors, strict=True) if pair[1]]
        model += pulp.LpAffineExpression(row) >= problem.clearance
    model += pulp.LpAffineExpression(zip(errors, problem.costs.tolist(), strict=True))
    return model


def _start(run: Run) -> dict[str, float]:
    start = {"threshold": run.threshold}
    for j, weight in enumerate(run.weights.tolist()):
        positive = weight > 0 or run.problem.lower[j] == 0
        start |= {f"plus{j}": max(weight, 0.0), f"minus{j}": max(-weight, 0.0), f"positive{j}": float(positive)}
    shortfalls = run.problem.shortfalls(run.weights, run.threshold)
    return start | {f"error{i}": float(shortfalls[i]) for i in np.flatnonzero(shortfalls > 0)}
