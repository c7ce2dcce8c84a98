"""Fitting each endpoint's risks to the totals, and joining the totals into the rows of the printed table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from scorecard_app.cards.risks import MAX_ROWS, RiskRow, Risks
from scorecard_app.outcomes.target import Endpoint, Target
from solvers.arrays import Floats, Integers
from solvers.regression.likelihood import Z95, Logistic, expit, logit
from solvers.regression.newton import newton

_SLOPE_PRIOR = 3.0
"""Prior standard deviation of the log-odds per standard deviation of the total: it keeps separated groups finite."""
_USUAL_SCATTER = 0.15
"""Totals are rounded sums, so their log-odds stray about this far from a line even where the counts cannot show it."""
_TAIL_SCATTER = 0.05
"""How far the log-odds may stray from a bent curve, for each squared standard deviation from the middle total."""
_STRATA = 5
"""Censoring is weighted within this many equal groups of the total."""


@dataclass(frozen=True, eq=False)
class RiskCurve:
    """One endpoint's log-odds = intercept + shift + slope × total + bend × total²."""

    endpoint: Endpoint
    intercept: float
    slope: float
    bend: float
    shift: float
    """What a stated prevalence adds."""
    covariance: Floats
    counts: Floats
    """At each distinct total, what the patients without the event (row 0) and with it (row 1) are worth."""

    def at(self, totals: Floats) -> Floats:
        """The risks of these totals."""
        if self.bend:
            totals = (np.maximum if self.bend > 0 else np.minimum)(totals, -self.slope / (2 * self.bend))
        return expit(self.intercept + self.shift + (self.slope + self.bend * totals) * totals)


def fit_curves(
    seen: Floats, places: Integers, target: Target, parameters: float, prevalence: float | None
) -> list[RiskCurve]:
    """Each endpoint's own curve, for patients whose totals are at these `places` among those `seen`.

    So the risks hold at each horizon or split, whether or not hazards or odds are proportional. A card that was fitted
    to these same patients separates them too well, so the slopes are shrunk by χ² / (χ² + `parameters`).
    `prevalence` corrects a case-control sample.
    """
    patients = np.bincount(places, minlength=len(seen))
    centre = np.average(seen, weights=patients)
    spread = math.sqrt(np.average((seen - centre) ** 2, weights=patients)) if np.count_nonzero(patients) > 1 else 1.0
    scaled, terms = (seen - centre) / spread, 3 if target.bend_prior else 2
    design = np.stack([np.ones(len(seen)), scaled, scaled**2])[:terms]
    prior = np.diag(np.array([1e6, _SLOPE_PRIOR, target.bend_prior])[:terms] ** -2)
    strata = ((patients.cumsum() - patients / 2) * _STRATA / len(places)).astype(np.intp)[places]
    fits, chi_squared = [], 1e-12
    for endpoint in target.endpoints_within(strata):
        counts = _effective_counts(endpoint, places, patients)
        likelihood = Logistic(counts[1], counts.sum(axis=0))
        fit = newton(likelihood, design, np.eye(terms)[0] * likelihood.null()[0], precision=prior)
        gain = 2 * (likelihood.loss(likelihood.null()) - likelihood.loss(fit.eta))
        chi_squared = max(chi_squared, gain - float(fit.coefficients @ prior @ fit.coefficients))
        fits.append((counts, likelihood, fit.coefficients))
    shift = 0.0 if prevalence is None else float(logit(prevalence) - logit(target.main.rate))
    unscale = np.array([[1, -centre, centre**2], [0, 1, -2 * centre], [0, 0, 1]])[:, :terms] / spread ** np.arange(
        terms
    )
    curves = []
    for endpoint, (counts, likelihood, found) in zip(target.endpoints, fits, strict=True):
        if parameters > 0 or found[1] < 0:
            found[1:] *= (found[1] > 0) * chi_squared / (chi_squared + parameters)
            found[0] = newton(likelihood, design[:1], found[:1], offset=found[1:] @ design[1:]).coefficients[0]
        covariance = unscale @ np.linalg.inv(likelihood.equations(design, found @ design)[0] + prior) @ unscale.T
        intercept, slope, bend = (unscale @ found + 0.0).tolist()
        curves.append(RiskCurve(endpoint, intercept, slope, bend, shift, covariance, counts))
    return curves


