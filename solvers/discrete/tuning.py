"""The choice of C on the paper's grid, by 2-fold cross-validation."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from solvers.control import Control
from solvers.discrete.continuous import continuous_svm
from solvers.discrete.problem import costed_patients
from solvers.discrete.solve import discrete_svm

PAPER_GRID = tuple(2.0**power for power in range(-4, 9, 2))


def tune_c(
    X: ArrayLike,
    y: ArrayLike,
    *,
    method: str = "rounding",
    grid: Sequence[float] = PAPER_GRID,
    sample_weight: ArrayLike | None = None,
    miss_cost: float = 1.0,
    seed: int = 0,
    control: Control | None = None,
    **settings: Any,
) -> float:
    """The C with the fewest weighted errors on held-out patients, in two folds that share out each class.

    `method` is one of `discrete_svm`'s or "continuous", and `settings` go to the solver. Values are tried from the
    middle of the grid outwards, and the earlier wins a tie. If `control` ends, the best of those finished is returned.
    """
    control = control or Control()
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
    errors: list[float] = []
    for C in values:
        error = 0.0
        for fold, (train, test) in enumerate((halves, halves[::-1])):
            if control.over:
                break
            # An exact search would take all the time that it is given, so each fit gets an equal share.
            fits_left = 2 * (len(values) - len(errors)) - fold
            part = control.within(control.remaining / fits_left if method == "milp" else None, quiet=True)
            model = fit(rows[train], events[train], C=C, sample_weight=costs[train], control=part, **settings)
            error += costs[test] @ ((rows[test] @ model.weights + model.intercept > 0) != events[test])
        if control.over:
            break
        errors.append(round(error / costs.sum(), 12))
        control.report("Tuning C", done=len(errors), total=len(values))
    return float(values[int(np.argmin(errors)) if errors else 0])
