"""The choice of C on the paper's grid, by 2-fold cross-validation."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from solvers.arrays import Floats
from solvers.control import Control
from solvers.discrete.continuous import continuous_svm
from solvers.discrete.problem import check_number, costed_patients
from solvers.discrete.solve import discrete_svm

PAPER_GRID = tuple(2.0**power for power in range(-4, 9, 2))


def tune_c(
    X: ArrayLike,
    y: ArrayLike,
    *,
    method: str = "rounding",
    grid: Sequence[float] = PAPER_GRID,
    standard_errors: float = 2.0,
    sample_weight: ArrayLike | None = None,
    miss_cost: float = 1.0,
    seed: int = 0,
    control: Control | None = None,
    **settings: Any,
) -> float:
    """The C with the fewest weighted errors on held-out patients, in two folds that share out each class.

    Two folds are noisy, so the middle of the grid is kept unless another value beats it by more than `standard_errors`
    of their paired difference. With 0 this is the paper's plain choice, and a tie goes to the value nearer the middle.

    `method` is one of `discrete_svm`'s or "continuous", and `settings` go to the solver. Values are tried from the
    middle outwards. If `control` ends, the choice is among those finished.
    """
    control = control or Control()
    check_number("standard_errors", standard_errors, zero_allowed=True)
    rows, events, costs = costed_patients(X, y, 1.0, sample_weight, miss_cost)
    rows, events, costs = rows[costs > 0], events[costs > 0], costs[costs > 0]
    if min(events.sum(), (~events).sum()) < 2:
        raise ValueError("Tuning C needs at least two patients with each outcome. Set C yourself.")
    if not len(grid):
        raise ValueError("grid must hold at least one value of C.")
    shuffled = np.random.default_rng(seed).permutation(len(rows))
    dealt = shuffled[events[shuffled].argsort(kind="stable")]
    halves = dealt[::2], dealt[1::2]
    values = [sorted(grid)[k] for k in sorted(range(len(grid)), key=lambda k: abs(k - (len(grid) - 1) / 2))]
    fit: Any = continuous_svm if method == "continuous" else discrete_svm
    if method != "continuous":
        settings |= {"method": method, "seed": seed}
    errors: list[Floats] = []
    for C in values:
        error = np.zeros(len(rows))
        for fold, (train, test) in enumerate((halves, halves[::-1])):
            if control.over:
                break
            # An exact search would take all the time that it is given, so each fit gets an equal share.
            fits_left = 2 * (len(values) - len(errors)) - fold
            part = control.within(control.remaining / fits_left if method == "milp" else None, quiet=True)
            model = fit(rows[train], events[train], C=C, sample_weight=costs[train], control=part, **settings)
            error[test] = costs[test] * ((rows[test] @ model.weights + model.intercept > 0) != events[test])
        if control.over:
            break
        errors.append(error / costs.sum())
        control.report("Tuning C", done=len(errors), total=len(values))
    if not errors:
        return float(values[0])
    savings = errors[0] - np.array(errors)
    gains = savings.sum(axis=1).round(12)
    clear = gains > standard_errors * np.linalg.norm(savings, axis=1)
    return float(values[int(np.argmax(gains * clear))])