def _effective_counts(endpoint: Endpoint, places: Integers, patients: Integers) -> Floats:
    """Weighted counts, scaled down by the design effect. An answer that nobody has gets half a patient."""
    counts = endpoint.counts(places, len(patients))
    counts += ~counts.any(axis=1, keepdims=True) * patients / (2 * len(places))
    if endpoint.unweighted:
        return counts
    squares = endpoint.weights * (endpoint.events - counts[1].sum() / counts.sum()) ** 2
    return np.asarray(counts * squares.sum() / (squares @ endpoint.weights))


def fit_risks(
    totals: Floats,
    target: Target,
    possible: Floats,
    *,
    parameters: float = 0.0,
    prevalence: float | None = None,
    boundaries: Sequence[float] = (),
) -> list[Risks]:
    """Each endpoint's table, with the `possible` totals joined into rows that each rest on enough patients.

    A new row always starts at each of the `boundaries`.
    """
    seen, places = np.unique(totals, return_inverse=True)
    curves = fit_curves(seen, places, target, parameters, prevalence)
    inner = np.sort([each for each in boundaries if seen[0] < each <= seen[-1]])[::-1]
    starts = _row_starts(
        seen,
        np.bincount(places).astype(np.float64),
        logit(curves[0].at(seen).clip(1e-12, 1 - 1e-12)),
        seen.searchsorted(inner),
    )
    possible = np.union1d(possible, seen)
    firsts = np.searchsorted(possible, seen[starts])
    firsts[np.searchsorted(seen[starts], inner)] = np.searchsorted(possible, inner)
    firsts[0] = 0
    ends = possible[firsts], possible[np.append(firsts[1:], len(possible)) - 1]
    return _in_order([_table(curve, seen, places, starts, ends) for curve in curves], target)


def _in_order(tables: list[Risks], target: Target) -> list[Risks]:
    """The tables where no risk is below that of a narrower endpoint. The main one stays, and the others yield to it."""
    order = sorted(range(len(tables)), key=lambda index: (target.breadths[index], index))
    main = order.index(0)
    for outward, bound in ((order[main:], max), (order[main::-1], min)):
        for inner, outer in pairwise(outward):
            rows = []
            for limit, row in zip(tables[inner].rows, tables[outer].rows, strict=True):
                risk = bound(row.risk, limit.risk)
                rows.append(replace(row, risk=risk, lower=min(row.lower, risk), upper=max(row.upper, risk)))
            tables[outer] = replace(tables[outer], rows=tuple(rows))
    return tables


