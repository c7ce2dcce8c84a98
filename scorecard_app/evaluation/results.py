"""What a validation found. These are aggregates only, so a study can save them and print them without the data."""

import math
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from scorecard_app.cards.groups import GroupFigures
from scorecard_app.cards.risks import Rule, ThresholdTable
from scorecard_app.evaluation.plan import Plan
from scorecard_app.outcomes.tables import AssumptionTest, GradeTable, LifeTable
from solvers.regression.likelihood import Z95

ModelRole = Literal["card", "continuous", "smooth", "existing"]
ValidationKind = Literal["resampled", "external", "apparent"]
Numbers = tuple[float, ...]
Counts = tuple[int, ...]
_Z99_OVER_Z95 = 2.5758 / 1.96


class Estimate(Struct, frozen=True, array_like=True):
    """A figure with its 95% interval."""

    value: float
    lower: float
    upper: float

    @property
    def p_value(self) -> float:
        """For a difference, whose interval is symmetric: the two-sided P value against none."""
        error = (self.upper - self.lower) / (2 * Z95)
        return math.erfc(abs(self.value) / error / math.sqrt(2)) if error > 0 else float(self.value == 0)


Estimates = dict[str, Estimate]
"""Figures by their keys in `metrics.METRICS`. One that these patients cannot give is absent."""


class CrossCount(Struct, frozen=True, array_like=True):
    """One resample's test patients, counted by a class (a model's row, or a subgroup), the card's row and outcome.

    Only the cells that hold patients are listed, each as (class × the card's rows + the card's row) × 2 + event.
    """

    cells: Counts
    counts: Numbers


class CalibrationPoint(Struct, frozen=True, array_like=True):
    """Patients of similar predicted risk, and the share of them who had the event."""

    predicted: float
    observed: Estimate


class Equation(Struct, frozen=True):
    """score = the weighted sum of the terms, and log-odds = intercept + slope × score + bend × score²."""

    terms: tuple[tuple[str, float], ...]
    intercept: float
    slope: float
    bend: float = 0.0


class Performance(Struct, frozen=True, kw_only=True):
    """How the card, or a model beside it, did."""

    role: ModelRole
    name: str
    patients: int
    events: int
    """An existing score may be known for only some patients. It is compared with the card on those."""
    effective: tuple[float, float]
    """What the rows with and without the event are worth as independent patients."""
    estimates: Estimates
    training: dict[str, float] = {}
    differences: Estimates = {}
    """This model minus the card, on the same patients."""
    roc: Numbers = ()
    """Sensitivity at evenly spaced false-alarm rates from 0 to 1."""
    calibration: tuple[CalibrationPoint, ...] = ()
    calibration_curve: tuple[CalibrationPoint, ...] = ()
    """The card's alone: a logistic spline in the predicted log-odds, with its pointwise band."""
    net_benefit: Numbers = ()
    net_benefit_margin: Numbers = ()
    """Half the width of each net benefit's interval."""
    equation: Equation | None = None
    threshold_tables: tuple[ThresholdTable, ...] = ()
    test_counts: tuple[CrossCount, ...] = ()
    """With `threshold_tables`, one for each resample and a last one for all the patients."""
    training_weight: float = 0.0
    """The weight of that last one in the estimates: 0 in cross-validation, 1 for a fixed card."""
    held_total: float | None = None
    """An existing score's own threshold, which does not follow the card's rule."""

    @property
    def discrimination(self) -> Estimate:
        """The C-index or, for a yes/no outcome, the AUC."""
        return self.estimates.get("c_index") or self.estimates["auc"]


class ThresholdRow(Struct, frozen=True, kw_only=True):
    """One total at which the card could act, and the rule that stands for it in the resamples."""

    total: float
    rule: Rule
    estimates: Estimates = {}
    training: dict[str, float] = {}


class Subgroup(Struct, frozen=True, kw_only=True):
    """The card in one group of patients. The two rates are corrected to a stated prevalence."""

    name: str
    patients: int
    events: int
    effective: tuple[float, float]
    observed: float | None
    predicted: float | None
    estimates: Estimates


