import tempfile
import threading

import numpy as np
import psutil
import pytest

from benchmarks.svm_literal import literal_model
from benchmarks.svm_speed import generated_cohort
from solvers import cbc, discrete_svm
from solvers.algorithms import Algorithm
from solvers.control import Control
from solvers.discrete import branching, exact, leaves, milp, solve, tree

FIVE = (-2, -1, 0, 1, 2)


@pytest.fixture
def no_head_start(monkeypatch):
    """The polish usually finds the optimum, which would hide an engine that prunes it."""
    monkeypatch.setattr(solve, "polish_weights", lambda *_: None)


def assert_optimal(result, problem, margin, brute_force, objective):
    optimum = brute_force(margin=margin, **problem)
    assert result.proven
    assert result.objective == result.bound == pytest.approx(optimum)
    assert objective(result.weights, result.intercept, margin=margin, **problem) == pytest.approx(optimum)
    assert all(weight in levels for weight, levels in zip(result.weights, problem["levels"], strict=True))
    assert all(step.bound is None or step.bound <= optimum + 1e-9 for step in result.trace)


@pytest.mark.parametrize("margin", [0, 0.3, 1])
def test_auto_equals_brute_force(small_problem, margin, brute_force, objective, no_head_start, monkeypatch):
    monkeypatch.setattr(exact, "CELLS_PER_ROW", 10**9)
    monkeypatch.setattr(branching, "BATCH_BYTES", 2000)
    monkeypatch.setattr(leaves, "BATCH_CELLS", 500)
    for seed in range(8):
        problem = small_problem(seed)
        assert_optimal(discrete_svm(**problem, method="milp", margin=margin), problem, margin, brute_force, objective)


@pytest.mark.parametrize("margin", [0, 1])
def test_cbc_equals_brute_force(small_problem, margin, brute_force, objective, no_head_start):
    for seed in range(2):
        problem = small_problem(seed, rows=16)
        result = discrete_svm(**problem, method="milp", margin=margin, engine="cbc")
        assert_optimal(result, problem, margin, brute_force, objective)


def test_equals_the_literal_milp(noisy):
    X, y = noisy(20, 3)
    literal = cbc.solve_with_cbc(literal_model(X, y, FIVE, 4, integer=True)[0], Control())
    assert discrete_svm(X, y, C=4, method="milp").objective == pytest.approx(literal.objective)


@pytest.mark.parametrize("engine", ["auto", "cbc"])
@pytest.mark.parametrize("unit", [1, 0.1, np.pi])
def test_a_tie_is_never_split(engine, unit):
    # Weights (1, 1) give the middle two the same total, up to rounding error, and they have unlike outcomes.
    X = np.array([[0, 0], [1, 2], [3, 0], [4, 4]]) * unit
    for y in ([0, 0, 1, 1], [0, 1, 0, 1]):
        result = discrete_svm(X, y, levels=[1], C=10, method="milp", margin=0, engine=engine)
        assert (result.objective, result.wrong, result.proven) == (11, 1, True)


def test_tree_equals_enumeration_on_several_categories(no_head_start, monkeypatch):
    X, y, weights = generated_cohort((1, 3, 3, 4), 200, np.random.default_rng(0))
    settings = {"levels": (-1, 0, 2), "C": 4, "method": "milp", "margin": 0, "sample_weight": weights}
    results = [discrete_svm(X, y, groups=groups, **settings) for groups in (None, [], [[1, 2], [5, 6, 7]])]
    monkeypatch.setattr(exact, "lattice_of", lambda _: None)
    plain = discrete_svm(X, y, **settings)
    assert plain.trace[-2].stage == "Enumeration"
    for result in results:
        assert result.proven
        assert result.trace[-2].stage == "Branch and bound"
        assert result.objective == pytest.approx(plain.objective)


