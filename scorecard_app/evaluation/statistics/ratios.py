"""Odds or hazard ratios for a card's bands, each adjusted for the card's other items."""

import numpy as np
from msgspec.structs import replace

from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.evaluation.results import BandRatio
from scorecard_app.evaluation.statistics.intervals import log_interval
from scorecard_app.sheets.cohort import Cohort
from solvers.arrays import Flags
from solvers.regression.newton import regress

_RIDGE = 1e-6
"""It keeps the fit finite where a band has no events. That band's huge standard error then denies it a ratio."""
_MAX_ERROR = 10.0
_MAX_CELLS = 20_000_000


def band_ratios(card: Scorecard, cohort: Cohort, n_patients: int) -> tuple[BandRatio, ...]:
    """Each band against its item's first of fewest points. A value that is not known counts in a band of its points."""
    if not card.items or not {each.name for each in cohort.predictors}.issuperset(card.columns):
        return ()
    bands, terms = [], list[Flags]()
    for part in card.parts:
        printed, places = part.bands(), part.positions(cohort.predictor(part.column))
        points = [band.points for band in printed]
        known, own = places >= 0, np.array([points.index(each) for each in part.band_points])
        places = np.where(known, own[places] if part.categories else places, len(printed))
        if part.unknown in points and not part.unknown_fitted:
            sizes = np.bincount(places, minlength=len(points))[: len(points)]
            places[~known] = np.argmax(np.where(np.equal(points, part.unknown), sizes, -1))
        rows = [*((band.wording, band.points) for band in printed), ("not known", part.unknown)]
        present = np.unique(places).tolist()
        reference = min(present, key=lambda index: rows[index][1])
        for index in present:
            members = places == index
            patients, events = int(members.sum()), int(cohort.events[members].sum())
            bands.append(
                (BandRatio(part.name, rows[index][0], rows[index][1], patients, events, index == reference), len(terms))
            )
            terms += [members] * (index != reference)
    if not terms or len(terms) * len(cohort) > _MAX_CELLS:
        return ()
    if (fit := regress(cohort.target.likelihood, np.array(terms, dtype=np.float64), _RIDGE)) is None:
        return ()
    # Rows of one patient are taken to say no more than one would.
    ratios, variances = np.exp(fit[0]), fit[1].diagonal() * len(cohort) / n_patients
    return tuple(
        band
        if band.reference or not 0 < variances[term] < _MAX_ERROR**2 or abs(fit[0][term]) > _MAX_ERROR
        else replace(band, ratio=log_interval(ratios[term], ratios[term] ** 2 * variances[term]))
        for band, term in bands
    )