class Breakdown(Struct, frozen=True):
    """The card within the groups of one column."""

    column: str
    groups: tuple[Subgroup, ...]
    test_counts: tuple[CrossCount, ...]


class BandRatio(Struct, frozen=True):
    """One band against its item's `reference` band. It has no `ratio` if it lacks events, or has nothing else."""

    item: str
    band: str
    points: float
    patients: int
    events: int
    reference: bool
    ratio: Estimate | None = None


class SampleSize(Struct, frozen=True, kw_only=True):
    """The patients needed by each criterion of Riley et al., and what these were worked out from."""

    prevalence: float
    parameters: int
    r_squared: float
    for_overall_risk: int
    for_shrinkage: int
    for_optimism: int
    assumed: bool = False
    """Whether R² is the customary 15% of its maximum, because validation gave none to rely on."""

    @property
    def needed(self) -> int:
        return max(self.for_overall_risk, self.for_shrinkage, self.for_optimism)


class CategoryCounts(Struct, frozen=True, array_like=True):
    """The patients of one category, by what is known of the main endpoint."""

    name: str
    others: int
    events: int
    censored: int = 0


class ColumnSummary(Struct, frozen=True, kw_only=True):
    """One column of the baseline table: for the patients without the event, with it and, if any, censored before it."""

    name: str
    label: str = ""
    unit: str = ""
    missing: Counts
    quartiles: tuple[Numbers, ...] | None = None
    overall: Numbers = ()
    """The quartiles of all the patients."""
    moments: tuple[Numbers, ...] = ()
    """The mean and standard deviation of each group and, last, of all the patients."""
    categories: tuple[CategoryCounts, ...] = ()


class FollowUp(Struct, frozen=True, kw_only=True):
    """How long the patients of a timed outcome were followed, in the unit of its times."""

    horizons: dict[str, float]
    """Each horizon as typed, and its length. The main one comes first."""
    median: float | None
    """By the reverse Kaplan-Meier estimate, if that falls to a half."""
    events: int
    """At any time."""
    competing: int
    """Up to the main horizon."""


class CohortSummary(Struct, frozen=True, kw_only=True):
    """Who the patients were. Some may have several rows."""

    n_rows: int
    n_patients: int
    events: int
    flow: tuple[tuple[str, int], ...] = ()
    left_out: dict[str, str] = {}
    columns: tuple[ColumnSummary, ...] = ()
    incomplete: int = 0
    """Patients for whom an item of the card was not known."""
    censored: int = 0
    """Patients whose follow-up ended before the main horizon, with no event of any kind."""
    follow_up: FollowUp | None = None
    left_out_labels: dict[str, str] = {}

    def label(self, column: str) -> str:
        """What tables and plots call that column."""
        own = next((each.label for each in self.columns if each.name == column), "")
        return own or self.left_out_labels.get(column, column)


class ResampleStats(Struct, frozen=True, kw_only=True):
    """How the resamples' builds went."""

    resamples: int = 0
    proven: int = 0
    cut_short: int = 0
    failed: int = 0
    """Builds that could not meet the settings. They count as no better than chance."""
    time_budget: float | None = None


