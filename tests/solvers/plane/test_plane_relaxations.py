"""Each step that a proof rests on loses no plane: chords, division, narrowing, clusters and certificates."""

import numpy as np
import pytest

from benchmarks.plane_problems import sym
from solvers import Control
from solvers.plane import tree
from solvers.plane.boxes import divided, fresh, narrowed
from solvers.plane.norms import chords, lengths, normalised, pulled_to_sphere, tangents, terms
from solvers.plane.problem import best_thresholds, posed
from solvers.plane.run import Run
from solvers.plane.search import search
from solvers.plane.simplex import LpBatch, cold_bases, solve_batch

curved = pytest.mark.parametrize("norm", ["l2", "linf"])


def boxes_around(w, rng):
    return w - rng.random(w.shape) ** 3, w + rng.random(w.shape) ** 3


def started(norm, clearance, rows=900):
    X, y = sym(rows, 4, 0)
    weights = np.random.default_rng(0).uniform(0.2, 1, rows)
    return Run(posed(X, y, weights, clearance, norm, np.zeros(4)), Control(), 0, None)


def losses(problem, w):
    return best_thresholds(w @ problem.points.T, problem.sides, problem.costs, problem.clearance)[1]


@curved
def test_chords_lie_above_and_tangents_below(norm):
    rng = np.random.default_rng(0)
    w, other = rng.normal(size=(2, 500, 4))
    lower, upper = boxes_around(w, rng)
    slopes, intercepts = chords(lower, upper, norm)
    assert (slopes * w + intercepts >= terms(w, norm) - 1e-14).all()
    for end in (lower, upper):
        assert slopes * end + intercepts == pytest.approx(terms(end, norm))
    assert ((tangents(w, norm) * other).sum(axis=1) <= lengths(other, norm) + 1e-14).all()


@curved
def test_dividing_a_box_keeps_every_point_of_the_sphere(norm):
    rng = np.random.default_rng(1)
    for w in normalised(rng.normal(size=(100, 1, 3)), norm):
        boxes = fresh(*boxes_around(w, rng), 0.0)
        for _ in range(4):
            boxes = divided(boxes, norm, rng.uniform(boxes.lower, boxes.upper))
        assert ((boxes.lower <= w) & (w <= boxes.upper)).all(axis=1).any()


def test_narrowing_keeps_exactly_the_weights_within_the_room():
    lower, upper = narrowed(np.full((1, 4), -1.0), np.ones((1, 4)), np.array([[2.0, -4, 0, 0.1]]), np.array([1.0]))
    assert lower[0] == pytest.approx([-1, 0.75, -1, -1])
    assert upper[0] == pytest.approx([-0.5, 1, 1, 1])


@curved
def test_a_long_vector_is_drawn_in_along_the_line_to_the_centre(norm):
    centre, w = np.array([0.5, -0.2, 0.0]), np.array([[1.0, 1.0, -1.0]])
    pulled = pulled_to_sphere(w, centre, norm)
    assert lengths(pulled, norm) == pytest.approx(1)
    assert np.cross(pulled - centre, w - centre) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("clearance", [0.0, 0.1])
def test_clusters_never_overstate_a_loss_and_a_split_makes_it_exact(clearance):
    run = started("l2", clearance)
    w = normalised(np.random.default_rng(2).normal(size=(20, 4)), "l2")
    truth = losses(run.problem, w)
    assert run.estimates(w)[1][0] < truth[0] * 0.999
    for _ in range(10):
        run.clusters.split(w[0], run.estimates(w)[0][0], 0.0)
        assert (run.estimates(w)[1] <= truth + 1e-10).all()
    assert run.estimates(w)[1][0] == pytest.approx(truth[0])
    assert len(run.clusters.hinges.costs) < 500


@pytest.mark.parametrize("clearance", [0.0, 0.1])
@pytest.mark.parametrize("time_limit", [0, None])
def test_a_certificate_holds_over_its_whole_scope(clearance, time_limit):
    rng = np.random.default_rng(3)
    run = started("l2", clearance, rows=150)
    centres, cuts = rng.uniform(-0.3, 0.3, (2, 40, 4))
    lower, upper, needs = centres - 0.1, centres + 0.1, (cuts * centres).sum(axis=1)
    batch = LpBatch(lower, upper, np.ones((40, 4)), cuts[:, None], needs[:, None], cold_bases(40, 4))
    answer = solve_batch(run.clusters.hinges, batch, 1e-9, Control(time_limit=time_limit))
    w = rng.uniform(-1, 1, (500, 4))
    floors = answer.bounds + w @ answer.slopes.T - np.minimum(answer.slopes * lower, answer.slopes * upper).sum(axis=1)
    assert (floors <= losses(run.problem, w)[:, None])[w @ cuts.T >= needs].all()
    if time_limit is None:
        assert answer.bounds == pytest.approx(losses(run.problem, answer.weights), rel=1e-7)


@curved
@pytest.mark.parametrize("clearance", [0.0, 0.02])
def test_bound_tightening_keeps_every_better_plane(norm, clearance):
    run = started(norm, clearance, rows=200)
    search(run, 0)
    w = normalised(run.weights + np.random.default_rng(4).normal(0, 0.25, (5000, 4)), norm)
    run.objective *= 1.3
    better = w[losses(run.problem, w) < run.objective]
    run.keep = lambda *plane: None
    lower, upper = tree._tightened(run, heuristic=False)
    assert len(better) > 100
    assert ((lower <= better) & (better <= upper)).all()
    assert (upper - lower).max() < 1.5
