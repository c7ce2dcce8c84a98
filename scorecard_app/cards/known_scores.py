"""Published scores, to be laid on a sheet's own columns and tested beside a new card."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from scorecard_app.cards.editing import check_limits
from scorecard_app.cards.items import Item, item_for, possible_totals
from scorecard_app.cards.risks import Rule
from scorecard_app.errors import InputError
from scorecard_app.sheets.cells.spellings import key_of, yes_or_no
from scorecard_app.sheets.cells.units import conversion
from scorecard_app.sheets.cohort import Predictor
from scorecard_app.sheets.decisions import COMPARISONS, Comparison
from scorecard_app.words import listing, number


@dataclass(frozen=True)
class Criterion:
    """A yes/no finding, or a measurement compared with `cut`. `usual_names` is a pattern for its column's name."""

    name: str
    usual_names: str
    comparison: Comparison = ">="
    cut: float | None = None
    unit: str = ""

    def describe(self) -> str:
        """Such as "Urea over 7 mmol/L"."""
        if self.cut is None:
            return self.name
        return f"{self.name} {COMPARISONS[self.comparison].format(f'{number(self.cut)} {self.unit}'.strip())}"

    def cut_for(self, predictor: Predictor) -> float | None:
        """The cut-off in the column's unit, or None where no exact factor leads there."""
        factor = conversion(self.unit, predictor.unit) if self.unit and predictor.unit else 1.0
        return None if self.cut is None or factor is None else float(f"{self.cut * factor:.12g}")


@dataclass(frozen=True)
class Line:
    """The points for meeting any of the criteria."""

    points: float
    criteria: tuple[Criterion, ...]
    name: str = ""


@dataclass(frozen=True)
class KnownScore:
    """A score as it was published, with the total at which it is usually called positive."""

    title: str
    lines: tuple[Line, ...]
    threshold: float

    @property
    def criteria(self) -> tuple[Criterion, ...]:
        return tuple(criterion for line in self.lines for criterion in line.criteria)


@dataclass(frozen=True)
class Match:
    """The column that holds a criterion, with the category that meets it or the cut-off in the column's own unit."""

    predictor: Predictor
    category: str | None = None
    cut: float | None = None
    negated: bool = False
    """Whether every category but the named one meets it."""


_BREATHING = r"^rr\b|resp\w*[ _.]?rate|breath"
_SYSTOLIC = r"\bsbp\b|systolic|^sys\b|sys[ _]?bp"
KNOWN_SCORES = (
    KnownScore(
        "qSOFA",
        (
            Line(1, (Criterion("Respiratory rate", _BREATHING, ">=", 22, "/min"),)),
            Line(1, (Criterion("Glasgow Coma Scale", r"\bgcs\b|glasgow|mentation|confus|conscious|avpu", "<", 15),)),
            Line(1, (Criterion("Systolic pressure", _SYSTOLIC, "<=", 100, "mmHg"),)),
        ),
        2,
    ),
    KnownScore(
        "CURB-65",
        (
            Line(1, (Criterion("Confusion", r"confus"),)),
            Line(1, (Criterion("Urea", r"^(blood |serum )?urea\b(?! nitrogen)", ">", 7, "mmol/L"),)),
            Line(1, (Criterion("Respiratory rate", _BREATHING, ">=", 30, "/min"),)),
            Line(
                1,
                (
                    Criterion("Systolic pressure", _SYSTOLIC, "<", 90, "mmHg"),
                    Criterion("Diastolic pressure", r"\bdbp\b|diastolic|dias?[ _]?bp", "<=", 60, "mmHg"),
                ),
                "Low blood pressure",
            ),
            Line(1, (Criterion("Age", r"^age\b", ">=", 65, "years"),)),
        ),
        3,
    ),
    KnownScore(
        "Wells score for pulmonary embolism",
        (
            Line(3, (Criterion("Clinical signs of DVT", r"signs?.*dvt|dvt.*signs?|leg swelling"),)),
            Line(3, (Criterion("No other diagnosis is more likely", r"likel"),)),
            Line(1.5, (Criterion("Heart rate", r"^hr\b|heart[ _]?rate|^pulse\b(?! pressure)", ">", 100, "/min"),)),
            Line(
                1.5,
                (
                    Criterion("Immobile for 3 days or more", r"immobil"),
                    Criterion("Surgery in the past 4 weeks", r"surgery"),
                ),
                "Immobility or surgery",
            ),
            Line(1.5, (Criterion("Previous DVT or embolism", r"(previous|prior).*(dvt|\bpe\b|vte|embol)"),)),
            Line(1, (Criterion("Haemoptysis", r"ha?emoptysis"),)),
            Line(1, (Criterion("Active cancer", r"cancer|malignan"),)),
        ),
        4.5,
    ),
)


def likely_column(criterion: Criterion, predictors: Sequence[Predictor]) -> Predictor | None:
    """The one column whose name suggests this criterion, for the user to confirm."""
    found = [each for each in predictors if re.search(criterion.usual_names, each.name, re.IGNORECASE)]
    return found[0] if len(found) == 1 else None


def yes_category(predictor: Predictor) -> str | None:
    """The category that means yes, in a column that holds only yes and no."""
    answers = {category: yes_or_no(key_of(category)) for category in predictor.categories or ()}
    return None if None in answers.values() else next((name for name, yes in answers.items() if yes), None)


def entered_fields(score: KnownScore, matches: Mapping[Criterion, Match]) -> dict[str, object]:
    """The card's fields for this score on these columns. The card names any criterion that has no column."""
    items: list[Item] = []
    for line in score.lines:
        parts = tuple(_part(each, line.points, matches[each]) for each in line.criteria if each in matches)
        items += [Item(column=line.name, either=parts, unknown=0)] if len(parts) > 1 else parts
    if not items:
        raise InputError(f"No item of {score.title} has a column yet. Choose the column that holds each one.")
    absent = [f"“{criterion.describe()}”" for criterion in score.criteria if criterion not in matches]
    cautions = (f"Not the full {score.title}: these data do not record {listing(absent)}.",) if absent else ()
    title = f"{score.title} (incomplete)" if absent else score.title
    rule = Rule("total", score.threshold) if possible_totals(items)[-1] >= score.threshold else Rule()
    return {"title": title, "items": tuple(items), "rule": rule, "cautions": cautions}


def _part(criterion: Criterion, points: float, match: Match) -> Item:
    """As such scores are usually added up, a value that is not known earns no points."""
    predictor = match.predictor
    if predictor.categories is not None:
        meets = match.category or yes_category(predictor)
        if meets not in predictor.categories:
            raise InputError(f"Choose the value of “{predictor.name}” that counts for “{criterion.describe()}”.")
        item = item_for(predictor, [points * ((each == meets) != match.negated) for each in predictor.categories])
    elif predictor.yes_no:
        item = item_for(predictor, (0, points), [1])
    elif (cut := criterion.cut_for(predictor) if match.cut is None else match.cut) is None:
        held = f"is in {predictor.unit}" if criterion.cut is not None else "holds numbers"
        raise InputError(f"“{predictor.name}” {held}. Type its cut-off for “{criterion.describe()}”.")
    else:
        item = item_for(predictor, (0, points) if criterion.comparison[0] == ">" else (points, 0), [cut])
        over = item.cuts if criterion.comparison in (">", "<=") else ()
        item = replace(item, over=over, unit=predictor.unit or criterion.unit * (cut == criterion.cut))
        check_limits(item, predictor)
    return replace(item, unknown=0)
