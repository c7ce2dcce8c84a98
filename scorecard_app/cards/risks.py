"""From totals to risks, and the total at which to act."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct

from scorecard_app.words import number, number_range, percent, risk_percent
from solvers.arrays import Floats, Integers

MAX_ROWS = 30
"""The most rows that the printed table has room for."""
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
    weighted: tuple[float, float] | None = None
    """With censoring: the patients and the events, each by its censoring weight."""

    @property
    def counts(self) -> tuple[float, float]:
        """The patients and the events, had everyone been followed to the end."""
        return self.weighted or (self.patients, self.events)

    @property
    def totals(self) -> str:
        """The row's totals in words."""
        return number_range(self.low, self.high)

    @property
    def interval(self) -> str:
        """The interval in words."""
        return f"{risk_percent(self.lower).removesuffix('%')} to {risk_percent(self.upper)}"


class Risks(Struct, frozen=True, kw_only=True):
    """log-odds = intercept + slope × total + bend × total². A row's risk is the curve's mean over its patients.

    The curve stays level past any turning point. At either end of the table it is held within what the number of
    patients there can show.
    """

    endpoint: str = ""
    """The horizon or the split, in words. A yes/no outcome has none."""
    intercept: float
    slope: float
    bend: float = 0.0
    prevalence: Share
    """The event rate that the risks assume."""
    rows: tuple[RiskRow, ...]
    n_patients: int | None = None
    """Where the table counts episodes: the number of patients who had them."""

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

    kind: Literal["youden", "cost", "sensitivity", "specificity", "risk", "total"] = "youden"
    value: float = 0.0

    def describe(self) -> str:
        """The rule in words."""
        return {
            "youden": "the highest sum of sensitivity and specificity",
            "cost": f"the fewest errors, counting a missed event as {number(self.value)} false alarms",
            "sensitivity": f"a sensitivity of at least {number(round(100 * self.value, 6))}%",
            "specificity": f"a specificity of at least {number(round(100 * self.value, 6))}%",
            "risk": f"a risk of {percent(self.value, 1)} or more",
            "total": f"a total of {number(self.value)} or more",
        }[self.kind]


class Threshold(Struct, frozen=True, kw_only=True):
    """Act at this total or more. The two figures come from the patients behind the risk table."""

    total: float
    sensitivity: Share
    specificity: Share


class ThresholdTable(Struct, frozen=True, array_like=True):
    """A model's possible thresholds: rows of rising score, with the weighted training patients of each."""

    lows: tuple[float, ...]
    risks: tuple[float, ...]
    patients: tuple[float, ...]
    events: tuple[float, ...]

    def rows(self, scores: Floats) -> Integers:
        """The row of each score."""
        return np.searchsorted(self.lows[1:], scores, side="right")

    def flagged(self) -> Floats:
        """The share of the patients without the event (row 0) and with it (row 1) at each row or above."""
        above = np.cumsum(np.array([np.subtract(self.patients, self.events), self.events])[:, ::-1], axis=1)[:, ::-1]
        return np.asarray(above / np.maximum(above[:, :1], 1e-300))

    def first_row(self, rule: Rule, prevalence: float | None = None) -> int:
        """The row at which the rule says to act: past the last if it flags nobody, or the rows tell nobody apart."""
        if rule.kind in ("risk", "total"):
            return sum(each < rule.value for each in (self.risks if rule.kind == "risk" else self.lows))
        false_alarms, sensitivity = self.flagged()
        if rule.kind == "sensitivity":
            fitting = np.flatnonzero(sensitivity >= rule.value - 1e-12)[::-1]
        elif rule.kind == "specificity":
            fitting = np.flatnonzero(1 - false_alarms >= rule.value - 1e-12)
        elif rule.kind == "cost":
            rate = prevalence or sum(self.events) / sum(self.patients)
            saved = rule.value * rate * sensitivity - (1 - rate) * false_alarms
            fitting = np.flatnonzero((saved >= saved.max() - 1e-12) & (saved > 0))
        else:
            youden = (sensitivity - false_alarms)[1:]
            fitting = 1 + np.flatnonzero(youden >= youden.max(initial=-1) - 1e-12)
        return int(fitting[0]) if len(fitting) else len(self.lows)


def threshold_table_of(risks: Risks) -> ThresholdTable:
    """A card's own rows."""
    return ThresholdTable(*zip(*((row.low, row.risk, *row.counts) for row in risks.rows), strict=True))


def choose_threshold(risks: Risks | ThresholdTable, rule: Rule, prevalence: float | None = None) -> Threshold | None:
    """The total at which the rule says to act, or None where it flags nobody or the card tells nobody apart."""
    table = risks
    if isinstance(risks, Risks):
        table, prevalence = threshold_table_of(risks), risks.prevalence
        if rule.kind == "total":
            rule = Rule("total", next((row.low for row in risks.rows if row.high >= rule.value), np.inf))
    assert isinstance(table, ThresholdTable)
    if (row := table.first_row(rule, prevalence)) == len(table.lows):
        return None
    false_alarms, found = table.flagged()[:, row].tolist()
    return Threshold(total=table.lows[row], sensitivity=found, specificity=1 - false_alarms)
