"""The points for "not known", where the patients who lack a value clearly differ from the typical patient."""

import numpy as np
from msgspec.structs import replace

from scorecard_app.cards.items import POINT_DECIMALS, Item, add_up, plain_number
from scorecard_app.cards.settings import Settings
from scorecard_app.methods.registry import METHODS
from scorecard_app.outcomes.target import Endpoint
from scorecard_app.sheets.cohort import Cohort
from solvers.arrays import Flags, Floats
from solvers.regression.likelihood import Z95, Logistic
from solvers.regression.newton import newton

MIN_MISSING = 10
"""The fewest patients without a value whose outcomes may set its points."""
MIN_CHI_SQUARED = 10.83
"""A likelihood-ratio test at P = 0.001, since every item with missing values is tried."""
_PRIOR_SPREAD = 3.0
"""Of the log-odds ratios, as a standard deviation: it keeps them finite where every such patient had the event."""


def fit_not_known(items: tuple[Item, ...], cohort: Cohort, settings: Settings) -> tuple[tuple[Item, ...], list[str]]:
    """The items, with other points for "not known" where the data contradict those of the median's band.

    Values often go missing together, so the clearest item is changed first and the others are then tested again.
    The list names the columns for which no allowed number of points is high enough.
    """
    missing = {
        index: lacking
        for index, item in enumerate(items)
        if not item.unknown_fitted and item not in settings.locked
        if (lacking := item.positions(cohort.predictor(item.column)) < 0).sum() >= MIN_MISSING
    }
    if not missing:
        return items, []
    fitted, totals = list(items), add_up(items, lambda part: cohort.predictor(part.column), len(cohort))[0]
    levels, short = np.array(settings.allowed_points), []
    step = np.abs(levels[levels != 0]).min()
    while missing:
        tests = {index: _excess(totals, lacking, cohort.target.main) for index, lacking in missing.items()}
        index = max(tests, key=lambda each: tests[each][0])
        if tests[index][0] < MIN_CHI_SQUARED:
            break
        item, lacking = items[index], missing.pop(index)
        chi_squared, excess = tests[index]
        # The 95% interval must also lie nearer to other points than to the present ones.
        if abs(excess) * (1 - Z95 / chi_squared**0.5) < step / 2:
            continue
        wanted = item.unknown + excess
        # In the papers' methods the levels are weights, and an item's points are any multiple of them.
        allowed = levels if METHODS[settings.method].banded else [round(round(wanted / step) * step, POINT_DECIMALS)]
        points = min([item.unknown, *item.band_points, *allowed], key=lambda each: abs(each - wanted))
        if points == max(allowed) < wanted - step / 2:
            short.append(item.column)
        if points != item.unknown:
            fitted[index] = replace(item, unknown=plain_number(points), unknown_fitted=True)
            totals = np.round(totals + lacking * (points - item.unknown), POINT_DECIMALS)
    return tuple(fitted), short


def _excess(totals: Floats, lacking: Flags, endpoint: Endpoint) -> tuple[float, float]:
    """The likelihood-ratio χ² for lacking the value, given the total, and the points that it is worth."""
    seen, places = np.unique(totals, return_inverse=True)
    if len(seen) < 2:
        return 0.0, 0.0
    # Unequal weights carry less information than their sum.
    counts = endpoint.counts(places + len(seen) * lacking, 2 * len(seen))
    counts *= endpoint.weights.sum() / (endpoint.weights @ endpoint.weights)
    likelihood, spread = Logistic(counts[1], counts.sum(axis=0)), totals.std()
    design = np.stack(
        [np.ones(2 * len(seen)), np.tile((seen - totals.mean()) / spread, 2), np.repeat([0.0, 1.0], len(seen))]
    )
    prior = np.diag([1e-12, _PRIOR_SPREAD**-2, _PRIOR_SPREAD**-2])
    without = newton(likelihood, design[:2], np.array([likelihood.null()[0], 0.0]), precision=prior[:2, :2])
    start = np.append(without.coefficients, 0.0)
    information, gradient = likelihood.equations(design, without.eta)
    # The score statistic is nearly the χ², and mostly settles the matter without a second fit.
    if gradient[2] ** 2 * np.linalg.inv(information + prior)[2, 2] < MIN_CHI_SQUARED / 4:
        return 0.0, 0.0
    fit = newton(likelihood, design, start, precision=prior)
    _, slope, shift = fit.coefficients
    if slope <= 0:
        return 0.0, 0.0
    return 2 * (likelihood.loss(without.eta) - likelihood.loss(fit.eta)), float(shift / slope * spread)
