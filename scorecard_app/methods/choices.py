"""The clinician's choices about items: checked against the cohort, and turned into what the methods need."""

import re
from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches
from typing import Literal

import numpy as np

from scorecard_app.cards.settings import MAX_CUTS, Settings
from scorecard_app.errors import InputError
from scorecard_app.methods.registry import METHODS
from scorecard_app.sheets.cohort import Cohort, Predictor
from scorecard_app.words import count, listing, number
from solvers.bands.basis import Feature
from solvers.bands.bins import Bins, bins_for
from solvers.bands.rounding import min_band_patients

_SCALES = (
    *(("no", "yes"), ("n", "y"), ("false", "true"), ("absent", "present"), ("negative", "positive")),
    ("none", "0", "i", "ii", "iii", "iv", "v", "vi"),
    ("none", "no", "absent", "normal", "minimal", "mild", "moderate", "severe", "very severe", "critical"),
    ("very low", "low", "medium", "intermediate", "moderate", "high", "very high"),
)
"""Values whose order nobody would dispute, lowest first. Low, normal and high are no such scale of risk."""
_GRADE_WORD = re.compile(r"^(class|grade|stage|asa|nyha|killip) ")


def order_of(predictor: Predictor, settings: Settings) -> tuple[str, ...] | None:
    """A category's grades, lowest first: as the user gave them, on a plain scale such as I to IV, or None."""
    if predictor.categories is None:
        return None
    if predictor.name in settings.orders:
        return _labelled(predictor, settings.orders[predictor.name])
    # The papers' methods would give grades equal steps, which only the user can vouch for.
    if len(predictor.categories) > 2 and not METHODS[settings.method].banded:
        return None
    if predictor.reading.order:
        return predictor.reading.order
    by_grade = {_GRADE_WORD.sub("", category.casefold()): category for category in predictor.categories}
    for scale in _SCALES:
        if by_grade.keys() <= set(scale) and len(by_grade) == len(predictor.categories):
            return tuple(by_grade[grade] for grade in scale if grade in by_grade)
    return None


def _labelled(predictor: Predictor, grades: tuple[str, ...]) -> tuple[str, ...]:
    """Grades may be given by their codes."""
    labels = predictor.reading.value_labels
    return tuple(grade if grade in (predictor.categories or ()) else labels.get(grade, grade) for grade in grades)


def direction_of(predictor: Predictor, settings: Settings) -> Literal[-1, 0, 1]:
    """1 where the points must rise along the values or grades, −1 where they must fall, and otherwise 0."""
    if predictor.name not in settings.directions:
        return 0
    return 1 if settings.directions[predictor.name] == "rising" else -1


def with_categories(predictor: Predictor, categories: tuple[str, ...] | None) -> Predictor:
    """The predictor with its values as places in these categories. Any other category becomes a missing value."""
    if predictor.categories is None or categories is None or categories == predictor.categories:
        return predictor
    place = {category: index for index, category in enumerate(categories)}
    places = np.array([*(place.get(category, np.nan) for category in predictor.categories), np.nan])
    codes = np.where(np.isnan(predictor.values), -1, predictor.values).astype(np.intp)
    return replace(predictor, values=places[codes], categories=categories)


def arranged(predictor: Predictor, settings: Settings) -> Predictor:
    """The predictor with its categories in their grades' order, or else by name, whatever order the rows had."""
    if predictor.categories is None:
        return predictor
    return with_categories(predictor, order_of(predictor, settings) or tuple(sorted(predictor.categories)))


def feature_of(predictor: Predictor, settings: Settings) -> Feature:
    """An arranged predictor as the solvers take it."""
    graded = order_of(predictor, settings) is not None
    needed = predictor.name in settings.require or bool(settings.locked and predictor.name in settings.locked_columns)
    score_gaps = predictor.name in settings.score_gaps
    return Feature(predictor.values, len(predictor.categories or ()), graded, score_gaps, needed)


def bins_of(predictor: Predictor, settings: Settings, min_patients: int) -> Bins:
    """The cells between which an arranged predictor may be cut."""
    cuts = settings.cuts.get(predictor.name)
    return bins_for(feature_of(predictor, settings), min_patients, cuts=cuts, limits=predictor.limits)


def required_columns(settings: Settings) -> tuple[str, ...]:
    """The required columns that no locked item already uses, by name."""
    return tuple(sorted(set(settings.require) - set(settings.locked_columns)))


