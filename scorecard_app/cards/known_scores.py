"""Published scores, to be laid on a sheet's own columns and tested beside a new card."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from scorecard_app.cards.editing import check_limits
from scorecard_app.cards.items import Item, item_for, possible_totals
from scorecard_app.cards.risks import Rule
from scorecard_app.errors import InputError
from scorecard_app.outcomes.target import Endpoint
from scorecard_app.sheets.cells.measurements import measurement_of
from scorecard_app.sheets.cells.spellings import key_of, yes_or_no
from scorecard_app.sheets.cells.units import conversion
from scorecard_app.sheets.cohort import Predictor
from scorecard_app.sheets.decisions import COMPARISONS, Comparison
from scorecard_app.words import listing, number, significant
from solvers.arrays import Floats

_NEGATION = re.compile(r"\b(no|not|non|never|without|absent|absence|free|normal|negative|unlikely|less likely)\b")
_ALERT = re.compile(r"a|alert|awake|wach|(fully )?conscious|normal|orient(at)?ed")


@dataclass(frozen=True)
class Criterion:
    """A yes/no finding, or a measurement compared with `cut`. `usual_names` is a pattern for its column's name."""

    name: str
    usual_names: str
    comparison: Comparison = ">="
    cut: float | None = None
    unit: str = ""
    medians: tuple[float, float] = (-math.inf, math.inf)
    """Where the median of any cohort lies, if its column is this measurement in this unit."""
    opposite_names: str = ""
    """A pattern for the names of columns in which yes means that the criterion is not met."""

    def describe(self) -> str:
        """Such as "Urea over 7 mmol/L"."""
        if self.cut is None:
            return self.name
        return f"{self.name} {COMPARISONS[self.comparison].format(f'{number(self.cut)} {self.unit}'.strip())}"

    def cut_for(self, predictor: Predictor) -> float | None:
        """The cut-off in the column's unit, or None unless a factor leads there and the values are on that scale."""
        median = float(np.nanmedian(predictor.values))
        factor = conversion(self.unit, predictor.unit) if self.unit and predictor.unit else 1.0
        found = measurement_of(_words(predictor), predictor.unit, median)
        if found and self.unit and (line := found[0].line(self.unit, found[1])):
            factor = line[0]
        if self.cut is None or factor is None:
            return None
        fits = (self.unit and predictor.unit) or self.medians[0] <= median / factor <= self.medians[1]
        return significant(self.cut * factor, 7) if fits else None

    def opposed_by(self, predictor: Predictor) -> bool:
        """Whether the name of a yes/no column says the opposite, as "Conscious", "No cancer" and "Age < 65" do."""
        words = _words(predictor)
        opposite = bool(self.opposite_names and re.search(self.opposite_names, words))
        if self.cut is not None:
            other_side = (
                r"<|≤|\b(under|below|less|low)\b" if self.comparison[0] == ">" else r">|≥|\b(over|above|high)\b"
            )
            opposite = opposite or bool(re.search(other_side, words))
        return opposite != bool(len(_NEGATION.findall(words)) % 2)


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
    negated: bool | None = None
    """Whether the other categories meet it, or the other side of the cut-off. None leaves that to `likely_match`."""


