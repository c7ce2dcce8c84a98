"""The patients that a card is built on, as arrays."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from scorecard_app.outcomes.target import Target
from scorecard_app.sheets.decisions import ColumnReading, Outcome, Rows
from scorecard_app.sheets.notes import Note
from scorecard_app.words import count
from solvers.arrays import Flags, Floats, Integers

FURTHER_ROW = "A further row of a patient who counts once"


@dataclass(frozen=True, eq=False)
class Predictor:
    """One column. `values` holds numbers, or positions in `categories`; a missing value is NaN."""

    name: str
    values: Floats
    categories: tuple[str, ...] | None = None
    unit: str = ""
    yes_no: bool = False
    """A numeric column that holds only 0 and 1."""
    limits: tuple[float, float] = (float("-inf"), float("inf"))
    """Laboratory limits (cells such as `<5` and `>200`): every cut-off must satisfy low < cut <= high."""
    reading: ColumnReading = field(default_factory=ColumnReading)

    @property
    def label(self) -> str:
        """What cards, tables and plots call the column."""
        return self.reading.label or self.name

    @property
    def measured(self) -> bool:
        """Whether it holds numbers on a scale, and not categories or a yes and a no."""
        return self.categories is None and not self.yes_no


@dataclass(frozen=True)
class Patients:
    """The column that identifies patients, and which of their rows count."""

    column: str
    rows: Rows
    n_patients: int
    n_rows: int
    """Before any patient's rows were reduced to one."""

    def describe(self) -> str:
        """What was done about patients with several rows. Empty if there are none."""
        if self.n_rows == self.n_patients:
            return ""
        start = f"By “{self.column}”, these are {self.n_rows:,} rows of {count(self.n_patients, 'patient')}."
        if self.rows == "each":
            return f"{start} Each row counts as a separate episode, and a patient's rows stay together in validation."
        return f"{start} Each patient counts once, by the {self.rows} row."


@dataclass(frozen=True, eq=False)
class Cohort:
    """Patients with a known outcome, and the columns that may predict it."""

    predictors: tuple[Predictor, ...]
    target: Target
    outcome: Outcome
    rows: Integers
    """Each patient's position in the table."""
    patient_ids: Integers | None = None
    """Equal for rows of the same patient, where some patients have several rows."""
    left_out: dict[str, str] = field(default_factory=dict)
    """The columns that are not predictors, each with the reason."""
    flow: tuple[tuple[str, int], ...] = ()
    """Why rows of the table were left out, and how many for each reason."""
    notes: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()
    """What the printed card must say about this cohort. These quote no cell."""
    questions: tuple[Note, ...] = ()
    """Columns that are left out until the user says that they are known in time."""
    patients: Patients | None = None
    warnings: tuple[str, ...] = ()
    """Those of the notes that say which rows and cells do not count as they stand."""
    held_out: "HeldOut | None" = None
    unchecked: int = 0
    """The number of columns that the time limit left unchecked. They were the least promising."""
    labels: dict[str, str] = field(default_factory=dict)
    """The label of each of the table's columns that has one, whether or not it is a predictor."""

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def events(self) -> Flags:
        """Who had the event of the main endpoint."""
        return self.target.main.events

    @property
    def n_patients(self) -> int | None:
        """The number of patients, where an identifier shows that some have several of these rows."""
        if self.patients is None or self.patients.rows != "each" or self.patient_ids is None:
            return None
        # Copies share a number too, but only the identifier proves that rows are one patient's.
        whole = len(self) == self.patients.n_rows
        amount = self.patients.n_patients if whole else int(np.count_nonzero(np.bincount(self.patient_ids)))
        return amount if amount < len(self) else None

    def predictor(self, name: str) -> Predictor:
        """The predictor of that name."""
        return self._by_name[name]

    @cached_property
    def _by_name(self) -> dict[str, Predictor]:
        return {predictor.name: predictor for predictor in self.predictors}

    def take(self, positions: Integers) -> "Cohort":
        """The cohort of the patients at those positions, as for one resample."""
        return replace(
            self,
            held_out=None,
            predictors=tuple(replace(each, values=each.values[positions]) for each in self.predictors),
            target=self.target.take(positions),
            rows=self.rows[positions],
            patient_ids=None if self.patient_ids is None else self.patient_ids[positions],
        )


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Patients of the same table who are kept for a test, and shape nothing."""

    cohort: Cohort
    description: str
    """Such as "patients where Year is 2020 or more"."""
