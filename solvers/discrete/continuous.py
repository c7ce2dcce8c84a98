"""The continuous L1-norm SVM, the discrete methods' comparator.

    minimise  ½‖w‖² + C Σ cᵢ · max(0, margin − sᵢ (w·xᵢ + b))

"L1" is the norm of the slacks, as in LIBSVM, with which the paper solves it. Others give the name to the SVM that has
‖w‖₁ in place of ½‖w‖², which is `penalty="l1"`.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from solvers.arrays import Floats
from solvers.control import Control
from solvers.discrete.interior import minimise_hinges
from solvers.discrete.problem import SvmProblem, check_number, costed_patients, merged_rows
from solvers.discrete.search import MIN_SECONDS


@dataclass(frozen=True)
class ContinuousSvm:
    """Events lie where `X @ weights + intercept > 0`."""

    weights: Floats
    intercept: float
    objective: float


def continuous_svm(
    X: ArrayLike,
    y: ArrayLike,
    C: float = 1.0,
    margin: float = 1.0,
    *,
    penalty: str = "l2",
    sample_weight: ArrayLike | None = None,
    miss_cost: float = 1.0,
    control: Control | None = None,
) -> ContinuousSvm:
    """Fit unrestricted weights. If `control` ends first, the last iterate is returned."""
    if penalty not in ("l1", "l2"):
        raise ValueError(f"penalty must be l1 or l2, not {penalty!r}.")
    check_number("margin", margin)
    clock = (control or Control()).within(None)
    rows, signs, costs = merged_rows(*costed_patients(X, y, C, sample_weight, miss_cost))
    problem = SvmProblem(rows, signs, costs, levels=(), margin=float(margin), hinge=True)
    A, targets = problem.signed_rows, np.full(len(rows), problem.margin)
    count = rows.shape[1]
    ridge = np.append(np.full(count, float(penalty == "l2")), 0.0)
    if penalty == "l1":
        axes = np.eye(count, count + 1)
        A, targets = np.vstack([A, axes, -axes]), np.append(targets, np.zeros(2 * count))
        costs = np.append(costs, np.ones(2 * count))
    theta, _ = minimise_hinges(
        A, targets, costs, np.zeros(count + 1), ridge, lambda: clock.over and clock.seconds > MIN_SECONDS, 1e-10
    )
    # Left in, the solver's last traces of a zero weight would rank patients by noise.
    weights = np.where(np.abs(theta[:-1]) * np.ptp(rows, axis=0) < 1e-7 * margin, 0.0, theta[:-1])
    intercept = problem.best_intercept(weights)
    objective = problem.objective(weights, intercept)
    if penalty == "l1":
        objective += float(np.abs(weights).sum() - 0.5 * weights @ weights)
    return ContinuousSvm(weights, intercept, objective)
