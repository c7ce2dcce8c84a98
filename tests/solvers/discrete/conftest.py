"""Generated problems, and a brute-force oracle that shares no code with the solvers."""

import itertools

import numpy as np
import pytest

LEVELS = [(-2, -1, 0, 1, 2), (-1, 0, 1), (0, 1), (-3, 1, 2), (1, 2, 3), (-0.5, 0, 0.5, 1.5), (0, 0.1, 0.3), (-1, np.e)]


def _columns(kind, rows, rng):
    if kind == "real":
        return rng.normal(size=(rows, 3))
    if kind == "steps":
        return rng.integers(-2, 5, (rows, 3))
    if kind == "decimals":
        return rng.normal(size=(rows, 2)).round(1)
    if kind == "ties off the grid":
        return rng.integers(0, 3, (rows, 3)) * rng.random(3)
    if kind == "categories":
        first, second = np.eye(3)[rng.integers(3, size=(2, rows))]
        return np.column_stack([first[:, 1], second[:, 1:], first[:, 2], rng.integers(0, 4, rows)])
    return np.column_stack([np.full(rows, 0.1), rng.normal(2000, 30, rows), rng.normal(0, 0.01, rows)])


@pytest.fixture(params=["real", "steps", "decimals", "ties off the grid", "categories", "raw units"])
def small_problem(request):
    """Makes the arguments of `discrete_svm` from a seed: mixed levels, weights with zeros, and any cost."""

    def make(seed, rows=40):
        rng = np.random.default_rng([seed, request.param_index])
        X = _columns(request.param, rows, rng).astype(float)
        y = (X - X.mean(axis=0)) / (X.std(axis=0) + 1e-9) @ rng.normal(size=X.shape[1]) > rng.normal(size=rows)
        weights = rng.choice([0, 1, 1, 2.5], rows)
        y[:2], weights[:2] = (0, 1), 1
        levels = [LEVELS[k] for k in rng.integers(len(LEVELS) - seed % 2, size=X.shape[1])]
        return {"X": X, "y": y, "levels": levels, "C": rng.choice([0.3, 1, 4, 100]), "sample_weight": weights}

    return make


@pytest.fixture
def objective():
    """The objective by its definition, at the best of some intercepts."""

    def evaluate(weights, intercepts, X, y, C, margin, sample_weight=1.0, hinge=False, **_):
        scores = X @ weights + np.reshape(intercepts, (-1, 1))
        shortfalls = margin - np.where(y, scores, -scores)
        losses = shortfalls.clip(0) if hinge else shortfalls > 1e-9 if margin else (scores > 1e-9) != y
        return weights @ weights / 2 + C * (losses * sample_weight).sum(axis=1).min()

    return evaluate


@pytest.fixture
def brute_force(objective):
    def least(X, levels, margin, **problem):
        def best(weights):
            edges = np.concatenate([X @ weights - margin, X @ weights + margin])
            return objective(weights, -np.append(edges, edges.min() - 1), X=X, margin=margin, **problem)

        return min(best(np.array(weights, float)) for weights in itertools.product(*levels))

    return least


@pytest.fixture
def noisy():
    """Makes standardised columns and classes that overlap."""

    def make(rows, columns, seed=0):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(rows, columns))
        return X, X @ rng.normal(size=columns) + rng.normal(size=rows) * columns**0.5 / 2 > 0.5

    return make
