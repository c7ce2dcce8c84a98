"""A few columns that together are the outcome: the parts of a composite, or the terms of its definition."""

import math
from collections.abc import Sequence

import numpy as np

from scorecard_app.outcomes.roc import Roc
from scorecard_app.outcomes.target import Endpoint
from scorecard_app.sheets.cohort import Predictor
from scorecard_app.sheets.cohorts.leaks import NEAR_PERFECT, beyond_chance
from solvers.arrays import Flags, Floats, Integers
from solvers.regression.likelihood import Logistic
from solvers.regression.newton import newton

_YOUDEN = {2: 0.97, 3: 0.99, 4: 0.995, 5: 0.995}
"""By the number of columns: Youden's index of a logistic model on them, from which they are the outcome."""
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
    terms = {place: _terms(scores[place], cases) for place in np.argsort(-strength)[:_MAX_COLUMNS].tolist()}

    def fit(places: Sequence[int], steps: int = 25) -> tuple[float, float]:
        return _fit(np.vstack([terms[place] for place in places]), cases, steps)

    if fit(list(terms), 6)[1] < 0.9:
        return []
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
    design = np.vstack([_terms(_numbers(each, complete, cases), cases) for each in columns])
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
    return np.where(missing, 0.0 if missing.all() else np.median(values[~missing]), values) if missing.any() else values


def _terms(values: Floats, events: Flags) -> Floats:
    """Standardised: the value, its logarithm for ratios, and each end that only one group reaches."""
    terms = [values]
    if ((values > values.min()) & (values < values.max())).any():
        terms += [np.log(values)] if values.min() > 0 else []
        for group in (values[events], values[~events]):
            terms += [end * 1.0 for end in (values < group.min(initial=np.inf), values > group.max(initial=-np.inf))]
        terms = [*terms[:-4], *(end for end in terms[-4:] if end.sum() >= 5)]
    design = np.array([term for term in terms if term.std() > 1e-100]).reshape(-1, len(values))
    return np.asarray((design - design.mean(axis=1, keepdims=True)) / design.std(axis=1, keepdims=True))


def _fit(terms: Floats, events: Flags, steps: int) -> tuple[float, float]:
    """The loss and Youden's index of a barely penalised logistic model."""
    design, likelihood = np.vstack([np.ones(len(events)), terms]), Logistic(events.astype(np.float64))
    start, precision = np.zeros(len(design)), 1e-4 * np.eye(len(design))
    eta = newton(likelihood, design, start, precision=precision, tolerance=1e-2, max_steps=steps).eta
    alarms, found = Roc(eta, Endpoint("", events, np.ones(len(events)))).points()
    return likelihood.loss(eta), float((found - alarms).max())
