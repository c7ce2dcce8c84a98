"""What the diagnostics of the plane and of the SVMs share. Their size does not grow with the number of patients."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from scorecard_app.cards.scorecard import SolverStatus
from scorecard_app.methods.separating.design import Design
from scorecard_app.outcomes.binary import Binary
from scorecard_app.outcomes.roc import Roc
from scorecard_app.outcomes.target import Endpoint
from scorecard_app.sheets.cohort import Cohort, Predictor
from solvers.arrays import Flags, Floats, Integers
from solvers.control import Control, Progress

if TYPE_CHECKING:
    from solvers.discrete.result import DiscreteSvm
    from solvers.plane.solve import Plane

MAX_MOMENTS = 400
MAX_DRAWN = 1000
"""The most patients of each outcome group in a scatter plot."""
_BINS = 40
_GRID = 200


@dataclass(frozen=True)
class SolverTrace:
    """How a search went, and how it ended."""

    search: SolverStatus
    trace: tuple[Progress, ...]
    nodes: int
    seconds: float


@dataclass(frozen=True)
class Unsolved:
    """The diagnostics of a build in which the solver had nothing to do."""

    reason: str


@dataclass(frozen=True)
class Weight:
    """One of the solver's columns: its points for each step, before and after rounding."""

    label: str
    unrounded: float
    points: float


@dataclass(frozen=True)
class Sides:
    """One outcome group's patients, by where they lie. `inside` are on their own side, but within the margin."""

    wrong: int
    on: int
    inside: int
    clear: int

    @property
    def patients(self) -> int:
        return self.wrong + self.on + self.right

    @property
    def right(self) -> int:
        return self.inside + self.clear

    def __add__(self, other: "Sides") -> "Sides":
        return Sides(self.wrong + other.wrong, self.on + other.on, self.inside + other.inside, self.clear + other.clear)


@dataclass(frozen=True)
class RocSummary:
    """How well a score tells the training patients apart, at its own Youden point."""

    auc: float
    sensitivity: float
    specificity: float


@dataclass(frozen=True, eq=False)
class Spread:
    """A histogram for each outcome group. The two end bins also hold the few patients beyond them."""

    edges: Floats
    events: Integers
    others: Integers


@dataclass(frozen=True, eq=False)
class Axis:
    """One direction of a `View`: the drawn patients' places, and where the boundaries were traced."""

    label: str
    places: Floats
    grid: Floats
    ticks: tuple[str, ...] = ()
    """The names of the places 0, 1, 2 and so on, for a category."""


@dataclass(frozen=True, eq=False)
class View:
    """Patients in two dimensions. It holds single patients' values, so it belongs on screen alone."""

    across: Axis
    up: Axis
    events: Flags
    patients: int
    """How many there are in all, drawn or not."""
    boundaries: dict[str, Floats]
    """Each classifier's score over the grid, with a row for each place up. Its boundary is where that is zero."""


def solver_trace(
    answer: "Plane | DiscreteSvm",
    subject: str,
    design: Design,
    control: Control,
    *,
    exact: bool,
    margin: float,
    cost: float | None = None,
) -> SolverTrace:
    """How the solver's search went. Nothing is claimed as proven on items that were chosen in a hurry.

    An `exact` search without a proof was cut short even if a moment is left, since CBC must stop a little early.
    """
    hurried = not design.smooth.additive.finished
    proven = bool(answer.proven) and not hurried
    search = SolverStatus(
        objective=float(answer.objective),
        bound=None if answer.bound is None else float(answer.bound),
        proven=proven,
        cut_short=hurried or ((exact or control.over) and not proven),
        subject=subject,
        engine=answer.engine,
        algorithm=str(answer.algorithm),
        cost=cost,
        margin=float(margin),
    )
    kept = np.linspace(0, len(answer.trace) - 1, min(len(answer.trace), MAX_MOMENTS))
    return SolverTrace(search, tuple(answer.trace[round(index)] for index in kept), answer.nodes, answer.seconds)


