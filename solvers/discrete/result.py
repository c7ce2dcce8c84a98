"""The answer of a discrete-weight SVM, rescored from its weights and put into words."""

from dataclasses import dataclass

import numpy as np

from solvers.algorithms import Algorithm, Engine, engine_of
from solvers.arrays import Flags, Floats
from solvers.cbc import GRACE_SECONDS
from solvers.control import Progress, relative_gap
from solvers.discrete.problem import better
from solvers.discrete.search import SearchState


@dataclass(frozen=True)
class DiscreteSvm:
    """Events lie where `X @ weights + intercept > 0`.

    `relaxed` holds the real weights that were rounded, and `margin` the margin that was used. `wrong` counts the
    patients on the wrong side, and `inside_margin` those on the right side by less than the margin. `uninformative`
    says that every patient gets the same total, as with all-zero weights.

    `algorithm` is the one that solved the linear program, or for the exact method the last one that ran. `engine` is
    "both" if CBC had only a share of the work, as when the time ran out before it had solved a linear program.
    """

    weights: Floats
    intercept: float
    objective: float
    bound: float | None
    proven: bool
    relaxed: Floats
    margin: float
    wrong: int
    inside_margin: int
    uninformative: bool
    nodes: int
    seconds: float
    message: str
    trace: tuple[Progress, ...]
    algorithm: Algorithm
    engine: Engine


def finish(
    search: SearchState, rows: Floats, events: Flags, relaxed: Floats, *, intercept: float | None = None, note: str = ""
) -> DiscreteSvm:
    """Rescore the search's weights, at their best intercept unless one is given."""
    problem, control, weights = search.problem, search.control, search.weights
    intercept = problem.best_intercept(weights) if intercept is None else intercept
    scores = rows @ weights + intercept
    if ((scores != 0) & (np.abs(scores) < problem.tolerance / 8)).any():
        # A score of 0 predicts no event, and rounding error must not decide otherwise.
        intercept -= problem.tolerance / 4
        scores = rows @ weights + intercept
    objective = problem.objective(weights, intercept)
    # The sweep's running sums lose digits in proportion to all the costs, not to the objective.
    agrees = abs(objective - search.objective) <= 1e-9 * objective + 1e-13 * problem.costs.sum()
    proven = search.bound is not None and ((search.proven and agrees) or not better(search.bound, objective))
    bound = objective if proven else search.bound
    predictions = scores > 0
    wrong = int((predictions != events).sum())
    uninformative = bool(np.ptp(scores) <= problem.tolerance)
    words = [_why_uninformative(weights, cut_short=control.over and not proven)] if uninformative else []
    if not uninformative and (predictions.all() or not predictions.any()):
        words.append("The totals differ, but the fitted threshold gives every patient the same prediction.")
    words += [_standing(search, proven, relative_gap(objective, bound)), note]
    last = control.report("Finished", objective=objective, bound=bound, nodes=search.nodes)
    return DiscreteSvm(
        weights=weights.copy(),
        intercept=intercept,
        objective=objective,
        bound=bound,
        proven=bool(proven),
        relaxed=relaxed,
        margin=problem.margin,
        wrong=wrong,
        inside_margin=int(problem.short_of_margin(scores, events).sum()) - wrong,
        uninformative=uninformative,
        nodes=search.nodes,
        seconds=last.seconds,
        message=" ".join(words).strip(),
        trace=(*search.trace, last),
        algorithm=search.algorithms[-1] if search.algorithms else Algorithm.LOCAL_SEARCH,
        engine=engine_of(search.algorithms),
    )


def _why_uninformative(weights: Floats, *, cut_short: bool) -> str:
    fact = "Every patient gets the same total" if np.any(weights) else "Every weight is zero"
    if cut_short:
        return f"{fact}, so this card cannot tell patients apart. Nothing better was found in time: allow longer."
    return (
        f"{fact}, so this card cannot tell patients apart. No points were found that save more errors than they cost, "
        "which is usual with a rare outcome, weak predictors or a small C. Give missed events more weight, raise C, "
        "or try other predictors or levels."
    )


def _standing(search: SearchState, proven: bool, gap: float | None) -> str:
    if proven:
        return "No other weights have a lower objective: this is proven."
    control = search.control
    late = control.remaining <= GRACE_SECONDS  # CBC is told to end a little early.
    when = " before Stop" if control.stopped else " within the time limit" if late else ""
    room = "" if gap is None else f" The best possible objective is at most {gap:.1%} lower."
    return f"Best found{when}, not proven best.{room}"