def _table(curve: RiskCurve, seen: Floats, places: Integers, starts: Integers, ends: tuple[Floats, Floats]) -> Risks:
    patients, shift, endpoint = np.bincount(places), curve.shift, curve.endpoint
    sizes, (others, cases) = np.add.reduceat(patients, starts), np.add.reduceat(curve.counts, starts, axis=1)
    risks = np.add.reduceat(patients * curve.at(seen), starts) / sizes
    # Where the groups are nearly separated, the curve runs on to risks that no cohort of this size could show.
    low, high = _end_patients(others, cases), _end_patients(cases[::-1], others[::-1])
    log_odds = logit(np.clip(risks, 1e-12, 1 - 1e-12))
    risks = np.clip(risks, *expit(shift + np.log([0.5 / low, high / 0.5])))
    risks = np.maximum.accumulate(np.clip(risks, 1e-6, 1 - 1e-6).round(8))
    design = np.vander(np.add.reduceat(patients * seen, starts) / sizes, 3, increasing=True)
    scatter = _scatter(expit(log_odds - shift), others + cases, cases, bent=bool(curve.bend))
    # One bend does not capture all that may happen far from the middle.
    apart = (design[:, 1] - np.average(design[:, 1], weights=sizes)) ** 2
    tails = bool(curve.bend) * _TAIL_SCATTER * apart / max(float(np.average(apart, weights=sizes)), 1e-12)
    margins = Z95 * np.sqrt(((design @ curve.covariance) * design).sum(axis=1) + scatter + tails**2)
    lower = expit(np.minimum(log_odds - margins, shift + math.log(high / 3))).round(8).clip(max=risks)
    upper = expit(np.maximum(log_odds + margins, shift + math.log(3 / low))).round(8).clip(min=risks)
    events = np.add.reduceat(np.bincount(places, endpoint.events), starts)
    without, with_event = np.add.reduceat(endpoint.counts(places), starts, axis=1)
    columns = np.column_stack(
        [*ends, risks, lower, upper, sizes, events, (without + with_event).round(8), with_event.round(8)]
    ).tolist()
    return Risks(
        endpoint=endpoint.label,
        intercept=round(curve.intercept + shift, 10),
        slope=round(curve.slope, 10),
        bend=round(curve.bend, 14),
        prevalence=round(float(expit(logit(endpoint.rate) + shift)), 12) if shift else endpoint.rate,
        rows=tuple(
            RiskRow(
                low=low,
                high=high,
                risk=risk,
                lower=below,
                upper=above,
                patients=int(many),
                events=int(hit),
                weighted=None if endpoint.unweighted else (mass, cases),
            )
            for low, high, risk, below, above, many, hit, mass, cases in columns
        ),
    )


def _scatter(risks: Floats, patients: Floats, cases: Floats, *, bent: bool) -> float:
    """The variance of the rows' true log-odds about the line, by DerSimonian and Laird's moments.

    Without it a large cohort would give narrow intervals around a line that its own counts contradict.
    """
    if len(risks) < 3:
        return 0.0
    weights = patients * risks * (1 - risks)
    # A row that expects less than one event would let a single patient decide the sum.
    misfit = ((cases - patients * risks) ** 2 / np.maximum(weights, 1)).sum() - (len(risks) - 2)
    # A curve with a bend follows most of the usual scatter.
    return _USUAL_SCATTER**2 / (1 + 2 * bent) + max(float(misfit), 0.0) / max(
        float(weights.sum() - weights @ weights / weights.sum()), 1.0
    )


def _end_patients(others: Floats, events: Floats) -> float:
    """The patients without the event in the first rows, up to that of the third event.

    Even with no event among so many, the odds are put at a half in that number, and could be three in it.
    """
    return max(float(others[: events.cumsum().searchsorted(3) + 1].sum()), 1.0)


def _row_starts(seen: Floats, patients: Floats, log_odds: Floats, forced: Integers) -> Integers:
    """Join neighbouring totals, those that differ least first, until no row is thin and the table fits."""
    fewest = 10 if patients.sum() >= 1000 else 5
    # Thousands of distinct totals are first gathered into even groups, which the joining below then refines.
    shares = np.floor((np.cumsum(patients) - patients) / patients.sum() * 300)
    starts = np.arange(len(seen)) if len(seen) <= 300 else np.unique(shares, return_index=True)[1]
    starts = np.union1d(starts, forced)
    while len(starts) > 1:
        counts = np.add.reduceat(patients, starts)
        means = np.add.reduceat(patients * log_odds, starts) / counts
        loss = counts[1:] * counts[:-1] / (counts[1:] + counts[:-1]) * (np.diff(means) ** 2 + 1e-12)
        allowed = ~np.isin(starts[1:], forced)
        beside_thin = allowed & (np.minimum(counts[1:], counts[:-1]) < fewest)
        if beside_thin.any():
            allowed = beside_thin
        elif len(starts) <= MAX_ROWS:
            break
        starts = np.delete(starts, 1 + np.argmax(allowed & (loss <= loss[allowed].min() * (1 + 1e-9))))
    return starts
