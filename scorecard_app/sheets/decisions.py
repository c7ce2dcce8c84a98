"""How a sheet is to be read. These are plain data: studies and cards carry them."""

from itertools import repeat
from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict, replace

from scorecard_app.words import count, listing, number

Kind = Literal["number", "category", "date", "text"]
OutcomeKind = Literal["binary", "timed", "ordered"]
Mark = Literal[".", ","]
Rows = Literal["first", "last", "each"]
"""Which of a patient's rows count: one of them, or each as a separate episode."""
Function = Literal["years", "days", "bmi", "ratio", "difference", "count", "first", "second", "group"]
Comparison = Literal[">=", ">", "<=", "<"]
COMPARISONS: dict[Comparison, str] = {">=": "{} or more", ">": "over {}", "<=": "{} or less", "<": "under {}"}
TIME_UNITS = ("hours", "days", "weeks", "months", "years")
"""Those that a follow-up can be in."""


FUNCTIONS: dict[Function, str] = {
    "years": "years from {0} to {1}",
    "days": "days from {0} to {1}",
    "bmi": "{0} in kg ÷ ({1} in m)²",
    "ratio": "{0} ÷ {1}",
    "difference": "{0} − {1}",
    "count": "the number of yeses among {all}",
    "first": "the first number of {0}",
    "second": "the second number of {0}",
    "group": "{0} in groups",
}
"""How a card words each way to compute a column."""


class Formula(Struct, frozen=True, omit_defaults=True):
    """What a column is computed from. A "group" is a copy of its source, which the column's `merged` regroups."""

    function: Function
    columns: tuple[str, ...]
    readings: "tuple[ColumnReading, ...]" = ()
    """On a card: how each of `columns` is read, and in which unit."""

    def __post_init__(self) -> None:
        needed = FUNCTIONS[self.function].count("{")
        if len(self.columns) < 2 if self.function == "count" else len(self.columns) != needed:
            amount = "two or more columns" if self.function == "count" else count(needed, "column")
            raise ValueError(f"{self.function}() takes {amount}, not {len(self.columns)}")
        if self.readings and len(self.readings) != len(self.columns):
            raise ValueError("a formula needs one reading for each of its columns")

    def describe(self) -> str:
        """Such as "Heart rate (/min) ÷ SBP (mmHg)"."""
        words = []
        for name, reading in zip(self.columns, self.readings or repeat(ColumnReading()), strict=False):
            label, unit = reading.label or name, reading.unit or ""
            if reading.source:
                label = f"({reading.source.describe()})"
            words.append(label if self.function == "bmi" or unit in label else f"{label} ({unit})")
        return FUNCTIONS[self.function].format(*words, all=listing(words))


