"""The scorecard that every method gives, and its file."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from scorecard_app.cards.groups import GroupFigures, GroupRule, RiskGroup, group_rules, risk_groups, with_action
from scorecard_app.cards.items import Item, add_up, possible_totals
from scorecard_app.cards.migration import card_to_format_2
from scorecard_app.cards.origin import Origin, Provenance
from scorecard_app.cards.risks import Risks, Rule, Share, Threshold
from scorecard_app.cards.settings import Settings
from scorecard_app.documents import document_json, read_document
from scorecard_app.errors import InputError
from scorecard_app.files import save_file
from scorecard_app.sheets.cells.spellings import key_of, yes_or_no
from scorecard_app.sheets.cohort import Cohort, Predictor
from scorecard_app.sheets.decisions import ColumnReading, Outcome
from scorecard_app.words import count, listing, percent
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
    engine: str = ""
    """What ran: "built-in", "cbc" or "both". A card of release 0.1.0 does not say."""
    algorithm: str = ""
    """The one that gave the proof, or else ran last."""
    cost: float | None = None
    """The SVM's C, after any tuning."""
    margin: float | None = None
    """The SVM's margin, or the plane's clearance."""

    @property
    def solved_by(self) -> str:
        """A sentence that names what ran, or nothing."""
        engine = {"built-in": " (built-in solver)", "both": ", with both the built-in solver and PuLP-CBC"}
        return f"Solved by {self.algorithm}{engine.get(self.engine, '')}." if self.algorithm else ""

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
    groups: tuple[GroupFigures | None, ...] = ()
    """One for each of the card's groups, or None where the test had no patient in it."""
    c_index: tuple[Share, Share, Share] | None = None
    """For a timed or ordered outcome, with its 95% interval. The other figures are for the main endpoint."""
    observed_expected: float | None = None
    slope: float | None = None
    """With `observed_expected`, the calibration of the card's risks, unless they come from these same patients."""
    held_out: bool = False
    """Whether these are patients of the card's own table, who were kept out of its build."""
    overlap: int | None = None
    """In a test on other data: the training rows that were left out of it, or None if that was not checked."""
    n_patients: int | None = None
    """Where `patients` counts episodes: the number of patients who had them."""
    useful: bool = True
    """False where the card is not shown to be better than chance."""
    cautions: tuple[str, ...] = ()


