"""Patients merged into clusters, so that an LP has hundreds of rows however large the table is.

The hinge is convex, so a cluster's loss at its mean is never above the sum of its members' losses. Every bound from
the clusters therefore holds for the patients. The two losses are equal when no cluster straddles its margin, and a
cluster is split only when a plane that matters shows that it does.
"""

import numpy as np

from solvers.arrays import Floats, Integers
from solvers.plane.problem import PlaneProblem, sampling_stride
from solvers.plane.simplex import Hinges

MAX_UNMERGED = 400  # Up to this many rows, only duplicates are merged.


class RowClusters:
    """A partition of the patients within each class. A cluster keeps its number when others are split from it."""

    def __init__(self, problem: PlaneProblem, shortfalls: Floats, singles: int, rng: np.random.Generator) -> None:
        """Start from shells around a rough plane, on which the patients have the given shortfalls.

        The nearest `singles` patients, who must be fewer than MAX_UNMERGED, each get a cluster of their own.
        """
        points, columns = problem.points, problem.columns
        spread = np.maximum(problem.typical, 1e-100)
        if len(points) <= MAX_UNMERGED:
            cells = np.unique((points / spread) @ rng.normal(size=columns), return_inverse=True)[1]
        else:
            quantiles = np.quantile(np.abs(shortfalls[:: len(points) // MAX_UNMERGED]), [0.05, 0.15, 0.3, 0.6])
            cells = 2 * np.searchsorted(quantiles, np.abs(shortfalls)) + (shortfalls > 0)
            for side in (rng.normal(size=(3, columns)) / spread) @ points.T > 0:
                cells = 2 * cells + side
            cells[np.abs(shortfalls).argpartition(singles)[:singles]] = cells.max() + 1 + np.arange(singles)
        cells = 2 * cells + (problem.sides > 0)
        self.labels: Integers = ((np.bincount(cells) > 0).cumsum() - 1)[cells]
        self._nearness = 1 / (1 + (shortfalls / max(float(np.quantile(np.abs(shortfalls), 0.3)), 1e-30)) ** 2)
        self.describe(problem)

    def describe(self, problem: PlaneProblem) -> None:
        """Take the clusters' rows from a problem with the same patients, such as a turned one."""
        self.problem = problem
        self._rows = np.concatenate([problem.points.T, np.full((1, len(problem.sides)), -1.0)]) * problem.sides
        # The patients near the plane give the loss its curvature, so they count most in measuring a step.
        stride = sampling_stride(len(problem.sides))
        shares = (self._nearness * problem.costs)[::stride]
        sizes = np.maximum(np.append(problem.reach, 1.0), 1e-100)
        sample = self._rows[:, ::stride] / sizes[:, None]
        moments = (sample * shares) @ sample.T / shares.sum()
        self._metric = sizes[:, None] * np.linalg.cholesky(moments + 1e-8 * np.eye(len(sizes)))
        self.hinges = self._hinges(*self._means(self.labels, slice(None)))

    def _means(self, labels: Integers, members: Integers | slice) -> tuple[Floats, Floats]:
        costs = self.problem.costs[members]
        totals = np.asarray(np.bincount(labels, costs), np.float64)
        shares = costs / totals[labels]
        return np.stack([np.bincount(labels, column[members] * shares) for column in self._rows], axis=1), totals

    def _hinges(self, rows: Floats, costs: Floats) -> Hinges:
        return Hinges(rows, costs, self.problem.clearance, self.problem.reach, self._metric)

    def split(self, w: Floats, threshold: float, tolerance: float) -> bool:
        """Split the clusters that hide the most loss at this plane, until at most `tolerance` is hidden.

        Return whether any was split.
        """
        hinges, count = self.hinges, len(self.hinges.costs)
        plane = np.append(w, threshold)
        shortfalls = hinges.clearance - plane @ self._rows
        hidden = np.bincount(self.labels, np.maximum(shortfalls, 0.0) * self.problem.costs, count)
        hidden -= np.maximum(hinges.clearance - hinges.rows @ plane, 0.0) * hinges.costs
        if hidden.sum() <= tolerance:
            return False
        wrong = shortfalls > 0
        wrong_counts = np.bincount(self.labels[wrong], minlength=count)
        hidden[(wrong_counts == 0) | (wrong_counts == np.bincount(self.labels))] = 0.0
        order = hidden.argsort()
        chosen = order[(hidden[order].cumsum() > tolerance) & (hidden[order] > 0)]
        if not len(chosen):
            return False
        places = np.full(count, -1)
        places[chosen] = np.arange(len(chosen))
        members = np.flatnonzero(places[self.labels] >= 0)
        halves = places[self.labels[members]] + len(chosen) * wrong[members]
        numbers = np.concatenate([chosen, count + np.arange(len(chosen))])
        self.labels[members] = numbers[halves]
        rows = np.concatenate([hinges.rows, hinges.rows[chosen]])
        costs = np.concatenate([hinges.costs, hinges.costs[chosen]])
        rows[numbers], costs[numbers] = self._means(halves, members)
        self.hinges = self._hinges(rows, costs)
        return True
