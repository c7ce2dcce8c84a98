"""A few columns that together are the outcome: the parts of a composite, or the terms of its definition."""

import math
from collections.abc import Sequence

import numpy as np

from scorecard_app.outcomes.target import Endpoint
from scorecard_app.sheets.cohort import Predictor
from scorecard_app.sheets.cohorts.leaks import NEAR_PERFECT, beyond_chance
from solvers.arrays import Flags, Floats, Integers
from solvers.regression.likelihood import Logistic
from solvers.regression.newton import newton

_YOUDEN = {2: 0.97, 3: 0.99, 4: 0.995, 5: 0.995}
"""By the number of columns: Youden's index of a logistic model on them, from which they are the outcome."""
_EARLY_YOUDEN = {1: 0.65, 3: 0.85, 6: 0.9}
"""By the number of Newton's steps: the index that a model on all the columns must reach for the search to go on."""
_MAX_ROWS = 600
"""Of each outcome group. The other patients only confirm what these show."""
_MAX_COLUMNS = 24


def joint_leak(predictors: Sequence[Predictor], endpoint: Endpoint) -> list[str]:
    """A few columns, chosen stepwise, on which a logistic model is all but perfect."""
    events, rows = endpoint.events, np.flatnonzero(endpoint.weights)
    groups = [rows[events[rows] == side] for side in (False, True)]
    if len(predictors) < 2 or min(map(len, groups)) < 10:
        return []
    sample = np.concatenate([group[:: -(-len(group) // _MAX_ROWS)] for group in groups])
    cases = events[sample]
    scores = np.array([_numbers(each, sample, cases) for each in predictors])
    strength = np.abs((scores - scores.mean(axis=1, keepdims=True)) @ cases) / (scores.std(axis=1) + 1e-12)
    strongest = np.argsort(-strength)[:_MAX_COLUMNS]
    design, owners = _terms(scores[strongest], cases)
    # Most tables are cleared by the first of Newton's steps, and nearly all by the first few.
    if any(_fit(design, cases, steps)[1] < least for steps, least in _EARLY_YOUDEN.items()):
        return []
    terms = {place: design[owners == index] for index, place in enumerate(strongest.tolist())}

    def fit(places: Sequence[int], steps: int = 25) -> tuple[float, float]:
        return _fit(np.vstack([terms[place] for place in places]), cases, steps)

    chosen: list[int] = []
    while len(chosen) < max(_YOUDEN) + 2 and len(chosen) < len(terms):
        chosen.append(min((place for place in terms if place not in chosen), key=lambda new: fit([*chosen, new], 6)))
        if fit(chosen)[1] >= max(_YOUDEN.values()):
            break
    found: list[str] = []
    while len(chosen) >= 2 and fit(chosen)[1] >= NEAR_PERFECT:
        found = _confirmed(predictors, chosen, events, rows) or found
        chosen = min(([each for each in chosen if each != old] for old in chosen), key=fit)
    return found


def _confirmed(predictors: Sequence[Predictor], places: list[int], events: Flags, rows: Integers) -> list[str]:
    """The columns' names, if they are the outcome in the patients for whom all are known, and not by luck."""
    columns = [predictors[place] for place in sorted(places)]
    complete = rows[~np.isnan([each.values[rows] for each in columns]).any(axis=0)]
    if len(places) not in _YOUDEN or 2 * len(complete) < len(rows):
        return []
    complete = complete[:: len(complete) // 20_000 + 1]
    cases = events[complete]
    # A plane in d dimensions parts n patients in about (e·n/d)^d ways (Cover), and a category's values in any way.
    design = _terms(np.array([_numbers(each, complete, cases) for each in columns]), cases)[0]
    rules = len(design) * math.log(math.e * len(cases) / max(len(design), 1)) + len(places) * math.log(len(predictors))
    rules += sum(len(each.categories or ()) for each in columns) * math.log(2)
    if not beyond_chance(len(cases), int(cases.sum()), rules) or _fit(design, cases, 40)[1] < _YOUDEN[len(places)]:
        return []
    return [each.name for each in columns]


def _numbers(predictor: Predictor, rows: Integers, events: Flags) -> Floats:
    """A category counts as its event rate, and a missing value as the median."""
    values = predictor.values[rows].clip(-1e100, 1e100)
    missing = np.isnan(values)
    if predictor.categories is not None:
        codes = np.where(missing, -1, values).astype(np.intp) + 1
        return np.asarray((np.bincount(codes, events) / np.maximum(np.bincount(codes), 1))[codes], dtype=np.float64)
    if missing.any():
        known = np.sort(values[~missing])
        values[missing] = known[len(known) // 2] if len(known) else 0.0
    return values


def _terms(values: Floats, events: Flags) -> tuple[Floats, Integers]:
    """Standardised: each row's value, its logarithm for ratios, and each end that only one group reaches.

    The second array says from which row each term comes.
    """
    lows, highs = (
        np.array([end(values[:, group], axis=1, initial=start) for group in (events, ~events)])[..., None]
        for end, start in ((np.min, np.inf), (np.max, -np.inf))
    )
    varied = ((values > lows.min(axis=0)) & (values < highs.max(axis=0))).any(axis=1)
    positive = np.flatnonzero(varied & (lows.min(axis=0)[:, 0] > 0))
    ends = np.concatenate([values < lows, values > highs])
    kinds, reached = np.nonzero(varied & (np.count_nonzero(ends, axis=2) >= 5))
    design = np.vstack([values, np.log(values[positive]), ends[kinds, reached]])
    design -= design[:, :1]
    design -= design.mean(axis=1, keepdims=True)
    deviations = np.sqrt(np.einsum("ij,ij->i", design, design) / len(events))
    kept = deviations > 1e-100
    return design[kept] / deviations[kept, None], np.concatenate([np.arange(len(values)), positive, reached])[kept]


def _fit(terms: Floats, events: Flags, steps: int) -> tuple[float, float]:
    """The loss and Youden's index of a barely penalised logistic model."""
    design, likelihood = np.vstack([np.ones(len(events)), terms]), Logistic(events.astype(np.float64))
    start, precision = np.zeros(len(design)), 1e-4 * np.eye(len(design))
    eta = newton(likelihood, design, start, precision=precision, tolerance=1e-2, max_steps=steps).eta
    order = np.argsort(eta)
    below = np.where(events[order], -1 / events.sum(), 1 / (~events).sum()).cumsum()
    return likelihood.loss(eta), float(below[:-1][np.diff(eta[order]) > 0].max(initial=0))