class Scorecard(Struct, frozen=True, kw_only=True):
    """Items whose points add up to a total, and the risk of each total."""

    format: int = CARD_FORMAT
    outcome: Outcome
    items: tuple[Item, ...]
    risks: Risks | None = None
    further_risks: tuple[Risks, ...] = ()
    """For the other horizons or splits, with the same rows as `risks`."""
    groups: tuple[RiskGroup, ...] = ()
    """The risk groups that hold any total, lowest first."""
    group_rules: tuple[GroupRule, ...] = ()
    """How the groups are chosen again when points or risks change. Without these, they keep their totals."""

    title: str = ""
    population: str = ""
    outcome_wording: str = ""
    """The user's words for the outcome, printed in place of its definition."""
    time_span: str = ""
    date: str = ""

    origin: Origin = Origin.BUILT
    provenance: Provenance = Provenance()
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
    censored_left_out: bool = False
    """Whether its risks come from release 0.1.0, which left out the patients who were censored before the horizon."""

    def __post_init__(self) -> None:
        if (np.diff([each.from_total for each in self.groups]) <= 0).any():
            raise ValueError("The risk groups need their totals in rising order.")
        if any((each.start is None) != (index == 0) for index, each in enumerate(self.group_rules)):
            raise ValueError("Every risk group but the lowest needs a rule for its start.")

    @property
    def build_settings(self) -> Settings | None:
        """The settings that give this very card, or None if a person chose its points."""
        return self.settings if self.origin.repeatable else None

    @property
    def is_checklist(self) -> bool:
        """Whether it was built as a checklist, and every item is still one tick that is worth one point."""
        asked = self.settings is not None and self.settings.checklist
        return asked and bool(self.items) and all(item.possible_points() == {0, 1} for item in self.items)

    @property
    def grouping(self) -> tuple[GroupRule, ...]:
        """The rules in force for the groups: the card's own, or else its groups' totals, or else the usual two."""
        if self.group_rules or not self.groups:
            return self.group_rules or group_rules([Rule()])
        acting = next((each for each in self.groups if each.acts), None)
        rules = [
            GroupRule(start=Rule("total", each.from_total), name=each.name, advice=each.advice, action=each is acting)
            for each in self.groups
        ]
        return (GroupRule(), *rules) if rules[0].action else (replace(rules[0], start=None), *rules[1:])

    @property
    def rule(self) -> Rule:
        """How the action threshold is chosen."""
        return next((each.start for each in self.grouping if each.action and each.start), Rule())

    @property
    def threshold(self) -> Threshold | None:
        """The total from which to act, if there is one."""
        group = next((each for each in self.groups if each.acts), None)
        if group is None or group.sensitivity is None or group.specificity is None:
            return None
        return Threshold(total=group.from_total, sensitivity=group.sensitivity, specificity=group.specificity)

    @property
    def all_risks(self) -> tuple[Risks, ...]:
        """Each endpoint's risks, the main one first."""
        return () if self.risks is None else (self.risks, *self.further_risks)

    @property
    def heading(self) -> str:
        """The user's title, or one made from the outcome."""
        outcome = self.outcome
        if (
            outcome.threshold is None
            and not outcome.grades
            and [yes_or_no(key_of(each)) for each in outcome.event_values] == [True]
        ):
            outcome = replace(outcome, event=None, also=())
        elif outcome.spans and outcome.event_values and not self.censored_left_out and outcome.threshold is None:
            # A status such as "Died of cancer" names the event better than its column does. A code does not.
            events = listing(outcome.event_values, "or")
            if all(sum(map(str.isalpha, each)) > 3 for each in outcome.event_values):
                outcome = replace(outcome, column=events, event=None, also=(), reading=ColumnReading())
        outcome = replace(outcome, competing=())
        return self.title or f"Risk score: {self.outcome_wording or outcome.describe()}"

    @property
    def parts(self) -> tuple[Item, ...]:
        """Every one-column item, including those inside an "either of"."""
        return tuple(part for item in self.items for part in item.parts)

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that scoring needs, each once."""
        return tuple(dict.fromkeys(part.column for part in self.parts))

    def group_at(self, total: float) -> RiskGroup | None:
        """The group of that total."""
        return next((each for each in reversed(self.groups) if each.from_total <= total), None)

    def regrouped(self, rules: Sequence[GroupRule] | None = None) -> "Scorecard":
        """The card with its groups found again in its risks, by these rules or else by its own."""
        rules = self.grouping if rules is None else tuple(rules)
        card = replace(self, group_rules=rules, groups=risk_groups(rules, self.risks, possible_totals(self.items)))
        stale: dict[str, object] = {}
        if [each.from_total for each in card.groups] != [each.from_total for each in self.groups]:
            stale["groups"] = ()
        if (card.threshold and card.threshold.total) != (self.threshold and self.threshold.total):
            stale |= {"sensitivity": None, "specificity": None}
        tests = tuple(replace(each, **stale) for each in card.external)
        return replace(card, validation=card.validation and replace(card.validation, **stale), external=tests)

    def with_advice(self, advice: Mapping[str, str]) -> "Scorecard":
        """The card with these names for its groups, lowest first, each with its advice."""
        if len(advice) != len(self.grouping):
            raise InputError(
                f"The card has {count(len(self.grouping), 'risk group')}, so it needs as many different names, "
                f"lowest first, and not {len(advice)}."
            )
        named = zip(self.grouping, advice.items(), strict=True)
        return self.regrouped([replace(each, name=name, advice=text) for each, (name, text) in named])

    def acting_at(self, rule: Rule) -> "Scorecard":
        """The card with its action threshold chosen by another rule."""
        return self.regrouped(with_action(self.grouping, rule))

    def score(self, table: "pd.DataFrame | Cohort", **matching: Any) -> tuple[Floats, Integers]:
        """Each row's total, and how many of its items were not known.

        A doubtful value counts as not known, and a column that seems to be in another unit or coding is refused.
        The keywords `columns`, `units`, `recode`, `confirm` and `decimal` say how the table matches the card.
        """
        return add_up(self.items, self._reader(table, matching), len(table))

    def _reader(self, table: "pd.DataFrame | Cohort", matching: dict[str, Any]) -> Callable[[Item], Predictor]:
        if isinstance(table, Cohort):
            return lambda item: table.predictor(item.column)
        import pandas as pd

        from scorecard_app.cards.applying.matching import read_frame

        if not isinstance(table, pd.DataFrame):
            raise InputError(
                f"The table must be a pandas DataFrame, not {type(table).__name__}. "
                "Give a sheet's .table, or pd.DataFrame([patient]) for one patient."
            )
        matched = read_frame(self.parts, table, **matching)
        read = {id(part): each.predictor for part, each in zip(self.parts, matched, strict=True)}
        return lambda item: read[id(item)]

    def total(self, table: "pd.DataFrame | Cohort", **matching: Any) -> Floats:
        """Each row's total points."""
        return self.score(table, **matching)[0]

    def risk(
        self,
        table: "pd.DataFrame | Cohort",
        *,
        within: float | str | None = None,
        grade: object = None,
        **matching: Any,
    ) -> Floats:
        """Each row's risk, as the card's table prints it for that total. It is NaN where nothing is known.

        It is that of the main horizon or split, or else `within` that span, or of that `grade` or worse.
        """
        if self.risks is None:
            raise InputError("This card has points but no risks. Test it on patients with outcomes to get them.")
        risks = self.risks
        if within is not None or grade is not None:
            from scorecard_app.sheets.cohorts.events import endpoint_index

            risks = self.all_risks[endpoint_index(self.outcome, within, grade)]
        read = self._reader(table, matching)
        totals, unknown = add_up(self.items, read, len(table))
        nothing = (unknown == len(self.items)) & bool(self.items)
        # An "either of" counts as not known even when one of its parts is.
        for part in (part for item in self.items for part in item.either if nothing.any()):
            nothing &= part.positions(read(part)) < 0
        return np.where(nothing, np.nan, risks.at(totals))

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        from scorecard_app.reports.card.notebook import notebook_html

        return notebook_html(self)

    def to_dict(self) -> dict[str, Any]:
        """The card file's content."""
        content: dict[str, Any] = msgspec.json.decode(self.to_json())
        return content

    def to_json(self) -> bytes:
        """The card file."""
        return msgspec.json.format(document_json(self), indent=2) + b"\n"

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write the card file. One that another program wrote is replaced only with `overwrite`."""
        save_file(path, self.to_json(), overwrite=overwrite)


def load_card(path: str | Path) -> Scorecard:
    """Open a card file."""
    return read_document(path, Scorecard, "card", [card_to_format_2])
