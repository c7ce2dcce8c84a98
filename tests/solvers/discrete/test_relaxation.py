import numpy as np
import pytest
from scipy.optimize import linprog
from sklearn.svm import SVC

from benchmarks.svm_literal import literal_model
from solvers import discrete_svm
from solvers.cbc import solve_with_cbc
from solvers.control import Control
from solvers.discrete.continuous import continuous_svm


@pytest.mark.parametrize("method", ["rounding", "dilsvm"])
@pytest.mark.parametrize("levels", [(-2, -1, 0, 1, 2), (-3, 0.5, 1), (1, 2, 4), (0, 1)])
@pytest.mark.parametrize("C", [1, 64])
def test_algorithm_1_equals_the_literal_lp(noisy, method, levels, C):
    X, y = noisy(120, 5)
    model, alpha, b = literal_model(X, y, levels, C, integer=False, hinge=method == "dilsvm")
    literal = solve_with_cbc(model, Control())
    fractions = np.array([[literal.values[a.name] for a in column] for column in alpha])
    for engine in ("auto", "cbc"):
        result = discrete_svm(X, y, levels, C, method, polish=False, engine=engine)
        assert result.bound == pytest.approx(literal.objective)
        assert result.relaxed == pytest.approx(fractions @ levels, abs=1e-5)
        assert result.weights.tolist() == [levels[k] for k in fractions.argmax(axis=1)]
        # The optimal intercept can be an interval, so it is judged by its loss.
        losses = [
            (1 - np.where(y, 1, -1) * (X @ result.relaxed + intercept)).clip(0).sum()
            for intercept in (result.intercept, literal.values[b.name])
        ]
        assert losses[0] == pytest.approx(losses[1])


def test_randomised_rounding_is_seeded_and_follows_the_fractions(noisy):
    X, y = noisy(40, 4)

    def draw(seed):
        return discrete_svm(X, y, C=32, polish=False, randomised=True, seed=seed)

    draws, relaxed = np.array([draw(seed).weights for seed in range(300)]), draw(0).relaxed
    assert (draws[7] == draw(7).weights).all()
    assert len(np.unique(draws, axis=0)) > 2
    assert (np.abs(draws - relaxed) < 1).all()
    assert draws.mean(axis=0) == pytest.approx(relaxed, abs=0.09)


@pytest.mark.parametrize("C", [0.05, 4])
def test_continuous_svm_equals_libsvm(noisy, C):
    X, y = noisy(150, 5)
    weights = np.linspace(0.2, 2, 150)
    result = continuous_svm(X, y, C, sample_weight=weights, miss_cost=3)
    oracle = SVC(kernel="linear", C=C, tol=1e-7).fit(X, y, sample_weight=weights * np.where(y, 3, 1))
    assert result.weights == pytest.approx(oracle.coef_[0], abs=1e-3)
    assert result.intercept == pytest.approx(oracle.intercept_[0], abs=1e-3)


def test_l1_penalty_equals_its_linear_program(noisy):
    X, y = noisy(80, 6)
    signs = np.where(y, 1.0, -1.0)[:, None]
    oracle = linprog(
        np.concatenate([np.ones(12), [0, 0], np.full(80, 0.1)]),
        -np.hstack([signs * X, -signs * X, signs, -signs, np.eye(80)]),
        -np.ones(80),
    )
    result = continuous_svm(X, y, 0.1, penalty="l1")
    assert result.objective == pytest.approx(oracle.fun)
    assert (result.weights == 0).any()


@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_constant_and_repeated_columns_do_no_harm(noisy, penalty):
    X, y = noisy(60, 2)
    result = continuous_svm(np.column_stack([X, X[:, 0], np.full(60, 0.1)]), y, penalty=penalty)
    assert result.weights[3] == 0
    assert result.objective <= continuous_svm(X, y, penalty=penalty).objective + 1e-7
