"""SVM-MILP and its relaxation in PuLP, solved by CBC.

    minimise  ½ Σⱼₖ aⱼₖ² αⱼₖ + Σ costᵢ zᵢ
    subject to  wⱼ = Σₖ aⱼₖ αⱼₖ,  Σₖ αⱼₖ = 1,  sᵢ (w·xᵢ + b) + Mᵢ zᵢ ≥ margin,  α and z binary

This is the paper's program (2) with ξ substituted out, duplicate rows merged and an M for each row.

With margin 0 an event needs a score strictly above 0, which no MILP can state. Where the totals lie on a grid, a
margin of half its spacing says the same. Otherwise the program lets ties pass, so it is a relaxation: its bound holds,
and an optimum that does not survive rescoring is cut off and the program solved again. The same loop covers CBC's
tolerances.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from solvers.algorithms import Algorithm
from solvers.arrays import Floats
from solvers.cbc import solve_with_cbc
from solvers.discrete.lattice import lattice_of
from solvers.discrete.problem import SvmProblem, distinct
from solvers.discrete.relaxation import Relaxation, settled
from solvers.discrete.search import SearchState

# CBC accepts rows and whole numbers that are out by about this much.
CBC_TOLERANCE = 1e-7


@dataclass(frozen=True)
class _Model:
    program: Any
    choices: list[list[Any]]
    losses: list[Any]

    def fractions(self, values: dict[str, float]) -> list[Floats]:
        return [np.array([values[choice.name] for choice in column]) for column in self.choices]


def row_big_m(problem: SvmProblem, margin: float) -> Floats:
    """The most by which each row can miss the margin.

    The threshold never needs to lie more than the margin above every non-event, nor below every event. So a row can
    miss by no more than twice the margin plus the greatest lead that the other class can have over it.
    """
    big_m = np.full(len(problem.rows), 2 * margin)
    for sign in (1, -1):
        own, others = problem.rows[problem.signs == sign], problem.rows[problem.signs != sign]
        corners = [
            sign * levels * (values - own)
            for levels in problem.level_table[:, [0, -1]].T
            for values in (others.min(axis=0), others.max(axis=0))
        ]
        big_m[problem.signs == sign] += np.max(corners, axis=0).sum(axis=1)
    return big_m.clip(min=0)


def solve_milp(search: SearchState) -> None:
    """Run CBC from the best weights so far, until the optimum is proven or time is up."""
    import pulp

    problem = search.problem
    search.stage = "CBC"
    lattice = lattice_of(problem)
    margin = problem.margin if lattice is None else lattice.gap * lattice.spacing / 2
    model = _build(search, problem, margin, row_big_m(problem, margin))
    if model is None:
        return
    _, kinds = distinct(problem.rows)
    order = kinds.argsort()
    for place in np.flatnonzero(np.diff(kinds[order]) == 0):
        model.program.addConstraint(model.losses[order[place]] + model.losses[order[place + 1]] >= 1)

    cut_off: set[tuple[float, ...]] = set()
    earlier_nodes = search.nodes

    def chosen(weights: Floats) -> list[Any]:
        return [column[place] for column, place in zip(model.choices, problem.places(weights), strict=True)]

    def exclude(weights: Floats) -> None:
        cut_off.add(tuple(weights))
        model.program.addConstraint(pulp.lpSum(chosen(weights)) <= len(weights) - 1)

    def listen(_: float | None, bound: float | None, nodes: int) -> None:
        search.nodes = earlier_nodes + nodes
        if bound is not None and bound < search.objective * (1 - CBC_TOLERANCE):
            search.raise_bound(bound)
        search.over()

    def take(values: dict[str, float]) -> Floats:
        places = [fractions.argmax() for fractions in model.fractions(values)]
        weights: Floats = problem.level_table[np.arange(len(places)), places]
        search.score(weights[None])
        return weights

    if margin == 0:
        exclude(problem.smallest)  # At zero every patient is a tie.
    while not (search.proven or search.over()):
        start = None
        if tuple(search.weights) not in cut_off:
            scores = problem.rows @ search.weights + problem.best_intercept(search.weights)
            short = np.flatnonzero(problem.short_of_margin(scores, problem.signs > 0))
            start = {variable.name: 1.0 for variable in [*chosen(search.weights), *(model.losses[i] for i in short)]}
        earlier_nodes = search.nodes
        result = solve_with_cbc(model.program, search.control, start=start, on_progress=listen, on_solution=take)
        if result.started:
            search.algorithms.append(Algorithm.CBC_MILP)
        listen(None, result.bound, result.nodes)
        if result.status == "infeasible" and start is None:
            search.raise_bound(search.objective)
        if result.status != "optimal" or result.values is None or result.objective is None:
            return
        if start is not None and result.objective > search.objective * (1 + CBC_TOLERANCE):
            return  # CBC has lost a solution that it was given, so it has proven nothing.
        if result.objective >= search.objective * (1 - 1e-9):
            search.raise_bound(search.objective)
        else:
            exclude(take(result.values))


def relax_with_cbc(search: SearchState, problem: SvmProblem) -> Relaxation | None:
    """Solve the linear program of a hinge problem, or return None if time ran out."""
    model = _build(search, problem, problem.margin, np.ones(len(problem.rows)))
    if model is None:
        return None
    result = solve_with_cbc(model.program, search.control, on_progress=lambda *_: search.over())
    if result.started:
        search.algorithms.append(Algorithm.CBC_LP)
    if result.status != "optimal" or result.values is None:
        return None
    weights = np.array([a @ levels for a, levels in zip(model.fractions(result.values), problem.levels, strict=True)])
    return settled(problem, weights, (result.objective or 0.0) * (1 - CBC_TOLERANCE))


def _build(search: SearchState, problem: SvmProblem, margin: float, big_m: Floats) -> _Model | None:
    """The MILP, or for a hinge problem its linear program. None if time ran out."""
    import pulp

    kind = "Continuous" if problem.hinge else "Integer"
    program = pulp.LpProblem("svm")
    weights, choices, objective = [], [], []
    for j, levels in enumerate(each.tolist() for each in problem.levels):
        weights.append(program.add_variable(f"w{j}", levels[0], levels[-1]))
        choices.append([program.add_variable(f"a{j}_{k}", 0, 1, kind) for k in range(len(levels))])
        program += pulp.lpSum(choices[j]) == 1
        program += pulp.lpDot(levels, choices[j]) == weights[j]
        objective += [(choice, level**2 / 2) for choice, level in zip(choices[j], levels, strict=True)]
    intercept = program.add_variable("b")
    losses = []
    # The intercept absorbs any shift of a column. This one keeps the numbers small, and zeros zero.
    centred = problem.rows - np.quantile(problem.rows, 0.5, axis=0, method="lower")
    for i, (row, sign) in enumerate(zip(centred, problem.signs.tolist(), strict=True)):
        if search.over():
            return None
        losses.append(program.add_variable(f"z{i}", 0, None if problem.hinge else 1, kind))
        terms = [term for term in zip(weights, (sign * row).tolist(), strict=True) if term[1]]
        program += pulp.LpAffineExpression([*terms, (intercept, sign), (losses[i], float(big_m[i]))]) >= margin
    program += pulp.LpAffineExpression([*objective, *zip(losses, problem.costs.tolist(), strict=True)])
    return _Model(program, choices, losses)
