"""Who the patients were: the flow, the baseline table and the gaps."""

import numpy as np

from scorecard_app.evaluation.results import CohortSummary, ColumnSummary, Numbers
from scorecard_app.sheets.cohort import Cohort, Predictor
from solvers.arrays import Flags, Floats

MIN_SHOWN = 5
"""No category is named, and no quartile given, for fewer patients than this."""
MAX_CATEGORIES = 12


def summarise_cohort(cohort: Cohort, n_patients: int, incomplete: int) -> CohortSummary:
    """Counts and quartiles for every predictor, by outcome."""
    return CohortSummary(
        n_rows=len(cohort),
        n_patients=n_patients,
        events=int(cohort.events.sum()),
        flow=tuple((reason, int(rows)) for reason, rows in cohort.flow),
        left_out=dict(cohort.left_out),
        columns=tuple(_summarise(predictor, cohort.events) for predictor in cohort.predictors),
        incomplete=incomplete,
    )


def _summarise(predictor: Predictor, events: Flags) -> ColumnSummary:
    known = np.isfinite(predictor.values)
    others, cases = predictor.values[known & ~events], predictor.values[known & events]
    missing = int((~known & ~events).sum()), int((~known & events).sum())
    if predictor.categories is None and not predictor.yes_no:
        quartiles = _quartiles(others), _quartiles(cases)
        return ColumnSummary(name=predictor.name, unit=predictor.unit, missing=missing, quartiles=quartiles)
    names = predictor.categories or ("no (0)", "yes (1)")
    counts = np.stack([np.bincount(group.astype(np.intp), minlength=len(names)) for group in (others, cases)])
    sizes = counts.sum(axis=0)
    shown = np.zeros(len(names), dtype=bool)
    shown[np.argsort(-sizes, kind="stable")[:MAX_CATEGORIES]] = True
    shown &= (sizes >= MIN_SHOWN) | (predictor.categories is None)
    rows = [(names[index], int(counts[0, index]), int(counts[1, index])) for index in np.flatnonzero(shown)]
    if (rest := counts[:, ~shown].sum(axis=1)).any():
        rows.append(("rarer values together", int(rest[0]), int(rest[1])))
    return ColumnSummary(name=predictor.name, missing=missing, categories=tuple(rows))


def _quartiles(values: Floats) -> Numbers:
    if len(values) < MIN_SHOWN:
        return ()
    places = (len(values) - 1) * np.array([0.25, 0.5, 0.75])
    return tuple(float(f"{each:.4g}") for each in np.interp(places, np.arange(len(values)), np.sort(values)))
