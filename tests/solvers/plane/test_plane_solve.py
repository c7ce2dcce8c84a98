"""What `separating_plane` promises its callers: awkward tables, settings, progress and Stop."""

import threading

import numpy as np
import psutil
import pytest

from benchmarks.plane_problems import ndc, sym
from solvers import Control, separating_plane
from solvers.plane import run, tree

ORDERS = {"l1": np.inf, "l2": 2, "linf": 1}
every_norm = pytest.mark.parametrize("norm", ORDERS)


class StopAfter:
    """Presses Stop at the given look, which cuts a run short at the same place on any machine."""

    def __init__(self, looks):
        self.looks = looks

    def is_set(self):
        self.looks -= 1
        return self.looks < 0


def loss(X, y, plane, clearance=0.0):
    return np.maximum(clearance - np.where(y, 1, -1) * (X @ plane.weights - plane.threshold), 0).sum()


@every_norm
@pytest.mark.parametrize("engine", ["auto", "search"])
@pytest.mark.parametrize("clearance", [0.0, 0.1])
def test_the_result_describes_its_own_plane(norm, engine, clearance):
    X, y = sym(300, 4, 0)
    plane = separating_plane(X, y, norm, clearance, engine)
    assert np.linalg.norm(plane.weights, ORDERS[norm]) == pytest.approx(1, abs=1e-12)
    assert plane.objective == pytest.approx(loss(X, y, plane, clearance), rel=1e-12)
    assert ((X @ plane.weights > plane.threshold) == y).mean() > 0.85
    assert (plane.trace[-1].objective, plane.trace[-1].bound) == (plane.objective, plane.bound)
    assert plane.proven is (engine == "auto")


@every_norm
def test_the_search_alone_finds_the_optimum_but_gives_no_bound(norm):
    X, y = ndc(300, 6, 3)
    found = separating_plane(X, y, norm, engine="search")
    assert found.objective == pytest.approx(separating_plane(X, y, norm).objective, rel=1e-4)
    assert [step.bound for step in found.trace] == [None] * len(found.trace)
    assert "not proven" in found.message


@every_norm
def test_one_column(norm):
    plane = separating_plane([[0], [1], [3], [2], [4], [5]], [1, 1, 1, 0, 0, 0], norm)
    assert (plane.weights.tolist(), plane.threshold, plane.objective, plane.proven) == ([-1], -2.5, 1, True)


@every_norm
@pytest.mark.parametrize("shape", [(200, 3), (1000, 5), (8, 20), (2, 2)])
def test_separable_patients_are_all_strictly_on_their_side(norm, shape):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=shape), np.ones(shape[0])])
    risk = X @ rng.normal(size=X.shape[1])
    y = risk > np.median(risk)
    plane = separating_plane(X, y, norm)
    assert (plane.objective, plane.proven, plane.on_plane) == (0, True, 0)
    assert ((X @ plane.weights > plane.threshold) == y).all()


@every_norm
@pytest.mark.parametrize("extra", ["constant", "copy", "sum", "rare"])
def test_a_plane_that_holds_nearly_everyone_is_called_that(norm, extra):
    X, y = sym(500, 3, 1)
    column = {"constant": np.full(500, 0.7), "copy": X[:, 0], "sum": X.sum(axis=1), "rare": np.arange(500) == 1}
    X = np.column_stack([X, column[extra]])
    plane = separating_plane(X, y, norm)
    assert plane.proven
    assert plane.objective < 1e-10
    assert plane.on_plane >= 499
    assert "does not separate" in plane.message
    cleared = separating_plane(X, y, norm, clearance=0.1)
    assert cleared.proven
    assert ((X @ cleared.weights > cleared.threshold) == y).mean() > 0.85


@every_norm
def test_identical_patients_with_both_outcomes(norm):
    plane = separating_plane(np.ones((5, 2)), [0, 0, 0, 1, 1], norm, clearance=1)
    assert (plane.objective, plane.proven) == (pytest.approx(4), True)


@every_norm
def test_a_weight_counts_as_that_many_copies(norm):
    X, y = sym(80, 3, 2)
    copies = np.random.default_rng(0).integers(0, 4, 80)
    weighted = separating_plane(X, y, norm, 0.05, sample_weight=copies)
    repeated = separating_plane(X.repeat(copies, axis=0), y.repeat(copies), norm, 0.05)
    assert weighted.objective == pytest.approx(repeated.objective, rel=1e-5)


@every_norm
@pytest.mark.parametrize(("scale", "shift"), [(1e-30, 0), (1e30, 0), (1, 1e6)])
def test_the_unit_and_origin_do_not_matter(norm, scale, shift):
    X, y = sym(100, 3, 3)
    plane = separating_plane(X * scale + shift, y, norm, 0.02 * scale)
    assert plane.proven
    assert plane.objective / scale == pytest.approx(separating_plane(X, y, norm, 0.02).objective, rel=1e-5)


@every_norm
def test_columns_of_very_unlike_sizes(norm):
    # The smallest column then takes all the length, so the optimum is the best loss with that weight fixed at ±1.
    X, y = sym(200, 3, 4)
    plane = separating_plane(X * [1e5, 1, 1e-5], y, norm)
    assert plane.proven
    assert plane.objective * 1e5 == pytest.approx(separating_plane(X * [100, 100, 1], y, "l1").objective, rel=1e-4)