class ColumnReading(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A variable: what a column means, and how its cells become values.

    It comes from the user, from a code book and from the cells, in that order of authority. It passes from `Reading`
    to `Column`, `Predictor` and a card's `Item`, and the card applies it again to every new sheet.
    """

    header: str = ""
    """On a card: what the file called a column that the user renamed."""
    label: str = ""
    """What cards, tables and plots call the column, in place of its name."""
    kind: Kind | None = None
    unit: str | None = None
    value_labels: dict[str, str] = {}
    """What each code stands for. A cell may hold either. A category is known by its label, and a number stays one."""
    order: tuple[str, ...] = ()
    """The categories from lowest to highest, if they have an order."""
    minimum: float | None = None
    maximum: float | None = None
    """The possible range, with its ends. A number outside it is not known."""
    levels: tuple[float, ...] = ()
    """On a card: the values, in rising order, of a column that held only a few whole numbers."""
    decimal: Mark | None = None
    """The decimal mark, for cells such as 1,234 that fit both."""
    day_first: bool | None = None
    """The order in dates such as 01/02/2024."""
    missing: tuple[str, ...] = ()
    """Values that mean "not known", such as 999."""
    real: tuple[str, ...] = ()
    """Values that look like words or codes for missing, or like slips, and are meant."""
    merged: dict[str, str] = {}
    """Categories that are read as another."""
    blank_is_no: bool | None = None
    match_case: bool | None = None
    factors: dict[str, float] = {}
    """For cells typed in another unit: what to multiply them by."""
    drop_unreadable: bool = False
    """The user agrees that cells which cannot be read are missing."""
    source: Formula | None = None
    """How the column is computed. In a `Reading`, this adds a column that the file does not have."""
    ignore_code_book: bool = False
    """The user has taken something out of the code book's entry, so these decisions stand alone."""

    def over(self, entry: "ColumnReading") -> "ColumnReading":
        """These decisions, with a code book's entry for whatever they leave open."""
        if self.ignore_code_book:
            return self
        unset = ColumnReading()
        own = {name: value for name, value in asdict(self).items() if value != getattr(unset, name)}
        missing = (*(code for code in entry.missing if code not in self.real), *self.missing)
        return replace(entry, **own | {"missing": tuple(dict.fromkeys(missing))})

    def for_scoring(self) -> "ColumnReading":
        """What a card keeps: the meaning, without the answers that concerned only the cells of one file."""
        return replace(
            self,
            kind=None,
            unit=None,
            real=(),
            blank_is_no=self.blank_is_no or None,
            match_case=self.match_case or None,
            drop_unreadable=False,
            day_first=None,
            ignore_code_book=False,
        )


class Filter(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Keeps the patients whose value is among `values`, or compares so with `limit`. NaN passes only "is not"."""

    column: str
    test: Literal["is", "is not", ">=", ">", "<=", "<", "known"] = "is"
    values: tuple[str, ...] = ()
    limit: float = 0.0
    """A date is in days since 1970, with its text in `values`."""

    def describe(self) -> str:
        """Such as "Age is 65 or more"."""
        if self.test == "known":
            return f"{self.column} is known"
        if self.test == "is" or self.test == "is not":
            return f"{self.column} {self.test} {listing(self.values, 'or')}"
        if self.values:
            when = {">=": "on or after", ">": "after", "<=": "on or before", "<": "before"}[self.test]
            return f"{self.column} is {when} {self.values[0]}"
        return f"{self.column} is {COMPARISONS[self.test].format(number(self.limit))}"


class Reading(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The user's decisions about a file. Whatever is left unset is decided from the file.

    `columns`, `names` and `filters` know a column by its header in the file, so that they outlast a renaming.
    """

    sheet: str | None = None
    columns: dict[str, ColumnReading] = {}
    header_row: int | None = None
    """Counted from 1, as the spreadsheet does. 0 says that there is no header."""
    first_row: int | None = None
    last_row: int | None = None
    """The rows of the first and last patient. Given either, no row between them is taken for a total or a note."""
    delimiter: str | None = None
    encoding: str | None = None
    decimal: Mark | None = None
    day_first: bool | None = None
    code_book: dict[str, ColumnReading] | None = None
    """What a code book in another file says of each column. None looks for one beside the data."""
    names: dict[str, str] = {}
    filters: tuple[Filter, ...] = ()
    visible_only: bool = False
    drop_copies: bool = False
    """Leave out rows that repeat an earlier row in every column."""

    def column(self, header: str) -> ColumnReading:
        """The decisions about one column."""
        return self.columns.get(header) or ColumnReading()

    def changed(self, header: str | None, changes: dict[str, object]) -> "Reading":
        """These decisions with other values for some fields: a column's, or with no header the file's."""
        if header is None:
            return replace(self, **changes)
        return replace(self, columns={**self.columns, header: replace(self.column(header), **changes)})


class Outcome(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What is to be predicted. The event is `event` or one of `also`, or a number beyond `threshold`.

    With `follow_up` it is a time to that event. With `grades` it is ordered, and the event is that grade or worse.
    """

    column: str
    event: str | bool | float | None = None
    also: tuple[str, ...] = ()
    non_events: tuple[str, ...] = ()
    """The values that count as no. The opposite of a yes or no event need not be listed."""
    left_out: tuple[str, ...] = ()
    """The values whose patients are left out."""
    threshold: float | None = None
    comparison: Comparison = ">="
    follow_up: str = ""
    """The column with the time to the event, or else to the last contact."""
    start: str = ""
    """Where `follow_up` holds dates: the column with the date on which follow-up began."""
    within: float | str | tuple[float | str, ...] | None = None
    """The horizons as typed, the main one first: "5 years", or a number in `time_unit`."""
    time_unit: str = ""
    competing: tuple[str, ...] = ()
    """The values that end follow-up for good, without the event."""
    grades: tuple[str, ...] = ()
    """From the best to the worst."""
    blank_is_no: bool | None = None
    reading: ColumnReading = ColumnReading()
    follow_up_reading: ColumnReading = ColumnReading()
    start_reading: ColumnReading = ColumnReading()

    @property
    def kind(self) -> OutcomeKind:
        return "timed" if self.follow_up else "ordered" if self.grades else "binary"

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that define it."""
        return tuple(filter(None, (self.column, self.follow_up, self.start)))

    @property
    def spans(self) -> tuple[float | str, ...]:
        """Each horizon as typed."""
        return self.within if isinstance(self.within, tuple) else () if self.within is None else (self.within,)

    def span_words(self, span: float | str) -> str:
        """Such as "5 years"."""
        unit = self.time_unit or f"({self.follow_up_reading.label or self.follow_up})"
        return span if isinstance(span, str) else f"{number(span)} {unit}"

    @property
    def label(self) -> str:
        """What cards, tables and plots call the outcome's column."""
        return self.reading.label or self.column

    @property
    def event_values(self) -> tuple[str, ...]:
        """The values that count as the event, as text."""
        if self.event is None:
            return self.also
        return (self.event if isinstance(self.event, str) else number(self.event).replace("−", "-"), *self.also)

    def describe(self) -> str:
        """The definition in words, as a card prints it."""
        if self.threshold is not None:
            words = f"{self.label} is {COMPARISONS[self.comparison].format(number(self.threshold))}"
        else:
            words = f"{self.label} is {listing(self.event_values, 'or')}" if self.event_values else self.label
        if self.grades and self.event_values != self.grades[-1:]:
            return f"{words} or worse" if self.event_values else words
        if self.spans:
            words += f" within {self.span_words(self.spans[0])}"
        return words + (f" (competing event: {listing(self.competing, 'or')})" if self.competing else "")
