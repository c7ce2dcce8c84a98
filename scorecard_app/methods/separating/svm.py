"""The three discrete-weight SVM methods, from a cohort to a card's items."""

from collections.abc import Iterable
from functools import partial
from typing import Any, TypeVar

import numpy as np

from scorecard_app.cards.settings import Settings
from scorecard_app.errors import InputError
from scorecard_app.methods.fit import Fit
from scorecard_app.methods.separating.design import Design, design_for, patient_weights
from scorecard_app.methods.separating.diagnostics import roc_summary, solver_trace
from scorecard_app.methods.separating.linear import Linear, fit_without_items, standardised
from scorecard_app.methods.separating.svm_diagnostics import svm_diagnostics
from scorecard_app.outcomes.target import Endpoint
from scorecard_app.sheets.cohort import Cohort
from solvers.arrays import Floats
from solvers.bands.rounding import min_band_patients
from solvers.cbc import CbcError
from solvers.control import Control
from solvers.discrete.continuous import ContinuousSvm, continuous_svm
from solvers.discrete.problem import MAX_VALUE
from solvers.discrete.result import DiscreteSvm
from solvers.discrete.solve import discrete_svm
from solvers.discrete.tuning import PAPER_GRID, tune_c

SUBJECT = "points for these items and bands"
"""The items and their bands are chosen beforehand, so no proof covers them."""
_TUNING_SHARE = 0.5
_PAPER_MARGIN = 1.0
_MARGINS = (1.0, 1.5, 0.5, 2.5)
"""The hinge's margins that are tried, in multiples of the largest level."""
_GENTLE_COSTS = (30.0, 3.0, 1.0)
"""Further values of C for the continuous SVM, each to be divided by the number of patients."""
_Answer = TypeVar("_Answer", DiscreteSvm, ContinuousSvm)


def fit(cohort: Cohort, settings: Settings, control: Control) -> Fit:
    """Choose the items, count their steps, and give each count one of the allowed points."""
    settings = settings.in_force()
    design = design_for(cohort, settings, control)
    if not design.steps:
        return fit_without_items(design)
    events = design.cohort.events
    problem: dict[str, Any] = {
        "levels": design.levels,
        "margin": _PAPER_MARGIN if settings.as_published else 0.0,
        "polish": not settings.as_published,
        "sample_weight": patient_weights(design.cohort.target.main, settings) * _loss_scale(settings),
        "seed": settings.seed,
    }
    if problem["sample_weight"].max() * max(settings.cost, *PAPER_GRID) > MAX_VALUE:
        raise InputError("The points or C are too large for this method to weigh. Use smaller ones, such as 0, 1, 2.")
    if settings.method == "dilsvm" and not settings.as_published:
        problem["margin"] = _best_margin(design, settings, problem, control)
    cost = settings.cost
    if _tuned(design, settings):
        # Polished rounding has the exact method's objective, and takes a small part of its time.
        stand_in = {"method": "rounding", "polish": True} if settings.method == "milp" else {"method": settings.method}
        tuning = control.within(_TUNING_SHARE * control.remaining)
        cost = tune_c(design.counts, events, control=tuning, **problem | stand_in | _tuning_rule(settings))
    try:
        answer = discrete_svm(
            design.counts,
            events,
            C=cost,
            method=settings.method,
            engine="cbc" if settings.solver == "cbc" else "auto",
            randomised=settings.randomised,
            control=control,
            **problem,
        )
    except CbcError as error:
        raise InputError(str(error)) from error
    solver_run = solver_trace(
        answer, SUBJECT, design, control, exact=settings.method == "milp", margin=answer.margin, cost=float(cost)
    )
    flagged = int((design.counts @ answer.weights + answer.intercept > 0).sum())
    one_sided = min(flagged, len(events) - flagged) < min(min_band_patients(len(events)), np.bincount(events).min() / 2)
    cautions = (_explanation(answer, settings, solver_run.search.cut_short),) if one_sided else ()
    continuous = partial(_continuous, settings=settings)
    return Fit(
        items=design.items(answer.weights),
        search=solver_run.search,
        parameters=design.parameters,
        smooth=design.smooth,
        continuous=partial(continuous, design),
        diagnostics=partial(svm_diagnostics, design, settings, answer, cost, solver_run, cautions, continuous),
        cautions=(*cautions, *design.turns(answer.weights)),
    )


