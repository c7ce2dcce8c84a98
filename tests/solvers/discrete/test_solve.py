import numpy as np
import pytest

from benchmarks.svm_paper import FIVE, REAL, THREE, accuracy, load, split
from solvers import discrete_svm
from solvers.control import Control
from solvers.discrete.problem import distinct
from solvers.discrete.solve import METHODS
from solvers.discrete.tuning import PAPER_GRID, tune_c


@pytest.mark.parametrize(("method", "margin"), [("rounding", 0), ("rounding", 1), ("dilsvm", 1)])
def test_answers_are_rescored_and_polish_only_helps(small_problem, method, margin, objective, brute_force):
    for seed in range(3):
        problem = small_problem(seed)
        loss = {"margin": margin, "hinge": method == "dilsvm"}
        optimum = brute_force(**loss, **problem)
        plain, polished = (discrete_svm(**problem, method=method, margin=margin, polish=p) for p in (False, True))
        assert optimum - 1e-7 <= polished.objective <= plain.objective + 1e-7
        for result in (plain, polished):
            assert result.objective == pytest.approx(objective(result.weights, result.intercept, **loss, **problem))
            assert result.bound is None or result.bound <= optimum + 1e-7
            assert not result.proven or result.objective == pytest.approx(optimum)
            scores = problem["X"] @ result.weights + result.intercept
            right = (scores > 0) == problem["y"]
            assert result.wrong == (~right).sum()
            assert result.inside_margin == (right & (np.abs(scores) < margin - 1e-9)).sum()


@pytest.mark.parametrize("margin", [0, 1])
def test_no_single_change_improves_the_polished_weights(noisy, margin, brute_force):
    X, y = noisy(150, 8)
    result = discrete_svm(X, y, margin=margin)
    for column in range(8):
        levels = [FIVE if j == column else [weight] for j, weight in enumerate(result.weights)]
        assert brute_force(X, levels, margin, y=y, C=1) == pytest.approx(result.objective)


@pytest.mark.parametrize("method", METHODS)
def test_repeating_a_patient_equals_weighting_them(noisy, method):
    X, y = noisy(50, 3)
    counts = np.arange(50) % 4
    weighted = discrete_svm(X, y, method=method, sample_weight=counts)
    repeated = discrete_svm(X.repeat(counts, axis=0)[::-1], y.repeat(counts)[::-1], method=method)
    assert (weighted.weights == repeated.weights).all()
    assert weighted.objective == pytest.approx(repeated.objective)


@pytest.mark.parametrize("method", METHODS)
def test_a_dearer_miss_catches_more_events(noisy, method):
    X, y = noisy(300, 4)
    even, dear = (discrete_svm(X, y, method=method, margin=0, miss_cost=cost) for cost in (1, 8))
    assert (X[y] @ dear.weights + dear.intercept > 0).sum() > (X[y] @ even.weights + even.intercept > 0).sum()
    assert dear.objective == discrete_svm(X, y, method=method, margin=0, sample_weight=np.where(y, 8, 1)).objective


@pytest.mark.parametrize("method", METHODS)
def test_an_all_zero_card_is_explained(noisy, method):
    X, _ = noisy(200, 3)
    result = discrete_svm(X, np.arange(200) < 4, C=0.1, method=method)
    assert not result.weights.any()
    assert result.uninformative
    assert result.message.startswith("Every weight is zero")
    assert "raise C" in result.message


def test_dilsvm_without_a_margin_takes_a_wide_one(noisy):
    result = discrete_svm(*noisy(100, 3), levels=(-4, 0, 1), method="dilsvm", margin=0)
    assert result.margin == 6
    assert not result.uninformative


def test_one_prediction_for_all_is_pointed_out():
    result = discrete_svm([[0], [1], [2], [3]], [1, 0, 0, 0], levels=[1], margin=0)
    assert not result.uninformative
    assert "every patient the same prediction" in result.message


def test_rounding_error_does_not_turn_a_score_of_zero_into_an_event():
    X = np.array([[0, 0], [0.1, 0.2], [0.3, 0], [0.3, 0], [1, 1]])
    result = discrete_svm(X, [0, 0, 1, 0, 1], levels=[1], margin=0, polish=False)
    assert (X @ result.weights + result.intercept > 0).tolist() == [False, False, False, False, True]


