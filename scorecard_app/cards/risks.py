"""From totals to risks, and the total at which to act."""

import math
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct

from scorecard_app.words import number, percent, risk_percent
from solvers.arrays import Flags, Floats, Integers
from solvers.bands.additive import expit

MAX_ROWS = 30
"""The most rows that the printed table has room for."""
_Z95 = 1.959963984540054
_SLOPE_PRIOR = 3.0
"""Prior standard deviation of the log-odds per standard deviation of the total: it keeps separated groups finite."""
_USUAL_SCATTER = 0.15
"""Totals are rounded sums, so their log-odds stray about this far from a line even where the counts cannot show it."""

Share = Annotated[float, Meta(ge=0, le=1)]


class RiskRow(Struct, frozen=True, kw_only=True):
    """The totals from `low` to `high`: their risk, its 95% interval, and the patients behind it."""

    low: float
    high: float
    risk: Share
    lower: Share
    upper: Share
    patients: int
    events: int

    @property
    def totals(self) -> str:
        """The row's totals in words."""
        return number(self.low) if self.low == self.high else f"{number(self.low)} to {number(self.high)}"

    @property
    def interval(self) -> str:
        """The interval in words."""
        return f"{risk_percent(self.lower).removesuffix('%')} to {risk_percent(self.upper)}"


class Risks(Struct, frozen=True, kw_only=True):
    """log-odds = intercept + slope × total. A row's risk is the mean of that curve over the row's patients.

    At either end of the table it is held within what the number of patients there can show.
    """

    intercept: float
    slope: float
    prevalence: Share
    """The event rate that the risks assume."""
    rows: tuple[RiskRow, ...]

    def __post_init__(self) -> None:
        if not self.rows or (np.diff([row.low for row in self.rows]) <= 0).any():
            raise ValueError("The risk table needs its totals in rising order.")
        if (np.diff([row.risk for row in self.rows]) < 0).any():
            raise ValueError("The risk table has a risk that falls as the total rises.")

    @property
    def patients(self) -> int:
        return sum(row.patients for row in self.rows)

    @property
    def events(self) -> int:
        return sum(row.events for row in self.rows)

    def positions(self, totals: Floats) -> Integers:
        """The row of each total."""
        return np.searchsorted([row.low for row in self.rows[1:]], totals, side="right")

    def at(self, totals: Floats) -> Floats:
        """The printed risk of each total."""
        return np.array([row.risk for row in self.rows])[self.positions(totals)]


class Rule(Struct, frozen=True):
    """How the action threshold is chosen. Validation applies the rule, not its total, in every resample."""

    kind: Literal["youden", "cost", "sensitivity", "risk", "total"] = "youden"
    value: float = 0.0

    def describe(self) -> str:
        """The rule in words."""
        return {
            "youden": "the highest sum of sensitivity and specificity",
            "cost": f"the fewest errors, counting a missed event as {number(self.value)} false alarms",
            "sensitivity": f"a sensitivity of at least {number(round(100 * self.value, 6))}%",
            "risk": f"a risk of {percent(self.value, 1)} or more",
            "total": f"a total of {number(self.value)} or more",
        }[self.kind]


class Threshold(Struct, frozen=True, kw_only=True):
    """Act at this total or more. The two figures come from the patients behind the risk table."""

    total: float
    sensitivity: Share
    specificity: Share


