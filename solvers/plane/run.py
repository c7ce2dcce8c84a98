"""What every stage of one solve shares: the best plane, the lower bound, the clusters and the clock."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import fields
from functools import cached_property
from typing import TypeVar

import numpy as np

from solvers.algorithms import Algorithm
from solvers.arrays import Floats, Integers
from solvers.control import REPORT_SECONDS, Control, Progress
from solvers.plane.boxes import joined
from solvers.plane.clusters import RowClusters
from solvers.plane.norms import lengths, normalised, pulled_to_sphere
from solvers.plane.problem import GAP, PlaneProblem, best_thresholds, sampling_stride
from solvers.plane.simplex import LpBatch, Solutions, solve_batch

TRACE_POINTS = 400
BATCH_CELLS = 250_000  # LPs × rows in one batch: enough to hide NumPy's overhead, few enough to stay in cache.
HIDDEN_SHARE = 0.3  # How much of a plane's excess over the best one the clusters may hide.

Part = TypeVar("Part")
Answer = TypeVar("Answer")


class Run:
    """One solve. `weights`, `threshold` and `objective` always describe a plane, and `bound` is always valid."""

    def __init__(self, problem: PlaneProblem, control: Control, seed: int, pool: Executor | None) -> None:
        self.problem, self.control, self.pool = problem, control, pool
        self.rng = np.random.default_rng(seed)
        self.weights, self.threshold, self.objective = np.zeros(problem.columns), 0.0, np.inf
        self.noise = 0.0
        self.bound = 0.0
        self.nodes = 0
        self.centre = np.zeros(problem.columns)  # The weights of least loss when their length is free.
        self.stage = "Searching"
        self.algorithm = Algorithm.NEIGHBOURHOOD_SEARCH  # The last one that has worked on the problem.
        self.shows_bound = True
        self.trace: list[Progress] = []
        self._trace_spacing = 0.0
        self._reported = -np.inf
        self._offer_rough_planes()

    @cached_property
    def clusters(self) -> RowClusters:
        """The rows of the LPs."""
        return self.clusters_about_best(singles=0)

    def clusters_about_best(self, singles: int) -> RowClusters:
        """New clusters, in which so many patients nearest the best plane stay apart. Old bases do not fit them."""
        return RowClusters(self.problem, self.problem.shortfalls(self.weights, self.threshold), singles, self.rng)

    def _offer_rough_planes(self) -> None:
        """Fisher's discriminant, and the directions of least spread, in which constant and collinear columns show."""
        problem = self.problem
        stride = sampling_stride(len(problem.points))
        points, sides, costs = problem.points[::stride], problem.sides[::stride], problem.costs[::stride]
        sizes = np.where(problem.reach > 0, problem.reach, 1.0)
        centred = (points - costs @ points / costs.sum()) / sizes
        spreads, directions = np.linalg.eigh((centred.T * costs) @ centred / costs.sum())
        fisher = directions @ ((costs * sides) @ centred @ directions / (np.abs(spreads) + 1e-6))
        rough = np.stack([fisher, directions[:, 0], -directions[:, 0]]) * (sizes.min() / sizes)
        narrowest = np.where(problem.upper > 0, 1.0, -1.0) * (np.arange(problem.columns) == problem.reach.argmin())
        self.offer(normalised(np.concatenate([[narrowest], rough]), "l1"))

    @property
    def cutoff(self) -> float:
        """A region whose bound reaches this holds no plane worth finding."""
        return self.objective * (1 - GAP / 2) - self.noise / 2

    @property
    def finished(self) -> bool:
        """Whether the best plane is proven, or the time is up."""
        return self.bound >= self.cutoff or self.control.over

    def offer(self, w: Floats) -> tuple[Floats, Floats, Floats]:
        """Put directions on the sphere and keep the best. Return their weights, thresholds and losses."""
        problem = self.problem
        w = pulled_to_sphere(np.clip(w, problem.lower, problem.upper), self.centre, problem.norm)
        w = np.clip(w, problem.lower, problem.upper)
        thresholds, losses = best_thresholds(w @ problem.points.T, problem.sides, problem.costs, problem.clearance)
        losses[~(np.abs(lengths(w, problem.norm) - 1) < 1e-12)] = np.inf
        best = int(losses.argmin())
        if losses[best] < self.objective:
            self.keep(w[best], float(thresholds[best]), float(losses[best]))
        return w, thresholds, losses

    def keep(self, w: Floats, threshold: float, loss: float) -> None:
        """Make this the best plane."""
        self.weights, self.threshold, self.objective = w, threshold, loss
        self.noise = self.problem.noise(w, threshold)

    def estimates(self, w: Floats) -> tuple[Floats, Floats]:
        """The best thresholds and the losses that the clusters give to these weights, which are never too high."""
        hinges = self.clusters.hinges
        sides = -np.sign(hinges.rows[:, -1])
        return best_thresholds((w @ hinges.rows[:, :-1].T) * sides, sides, hinges.costs, hinges.clearance)

    def may_hide(self, loss: float) -> float:
        """How far the clusters may understate a plane's loss. Only near the best plane must they be exact."""
        return max(HIDDEN_SHARE * (loss - self.objective), self.objective * GAP / 20)

    def examine(self, w: Floats) -> bool:
        """Offer these weights, and split the clusters until they show their loss. Return whether any was split."""
        changed = False
        for one in w:
            if self.control.over:
                break
            plane, _, losses = self.offer(one[None])
            if np.isfinite(losses[0]):
                tolerance = self.may_hide(losses[0])
                for _ in range(4):
                    thresholds, estimates = self.estimates(plane)
                    if losses[0] - estimates[0] <= tolerance:
                        break
                    changed |= self.clusters.split(plane[0], thresholds[0], tolerance / 2)
        return changed

    def turn(self, rotation: Floats) -> None:
        """Go on along other axes."""
        self.problem = self.problem.turned(rotation)
        self.weights, self.centre = self.weights @ rotation, self.centre @ rotation
        self.clusters.describe(self.problem)

    @property
    def batch_size(self) -> int:
        """How many LPs are solved together."""
        return max(1, BATCH_CELLS // (len(self.clusters.hinges.costs) + (self.problem.columns + 3) ** 2))

    def solve(self, batch: LpBatch) -> Solutions:
        """Solve LPs over the clusters. The batches, and so the answers, do not depend on the number of threads."""
        precision = max(self.objective * GAP / 1000, self.noise / 100)

        def solved(part: Integers) -> Solutions:
            piece = LpBatch(*(getattr(batch, field.name)[part] for field in fields(LpBatch)))
            return solve_batch(self.clusters.hinges, piece, precision, self.control)

        parts = np.array_split(np.arange(len(batch.lower)), -(-len(batch.lower) // self.batch_size))
        answers = self.mapped(solved, parts)
        return joined(*answers)

    def mapped(self, work: Callable[[Part], Answer], parts: Sequence[Part]) -> list[Answer]:
        """Share out the work among the threads, and report progress as it comes in."""
        answers = []
        for answer in self.pool.map(work, parts) if self.pool and len(parts) > 1 else map(work, parts):
            answers.append(answer)
            self.tell()
        return answers

    def solve_whole(self, cuts: Floats, needs: Floats, bases: Integers) -> Solutions:
        """Solve LPs that differ in their cuts alone, over all the weights that the problem allows."""
        lower, upper = np.tile(self.problem.lower, (len(cuts), 1)), np.tile(self.problem.upper, (len(cuts), 1))
        return self.solve(LpBatch(lower, upper, np.ones_like(lower), cuts, needs, bases))

    def tell(self) -> None:
        """Report progress, unless that was done a moment ago."""
        now = self.control.seconds
        if now < self._reported + REPORT_SECONDS:
            return
        self._reported = now
        scale = float(self.problem.loss_unit)
        bound = float(min(self.bound, self.objective)) * scale if self.shows_bound else None
        progress = self.control.report(self.stage, objective=self.objective * scale, bound=bound, nodes=self.nodes)
        if not self.trace or now >= self.trace[-1].seconds + self._trace_spacing:
            self.trace.append(progress)
        if len(self.trace) >= TRACE_POINTS:
            self.trace, self._trace_spacing = self.trace[::2], 2 * now / TRACE_POINTS
