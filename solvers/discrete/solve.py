"""SVM-DISC and DILSVM: linear classifiers whose weights come from a finite set of levels.

    minimise  ½‖w‖² + C Σ cᵢ · [ sᵢ (w·xᵢ + b) < margin ]    with every wⱼ among its levels

DILSVM has the hinge loss in place of the count.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from solvers.algorithms import Algorithm
from solvers.arrays import Flags, Floats
from solvers.cbc import CbcError
from solvers.control import Control
from solvers.discrete.exact import solve_exactly
from solvers.discrete.milp import relax_with_cbc, solve_milp
from solvers.discrete.polish import guide_from
from solvers.discrete.polish import polish as polish_weights
from solvers.discrete.problem import Levels, SvmProblem, check_number, checked_levels, costed_patients, merged_rows
from solvers.discrete.relaxation import (
    Relaxation,
    draw_levels,
    guiding_relaxation,
    paper_relaxation,
    relax,
    wide_margin,
)
from solvers.discrete.result import DiscreteSvm, finish
from solvers.discrete.search import SearchState
from solvers.discrete.tree import checked_groups

METHODS = ("milp", "rounding", "dilsvm")
ENGINES = ("auto", "cbc")
FIVE_LEVELS = (-2, -1, 0, 1, 2)
# The guide is only scaled and rounded, so further digits would change nothing.
GUIDE_ACCURACY = 1e-3


def discrete_svm(
    X: ArrayLike,
    y: ArrayLike,
    levels: Levels = FIVE_LEVELS,
    C: float = 1.0,
    method: str = "rounding",
    margin: float = 1.0,
    polish: bool = True,
    engine: str = "auto",
    time_limit: float | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    miss_cost: float = 1.0,
    groups: Sequence[Sequence[int]] | None = None,
    randomised: bool = False,
    seed: int = 0,
    control: Control | None = None,
) -> DiscreteSvm:
    """Fit weights from `levels`, which is one list for all columns or one list a column.

    `method` is "milp" (exact), "rounding" (the paper's Algorithm 1) or "dilsvm" (the same with the hinge loss).
    `margin=0` counts true errors. A hinge has no meaning without a margin, so DILSVM then takes 1.5 times the largest
    level. `polish=False` leaves the rounding as published; the exact method always starts from the polished weights.
    `engine="cbc"` sends the MILP, or the other methods' linear program, through PuLP to CBC.

    A missed event costs `miss_cost` times a false alarm. `groups` lists the indicator columns of each category, which
    are otherwise detected. `randomised` draws each level with its fraction as the probability.
    """
    for name, value, choices in (("method", method, METHODS), ("engine", engine, ENGINES)):
        if value not in choices:
            raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    control = (control or Control()).within(time_limit)
    rows, events, costs = costed_patients(X, y, C, sample_weight, miss_cost)
    problem = _problem(rows, events, costs, levels, margin, hinge=method == "dilsvm")
    categories = None if groups is None else checked_groups(groups, problem.rows)
    rng = np.random.default_rng(seed)
    search = SearchState(problem, control)

    def solved(hinge_problem: SvmProblem, accuracy: float) -> Relaxation:
        by_cbc = relax_with_cbc(search, hinge_problem) if engine == "cbc" and method != "milp" else None
        if by_cbc is None and method != "milp":
            search.algorithms.append(Algorithm.INTERIOR_POINT)
        return by_cbc or relax(hinge_problem, search.over, accuracy)

    def rounded(weights: Floats) -> Floats:
        return draw_levels(problem, weights, rng) if randomised else problem.nearest(weights)

    as_published = not polish and method != "milp"
    starts = [problem.smallest]
    # With margin 0 the paper's relaxation is solved by zero weights, and so says nothing.
    if as_published or problem.margin > 0:
        relaxation = solved(paper_relaxation(problem), 1e-10)
        starts.append(rounded(relaxation.weights))
        search.raise_bound(relaxation.bound)
    if as_published:
        search.weights, search.objective = starts[-1], problem.objective(starts[-1], relaxation.intercept)
        search.trace.clear()
        return finish(search, rows, events, relaxation.weights, intercept=relaxation.intercept)

    if not problem.hinge:
        relaxation = solved(guiding_relaxation(problem), GUIDE_ACCURACY)
        starts.append(rounded(relaxation.weights))
    guide = guide_from(problem, relaxation.weights)
    polish_weights(search, guide, np.array(starts))
    note = ""
    if method == "milp":
        search.raise_bound(problem.floor + 0.5 * float(problem.smallest @ problem.smallest))
        if engine == "cbc":
            solve_milp(search)
        elif not search.proven:
            try:
                solve_exactly(search, guide, categories, rng)
            except CbcError as error:
                note = str(error)
    return finish(search, rows, events, relaxation.weights, note=note)


def _problem(rows: Floats, events: Flags, costs: Floats, levels: Levels, margin: float, *, hinge: bool) -> SvmProblem:
    check_number("margin", margin, zero_allowed=True)
    allowed = checked_levels(levels, rows.shape[1])
    problem = SvmProblem(*merged_rows(rows, events, costs), allowed, float(margin), hinge)
    return replace(problem, margin=wide_margin(problem)) if hinge and margin == 0 else problem