def fit_risks(
    totals: Floats,
    events: Flags,
    possible: Floats,
    *,
    parameters: float = 0.0,
    prevalence: float | None = None,
    boundary: float | None = None,
) -> Risks:
    """Fit the logistic curve, and group the `possible` totals into rows that each rest on enough patients.

    A card that was fitted to these same patients separates them too well, so the slope is shrunk by
    χ² / (χ² + `parameters`). `prevalence` corrects a case-control sample. A new row always starts at `boundary`.
    """
    seen, places = np.unique(totals, return_inverse=True)
    patients = np.bincount(places).astype(np.float64)
    cases = np.bincount(places, weights=events).astype(np.float64)
    rate = cases.sum() / patients.sum()
    centre = np.average(seen, weights=patients)
    spread = math.sqrt(np.average((seen - centre) ** 2, weights=patients)) if len(seen) > 1 else 1.0
    scaled = (seen - centre) / spread
    (height, slope), covariance = _curve(scaled, patients, cases, parameters)
    shift = 0.0 if prevalence is None else _logit(prevalence) - _logit(rate)
    height += shift

    starts = _row_starts(seen, patients, height + slope * scaled, boundary)
    counts, row_cases = np.add.reduceat(patients, starts), np.add.reduceat(cases, starts)
    risks = np.add.reduceat(patients * expit(height + slope * scaled), starts) / counts
    # Where the groups are nearly separated, the curve runs on to risks that no cohort of this size could show.
    low, high = _end_patients(counts - row_cases, row_cases), _end_patients(row_cases[::-1], (counts - row_cases)[::-1])
    risks = np.clip(risks, 1e-12, 1 - 1e-12)
    log_odds = np.log(risks / (1 - risks))
    risks = np.clip(risks, *expit(shift + np.log([0.5 / low, high / 0.5])))
    risks = np.maximum.accumulate(np.clip(risks, 1e-6, 1 - 1e-6).round(8))
    design = np.column_stack([np.ones(len(starts)), np.add.reduceat(patients * scaled, starts) / counts])
    variances = ((design @ covariance) * design).sum(axis=1) + _scatter(expit(log_odds - shift), counts, row_cases)
    margins = _Z95 * np.sqrt(variances)
    lower = expit(np.minimum(log_odds - margins, shift + math.log(high / 3))).round(8).clip(max=risks)
    upper = expit(np.maximum(log_odds + margins, shift + math.log(3 / low))).round(8).clip(min=risks)

    possible = np.union1d(possible, seen)
    firsts = np.searchsorted(possible, seen[starts])
    if boundary is not None and seen[0] < boundary <= seen[-1]:
        firsts[np.searchsorted(seen[starts], boundary)] = np.searchsorted(possible, boundary)
    firsts[0] = 0
    lows, highs = possible[firsts], possible[np.append(firsts[1:], len(possible)) - 1]
    columns = np.column_stack([lows, highs, risks, lower, upper, counts, row_cases]).tolist()
    return Risks(
        intercept=round(float(height - slope * centre / spread), 10),
        slope=round(float(slope / spread), 10),
        prevalence=float(rate if prevalence is None else prevalence),
        rows=tuple(
            RiskRow(low=low, high=high, risk=risk, lower=below, upper=above, patients=int(many), events=int(hit))
            for low, high, risk, below, above, many, hit in columns
        ),
    )


def choose_threshold(risks: Risks, rule: Rule) -> Threshold | None:
    """The row at which the rule says to act, or None where it flags nobody or the card tells nobody apart."""
    cases = np.array([row.events for row in risks.rows])
    controls = np.array([row.patients for row in risks.rows]) - cases
    found, false_alarms = np.cumsum(cases[::-1])[::-1], np.cumsum(controls[::-1])[::-1]
    sensitivity, specificity = found / found[0], 1 - false_alarms / false_alarms[0]
    if rule.kind == "sensitivity":
        fitting = np.flatnonzero(sensitivity >= rule.value - 1e-12)[::-1]
    elif rule.kind == "risk":
        fitting = np.flatnonzero([row.risk >= rule.value for row in risks.rows])
    elif rule.kind == "total":
        fitting = np.flatnonzero([row.high >= rule.value for row in risks.rows])
    elif rule.kind == "cost":
        saved = rule.value * risks.prevalence * sensitivity - (1 - risks.prevalence) * (1 - specificity)
        fitting = np.flatnonzero((saved >= saved.max() - 1e-12) & (saved > 0))
    else:
        youden = (sensitivity + specificity)[1:]
        fitting = 1 + np.flatnonzero(youden >= youden.max(initial=0) - 1e-12)
    if not len(fitting):
        return None
    index = fitting[0]
    return Threshold(
        total=risks.rows[index].low, sensitivity=float(sensitivity[index]), specificity=float(specificity[index])
    )