def check_choices(cohort: Cohort, settings: Settings) -> None:
    """Raise InputError for choices that cannot all be met on the whole cohort.

    A resample is not checked again: there, a method meets each choice as far as the patients allow.
    """
    predictors = {predictor.name: predictor for predictor in cohort.predictors}
    needed: dict[str, Iterable[str]] = {"required": settings.require, "locked": settings.locked_columns}
    optional: dict[str, Iterable[str]] = {
        "given a direction": settings.directions,
        "given cut-offs": settings.cuts,
        "given an order": settings.orders,
        "set to earn points for gaps": settings.score_gaps,
    }
    for choice, names in (needed | optional).items():
        for name in names:
            # Leaving a column out is a decision of its own, and keeps its other choices for when it comes back.
            if name not in predictors and (choice in needed or name not in (*cohort.left_out, *settings.exclude)):
                raise InputError(_absent(name, choice, cohort))
    _check_room(settings)
    for name, predictor in predictors.items():
        if name in settings.orders:
            _check_order(predictor, settings.orders[name])
        if name in settings.cuts:
            _check_cuts(predictor, settings)
        if name in settings.directions and predictor.categories and not order_of(predictor, settings):
            raise InputError(
                f"“{name}” is given a direction, but its categories have no order. "
                "Set their order, or drop the direction."
            )
    for name in required_columns(settings):
        _check_can_score(predictors[name], settings)
    _check_locked(predictors, settings)


def _absent(name: str, choice: str, cohort: Cohort) -> str:
    if name == cohort.outcome.column:
        return f"“{name}” is {choice}, but it is the outcome, which cannot be an item. Drop that choice."
    if name in cohort.left_out:
        return f"“{name}” is {choice}, but it cannot be an item: {cohort.left_out[name].rstrip('.')}. Drop that choice."
    close = get_close_matches(name, [*(each.name for each in cohort.predictors), *cohort.left_out], n=1)
    remedy = f"Did you mean “{close[0]}”?" if close else "Check its spelling."
    return f"“{name}” is {choice}, but the table has no such column. {remedy}"


def _check_room(settings: Settings) -> None:
    names = [*(item.name for item in settings.locked), *required_columns(settings)]
    if len(names) > settings.max_items:
        kind = "required or locked" if settings.locked else "required"
        raise InputError(
            f"{len(names)} items are {kind} ({listing(f'“{name}”' for name in names)}), but the card may have at "
            f"most {count(settings.max_items, 'item')}. Allow more items, or require fewer."
        )


def _check_order(predictor: Predictor, order: tuple[str, ...]) -> None:
    name, order = predictor.name, _labelled(predictor, order)
    if predictor.categories is None:
        raise InputError(f"“{name}” is given an order of grades, but it holds numbers. Drop the order.")
    if twice := [grade for grade in order if order.count(grade) > 1]:
        raise InputError(f"The order of “{name}” lists “{twice[0]}” more than once. List each grade once.")
    # A grade that no patient has is allowed, such as class IV in a mild cohort. A misspelt one shows up here.
    if absent := [f"“{category}”" for category in predictor.categories if category not in order]:
        raise InputError(f"The order of “{name}” leaves out {listing(absent[:8])}. List every grade, lowest first.")


def _check_cuts(predictor: Predictor, settings: Settings) -> None:
    name, cuts = predictor.name, set(settings.cuts[predictor.name])
    if predictor.categories is not None:
        raise InputError(f"“{name}” is given cut-offs, but it holds categories. Drop them, or set an order instead.")
    if not cuts or not np.isfinite(list(cuts)).all():
        raise InputError(f"The cut-offs of “{name}” must be one or more numbers. Give some, or drop the choice.")
    most = settings.max_cuts if "max_cuts" in METHODS[settings.method].options else MAX_CUTS
    if len(cuts) > most:
        raise InputError(
            f"“{name}” is given {len(cuts)} cut-offs, but an item may have at most {most}. "
            f"Give fewer{', or allow more' if most < MAX_CUTS else ''}."
        )
    low, high = predictor.limits
    for cut in sorted(cuts):
        start = f"“{name}” is given the cut-off {number(cut)}, but"
        if not low < cut <= high:
            cells = f"<{number(low)}" if cut <= low else f">{number(high)}"
            raise InputError(f"{start} cells such as “{cells}” could lie on either side of it. Move the cut-off.")
        for side, found in (("below it", predictor.values < cut), ("at or above it", predictor.values >= cut)):
            if not found.any():
                raise InputError(f"{start} no patient has a value {side}. Check its unit, or move it.")


def _check_can_score(predictor: Predictor, settings: Settings) -> None:
    name, min_patients = predictor.name, min_band_patients(len(predictor.values))
    if not bins_of(arranged(predictor, settings), settings, min_patients).can_score(min_patients):
        how = "none of its cut-offs splits" if name in settings.cuts else "its values do not split"
        raise InputError(
            f"“{name}” is required, but cannot earn points: {how} the patients into two bands of at least "
            f"{count(min_patients, 'patient')} each. Stop requiring it, or use more patients."
        )


def _check_locked(predictors: dict[str, Predictor], settings: Settings) -> None:
    for part in (part for item in settings.locked for part in item.parts):
        if bool(part.categories) != (predictors[part.column].categories is not None):
            wanted, found = ("categories", "numbers") if part.categories else ("numbers", "categories")
            raise InputError(
                f"The locked item “{part.name}” scores {wanted}, but the column “{part.column}” holds {found}. "
                "Change the item, or unlock it."
            )
