"""The smoothed hinge's bounds against each box's LP in HiGHS, and its certificates against the loss itself."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog

from benchmarks.plane_problems import overlapping
from solvers import Control, separating_plane
from solvers.plane.boxes import fresh, orthants
from solvers.plane.norms import chords, normalised
from solvers.plane.problem import best_thresholds, posed
from solvers.plane.smoothing import SmoothedHinges


def relaxed_loss(problem, lower, upper):
    rows, sides = len(problem.sides), problem.sides[:, None]
    cut, intercepts = chords(lower, upper, problem.norm)
    hinges = sparse.hstack([-sides * problem.points, sides, -sparse.eye(rows)])
    return linprog(
        np.concatenate([np.zeros(len(cut) + 1), problem.costs]),
        sparse.vstack([hinges, -np.concatenate([cut, np.zeros(rows + 1)])[None]]),
        np.append(np.full(rows, -problem.clearance), intercepts.sum() - 1),
        bounds=[*zip(lower, upper, strict=True), (None, None), *[(0, None)] * rows],
    ).fun


@pytest.mark.parametrize("norm", ["l2", "linf"])
@pytest.mark.parametrize("clearance", [0.0, 0.02])
def test_bounds_are_never_above_the_lps_and_close_the_boxes_that_those_close_easily(norm, clearance):
    rng = np.random.default_rng(1)
    X, y = overlapping(400, 4, 0)
    problem = posed(X, y, rng.uniform(0.5, 2, 400), clearance, norm, np.zeros(4))
    best = separating_plane(problem.points, y, norm, problem.clearance, sample_weight=problem.costs)
    w = normalised(rng.normal(size=(16, 4)), norm)
    boxes = fresh(w - 0.3 * rng.random(w.shape), w + 0.3 * rng.random(w.shape), 0.0)
    found = SmoothedHinges(problem, best.weights, best.threshold).screened(boxes, best.objective, Control())
    exact = np.array([relaxed_loss(problem, *box) for box in zip(boxes.lower, boxes.upper, strict=True)])
    assert (found.bounds <= exact).all()
    easy = exact > 1.05 * best.objective
    assert easy.sum() >= 8
    assert (found.bounds[easy] >= best.objective).all()


@pytest.mark.parametrize("outlier", [1.0, 1e6])
@pytest.mark.parametrize("clearance", [0.0, 0.1])
def test_single_precision_never_lifts_a_bound_above_the_loss_at_a_single_plane(outlier, clearance):
    # A box that is one point has no chord error and next to no smoothing, so only the allowance keeps its bound down.
    rng = np.random.default_rng(2)
    X, y = overlapping(3000, 5, 0)
    X[0] *= outlier
    problem = posed(X, y, rng.uniform(0.1, 2, 3000), clearance, "l2", np.zeros(5))
    w = normalised(rng.normal(size=(200, 5)), "l2")
    thresholds, losses = best_thresholds(w @ problem.points.T, problem.sides, problem.costs, problem.clearance)
    hinges = SmoothedHinges(problem, w[0], thresholds[0])
    points = np.column_stack([w, thresholds - w @ hinges.centre])
    _, _, slopes, constants = hinges._evaluated(points, np.full(200, 1e-6 / outlier), hinges._extents(w, w))
    bounds = constants + (slopes * w).sum(axis=1)
    assert (bounds <= losses).all()
    assert outlier > 1 or np.median(bounds / losses) > 0.998


def test_orthants_cover_each_allowed_pattern_of_signs_once():
    boxes = orthants(np.array([-1.0, 0, -1, -1]), np.array([1.0, 1, 0, 1]), 0.0)
    assert sorted(map(tuple, boxes.lower + boxes.upper)) == [(a, 1, -1, b) for a in (-1, 1) for b in (-1, 1)]
