"""The linear relaxations of SVM-MILP and DILSVM, and the rounding step of the paper's Algorithm 1.

Once α and z may be fractions, zᵢ = ξᵢ/M, and each weight mixes the two levels on either side of it. What is left is

    minimise  Σ φⱼ(wⱼ) + Σ (costᵢ/M) · max(0, margin − sᵢ (w·xᵢ + b))

where φⱼ joins the points (a, a²/2) of column j's levels by straight lines. DILSVM's relaxation is the same with M = 1.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from solvers.arrays import Floats
from solvers.discrete.interior import minimise_hinges
from solvers.discrete.problem import SvmProblem


@dataclass(frozen=True)
class Relaxation:
    """A solution of the linear program, and a lower bound on its value that holds however early it was stopped."""

    weights: Floats
    intercept: float
    bound: float


def paper_big_m(problem: SvmProblem) -> float:
    """The paper's M, with the largest level in size so that it also holds for lopsided levels."""
    reach = len(problem.levels) * np.abs(problem.level_table).max() * np.abs(problem.rows).max()
    return float(2 * reach + 2 * max(problem.margin, 1.0))


def paper_relaxation(problem: SvmProblem) -> SvmProblem:
    """The hinge problem whose linear program is the relaxation of this one."""
    return problem if problem.hinge else replace(problem, costs=problem.costs / paper_big_m(problem), hinge=True)


def wide_margin(problem: SvmProblem) -> float:
    """A margin at which a hinge spreads the weights over the levels, instead of leaving most of them at zero."""
    return 1.5 * float(np.abs(problem.level_table).max() or 1.0)


def guiding_relaxation(problem: SvmProblem) -> SvmProblem:
    """The hinge problem that points the polish the right way. At the paper's cost C/M most weights would be zero."""
    if problem.hinge:
        return problem
    # The number of errors does not depend on the columns' common unit, so neither should the start.
    spreads = problem.rows.std(axis=0)
    unit = float(np.median(spreads[spreads > problem.tolerance])) if spreads.max() > problem.tolerance else 1.0
    # A margin as wide as DILSVM's would press the larger weights against their limits, and bend the direction.
    margin = max(problem.margin, 0.4 * wide_margin(problem) * unit)
    return replace(problem, costs=problem.costs / unit, margin=margin, hinge=True)


def relax(problem: SvmProblem, over: Callable[[], bool], accuracy: float = 1e-10) -> Relaxation:
    """Solve the linear program of a hinge problem."""
    table, costs, signs = problem.level_table, problem.costs, problem.signs
    # φ is a hinge at each level. At the two ends it turns into a wall, steeper than the loss can ever be.
    walls = (costs @ np.abs(problem.signed_rows[:, :-1]) + np.abs(table).max(axis=1) + 1)[:, None]
    slopes = (table[:, 1:] + table[:, :-1]) / 2
    bends = np.diff(np.hstack([slopes, walls]), axis=1)
    column, place = np.nonzero(bends > 0)
    axes = np.eye(len(table), len(table) + 1)
    theta, multipliers = minimise_hinges(
        np.vstack([problem.signed_rows, axes, -axes[column]]),
        np.concatenate([np.full(len(signs), problem.margin), table[:, 0], -table[column, place + 1]]),
        np.concatenate([costs, 2 * walls[:, 0], bends[column, place]]),
        np.append(slopes[:, 0] if slopes.size else walls[:, 0], 0.0),
        np.zeros(len(table) + 1),
        over,
        accuracy,
    )
    return settled(problem, theta[:-1], _dual_value(problem, multipliers[: len(signs)]))


def settled(problem: SvmProblem, weights: Floats, bound: float) -> Relaxation:
    """Clear a solver's last digits from its answer, as they would decide the fate of patients who lie on the plane."""
    weights = weights.clip(problem.level_table[:, 0], problem.level_table[:, -1])
    levels = problem.nearest(weights)
    weights = np.where(np.abs(weights - levels) * np.ptp(problem.rows, axis=0) < 1e-7, levels, weights)
    intercept = problem.best_intercept(weights)
    plain = round(intercept, 2) + 0.0
    return Relaxation(weights, plain if abs(intercept - plain) < 1e-8 else intercept, bound)


def _dual_value(problem: SvmProblem, multipliers: Floats) -> float:
    """The Lagrangian bound, after scaling the heavier class down so that the intercept drops out."""
    events = problem.signs > 0
    sums = np.where(events, multipliers[events].sum(), multipliers[~events].sum())
    multipliers = multipliers * sums.min() / sums
    pulls = (multipliers * problem.signs) @ problem.rows
    table = problem.level_table
    return max(
        0.0, float(problem.margin * multipliers.sum() + (table * (table / 2 - pulls[:, None])).min(axis=1).sum())
    )


def draw_levels(problem: SvmProblem, weights: Floats, rng: np.random.Generator) -> Floats:
    """Draw each weight's level with its fraction α as the probability. The likeliest level is `problem.nearest`."""
    drawn = np.empty_like(weights)
    for j, levels in enumerate(problem.levels):
        place = np.interp(weights[j], levels, np.arange(len(levels)))
        drawn[j] = levels[int(place) + int(rng.random() < place % 1)]
    return drawn
