"""What the separating plane did, and what rounding it cost, for the Diagnostics tab."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from scorecard_app.cards.settings import Settings
from scorecard_app.methods.separating.design import Design
from scorecard_app.methods.separating.diagnostics import (
    RocSummary,
    Sides,
    SolverTrace,
    Spread,
    View,
    Weight,
    drawn,
    number_axis,
    roc_summary,
    sides_of,
    spread_of,
    view_of_two,
)
from scorecard_app.methods.separating.linear import Scaled
from solvers.arrays import Floats

if TYPE_CHECKING:
    from solvers.plane.solve import Plane

ON_PLANE = 1e-7
"""A patient this near, in the scaled columns, lies on the plane: the rest is the solver's tolerance."""
MAX_MISPLACED = 20


@dataclass(frozen=True)
class Misplaced:
    """A patient on the wrong side. `row` is the position in the table."""

    row: int
    event: bool
    distance: float
    total: float


@dataclass(frozen=True, eq=False)
class PlaneDiagnostics:
    """Distances are signed, positive on the event's side, and measured in the norm on the scaled columns."""

    settings: Settings
    solver_run: SolverTrace
    cautions: tuple[str, ...]
    clearance: float
    sides: tuple[Sides, Sides]
    spread: Spread
    view: View
    furthest: tuple[Misplaced, ...]
    equation: tuple[tuple[str, float], ...]
    """The signed distance, in the columns' own units."""
    weights: tuple[Weight, ...]
    stages: tuple[RocSummary, RocSummary, RocSummary]
    """The plane, the plane with its numbers put into bands, and the card."""


def plane_diagnostics(
    design: Design,
    settings: Settings,
    scaled: Scaled,
    plane: "Plane",
    clearance: float,
    solver_run: SolverTrace,
    cautions: tuple[str, ...],
    unrounded: Floats,
    points: Floats,
) -> PlaneDiagnostics:
    """Gather the diagnostics from the patients that the card was built on."""
    cohort, events = design.cohort, design.cohort.events
    model = scaled.model(plane.weights, -plane.threshold)
    distances, totals = scaled.rows @ plane.weights - plane.threshold, (design.counts @ points).round(6)
    misses = np.where(events, -distances, distances)
    wrong = np.flatnonzero(misses > ON_PLANE)
    furthest = wrong[np.lexsort((cohort.rows[wrong], -misses[wrong].round(9)))[:MAX_MISPLACED]]
    view = view_of_two(cohort, {"Plane": model.score}) if len(design.steps) == 2 else None
    return PlaneDiagnostics(
        settings=settings,
        solver_run=solver_run,
        cautions=cautions,
        clearance=clearance,
        sides=sides_of(distances, events, clearance, ON_PLANE),
        spread=spread_of(distances, events),
        view=view or _edge_on(scaled, distances),
        furthest=tuple(
            Misplaced(int(cohort.rows[index]), bool(events[index]), float(misses[index]), float(totals[index]))
            for index in furthest
        ),
        equation=model.equation(),
        weights=tuple(map(Weight, design.labels, unrounded.tolist(), points.tolist())),
        stages=(
            roc_summary(distances, cohort.target.main),
            roc_summary(design.counts @ unrounded, cohort.target.main),
            roc_summary(totals, cohort.target.main),
        ),
    )


def _edge_on(scaled: Scaled, distances: Floats) -> View:
    """The plane seen edge on: distance across, and upwards the widest spread that the distance leaves."""
    events = scaled.design.cohort.events
    chosen = drawn(events)
    across, rows = distances[chosen], scaled.rows[chosen] - scaled.rows[chosen].mean(axis=0)
    centred = across - across.mean()
    rest = rows - np.outer(centred, centred @ rows / (centred @ centred + 1e-300))
    spreads, directions = np.linalg.eigh(rest.T @ rest)
    if spreads[-1] > 1e-9 * len(chosen):
        main = int(np.abs(directions[:, -1]).argmax())
        owners = [each.item.name for each in scaled.design.steps for _ in each.labels]
        up = number_axis(f"Along the plane, mostly\n{owners[main]}", rest @ directions[:, -1])
    else:
        up = number_axis("Spread at random", np.random.default_rng(0).random(len(chosen)))
    # The plane itself must be in sight even when every patient lies well to one side.
    axis = number_axis("Distance from the plane", across, showing=0.0)
    return View(axis, up, events[chosen], len(events), {"Plane": np.tile(axis.grid, (len(up.grid), 1))})