class Validation(Struct, frozen=True, kw_only=True):
    """A card's accuracy.

    "resampled": the whole build was repeated, and tested on patients that it did not see.
    "external": a fixed card on patients that had no part in choosing its points.
    "apparent": a fixed card on the patients that shaped it, so training figures only.
    """

    kind: ValidationKind
    source: str
    """Such as "10-fold cross-validation, repeated 3 times", or the name of the new sheet."""
    plan: Plan
    """With the folds and repeats that were used."""
    cohort: CohortSummary
    prevalence: float
    prevalence_adjusted: bool = False
    """Whether `prevalence` is the user's, and the figures are weighted to it."""
    risks_in_sample: bool = False
    """Whether a fixed card's risks come from these same patients, even if its points do not."""
    overlap: int | None = None
    """For a fixed card: the training rows that were left out of the test, or None if that was not checked."""
    models: tuple[Performance, ...]
    """The card comes first."""
    rule: Rule = Rule()
    """The rule that was applied in the resamples."""
    thresholds: tuple[ThresholdRow, ...] = ()
    risk_grid: Numbers = ()
    """The risks at which net benefit is given."""
    totals: tuple[tuple[float, float, int, int], ...] = ()
    """The finished card's totals, from and to, with the patients without and with the event."""
    row_counts: tuple[tuple[float, int, int], ...] = ()
    """For each row of the card's last threshold table: its first total, its patients, and the events seen."""
    selection_frequency: dict[str, float] = {}
    """The share of the resamples in which each column was an item."""
    breakdowns: tuple[Breakdown, ...] = ()
    completeness: Breakdown | None = None
    """Where over 5% of the patients lack an item: the complete cases, and then the others."""
    groups: tuple[GroupFigures | None, ...] = ()
    """For each of the card's risk groups."""
    sample_size: SampleSize | None = None
    harrell_auc: float | None = None
    resample_stats: ResampleStats = ResampleStats()
    seed: int = 0
    versions: dict[str, str] = {}
    endpoint: str = ""
    """The horizon or the split that the figures are for."""
    further: "tuple[Validation, ...]" = ()
    """The models' figures for the other horizons or splits, at the same thresholds."""
    held_out: "Validation | None" = None
    """The finished card's test on the patients of the same table that were kept for it."""
    outcomes: LifeTable | GradeTable | None = None
    """What happened to the patients of each row of the card's last threshold table."""
    ratio_name: str = ""
    ratios: tuple[BandRatio, ...] = ()
    """Fitted to these patients. If they also shaped the card, the intervals do not allow for the choice of bands."""
    assumption: AssumptionTest | None = None

    @property
    def card(self) -> Performance:
        return self.models[0]

    @property
    def auc(self) -> Estimate:
        """The card's AUC."""
        return self.card.estimates["auc"]

    def marked(self, **fields: object) -> "Validation":
        """The validation with these fields changed, for every endpoint."""
        return replace(self, further=tuple(replace(each, **fields) for each in self.further), **fields)

    @property
    def discrimination(self) -> Estimate:
        """The card's headline figure: its C-index or, for a yes/no outcome, its AUC."""
        return self.card.discrimination

    @property
    def stated_prevalence(self) -> float | None:
        """The true event rate of a case-control sample."""
        return self.prevalence if self.prevalence_adjusted else None

    @property
    def guessing_accuracy(self) -> float:
        """That of always guessing the commoner outcome."""
        return max(self.prevalence, 1 - self.prevalence)

    @property
    def useful(self) -> bool:
        """Whether the card tells patients apart, and its discrimination's interval lies above chance.

        For a built card that interval is the 99% one. Anyone can try column after column, and at 95% one table of
        pure noise in forty would give a card that is called validated.
        """
        if len(self.totals) < 2 or self.discrimination.lower <= 0.5:
            return False
        value, lower = (
            math.log(each / (1 - each + 1e-3)) for each in (self.discrimination.value, self.discrimination.lower)
        )
        return self.kind != "resampled" or value > _Z99_OVER_Z95 * (value - lower)

    @property
    def too_small(self) -> bool:
        """Whether there were fewer patients than Riley's criteria ask for."""
        return self.sample_size is not None and self.cohort.n_patients < self.sample_size.needed

    def model(self, role: ModelRole) -> Performance | None:
        """The first model in that role."""
        return next((model for model in self.models if model.role == role), None)


class SizePoint(Struct, frozen=True):
    """The card that a limit on the number of items gives. It may use fewer."""

    max_items: int
    auc: Estimate
    training: float
    columns: tuple[str, ...]


class SizePath(Struct, frozen=True):
    """Every point was validated on the same resamples."""

    source: str
    points: tuple[SizePoint, ...]

    def nearest(self, items: float) -> SizePoint:
        """The point that a click at that place on the axis picks."""
        return min(self.points, key=lambda point: abs(point.max_items - items))
