"""The plane problems in general solvers, and in this one, each timed in CPU seconds on one thread."""

import json
import os
import subprocess
import time
from dataclasses import dataclass

import numpy as np

from solvers import separating_plane
from solvers.arrays import Flags, Floats


@dataclass(frozen=True)
class Timing:
    """A run's best objective, whether it was proven, and the CPU time that it took."""

    objective: float
    proven: bool
    seconds: float


def by_this_solver(X: Floats, y: Flags, norm: str, limit: float, **settings: object) -> Timing:
    """The whole call, from the checks of the input to the rescoring."""
    start = time.process_time()
    plane = separating_plane(X, y, norm, time_limit=limit, threads=1, **settings)
    return Timing(plane.objective, plane.proven, time.process_time() - start)


OTHER_VERSION = """
import json, sys, time
import numpy as np
from solvers import separating_plane

X, y, norm, limit = json.load(sys.stdin)
X, start = np.array(X), time.process_time()
plane = separating_plane(X, y, norm, time_limit=limit, threads=1)
print(json.dumps([plane.objective, plane.proven, time.process_time() - start]))
"""


def by_other_version(X: Floats, y: Flags, norm: str, limit: float, python: str) -> Timing:
    """The same call in the version that another interpreter has installed."""
    problem = json.dumps([X.tolist(), y.tolist(), norm, limit])
    return Timing(*json.loads(subprocess.check_output([python, "-I", "-c", OTHER_VERSION], input=problem, text=True)))


def by_cbc(X: Floats, y: Flags, norm: str, limit: float) -> Timing:
    """Formulation (12) with no start. Only the CBC process is timed, which needs Linux or macOS."""
    start = os.times()
    plane = separating_plane(X, y, norm, engine="cbc", time_limit=limit, heuristic=False)
    end = os.times()
    seconds = end.children_user + end.children_system - start.children_user - start.children_system
    return Timing(plane.objective, plane.proven, seconds)


def by_scip(
    X: Floats,
    y: Flags,
    norm: str,
    limit: float,
    clearance: float = 0.0,
    sample_weight: Floats | None = None,
    signs: Floats | None = None,
) -> Timing:
    """Formulation (12) for L∞ and (7) for L2, to the same gap. Building the model is not timed."""
    from pyscipopt import Model, quicksum

    model = Model()
    model.hideOutput()
    model.setParams({"limits/time": limit, "limits/gap": 1e-5, "timing/clocktype": 1, "lp/threads": 1})
    w = []
    if norm == "l2":
        for sign in np.zeros(X.shape[1]) if signs is None else signs:
            w.append(model.addVar(lb=0 if sign > 0 else -1, ub=0 if sign < 0 else 1))
        model.addCons(quicksum(weight * weight for weight in w) == 1)
    else:
        sizes = []
        for sign in np.zeros(X.shape[1]) if signs is None else signs:
            plus, minus = model.addVar(ub=float(sign >= 0)), model.addVar(ub=float(sign <= 0))
            positive = model.addVar(vtype="B")
            model.addCons(plus <= positive)
            model.addCons(minus <= 1 - positive)
            w.append(plus - minus)
            sizes.append(plus + minus)
        model.addCons(quicksum(sizes) == 1)
    threshold = model.addVar(lb=None)
    for row, event, cost in zip(
        X.tolist(), y, np.ones(len(X)) if sample_weight is None else sample_weight, strict=True
    ):
        score = quicksum(value * weight for value, weight in zip(row, w, strict=True)) - threshold
        model.addCons(model.addVar(obj=cost) + (score if event else -score) >= clearance)
    start = time.process_time()
    model.optimize()
    return Timing(model.getPrimalbound(), model.getStatus() in ("optimal", "gaplimit"), time.process_time() - start)
