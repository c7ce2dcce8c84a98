"""What a discrete-weight SVM did, for the Diagnostics tab."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from scorecard_app.cards.settings import Settings
from scorecard_app.methods.separating.design import Design
from scorecard_app.methods.separating.diagnostics import (
    Sides,
    SolverTrace,
    Spread,
    View,
    Weight,
    sides_of,
    spread_of,
    view_of_two,
)
from scorecard_app.methods.separating.linear import Linear
from scorecard_app.sheets.cohort import Cohort
from solvers.arrays import Floats
from solvers.control import Control

if TYPE_CHECKING:
    from solvers.discrete.result import DiscreteSvm

_HAIR = 1e-9


@dataclass(frozen=True, eq=False)
class SvmDiagnostics:
    """Scores are totals less `boundary`. The solver predicts the event above zero."""

    settings: Settings
    solver_run: SolverTrace
    cautions: tuple[str, ...]
    cost: float
    """The C that was used, which tuning may have chosen."""
    boundary: float
    margin: float
    """The margin of the objective or, where that counts errors alone, one step of the smallest points."""
    margin_counts: bool
    """Whether patients inside the margin add to the objective."""
    weights: tuple[Weight, ...]
    sides: tuple[Sides, Sides]
    spread: Spread
    view: View | None
    """The discrete and the continuous boundary, where there are two predictors."""


def svm_diagnostics(
    design: Design,
    settings: Settings,
    answer: "DiscreteSvm",
    cost: float,
    solver_run: SolverTrace,
    cautions: tuple[str, ...],
    continuous: Callable[[Design, Control], Linear],
    control: Control,
) -> SvmDiagnostics:
    """Gather the diagnostics from the patients that the card was built on."""

    def discrete(cohort: Cohort) -> Floats:
        shares = [(steps, own) for steps, own in design.shares(answer.weights) if own.any()]
        scores = sum((steps.columns(cohort) @ own for steps, own in shares), np.full(len(cohort), answer.intercept))
        # A score of exactly zero predicts no event.
        return np.where(np.abs(scores) < _HAIR, -_HAIR, scores)

    events, scores = design.cohort.events, discrete(design.cohort)
    margin = answer.margin or min(abs(level) for level in settings.allowed_points if level)
    pair = design if len(design.steps) == 2 else design.only(item.column for item in design.items(answer.weights))
    view = None
    if len(pair.steps) == 2:
        view = view_of_two(pair.cohort, {"Card": discrete, "Continuous SVM": continuous(pair, control).score})
    return SvmDiagnostics(
        settings=settings,
        solver_run=solver_run,
        cautions=cautions,
        cost=cost,
        boundary=-answer.intercept,
        margin=margin,
        margin_counts=answer.margin > 0,
        weights=tuple(map(Weight, design.labels, answer.relaxed.tolist(), answer.weights.tolist())),
        sides=sides_of(scores, events, margin, _HAIR / 2),
        spread=spread_of(scores, events),
        view=view,
    )