@every_norm
@pytest.mark.parametrize("outlier", [1e6, 1e13])
def test_an_outlier_on_its_own_side_excuses_no_gap(norm, outlier):
    X, y = sym(200, 3, 5)
    X[1, 0] = 1e3
    optimum = separating_plane(X, y, norm).objective
    X[1, 0] = outlier
    plane = separating_plane(X, y, norm)
    assert plane.bound <= optimum * (1 + 1e-9)
    assert plane.proven == (plane.objective - plane.bound <= 1e-5 * plane.objective)
    assert plane.proven or outlier > 1e6
    assert plane.on_plane <= 3


@every_norm
@pytest.mark.parametrize("engine", ["auto", "search"])
def test_fixed_signs_hold_against_the_data(norm, engine):
    X, y = sym(200, 4, 6)
    plane = separating_plane(X, y, norm, engine=engine, signs=[-1, 1, 0, 0])
    assert plane.weights[0] <= 0 <= plane.weights[1]
    assert plane.objective > separating_plane(X, y, norm).objective


@every_norm
@pytest.mark.parametrize("clearance", [0.0, 0.03])
def test_a_run_stopped_anywhere_has_a_plane_and_a_valid_bound(norm, clearance):
    X, y = ndc(600, 6, 1)
    optimum = separating_plane(X, y, norm, clearance).objective
    for looks in (0, 5, 30, 100, 200, 400):
        plane = separating_plane(X, y, norm, clearance, control=Control(stop=StopAfter(looks)), threads=1)
        assert 0 <= plane.bound <= optimum * (1 + 1e-9)
        assert plane.objective == pytest.approx(loss(X, y, plane, clearance))
        assert plane.proven == (plane.objective - plane.bound <= 1e-5 * plane.objective)
        assert plane.proven or "stopped" in plane.message
        assert looks or not plane.proven


@pytest.mark.parametrize(("norm", "engine"), [("l2", "auto"), ("linf", "cbc")])
def test_stop_ends_a_long_run_and_leaves_nothing_running(norm, engine):
    stop = threading.Event()
    control = Control(on_progress=lambda step: step.stage == "Proving" and stop.set(), stop=stop)
    children, threads = set(psutil.Process().children()), set(threading.enumerate())
    plane = separating_plane(*sym(1000, 13 if engine == "cbc" else 22, 0), norm, engine=engine, control=control)
    assert not plane.proven
    assert plane.bound < plane.objective
    assert set(psutil.Process().children()) <= children
    for thread in set(threading.enumerate()) - threads:
        thread.join(5)
        assert not thread.is_alive()


def test_progress_is_regular_and_its_trace_is_thinned(monkeypatch):
    heard = []
    plane = separating_plane(*sym(500, 25, 0), time_limit=0.5, control=Control(on_progress=heard.append))
    assert "time limit" in plane.message
    assert np.diff([step.seconds for step in heard[:-1]]).min(initial=1) > 0.09

    monkeypatch.setattr(run, "REPORT_SECONDS", 0)
    monkeypatch.setattr(run, "TRACE_POINTS", 10)
    heard.clear()
    plane = separating_plane(*ndc(300, 7, 0), control=Control(on_progress=heard.append))
    assert len(plane.trace) <= 10 < len(heard)
    assert (np.diff([step.objective for step in heard]) <= 1e-12).all()
    assert (np.diff([step.bound for step in heard]) >= -1e-12).all()


def test_threads_and_crowding_do_not_change_the_answer(monkeypatch):
    monkeypatch.setattr(run, "BATCH_CELLS", 10_000)
    X, y = sym(200, 6, 7)
    one, three = (separating_plane(X, y, threads=threads) for threads in (1, 3))
    assert (one.weights.tolist(), one.nodes) == (three.weights.tolist(), three.nodes)
    monkeypatch.setattr(tree, "MAX_OPEN_CELLS", 0)
    monkeypatch.setattr(tree, "ROUND_BATCHES", 1)
    crowded = separating_plane(X, y, threads=1)
    assert crowded.proven
    assert crowded.objective == pytest.approx(one.objective, rel=1e-5)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"norm": "l3"}, "norm must be"),
        ({"engine": "gurobi"}, "engine must be"),
        ({"engine": "cbc"}, "L∞ norm only"),
        ({"clearance": -1}, "clearance"),
        ({"clearance": np.nan}, "clearance"),
        ({"time_limit": -1}, "time_limit"),
        ({"time_limit": np.nan}, "time_limit"),
        ({"threads": 0}, "threads"),
        ({"signs": [1]}, "signs"),
        ({"signs": [2, 0]}, "signs"),
        ({"y": [1, 1]}, "both classes"),
        ({"X": np.eye(2, 301)}, "300 columns"),
        ({"X": 1e200 * np.eye(2)}, "Rescale"),
    ],
)
def test_bad_input_names_its_cause(settings, cause):
    with pytest.raises(ValueError, match=cause):
        separating_plane(**{"X": np.eye(2), "y": [0, 1]} | settings)