def sides_of(scores: Floats, events: Flags, margin: float, tolerance: float) -> tuple[Sides, Sides]:
    """Where the patients with the event lie, and then the others. A score within `tolerance` of zero is on neither."""
    kinds = np.where(np.abs(scores) <= tolerance, 1, 0)
    own = np.where(events, scores, -scores)
    kinds[own > tolerance] = np.where(own[own > tolerance] < margin - tolerance, 2, 3)
    with_event, without = (Sides(*np.bincount(kinds[group], minlength=4).tolist()) for group in (events, ~events))
    return with_event, without


def spread_of(scores: Floats, events: Flags) -> Spread:
    """The two histograms. Totals that lie on a coarse lattice get a bin each, and zero is otherwise an edge."""
    distinct = np.unique(scores.round(6))
    spacing = float(np.diff(distinct).min()) if len(distinct) > 1 else 1.0
    places = (distinct - distinct[0]) / spacing
    if places[-1] <= 2 * _BINS and np.allclose(places, places.round(), atol=1e-3):
        edges = distinct[0] + spacing * (np.arange(round(places[-1]) + 2) - 0.5)
    else:
        low, high = np.quantile(scores, [0.002, 0.998])
        width = (max(high, 0) - min(low, 0)) / _BINS or 1.0
        edges = width * np.arange(np.floor(min(low, 0) / width), np.floor(max(high, 0) / width) + 2)
    bins = np.searchsorted(edges[1:-1], scores, side="right")
    with_event, without = (np.bincount(bins[group], minlength=len(edges) - 1) for group in (events, ~events))
    return Spread(edges, with_event, without)


def roc_summary(scores: Floats, endpoint: Endpoint) -> RocSummary:
    """The area under these patients' ROC curve, and its Youden point."""
    roc = Roc(scores.round(9), endpoint)
    alarms, found = roc.points()
    best = int(np.argmax((found - alarms).round(12)))
    return RocSummary(roc.auc, float(found[best]), float(1 - alarms[best]))


def drawn(events: Flags) -> Integers:
    """The patients to draw: up to `MAX_DRAWN` of each outcome group, so that a rare one stays in sight."""
    shuffled = np.random.default_rng(0).permutation(len(events))
    return np.concatenate([shuffled[events[shuffled] == group][:MAX_DRAWN] for group in (False, True)])


def number_axis(label: str, places: Floats, showing: float | None = None) -> Axis:
    """An axis that leaves out no more than the furthest few patients, and reaches the value `showing`."""
    low, high = np.quantile(places, [0.002, 0.998], method="nearest")
    if showing is not None:
        low, high = min(low, showing), max(high, showing)
    room = 0.05 * (high - low) or 1.0
    return Axis(label, places, np.linspace(low - room, high + room, _GRID))


def view_of_two(cohort: Cohort, classifiers: dict[str, Callable[[Cohort], Floats]]) -> View | None:
    """A cohort of two predictors, in their own units, under some boundaries. Only complete cases are drawn."""
    first, second = cohort.predictors
    known = np.flatnonzero(~np.isnan(first.values + second.values))
    if not len(known):
        return None
    sample = cohort.take(known[drawn(cohort.events[known])])
    random = np.random.default_rng(0)
    across, up = (_predictor_axis(each, random) for each in sample.predictors)
    spots = [
        np.rint(places.ravel()) if axis.ticks else places.ravel()
        for axis, places in zip((across, up), np.meshgrid(across.grid, up.grid), strict=True)
    ]
    predictors = tuple(replace(each, values=values) for each, values in zip(sample.predictors, spots, strict=True))
    grid = Cohort(predictors, Binary(np.zeros(_GRID**2, dtype=bool)), cohort.outcome, np.arange(_GRID**2))
    boundaries = {name: score(grid).reshape(_GRID, _GRID) for name, score in classifiers.items()}
    return View(across, up, sample.events, len(cohort), boundaries)


def _predictor_axis(predictor: Predictor, random: np.random.Generator) -> Axis:
    name = predictor.label
    label = name if predictor.unit in name else f"{name} ({predictor.unit})"
    ticks = ("no", "yes") if predictor.yes_no else predictor.categories
    if ticks is None:
        return number_axis(label, predictor.values)
    scattered = predictor.values + random.uniform(-0.3, 0.3, len(predictor.values))
    return Axis(label, scattered, np.linspace(-0.49, len(ticks) - 0.51, _GRID), ticks)