_BREATHING = r"^rr\b|resp\w* ?rate|breath\w* ?(rate|per|min)|^breaths\b|tachypn"
_SYSTOLIC = r"\bsbp\b|systolic|^sys\b|sys ?bp"
_MIND = r"\bgcs\b|glasgow|\bmenta(l|tion)|confus|conscious|a[c]?vpu|\balert\b|orient"
_CLEAR_MIND = r"^((no|not|non|is|fully|patient) )*(conscious\b(?! level)|alert|awake|orient)|\bgcs ?(is |= ?)?15\b"
_OTHER_DIAGNOSIS = r"^(?!.*\bthan\b.*\b(alt|other|differential)).*\b(alt|other|another|differential)"
KNOWN_SCORES = (
    KnownScore(
        "qSOFA",
        (
            Line(1, (Criterion("Respiratory rate", _BREATHING, ">=", 22, "/min", (10, 45)),)),
            Line(1, (Criterion("Glasgow Coma Scale", _MIND, "<", 15, "", (6, 15), _CLEAR_MIND),)),
            Line(1, (Criterion("Systolic pressure", _SYSTOLIC, "<=", 100, "mmHg", (70, 190)),)),
        ),
        2,
    ),
    KnownScore(
        "CURB-65",
        (
            Line(1, (Criterion("Confusion", r"confus|orient", opposite_names=_CLEAR_MIND),)),
            Line(1, (Criterion("Urea", r"^(blood |serum )?(urea|bun)\b", ">", 7, "mmol/L", (2, 12)),)),
            Line(1, (Criterion("Respiratory rate", _BREATHING, ">=", 30, "/min", (10, 45)),)),
            Line(
                1,
                (
                    Criterion("Systolic pressure", _SYSTOLIC, "<", 90, "mmHg", (70, 190)),
                    Criterion("Diastolic pressure", r"\bdbp\b|diastolic|dias? ?bp", "<=", 60, "mmHg", (40, 110)),
                ),
                "Low blood pressure",
            ),
            Line(1, (Criterion("Age", r"^age\b", ">=", 65, "years", (15, 100)),)),
        ),
        3,
    ),
    KnownScore(
        "Wells score for pulmonary embolism",
        (
            Line(3, (Criterion("Clinical signs of DVT", r"signs?.*dvt|dvt.*signs?|leg swelling"),)),
            Line(3, (Criterion("No other diagnosis is more likely", r"likel", opposite_names=_OTHER_DIAGNOSIS),)),
            Line(
                1.5, (Criterion("Heart rate", r"^hr\b|heart ?rate|^pulse\b(?! pressure)", ">", 100, "/min", (50, 160)),)
            ),
            Line(
                1.5,
                (
                    Criterion("Immobile for 3 days or more", r"immobil|^mobile$", opposite_names=r"\b(mobile|ambula)"),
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
    found = [each for each in predictors if re.search(criterion.usual_names, _words(each))]
    return found[0] if len(found) == 1 else None


def _words(predictor: Predictor) -> str:
    name = predictor.label
    return re.sub(r"(?<=[a-z]{2})(?=[A-Z])|[_.]", " ", name).casefold()


def likely_match(criterion: Criterion, predictor: Predictor) -> Match:
    """What the column's name and values suggest. It has no category and no cut-off where they leave that open."""
    if predictor.yes_no or (yes := yes_category(predictor)):
        return Match(predictor, None if predictor.yes_no else yes, negated=criterion.opposed_by(predictor))
    if predictor.categories is None:
        return Match(predictor, cut=criterion.cut_for(predictor), negated=False)
    alert = [each for each in predictor.categories if _ALERT.fullmatch(key_of(each))]
    if criterion.opposite_names == _CLEAR_MIND and len(alert) == 1:
        return Match(predictor, alert[0], negated=True)
    return Match(predictor, negated=False)


def meeting(criterion: Criterion, match: Match) -> Floats:
    """For each patient: 1 if the criterion is met, 0 if it is not, and NaN if that is not known."""
    part = _part(criterion, 1, match)
    points, unknown = part.score(lambda _: match.predictor)
    return np.where(unknown, np.nan, points)


def runs_backwards(met: Floats, endpoint: Endpoint) -> bool:
    """Whether the patients who meet a published risk factor clearly had fewer events than the others."""
    known = ~np.isnan(met) & (endpoint.weights > 0)
    met, events = met[known], endpoint.events[known]
    if not len(met) or np.ptp(met) == 0 or events.all() or not events.any():
        return False
    return bool(np.corrcoef(met, events)[0, 1] * math.sqrt(len(met)) < -2.5)


def yes_category(predictor: Predictor) -> str | None:
    """The category that means yes, in a column that holds only yes and no."""
    answers = {category: yes_or_no(key_of(category)) for category in predictor.categories or ()}
    return None if None in answers.values() else next((name for name, yes in answers.items() if yes), None)


def entered_fields(score: KnownScore, matches: Mapping[Criterion, Match]) -> dict[str, object]:
    """The card's fields for this score on these columns. The card names any criterion that has no column."""
    items: list[Item] = []
    for line in score.lines:
        parts = tuple(_part(each, line.points, matches[each]) for each in line.criteria if each in matches)
        _check_met([(each, matches[each]) for each in line.criteria if each in matches])
        items += [Item(column=line.name, either=parts, unknown=0)] if len(parts) > 1 else parts
    if not items:
        raise InputError(f"No item of {score.title} has a column yet. Choose the column that holds each one.")
    absent = [f"“{criterion.describe()}”" for criterion in score.criteria if criterion not in matches]
    cautions = (f"Not the full {score.title}: these data do not record {listing(absent)}.",) if absent else ()
    title = f"{score.title} (incomplete)" if absent else score.title
    rule = Rule("total", score.threshold) if possible_totals(items)[-1] >= score.threshold else Rule()
    return {"title": title, "items": tuple(items), "rule": rule, "cautions": cautions}


def _check_met(matches: Sequence[tuple[Criterion, Match]]) -> None:
    """An item that everybody meets, or nobody, is on the wrong column, scale or side."""
    shares = [float(np.nanmean(meeting(*each))) for each in matches]
    for (criterion, match), share in zip(matches, shares, strict=True):
        if share == 1 or not any(shares):
            raise InputError(
                f"{'Every' if share else 'No'} patient meets “{criterion.describe()}” in “{match.predictor.name}”. "
                "Check the column, its unit and what counts, or choose “Not recorded”."
            )


def _part(criterion: Criterion, points: float, match: Match) -> Item:
    """As such scores are usually added up, a value that is not known earns no points."""
    predictor, likely = match.predictor, likely_match(criterion, match.predictor)
    chosen = match.category is not None or match.cut is not None
    negated = bool(likely.negated and not chosen) if match.negated is None else match.negated
    if predictor.categories is not None:
        meets = match.category or likely.category
        if meets not in predictor.categories:
            raise InputError(f"Choose the value of “{predictor.name}” that counts for “{criterion.describe()}”.")
        item = item_for(predictor, [points * ((each == meets) != negated) for each in predictor.categories])
    elif predictor.yes_no:
        item = item_for(predictor, (points, 0) if negated else (0, points), [1])
    elif (cut := likely.cut if match.cut is None else match.cut) is None:
        held = f"is in {predictor.unit}" if predictor.unit else "holds numbers on another scale"
        raise InputError(f"“{predictor.name}” {held}. Type its cut-off for “{criterion.describe()}”.")
    else:
        item = item_for(predictor, (0, points) if (criterion.comparison[0] == ">") != negated else (points, 0), [cut])
        over = item.cuts if criterion.comparison in (">", "<=") else ()
        item = replace(item, over=over, unit=predictor.unit or criterion.unit * (cut == criterion.cut))
        check_limits(item, predictor)
    return replace(item, unknown=0)