def _loss_scale(settings: Settings) -> float:
    """The factor on each patient's loss by which points of 0, 10, 20 give the same card as 0, 1, 2.

    Without it ½‖w‖² would cost a hundred times more, and leave most items off. A hinge grows with the points itself.
    """
    unit = 1.0 if settings.as_published else max(1.0, min(abs(level) for level in settings.allowed_points if level))
    return unit if settings.method == "dilsvm" else unit**2


def _best_margin(design: Design, settings: Settings, problem: dict[str, Any], control: Control) -> float:
    """The margin whose card best ranks these patients. Points have no natural scale, so no one margin suits all.

    One that is too wide drives every weight to the largest level, and one that is too narrow drives them to zero.
    """
    events, largest = design.cohort.events, max(map(abs, settings.allowed_points))
    trying = control.within(_TUNING_SHARE * control.remaining, quiet=True)
    solve = partial(discrete_svm, design.counts, events, C=settings.cost, method="dilsvm", control=trying, **problem)
    answers = (solve(margin=largest * each) for each in _MARGINS)
    return _best_ranking(answers, design.counts, design.cohort.target.main, trying).margin


def _best_ranking(answers: Iterable[_Answer], rows: Floats, endpoint: Endpoint, control: Control) -> _Answer:
    """The first of the answers with the highest AUC in these patients. No more are taken once `control` is over."""
    ranked = []
    for answer in answers:
        ranked.append((roc_summary(rows @ answer.weights, endpoint).auc, answer))
        if control.over:
            break
    return max(ranked, key=lambda pair: pair[0])[1]


def _tuning_rule(settings: Settings) -> dict[str, Any]:
    """The paper takes the best C however narrowly it wins."""
    return {"standard_errors": 0} if settings.as_published else {}


def _tuned(design: Design, settings: Settings) -> bool:
    """Whether C is to be tuned. Each of the two folds needs a patient with each outcome."""
    return settings.tune_cost and int(np.bincount(design.cohort.events).min()) >= 2


def _continuous(design: Design, control: Control, *, settings: Settings) -> Linear:
    """The L1-norm SVM on the measured values, with the same patient weights.

    With a large C a hinge often rests on one yes/no column and ignores the rest, which would flatter the card. So
    unless the method is as published, a few smaller values compete with the card's own choice of C.
    """
    events = design.cohort.events
    weights = patient_weights(design.cohort.target.main, settings)
    scaled = standardised(design, weights)
    cost = settings.cost
    if _tuned(design, settings):
        tuning = control.within(_TUNING_SHARE * control.remaining, quiet=True)
        cost = tune_c(
            scaled.rows,
            events,
            method="continuous",
            sample_weight=weights,
            seed=settings.seed,
            control=tuning,
            **_tuning_rule(settings),
        )
    costs = [cost] if settings.as_published else [cost, *(total / len(events) for total in _GENTLE_COSTS)]
    answers = (continuous_svm(scaled.rows, events, each, sample_weight=weights, control=control) for each in costs)
    answer = _best_ranking(answers, scaled.rows, design.cohort.target.main, control)
    if settings.as_published:
        return scaled.model(answer.weights, answer.intercept)
    # With a small C the hinge hardly fixes the intercept, so it is set for the fewest errors, as a card's is.
    scores, places = np.unique((scaled.rows @ answer.weights).round(12), return_inverse=True)
    below = int(np.bincount(places, np.where(events, weights, -weights)).cumsum().argmin())
    return scaled.model(answer.weights, -float(scores[below : below + 2].mean()))


def _explanation(answer: DiscreteSvm, settings: Settings, cut_short: bool) -> str:
    """Why the solver put nearly every patient on the same side, and what to do about it."""
    fact = (
        "The solver put all or nearly all the patients on the same side of its boundary, so these points were not "
        "fitted to tell them apart."
        if answer.weights.any()
        else "Every weight came out as zero."
    )
    if cut_short:
        return f"{fact} The search ended before it found anything better: build again with more time."
    if settings.as_published:
        return (
            f"{fact} As published, the method often does this, since it counts every error alike and can save little "
            "on the rarer outcome. Turn off “As published”, or raise C."
        )
    remedy = "give the two outcomes a more even cost, " if settings.miss_cost else ""
    return f"{fact} No points saved enough errors to pay for themselves: {remedy}raise C, or allow smaller points."