def _curve(scaled: Floats, patients: Floats, cases: Floats, parameters: float) -> tuple[Floats, Floats]:
    """The height and slope of the logistic curve, and their covariance."""
    design = np.column_stack([np.ones(len(scaled)), scaled])
    prior = np.array([0.0, _SLOPE_PRIOR**-2])

    def deviance(line: Floats) -> float:
        log_odds = design @ line
        return float(2 * (patients @ np.logaddexp(0, log_odds) - cases @ log_odds) + prior @ line**2)

    def newton(line: Floats, free: int) -> tuple[Floats, Floats]:
        for _ in range(60):
            risks = expit(design @ line)
            information = (design.T * (patients * risks * (1 - risks))) @ design + np.diag(prior + 1e-12)
            step = np.zeros(2)
            gradient = design.T @ (cases - patients * risks) - prior * line
            step[:free] = np.linalg.solve(information[:free, :free], gradient[:free])
            if np.abs(step).max() < 1e-9:
                break
            # Full steps can overshoot when the groups are nearly separated.
            while np.abs(step).max() > 0.1 and deviance(line + step) > deviance(line):
                step /= 2
            line = line + step
        return line, information

    flat = np.array([_logit(cases.sum() / patients.sum()), 0.0])
    line, information = newton(flat, 2)
    chi_squared = max(deviance(flat) - deviance(line), 1e-12)
    if parameters > 0 or line[1] < 0:
        line, information = newton(np.array([line[0], max(line[1], 0) * chi_squared / (chi_squared + parameters)]), 1)
    return line, np.linalg.inv(information).astype(np.float64)


def _scatter(risks: Floats, patients: Floats, cases: Floats) -> float:
    """The variance of the rows' true log-odds about the line, by DerSimonian and Laird's moments.

    Without it a large cohort would give narrow intervals around a line that its own counts contradict.
    """
    if len(risks) < 3:
        return 0.0
    weights = patients * risks * (1 - risks)
    # A row that expects less than one event would let a single patient decide the sum.
    misfit = ((cases - patients * risks) ** 2 / np.maximum(weights, 1)).sum() - (len(risks) - 2)
    return _USUAL_SCATTER**2 + max(float(misfit), 0.0) / max(
        float(weights.sum() - weights @ weights / weights.sum()), 1.0
    )


def _end_patients(others: Floats, events: Floats) -> float:
    """The patients without the event in the first rows, up to that of the third event.

    Even with no event among so many, the odds are put at a half in that number, and could be three in it.
    """
    return max(float(others[: events.cumsum().searchsorted(3) + 1].sum()), 1.0)


def _row_starts(seen: Floats, patients: Floats, log_odds: Floats, boundary: float | None) -> Integers:
    """Join neighbouring totals, those that differ least first, until no row is thin and the table fits."""
    fewest = 10 if patients.sum() >= 1000 else 5
    forced = np.searchsorted(seen, boundary) if boundary is not None else 0
    # Thousands of distinct totals are first gathered into even groups, which the joining below then refines.
    shares = np.floor((np.cumsum(patients) - patients) / patients.sum() * 300)
    starts = np.arange(len(seen)) if len(seen) <= 300 else np.unique(shares, return_index=True)[1]
    starts = np.union1d(starts, [forced % len(seen)])
    while len(starts) > 1:
        counts = np.add.reduceat(patients, starts)
        means = np.add.reduceat(patients * log_odds, starts) / counts
        loss = counts[1:] * counts[:-1] / (counts[1:] + counts[:-1]) * (np.diff(means) ** 2 + 1e-12)
        allowed = starts[1:] != forced
        beside_thin = allowed & (np.minimum(counts[1:], counts[:-1]) < fewest)
        if beside_thin.any():
            allowed = beside_thin
        elif len(starts) <= MAX_ROWS:
            break
        starts = np.delete(starts, 1 + np.argmin(np.where(allowed, loss, np.inf)))
    return starts


def _logit(share: float) -> float:
    return math.log(share / (1 - share))