@pytest.mark.parametrize("method", METHODS)
def test_a_spent_time_limit_still_gives_a_card(noisy, method, monkeypatch):
    monkeypatch.setattr("solvers.discrete.search.MIN_SECONDS", 0)
    X, y = noisy(70_000, 6)
    result = discrete_svm(X, y, method=method, margin=0, time_limit=0)
    assert not result.proven
    assert "time limit" in result.message
    assert result.wrong < 0.25 * len(y)


@pytest.mark.parametrize("unit", [1e-4, 1e4])
def test_the_count_of_errors_ignores_a_common_unit(noisy, unit):
    X, y = noisy(200, 10)
    assert discrete_svm(X * unit, y, margin=0).objective == discrete_svm(X, y, margin=0).objective


def test_rows_that_differ_below_rounding_error_stay_apart():
    assert distinct(np.array([[1e12, 0], [1e12, 1e-12], [1e12, 0]]))[1].tolist() == [0, 1, 0]


@pytest.mark.parametrize("method", ["continuous", *METHODS])
def test_tuning_passes_over_costs_that_give_no_card(method):
    # Each fold has four events, so even a perfect weight of 1 does not pay for itself at the smallest C.
    X = np.array([[0.0]] * 40 + [[2.0]] * 8)
    assert tune_c(X, X[:, 0] > 0, method=method, grid=(0.001, 0.002, 0.003, 1)) == 1


def test_tuning_leaves_the_middle_of_the_grid_only_for_a_clear_gain():
    X = np.array([[0.0]] * 40 + [[2.0]] * 2)
    grid = (0.001, 0.002, 100)
    assert tune_c(X, X[:, 0] > 0, grid=grid) == 0.002
    assert tune_c(X, X[:, 0] > 0, grid=grid, standard_errors=0) == 100


def test_tuning_reports_and_can_be_stopped(noisy):
    X, y = noisy(60, 3)
    heard = []
    assert tune_c(X, y, control=Control(on_progress=heard.append)) in PAPER_GRID == (1 / 16, 1 / 4, 1, 4, 16, 64, 256)
    assert [(each.done, each.total) for each in heard] == [(done, 7) for done in range(1, 8)]
    assert tune_c(X, y, control=Control(time_limit=0)) == 4
    with pytest.raises(ValueError, match="at least two patients"):
        tune_c(X, np.arange(60) == 0)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"levels": []}, "levels must"),
        ({"levels": "012"}, "levels must"),
        ({"levels": None}, "levels must"),
        ({"levels": [0, "one"]}, "levels must"),
        ({"levels": [0, np.nan]}, "finite"),
        ({"levels": [[0, 1]]}, "one such list a column"),
        ({"levels": [[0, 1], []]}, "levels must"),
        ({"levels": range(20_000)}, "at most 20,000"),
        ({"C": 0}, "C must"),
        ({"C": np.inf}, "C must"),
        ({"C": 1e300}, "Lower them"),
        ({"margin": -1}, "margin must"),
        ({"miss_cost": np.nan}, "miss_cost must"),
        ({"method": "best"}, "milp, rounding, dilsvm"),
        ({"engine": "gurobi"}, "auto, cbc"),
        ({"time_limit": -1}, "time_limit"),
        ({"groups": [[0, 1]]}, "not the indicators of one category"),
        ({"groups": [[2]]}, "from 0 to 1"),
        ({"X": [[0, 1e13], [1, 1], [1, 0]]}, "rescale"),
        ({"y": [1, 1, 1]}, "both classes"),
    ],
)
def test_bad_input_is_named(settings, cause):
    with pytest.raises(ValueError, match=cause):
        discrete_svm(**{"X": [[0, 0], [1, 1], [1, 0]], "y": [0, 1, 1]} | settings)


@pytest.mark.parametrize(("levels", "target"), [(FIVE, 86.2), (THREE, 85.3)])
def test_accuracy_on_the_papers_sets(shared, levels, target):
    splits = (split(*data, seed) for data in map(load, REAL) for seed in range(5))
    scores = [accuracy(discrete_svm(X, y, levels, margin=0), *test) for X, y, *test in splits]
    assert np.mean(scores) >= target
