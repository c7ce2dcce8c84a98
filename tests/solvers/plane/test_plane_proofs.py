"""Proven planes against answers found in other ways: the paper, HiGHS, enumeration, a sweep of angles and SCIP."""

import itertools

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog, minimize_scalar

from benchmarks.plane_problems import to_unit_range
from solvers import Control, separating_plane
from solvers.plane import screening, simplex, smoothing, tree

ORDERS = {"l1": np.inf, "l2": 2, "linf": 1}
KINDS = ("normal", "whole numbers", "yes/no", "rare", "skewed", "duplicates", "collinear", "unlike sizes")
REFERENCES = {
    "glass": (0.052363, 0.012086, 0.031142),
    "cancer": (2.419088, 0.780294, 2.06697),
    "pima": (13.629005, 5.322258, 12.24317),
    "housing": (0.901437, 0.652456, 0.89714),
    "hepatitis": (1.118702, 0.412778, 0.90096),
    "echocardiogram": (None, 0.573745, 1.20429),
}


def random_problem(seed, rows, columns, kind="normal"):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    if kind == "whole numbers":
        X = np.round(1.5 * X)
    elif kind == "yes/no":
        X = (X > 0).astype(float)
    elif kind == "rare":
        X[:, 0] = rng.random(rows) < 0.08
    elif kind == "skewed":
        X = np.exp(1.5 * X)
    elif kind == "duplicates":
        X = X[rng.integers(0, rows // 3, rows)]
    elif kind == "collinear":
        X[:, 0] = X[:, 1:].sum(axis=1) + 1
    risk = X @ rng.normal(size=columns)
    risk += rng.choice([0.4, 1, 3]) * risk.std() * rng.normal(size=rows)
    y = risk > np.quantile(risk, rng.choice([0.5, 0.75]))
    if kind == "unlike sizes":
        X = X * 10 ** rng.uniform(-2, 2, columns) + 1000
    settings = {
        "clearance": rng.choice([0.0, 0.0, 0.2, 1.0]),
        "sample_weight": rng.uniform(0.2, 3, rows) if rng.random() < 0.5 else np.ones(rows),
        "signs": rng.integers(-1, 2, columns) * (rng.random() < 0.3),
    }
    return X, y, settings


def least_losses(X, y, directions, clearance, sample_weight, signs):
    """Each direction's loss, by trying the threshold at every kink."""
    sides = np.where(y, 1, -1)
    kinks = directions @ X.T - sides * clearance
    losses = np.maximum(sides * (kinks[:, :, None] - kinks[:, None, :]), 0) @ sample_weight
    return np.where((directions * signs >= 0).all(axis=1), losses.min(axis=1), np.inf)


def by_highs(X, y, norm, clearance, sample_weight, signs):
    """One primal LP for each flat piece of the sphere."""
    rows, columns = X.shape
    sides = np.where(y, 1.0, -1.0)[:, None]
    hinges = sparse.hstack([-sides * (X - X.mean(axis=0)), sides, -sparse.eye(rows)])
    box = [(0 if sign > 0 else -1, 0 if sign < 0 else 1) for sign in signs]
    if norm == "l1":
        pieces = [(box, limit * np.eye(columns)[j]) for j in range(columns) for limit in box[j] if limit]
    else:
        corners = itertools.product(*([limit for limit in pair if limit] for pair in box))
        pieces = [([(min(limit, 0), max(limit, 0)) for limit in corner], corner) for corner in corners]
    return min(
        linprog(
            np.concatenate([np.zeros(columns + 1), sample_weight]),
            hinges,
            np.full(rows, -clearance),
            [np.concatenate([normal, np.zeros(rows + 1)])],
            [1],
            [*limits, (None, None), *[(0, None)] * rows],
        ).fun
        for limits, normal in pieces
    )


@pytest.fixture
def lps_alone(monkeypatch):
    monkeypatch.setattr(tree, "MAX_DIRECT_CELLS", 0)
    monkeypatch.setattr(tree, "MIN_SHORT_PER_COLUMN", np.inf)


def assert_proves(plane, optimum):
    assert plane.proven
    assert plane.objective == pytest.approx(optimum, rel=1e-5, abs=1e-9)
    assert max(step.bound for step in plane.trace) <= optimum * (1 + 1e-8) + 1e-9


@pytest.mark.parametrize("name", REFERENCES)
def test_the_published_tables_give_the_reference_objectives(shared, name):
    table = np.loadtxt(shared / "data" / "planes" / f"{name}.csv", delimiter=",", skiprows=1)
    for norm, reference in zip(("l1", "linf", "l2"), REFERENCES[name], strict=True):
        plane = separating_plane(to_unit_range(table[:, :-1]), table[:, -1], norm, threads=1)
        assert plane.proven
        assert reference is None or plane.objective == pytest.approx(reference, abs=6e-6)


@pytest.mark.parametrize("norm", ["l1", "linf"])
@pytest.mark.parametrize("kind", KINDS)
def test_l1_and_linf_equal_the_best_of_all_their_lps(norm, kind):
    for seed, (rows, columns) in enumerate([(15, 2), (40, 3), (60, 4), (80, 5), (450, 3)], 10 * KINDS.index(kind)):
        X, y, settings = random_problem(seed, rows, columns, kind)
        optimum = by_highs(X, y, norm, **settings)
        for heuristic in (True, False):
            assert_proves(separating_plane(X, y, norm, heuristic=heuristic, **settings), optimum)


@pytest.mark.parametrize("heuristic", [True, False])
@pytest.mark.parametrize(("rows", "columns"), [(30, 3), (18, 4), (16, 5)])
def test_l2_equals_the_best_plane_through_as_many_points_as_columns(rows, columns, heuristic):
    # Without a clearance the optimum is a vertex of the loss's level set, which is such a plane.
    for seed in range(6):
        X, y, settings = random_problem(seed, rows, columns, ("normal", "skewed")[seed % 2])
        settings |= {"clearance": 0.0, "signs": np.zeros(columns)}
        corners = X[list(itertools.combinations(range(rows), columns))]
        normals = np.linalg.svd(corners[:, 1:] - corners[:, :1])[2][:, -1]
        optimum = least_losses(X, y, np.concatenate([normals, -normals]), **settings).min()
        assert_proves(separating_plane(X, y, "l2", heuristic=heuristic, **settings), optimum)


@pytest.mark.parametrize("norm", ORDERS)
@pytest.mark.parametrize("kind", KINDS)
def test_no_angle_in_two_dimensions_beats_the_plane(norm, kind):
    for seed in range(3):
        X, y, settings = random_problem(100 + seed + 10 * KINDS.index(kind), 30, 2, kind)

        def swept(angles, X=X, y=y, settings=settings):
            directions = np.column_stack([np.cos(angles), np.sin(angles)]).round(15)
            directions /= np.linalg.norm(directions, ORDERS[norm], axis=1, keepdims=True)
            return np.minimum(least_losses(X, y, directions, **settings), 1e9)

        angles = np.linspace(0, 2 * np.pi, 1441)
        losses = swept(angles)
        centre = angles[losses.argmin()]
        refined = minimize_scalar(
            lambda turn, angle=centre, f=swept: f([angle + turn])[0], bounds=(-0.005, 0.005), options={"xatol": 1e-12}
        )
        best = min(losses.min(), refined.fun)
        plane = separating_plane(X, y, norm, heuristic=seed > 0, **settings)
        assert plane.proven
        assert plane.bound <= best * (1 + 1e-9) + 1e-9
        assert plane.objective <= best * (1 + 1e-5) + 1e-9
        assert plane.objective == pytest.approx(least_losses(X, y, plane.weights[None], **settings)[0], abs=1e-9)


@pytest.mark.parametrize("seed", range(8))
def test_l2_equals_scip(seed):
    pytest.importorskip("pyscipopt")
    from benchmarks.plane_peers import by_scip

    X, y, settings = random_problem(200 + seed, 40, 3, KINDS[seed % 4])
    settings["clearance"] = (0.0, 0.3, 1.0)[seed % 3]
    peer = by_scip(X, y, "l2", 20, **settings)
    plane = separating_plane(X, y, "l2", **settings)
    assert peer.proven
    assert plane.proven
    assert plane.objective == pytest.approx(peer.objective, rel=3e-5, abs=5e-5)


@pytest.mark.parametrize("norm", ORDERS)
@pytest.mark.parametrize("clearance", [0.0, 0.3])
def test_merging_patients_changes_no_answer(monkeypatch, norm, clearance):
    X, y, settings = random_problem(7, 1500, 4)
    settings["clearance"] = clearance
    merged = separating_plane(X, y, norm, **settings)
    monkeypatch.setattr("solvers.plane.clusters.MAX_UNMERGED", len(X))
    assert_proves(merged, separating_plane(X, y, norm, **settings).objective)


@pytest.mark.parametrize("norm", ["l1", "linf"])
def test_the_tree_finds_the_optimum_when_no_box_is_divided_blindly(monkeypatch, norm, lps_alone):
    # On few columns the first round alone would cover every orthant, and no chord would ever prune.
    monkeypatch.setattr(tree, "FULL_ROUND", 1)
    for seed in range(300, 306):
        X, y, settings = random_problem(seed, 40, 6)
        assert_proves(separating_plane(X, y, norm, heuristic=False, **settings), by_highs(X, y, norm, **settings))


@pytest.mark.parametrize("norm", ORDERS)
@pytest.mark.parametrize("fault", ["not a number", "wrong multipliers", "wrong rows", "no pivots"])
def test_a_failing_lp_never_gives_a_false_bound(monkeypatch, norm, fault):
    rng = np.random.default_rng(0)
    pivoted = simplex._Simplex.pivoted

    def broken(self, bases, edges, control):
        bases, edges, violated, multipliers = pivoted(
            self, bases, edges, Control(time_limit=0) if fault == "no pivots" else control
        )
        hit = rng.random(len(bases)) < 0.5
        if fault == "not a number":
            multipliers[hit], edges[hit] = np.nan, np.nan
        elif fault == "wrong multipliers":
            multipliers[hit] *= rng.normal(1, 2, multipliers[hit].shape)
        elif fault == "wrong rows":
            violated[hit] ^= rng.random(violated[hit].shape) < 0.1
        return bases, edges, violated, multipliers

    for seed, clearance in enumerate([0.0, 0.3]):
        X, y, settings = random_problem(400 + seed, 60, 4)
        settings["clearance"] = clearance
        optimum = separating_plane(X, y, norm, **settings).objective
        with monkeypatch.context() as patch:
            patch.setattr(simplex._Simplex, "pivoted", broken)
            plane = separating_plane(X, y, norm, time_limit=0.15, heuristic=False, threads=1, **settings)
        assert plane.bound <= optimum * (1 + 1e-9)
        assert not plane.proven or plane.objective <= optimum * (1 + 1e-5)


@pytest.mark.parametrize("norm", ORDERS)
def test_a_run_whose_lps_all_fail_ends_and_claims_no_proof(monkeypatch, norm, lps_alone):
    pivoted = simplex._Simplex.pivoted

    def broken(self, *state):
        bases, edges, violated, multipliers = pivoted(self, *state)
        return bases, edges, violated, multipliers * np.nan

    monkeypatch.setattr(simplex._Simplex, "pivoted", broken)
    X, y, _ = random_problem(1, 60, 3)
    plane = separating_plane(X, y, norm)
    assert (plane.proven, plane.bound) == (False, 0)
    assert "rounding errors" in plane.message


def test_one_box_whose_lps_fail_blocks_the_proof_to_the_end(monkeypatch, lps_alone):
    X, y, _ = random_problem(2, 100, 5)
    best = separating_plane(X, y, "l2").weights
    pivoted = simplex._Simplex.pivoted

    def broken(self, *state):
        bases, edges, violated, multipliers = pivoted(self, *state)
        multipliers[((self.lower[:, :-1] <= best) & (best <= self.upper[:, :-1])).all(axis=1)] = np.nan
        return bases, edges, violated, multipliers

    monkeypatch.setattr(simplex._Simplex, "pivoted", broken)
    monkeypatch.setattr(tree, "_align", lambda run: None)
    monkeypatch.setattr(tree, "FULL_ROUND", 1)
    plane = separating_plane(X, y, "l2", heuristic=False)
    assert (plane.proven, plane.bound) == (False, 0)
    assert plane.nodes > 100


@pytest.fixture
def screening_alone(monkeypatch):
    """Screens every problem from the whole sphere, with no good plane to start from and no box divided blindly."""
    monkeypatch.setattr(tree, "MAX_DIRECT_CELLS", 0)
    monkeypatch.setattr(tree, "MIN_SHORT_PER_COLUMN", 0)
    monkeypatch.setattr(tree, "MIN_GROWTH", 0)
    monkeypatch.setattr(tree, "TIGHTENING_PASSES", 0)
    monkeypatch.setattr(screening, "FULL_ROUND", 1)


@pytest.mark.parametrize("kind", KINDS)
def test_screened_linf_equals_the_best_of_all_its_lps(kind, screening_alone):
    X, y, settings = random_problem(600 + KINDS.index(kind), 150, 5, kind)
    assert_proves(separating_plane(X, y, "linf", heuristic=False, **settings), by_highs(X, y, "linf", **settings))


@pytest.mark.parametrize("crowded", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_screening_changes_no_l2_answer(monkeypatch, kind, crowded, screening_alone):
    X, y, settings = random_problem(700 + KINDS.index(kind), 450, 4, kind)
    settings["clearance"] /= 10
    if crowded:  # Boxes then go to the LPs while others are still open.
        monkeypatch.setattr(screening, "MAX_OPEN_CELLS", 200)
        monkeypatch.setattr(screening, "MAX_BATCH", 16)
    screened = separating_plane(X, y, "l2", heuristic=False, **settings)
    monkeypatch.setattr(tree, "MIN_SHORT_PER_COLUMN", np.inf)
    assert_proves(screened, separating_plane(X, y, "l2", **settings).objective)


@pytest.mark.parametrize("norm", ["l2", "linf"])
@pytest.mark.parametrize("fault", [np.nan, np.inf, 0.0, 30.0])
def test_failing_gradient_steps_change_no_answer(monkeypatch, norm, fault, screening_alone):
    X, y, _ = random_problem(800, 200, 4)
    optimum = separating_plane(X, y, norm).objective
    rng, projected = np.random.default_rng(0), smoothing._projected
    monkeypatch.setattr(
        smoothing, "_projected", lambda w, *rest: projected(w, *rest) * np.where(rng.random(w.shape) < 0.1, fault, 1)
    )
    assert_proves(separating_plane(X, y, norm, heuristic=False), optimum)


@pytest.mark.parametrize("seed", range(6))
def test_cbc_proves_the_same_optimum(seed):
    X, y, settings = random_problem(500 + seed, 50, 4, KINDS[seed])
    plane = separating_plane(X, y, "linf", engine="cbc", heuristic=seed % 2 == 0, **settings)
    assert plane.proven
    assert plane.objective == pytest.approx(by_highs(X, y, "linf", **settings), rel=1e-5, abs=1e-9)


def test_cbc_is_not_believed_beyond_its_tolerances():
    X, y, _ = random_problem(3, 50, 3)
    plane = separating_plane(X * [1e5, 1, 1e-5], y, "linf", engine="cbc", heuristic=False)
    assert (plane.proven, plane.bound) == (False, 0)
