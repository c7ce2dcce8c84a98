"""Who the patients were: the flow, the baseline table, the missing values and the follow-up."""

import numpy as np

from scorecard_app.evaluation.results import CategoryCounts, CohortSummary, ColumnSummary, FollowUp, Numbers
from scorecard_app.outcomes.timed import COMPETING, EVENT, Timed
from scorecard_app.privacy import MIN_PATIENTS, holders
from scorecard_app.sheets.cohort import Cohort, Predictor
from scorecard_app.words import significant
from solvers.arrays import Floats, Integers

MAX_CATEGORIES = 12
RARER = "rarer values together"


def summarise_cohort(cohort: Cohort, n_patients: int, incomplete: int) -> CohortSummary:
    """Every predictor, in the patients without the main endpoint's event, with it, and censored before it."""
    main = cohort.target.main
    classes = np.where(main.weights > 0, main.events, 2).astype(np.intp)
    return CohortSummary(
        n_rows=len(cohort),
        n_patients=n_patients,
        events=int(main.events.sum()),
        censored=int((classes == 2).sum()),
        flow=tuple((reason, int(rows)) for reason, rows in cohort.flow),
        left_out=dict(cohort.left_out),
        left_out_labels={name: label for name, label in cohort.labels.items() if name in cohort.left_out},
        columns=tuple(_summarise(predictor, classes, cohort.patient_ids) for predictor in cohort.predictors),
        incomplete=incomplete,
        follow_up=_follow_up(cohort.target) if isinstance(cohort.target, Timed) else None,
    )


def _follow_up(target: Timed) -> FollowUp:
    halfway = np.unique(target.times)[target.censoring.followed[1:] <= 0.5]
    return FollowUp(
        horizons={each.label: each.length for each in target.horizons},
        median=significant(halfway[0], 3) if len(halfway) else None,
        events=int((target.status == EVENT).sum()),
        competing=int(((target.status == COMPETING) & (target.times <= target.horizons[0].length)).sum()),
    )


def _summarise(predictor: Predictor, classes: Integers, patient_ids: Integers | None) -> ColumnSummary:
    known, size, reading = np.isfinite(predictor.values), max(2, int(classes.max()) + 1), predictor.reading
    groups = [predictor.values[known & (classes == each)] for each in range(size)]
    missing = tuple(np.bincount(classes[~known], minlength=size).tolist())
    if predictor.measured:
        return ColumnSummary(
            name=predictor.name,
            label=reading.label,
            unit=predictor.unit,
            missing=missing,
            quartiles=tuple(map(_quartiles, groups)),
            overall=_quartiles(predictor.values[known]),
            moments=tuple(map(_moments, (*groups, predictor.values[known]))),
        )
    names = predictor.categories or (reading.value_labels.get("0", "No"), reading.value_labels.get("1", "Yes"))
    counts = np.column_stack([np.bincount(group.astype(np.intp), minlength=len(names)) for group in groups])
    sizes = counts.sum(axis=1)
    shown = np.zeros(len(names), dtype=bool)
    shown[np.argsort(-sizes, kind="stable")[:MAX_CATEGORIES]] = True
    shown &= holders(predictor.values, patient_ids, len(names)) >= MIN_PATIENTS
    if 0 < sizes[~shown].sum() < MIN_PATIENTS:
        # A reader who knows the categories could name the one that is left, so the next rarest joins it.
        shown[np.argmin(np.where(shown, sizes, np.inf))] = False
    if not shown.any() or (len(names) == 2 and not shown.all()):
        # The one value's count would give the other's away.
        return ColumnSummary(name=predictor.name, label=reading.label, missing=missing)
    ranks = {name: rank for rank, name in enumerate(reading.order or reading.value_labels.values())}
    rows = [CategoryCounts(names[index], *counts[index].tolist()) for index in np.flatnonzero(shown)]
    rows.sort(key=lambda row: ranks.get(row.name, len(ranks)))
    if (rest := counts[~shown].sum(axis=0)).any():
        rows.append(CategoryCounts(RARER, *rest.tolist()))
    return ColumnSummary(name=predictor.name, label=reading.label, missing=missing, categories=tuple(rows))


def _quartiles(values: Floats) -> Numbers:
    if len(values) < MIN_PATIENTS:
        return ()
    places = (len(values) - 1) * np.array([0.25, 0.5, 0.75])
    return tuple(significant(each, 4) for each in np.interp(places, np.arange(len(values)), np.sort(values)))


def _moments(values: Floats) -> Numbers:
    """Rounded to a thousandth of the spread, so that two of them cannot be solved for one patient's value."""
    if len(values) < MIN_PATIENTS:
        return ()
    spread = float(values.std(ddof=1))
    places = 3 - int(np.floor(np.log10(spread))) if spread > 0 else 6
    return round(float(values.mean()), places), round(spread, places)
