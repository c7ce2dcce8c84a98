"""The state that all stages of one solve share: the best weights so far, the bound and the trace."""

import math

import numpy as np

from solvers.algorithms import Algorithm
from solvers.arrays import Floats
from solvers.control import REPORT_SECONDS, Control, Progress
from solvers.discrete.problem import SvmProblem, better

# Arrays of this many numbers stay in the processor's cache, and take about a millisecond to sort.
BATCH = 1 << 16
# Enough for a first card on most tables, so that a spent time limit does not leave the user with nothing.
MIN_SECONDS = 0.1


class SearchState:
    """Scores candidate weights and keeps the best. Nothing becomes the answer without being scored here."""

    def __init__(self, problem: SvmProblem, control: Control) -> None:
        self.problem = problem
        self.control = control
        self.stage = "Relaxation"
        self.weights = problem.smallest
        self.objective = float(problem.objectives(self.weights[None])[0])
        self.bound: float | None = None
        self.nodes = 0
        self.algorithms: list[Algorithm] = []  # Those that have run, other than to give the exact method its start.
        self.trace: list[Progress] = []
        self._told = -math.inf
        self._earliest_end = control.seconds + MIN_SECONDS

    def over(self) -> bool:
        """Whether to return now. Every loop asks, so this also keeps the listener informed."""
        seconds = self.control.seconds
        if seconds >= self._told + REPORT_SECONDS:
            self._told = seconds
            self.control.report(self.stage, objective=self.objective, bound=self.bound, nodes=self.nodes)
            self.record()
        return seconds >= self._earliest_end and self.control.over

    @property
    def proven(self) -> bool:
        """Whether the bound has met the objective."""
        return self.bound is not None and not better(self.bound, self.objective)

    def score(self, candidates: Floats) -> Floats:
        """The objective of each row of weights. Those that time did not allow for are infinite."""
        values = np.full(len(candidates), np.inf)
        size = max(1, BATCH // len(self.problem.rows))
        for first in range(0, len(candidates), size):
            if first and self.over():
                break
            batch = candidates[first : first + size]
            values[first : first + size] = self.problem.objectives(batch)
            self.nodes += len(batch)
        if len(values) and better(values.min(), self.objective):
            self.weights, self.objective = candidates[values.argmin()].copy(), float(values.min())
            self.raise_bound(self.bound)
            self.record()
        return values

    def raise_bound(self, bound: float | None) -> None:
        """Take note of a value that no weights, other than those already scored, can beat."""
        if bound is not None:
            self.bound = min(self.objective, max(bound, self.bound or 0.0))

    def record(self) -> None:
        """Add the present state to the trace, if it is news."""
        state = (self.stage, self.objective, self.bound)
        if not self.trace or state != (self.trace[-1].stage, self.trace[-1].objective, self.trace[-1].bound):
            self.trace.append(Progress(self.stage, self.control.seconds, self.objective, self.bound, self.nodes))
