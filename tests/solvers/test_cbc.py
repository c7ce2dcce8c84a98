import contextlib
import itertools
import os
import subprocess
import sys
import tempfile
import threading
import time

import numpy as np
import psutil
import pulp
import pytest

from solvers import cbc
from solvers.cbc import CbcError, solve_with_cbc
from solvers.control import Control


@pytest.fixture(autouse=True)
def nothing_left(tmp_path, monkeypatch):
    folder = tmp_path / "a folder with spaces"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    before = set(psutil.Process().children())
    yield folder
    assert not list(folder.iterdir())
    assert set(psutil.Process().children()) <= before


def knapsack(seed):
    rng = np.random.default_rng(seed)
    values, sizes = rng.uniform(1, 9, (2, 10))
    model = pulp.LpProblem("knapsack")
    taken = [model.add_variable(f"x{i}", 0, 1, "Integer") for i in range(10)]
    model += pulp.lpDot((-values).tolist(), taken) + 100
    model += pulp.lpDot(sizes.tolist(), taken) <= 20
    choices = np.array(list(itertools.product((0, 1), repeat=10)))
    return model, values, 100 - (choices[choices @ sizes <= 20] @ values).max()


def endless():
    """A market split problem: better solutions come at once, and the proof takes hours."""
    rng = np.random.default_rng(0)
    model = pulp.LpProblem("split")
    taken = [model.add_variable(f"x{j}", 0, 1, "Integer") for j in range(50)]
    misses, start = [], {}
    for i, row in enumerate(rng.integers(0, 100, (7, 50)).tolist()):
        under, over = model.add_variable(f"under{i}", 0), model.add_variable(f"over{i}", 0)
        model += pulp.lpDot(row, taken) + under - over == sum(row) // 2
        misses += [under, over]
        start[under.name] = sum(row) // 2
    model += pulp.lpSum(misses)
    return model, start


@pytest.mark.parametrize("start", [None, {}])
@pytest.mark.parametrize("seed", range(3))
def test_finds_the_optimum_with_its_constant(seed, start):
    model, values, optimum = knapsack(seed)
    result = solve_with_cbc(model, Control(), start=start)
    assert result.status == "optimal"
    assert result.objective == result.bound == pytest.approx(optimum)
    assert 100 - values @ [result.values[f"x{i}"] for i in range(10)] == pytest.approx(optimum)


def test_linear_programs_keep_every_digit():
    model = pulp.LpProblem("third")
    x = model.add_variable("x")
    model += x
    model += 3 * x >= 1
    assert solve_with_cbc(model, Control()).values["x"] == pytest.approx(1 / 3, abs=1e-14)


def test_infeasible_model():
    model, _, _ = knapsack(0)
    model += pulp.lpSum(model.variables()) >= 9
    assert solve_with_cbc(model, Control()) == cbc.CbcResult("infeasible")


def test_maximisation_is_refused():
    with pytest.raises(ValueError, match="minimisation"):
        solve_with_cbc(pulp.LpProblem("most", pulp.LpMaximize), Control())


def test_time_limit_is_not_called_optimal():
    model, start = endless()
    result = solve_with_cbc(model, Control(time_limit=1), start=start)
    assert result.status == "stopped"
    assert result.bound is None or result.bound <= 1e-6


@pytest.mark.skipif(sys.platform == "win32", reason="CBC's log is not live on Windows")
def test_stop_keeps_what_cbc_found_even_if_it_ignores_the_interrupt(monkeypatch):
    monkeypatch.setattr(cbc, "GRACE_SECONDS", 0.0)
    model, start = endless()
    stop, objectives = threading.Event(), set()

    def listen(objective, bound, nodes):
        if objective is not None and objective < sum(start.values()):
            objectives.add(objective)
        if len(objectives) > 1:
            stop.set()

    result = solve_with_cbc(model, Control(time_limit=30, stop=stop), start=start, on_progress=listen)
    assert stop.is_set()
    assert result.status == "stopped"
    assert result.objective < sum(start.values())
    assert sum(result.values[name] for name in result.values if name[0] != "x") == pytest.approx(result.objective)


@pytest.mark.parametrize("error", [KeyboardInterrupt, SystemExit])
def test_an_exception_leaves_nothing_behind(error, nothing_left):
    def listen(*_):
        (folder,) = nothing_left.glob("scorecard-cbc-*")
        assert sys.platform == "win32" or folder.stat().st_mode & 0o077 == 0
        raise error

    with pytest.raises(error):
        solve_with_cbc(endless()[0], Control(time_limit=30), on_progress=listen)


def test_missing_cbc_is_named(monkeypatch):
    monkeypatch.setattr(pulp.PULP_CBC_CMD, "pulp_cbc_path", "absent")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(CbcError, match="CBC solver is missing"):
        solve_with_cbc(knapsack(0)[0], Control())


def test_a_crash_is_named(monkeypatch):
    monkeypatch.setattr(cbc, "find_cbc", lambda: sys.executable)
    with pytest.raises(CbcError, match="without an answer"):
        solve_with_cbc(knapsack(0)[0], Control())


KILLED_RUN = """
import numpy as np
from solvers import Control, separating_plane

X = np.random.default_rng(0).random((600, 16))
control = Control(on_progress=lambda progress: print(progress.stage, flush=True))
separating_plane(X, np.arange(600) % 2, "linf", engine="cbc", time_limit=120, heuristic=False, control=control)
"""


def test_a_killed_run_leaves_no_cbc_and_no_folder_and_never_names_its_model(nothing_left):
    environment = os.environ | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(nothing_left))
    with psutil.Popen([sys.executable, "-c", KILLED_RUN], env=environment, stdout=subprocess.PIPE) as python:
        for _ in python.stdout:
            children = python.children(recursive=True)
            if any(_is_solving(child) for child in children):
                break
        (folder,) = nothing_left.glob("scorecard-cbc-*")
        assert not list(folder.iterdir())
        python.kill()
    for _ in range(1000):
        if not any(map(_is_alive, children)) and not list(nothing_left.iterdir()):
            break
        time.sleep(0.02)
    assert not any(map(_is_alive, children))


def _is_solving(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return "-solve" in process.cmdline()


def _is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
