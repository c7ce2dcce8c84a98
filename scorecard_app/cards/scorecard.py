"""The scorecard that every method gives, and its file."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from scorecard_app.cards.items import Item, add_up
from scorecard_app.cards.migration import card_to_format_2
from scorecard_app.cards.risks import Risks, Rule, Share, Threshold
from scorecard_app.cards.settings import Settings
from scorecard_app.errors import InputError
from scorecard_app.files import document_json, read_document, save_file
from scorecard_app.sheets.cells.spellings import key_of, yes_or_no
from scorecard_app.sheets.cohort import Cohort, Predictor
from scorecard_app.sheets.decisions import Outcome
from scorecard_app.words import percent
from solvers.arrays import Floats, Integers
from solvers.control import relative_gap

if TYPE_CHECKING:
    import pandas as pd

CARD_FORMAT = 2


class SolverStatus(Struct, frozen=True, kw_only=True):
    """How the solver ended."""

    objective: float | None = None
    bound: float | None = None
    proven: bool = False
    cut_short: bool = False
    """Whether Stop or the time limit ended the search."""
    subject: str = "card"
    """What the objective and the proof are about, such as "plane before rounding"."""

    def describe(self) -> str:
        """Such as "Proven best card" or "Best card found (gap 3.1%)"."""
        if self.proven:
            return f"Proven best {self.subject}"
        gap = relative_gap(self.objective, self.bound)
        remarks = ["search cut short"] * self.cut_short + ([] if gap is None else [f"gap {percent(gap, 1)}"])
        return f"Best found {self.subject}" + (f" ({', '.join(remarks)})" if remarks else "")


class Evidence(Struct, frozen=True, kw_only=True):
    """What a card's page says of its accuracy in patients that its build did not see."""

    source: str
    """How these patients were found, such as "5-fold cross-validation, repeated 5 times"."""
    patients: int
    events: int
    auc: Share
    lower: Share
    upper: Share
    sensitivity: Share | None = None
    specificity: Share | None = None
    useful: bool = True
    """False where the card is not shown to be better than chance."""
    cautions: tuple[str, ...] = ()


class Advice(Struct, frozen=True):
    """What to do from this total up to the next advice."""

    total: float
    text: str


class Scorecard(Struct, frozen=True, kw_only=True):
    """Items whose points add up to a total, and the risk of each total."""

    format: int = CARD_FORMAT
    outcome: Outcome
    items: tuple[Item, ...]
    risks: Risks | None = None
    further_risks: tuple[Risks, ...] = ()
    """For the other horizons or splits, with the same rows as `risks`."""
    threshold: Threshold | None = None
    rule: Rule = Rule()

    title: str = ""
    population: str = ""
    time_span: str = ""
    advice: tuple[Advice, ...] = ()
    date: str = ""

    origin: Literal["built", "edited", "entered"] = "built"
    settings: Settings | None = None
    search: SolverStatus | None = None
    validation: Evidence | None = None
    external: tuple[Evidence, ...] = ()
    cautions: tuple[str, ...] = ()
    """Sentences that the page must print."""
    recalibrated_on: str = ""
    """The sheet that the risks now come from, if not the one that gave the points."""
    first_risks: Risks | None = None
    """The risks before any recalibration. Their counts show when a "new" sheet is really the original one."""

    @property
    def heading(self) -> str:
        """The user's title, or one made from the outcome."""
        outcome = self.outcome
        if outcome.threshold is None and [yes_or_no(key_of(each)) for each in outcome.event_values] == [True]:
            outcome = replace(outcome, event=None, also=())
        return self.title or f"Risk score: {outcome.describe()}"

    @property
    def parts(self) -> tuple[Item, ...]:
        """Every one-column item, including those inside an "either of"."""
        return tuple(part for item in self.items for part in item.parts)

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that scoring needs, each once."""
        return tuple(dict.fromkeys(part.column for part in self.parts))

    def advice_at(self, total: float) -> str:
        """The user's advice for that total, or nothing."""
        reached = [each for each in self.advice if each.total <= total]
        return max(reached, key=lambda each: each.total).text if reached else ""

    def score(self, table: "pd.DataFrame | Cohort") -> tuple[Floats, Integers]:
        """Each row's total, and how many of its items were not known."""
        return add_up(self.items, self._reader(table), len(table))

    def _reader(self, table: "pd.DataFrame | Cohort") -> Callable[[Item], Predictor]:
        if isinstance(table, Cohort):
            return lambda item: table.predictor(item.column)
        import pandas as pd

        from scorecard_app.cards.matching import read_parts

        if not isinstance(table, pd.DataFrame):
            raise InputError(
                f"The table must be a pandas DataFrame, not {type(table).__name__}. "
                "Give a sheet's .table, or pd.DataFrame([patient]) for one patient."
            )
        predictors, notes = read_parts(self.parts, table, {})
        for note in notes:
            logging.getLogger(__name__).log(logging.WARNING if note.asks else logging.INFO, "%s", note.text)
        read = dict(zip(map(id, self.parts), predictors, strict=True))
        return lambda item: read[id(item)]

    def total(self, table: "pd.DataFrame | Cohort") -> Floats:
        """Each row's total points."""
        return self.score(table)[0]

    def risk(self, table: "pd.DataFrame | Cohort") -> Floats:
        """Each row's risk, as the card's table prints it for that total. It is NaN where nothing is known."""
        if self.risks is None:
            raise InputError("This card has points but no risks. Test it on patients with outcomes to get them.")
        read = self._reader(table)
        return self.risks_given(read, *add_up(self.items, read, len(table)))

    def risks_given(self, read: Callable[[Item], Predictor], totals: Floats, unknown: Integers) -> Floats:
        """The risks of patients who are scored already: NaN where no value is known, or if the card has no risks."""
        if self.risks is None:
            return np.full(len(totals), np.nan)
        nothing = (unknown == len(self.items)) & bool(self.items)
        # An "either of" counts as not known even when one of its parts is.
        for part in (part for item in self.items for part in item.either if nothing.any()):
            nothing &= part.positions(read(part)) < 0
        return np.where(nothing, np.nan, self.risks.at(totals))

    def to_dict(self) -> dict[str, Any]:
        """The card file's content."""
        content: dict[str, Any] = msgspec.json.decode(self.to_json())
        return content

    def to_json(self) -> bytes:
        """The card file."""
        return msgspec.json.format(document_json(self), indent=2) + b"\n"

    def save(self, path: str | Path) -> None:
        """Write the card file."""
        save_file(path, self.to_json())


def load_card(path: str | Path) -> Scorecard:
    """Open a card file."""
    return read_document(path, Scorecard, "card", [card_to_format_2])