@pytest.mark.parametrize("weighting", ["equal", "balanced", "real", "extreme"])
@pytest.mark.parametrize("seed", range(6))
def test_tree_equals_enumeration_whatever_the_blocks_and_costs(seed, weighting, no_head_start, monkeypatch):
    rng = np.random.default_rng(seed)
    items = [(3, 3, 4), (1, 4, 4), (2, 2, 3, 3, 2), (5, 5), (1, 1, 3, 3), (4, 3, 3)][seed]
    X, y, balanced = generated_cohort(items, 120, rng)
    weights = {"balanced": balanced, "real": rng.random(120), "extreme": 10 ** rng.uniform(-9, 1, 120)}.get(weighting)
    levels = [[(0, 1, 2), (-1, 0, 2), (1, 3), (-2, -1), (0, 0.5, 2), (1,)][k] for k in rng.integers(6, size=X.shape[1])]
    settings = {"levels": levels, "C": 4, "method": "milp", "margin": seed % 3 / 2, "sample_weight": weights}
    monkeypatch.setattr(exact, "CELLS_PER_ROW", 10**9)
    monkeypatch.setattr(tree, "MAX_CHILDREN", (128, 9, 1)[seed // 2])
    # Coarse costs leave the choice among many weights to the exact scoring.
    monkeypatch.setattr(branching, "MAX_ROUNDING_LOSS", 0.5 if seed % 2 else 1e-3)
    result = discrete_svm(X, y, **settings)
    monkeypatch.setattr(exact, "lattice_of", lambda _: None)
    plain = discrete_svm(X, y, **settings)
    assert (result.algorithm, plain.algorithm) == (Algorithm.BRANCH_AND_BOUND, Algorithm.ENUMERATION)
    assert result.proven
    assert result.objective == pytest.approx(plain.objective, rel=1e-9)
    assert all(step.bound is None or step.bound <= plain.objective * (1 + 1e-9) for step in result.trace)


@pytest.mark.parametrize(("patients", "kind"), [(100, np.uint16), (30_000, np.uint32)])
def test_whole_costs_are_never_too_high_and_their_sum_fits(patients, kind):
    rng = np.random.default_rng(0)
    costs = rng.uniform(1, 2, patients)
    problem = solve._problem(rng.random((patients, 2)), np.arange(patients) % 2 == 1, costs, FIVE, 0, hinge=False)
    scale, whole = branching.whole_costs(problem)
    assert whole.dtype == kind
    assert (whole / scale <= problem.costs).all()
    assert 0.998 * costs.sum() * scale <= whole.sum() <= np.iinfo(kind).max - 4 * scale


@pytest.mark.parametrize(("items", "patients"), [((1,) * 5, 40_000), ((1, 1, 1, 4, 8), 300), ((4,) * 5, 3000)])
def test_five_items_are_proven_without_cbc(items, patients, monkeypatch):
    monkeypatch.setattr(exact, "solve_milp", None)
    X, y, weights = generated_cohort(items, patients, np.random.default_rng(1))
    assert discrete_svm(X, y, C=4, method="milp", margin=0, sample_weight=weights).proven


def test_row_big_m_covers_every_miss(small_problem):
    given = small_problem(0)
    problem = solve._problem(given["X"], given["y"], np.ones(40), given["levels"], 1.0, hinge=False)
    big_m, events = milp.row_big_m(problem, 1.0), problem.signs > 0
    for weights in np.column_stack([np.random.default_rng(j).choice(a, 50) for j, a in enumerate(problem.levels)]):
        totals = problem.rows @ weights
        assert (2 + totals[~events].max() - totals[events] <= big_m[events] + 1e-9).all()
        assert (2 + totals[~events] - totals[events].min() <= big_m[~events] + 1e-9).all()


@pytest.mark.parametrize("stage", ["Local search", "Enumeration", "Branch and bound", "CBC"])
def test_stop_keeps_the_best_and_claims_nothing(stage, noisy, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(exact, "QUICK_ENUMERATION", 10**12)
    if stage == "Local search":
        # On a quick computer it would give up before its second report.
        explore = exact.explore
        monkeypatch.setattr(exact, "explore", lambda *given, **_: explore(*given, patience=10**9, share=1))
    X, y = noisy(200, 9 if stage == "Enumeration" else 14)
    X = X.round() if stage == "Branch and bound" else X
    stop, heard, before = threading.Event(), [], set(psutil.Process().children())

    def listen(progress):
        heard.append(progress)
        if sum(each.stage == stage for each in heard) == 2:
            stop.set()

    control = Control(time_limit=60, on_progress=listen, stop=stop)
    result = discrete_svm(X, y, method="milp", engine="cbc" if stage == "CBC" else "auto", control=control)
    assert "before Stop" in result.message
    assert not result.proven
    assert 0 <= result.bound < result.objective <= discrete_svm(X, y).objective
    assert np.diff([each.seconds for each in heard[:-1]]).min() >= 0.09
    assert np.diff([each.objective for each in result.trace]).max() <= 1e-9
    assert not list(tmp_path.iterdir())
    assert set(psutil.Process().children()) <= before


def test_auto_does_without_a_missing_cbc(noisy, monkeypatch):
    def missing():
        raise cbc.CbcError("The CBC solver is missing.")

    monkeypatch.setattr(cbc, "find_cbc", missing)
    X, y = noisy(40, 14)
    result = discrete_svm(X, y, method="milp")
    assert result.weights.any()
    assert not result.proven
    assert "CBC solver is missing" in result.message
    with pytest.raises(ValueError, match="CBC solver is missing"):
        discrete_svm(X, y, method="milp", engine="cbc")


@pytest.mark.parametrize("answer", [cbc.CbcResult("infeasible"), cbc.CbcResult("optimal", {}, 1e6, 1e6)])
def test_a_verdict_that_contradicts_the_start_proves_nothing(answer, noisy, monkeypatch):
    monkeypatch.setattr(milp, "solve_with_cbc", lambda *_, **__: answer)
    assert not discrete_svm(*noisy(40, 4), method="milp", engine="cbc").proven
