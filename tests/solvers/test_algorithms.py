"""Each result names what ran, and says CBC exactly when CBC was started."""

import threading

import numpy as np
import pytest

from solvers import Control, cbc, discrete_svm, separating_plane
from solvers.algorithms import Algorithm

RNG = np.random.default_rng(0)
STEPS = RNG.integers(0, 5, (60, 3)).astype(float)
REAL = STEPS + RNG.random(STEPS.shape)
Y = STEPS @ [1, -1, 0.5] + RNG.logistic(size=60) > 1


@pytest.fixture
def cbc_commands(monkeypatch):
    commands, run = [], cbc._run
    monkeypatch.setattr(cbc, "_run", lambda command, *rest: commands.append(command) or run(command, *rest))
    return commands


@pytest.mark.parametrize(
    ("X", "settings", "algorithm"),
    [
        (STEPS, {"method": "milp"}, Algorithm.BRANCH_AND_BOUND),
        (REAL, {"method": "milp"}, Algorithm.ENUMERATION),
        (STEPS[:, :2], {"method": "milp", "engine": "cbc"}, Algorithm.CBC_MILP),
        (STEPS, {"method": "rounding"}, Algorithm.INTERIOR_POINT),
        (STEPS, {"method": "dilsvm", "polish": False}, Algorithm.INTERIOR_POINT),
        (STEPS, {"method": "rounding", "engine": "cbc", "polish": False}, Algorithm.CBC_LP),
        (STEPS, {"method": "rounding", "engine": "cbc", "margin": 0}, Algorithm.CBC_LP),
        (STEPS, {"method": "dilsvm", "engine": "cbc"}, Algorithm.CBC_LP),
        (STEPS, {"method": "dilsvm", "engine": "cbc", "time_limit": 0}, Algorithm.INTERIOR_POINT),
        (STEPS, {"method": "milp", "engine": "cbc", "time_limit": 0}, Algorithm.LOCAL_SEARCH),
    ],
)
def test_a_discrete_svm_names_what_ran(X, settings, algorithm, cbc_commands):
    result = discrete_svm(X, Y, **settings)
    assert (result.algorithm, result.engine) == (algorithm, "cbc" if cbc_commands else "built-in")
    assert all(("-solve" in command) == (algorithm == Algorithm.CBC_MILP) for command in cbc_commands)


def test_a_linear_program_that_cbc_leaves_unsolved_names_both_engines(monkeypatch):
    monkeypatch.setattr("solvers.discrete.milp.solve_with_cbc", lambda *_, **__: cbc.CbcResult())
    result = discrete_svm(STEPS, Y, method="dilsvm", engine="cbc")
    assert (result.algorithm, result.engine) == (Algorithm.INTERIOR_POINT, "both")


@pytest.mark.parametrize(
    ("settings", "algorithm"),
    [
        ({"norm": "l1"}, Algorithm.FACE_LPS),
        ({"norm": "l2"}, Algorithm.RLT),
        ({"norm": "linf"}, Algorithm.SIGN_BRANCHING),
        ({"norm": "l2", "clearance": 5}, Algorithm.CONVEX),
        ({"norm": "l2", "engine": "search"}, Algorithm.NEIGHBOURHOOD_SEARCH),
        ({"norm": "linf", "engine": "cbc"}, Algorithm.CBC_MILP),
        ({"norm": "linf", "engine": "cbc", "time_limit": 0}, Algorithm.NEIGHBOURHOOD_SEARCH),
    ],
)
def test_a_plane_names_what_ran(settings, algorithm, cbc_commands):
    plane = separating_plane(REAL, Y, **settings)
    assert (plane.algorithm, plane.engine) == (algorithm, "cbc" if cbc_commands else "built-in")


@pytest.mark.parametrize(("threads", "started"), [(1, False), (2, True)])
def test_a_plane_starts_threads_only_if_its_control_allows(threads, started, monkeypatch):
    monkeypatch.setattr("solvers.plane.run.BATCH_CELLS", 200)
    names, start = [], threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda thread: names.append(thread.name) or start(thread))
    assert separating_plane(REAL, Y, control=Control(threads=threads)).proven
    assert bool(names) == started
