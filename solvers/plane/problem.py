"""The separation problem in the solver's own coordinates, and the loss of a plane."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from solvers.arrays import Flags, Floats

GAP = 1e-5  # The relative gap at which a plane counts as proven.
NOISE = 1e-13  # The relative rounding error of a score, with that of the weights behind it.
SAMPLE = 4000


@dataclass(frozen=True)
class PlaneProblem:
    """Minimise Σ costs · max(0, clearance − sides · (points @ w − γ)) over ‖w‖ = 1 and lower ≤ w ≤ upper.

    The points are the user's rows, centred, divided by `unit` and turned: the user's weights are `axes @ w`.
    """

    points: Floats
    sides: Floats
    costs: Floats
    clearance: float
    norm: str
    lower: Floats
    upper: Floats
    axes: Floats
    unit: float
    loss_unit: float

    @property
    def columns(self) -> int:
        return len(self.lower)

    @cached_property
    def reach(self) -> Floats:
        """The largest size in each column."""
        return np.asarray(np.maximum(self.points.max(axis=0), -self.points.min(axis=0)))

    @cached_property
    def typical(self) -> Floats:
        """The median size of each column's values other than zero, which an outlier does not move."""
        sizes = np.sort(np.abs(self.points[:: sampling_stride(len(self.points))]), axis=0)
        middle = ((sizes == 0).sum(axis=0) + len(sizes) - 1) // 2
        medians = sizes[middle, np.arange(self.columns)]
        return np.where(medians > 0, medians, self.reach)

    def noise(self, w: Floats, threshold: float) -> float:
        """The part of a plane's loss that rounding errors can explain. Patients well clear of it add none."""
        near = self.shortfalls(w, threshold) > -NOISE * (np.abs(w) @ self.reach + self.clearance)
        sizes = np.abs(self.points[near]) @ np.abs(w) + np.abs(w) @ self.typical + self.clearance
        return NOISE * float(self.costs[near] @ sizes)

    def shortfalls(self, w: Floats, threshold: float) -> Floats:
        """How far each patient falls short of the clearance. It is negative for those who have room to spare."""
        return self.clearance - self.sides * (self.points @ w - threshold)

    def growth(self, w: Floats, threshold: float) -> float:
        """How fast a plane's loss grows with the length of its weights. With no clearance, it equals the loss."""
        shortfalls = self.shortfalls(w, threshold)
        return max(0.0, float((self.costs * (shortfalls > 0)) @ (shortfalls - self.clearance)))

    def turned(self, rotation: Floats) -> "PlaneProblem":
        """The same problem along other axes. The rotation must leave columns of fixed sign alone."""
        return replace(self, points=self.points @ rotation, axes=self.axes @ rotation)


def sampling_stride(rows: int) -> int:
    """Every so many rows are enough to estimate the shape of the data. It is odd, as classes often alternate."""
    return (rows // SAMPLE) | 1


def posed(rows: Floats, events: Flags, weights: Floats, clearance: float, norm: str, signs: Floats) -> PlaneProblem:
    """Drop rows of no weight, and bring the rest to a common origin and size, which changes no plane's rank."""
    if not weights.all():
        rows, events, weights = rows[weights > 0], events[weights > 0], weights[weights > 0]
    # A median that is one of the values leaves a constant column exactly zero, as division by a power of two is exact.
    points = rows - np.quantile(rows[:: sampling_stride(len(rows))], 0.5, axis=0, method="lower")
    unit = 2.0 ** np.frexp(max(points.max(), -points.min(), clearance))[1]
    points /= unit
    heaviest = float(weights.max())
    return PlaneProblem(
        points=points,
        sides=np.where(events, 1.0, -1.0),
        costs=weights / heaviest,
        clearance=clearance / unit,
        norm=norm,
        lower=np.where(signs > 0, 0.0, -1.0),
        upper=np.where(signs < 0, 0.0, 1.0),
        axes=np.eye(rows.shape[1]),
        unit=unit,
        loss_unit=unit * heaviest,
    )


def best_thresholds(scores: Floats, sides: Floats, costs: Floats, clearance: float) -> tuple[Floats, Floats]:
    """For each row of scores, the threshold of least loss, and that loss.

    The loss falls at the rate of the non-events' total cost, and each patient's kink adds that patient's cost to the
    slope. So the best threshold is a weighted quantile of the kinks; on a flat stretch it is the middle.
    """
    kinks = scores - sides * clearance
    order = kinks.argsort(axis=1)
    slopes = costs[order].cumsum(axis=1)
    level = costs[sides < 0].sum()
    index = np.arange(len(scores))
    first, last = (
        kinks[index, order[index, (slopes[:, :-1] < level * nudge).sum(axis=1)]] for nudge in (1 - 1e-12, 1 + 1e-12)
    )
    thresholds = (first + last) / 2
    return thresholds, np.maximum(sides * (thresholds[:, None] - kinks), 0.0) @ costs
