"""Changing a card by hand, and what that does to its risks and to the trust that it has earned."""

import datetime
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from msgspec.structs import replace

from scorecard_app import __version__
from scorecard_app.cards.build import NO_ITEMS, with_risks
from scorecard_app.cards.groups import GroupRule, check_starts, starts_of, with_words_of
from scorecard_app.cards.items import Item, item_for, possible_totals
from scorecard_app.cards.origin import Origin
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.cards.settings import MAX_ITEMS
from scorecard_app.errors import InputError
from scorecard_app.sheets.cohort import Cohort, Predictor
from scorecard_app.words import number
from solvers.arrays import Floats
from solvers.bands.rounding import roundest

if TYPE_CHECKING:
    import pandas as pd

_BEFORE = "Before editing: "
WORDING = ("title", "population", "outcome_wording", "time_span")


class Editing:
    """The drafts of one card, with undo and redo. `card` is the current draft, with the risks and status it earns.

    Give no card to enter an existing score. It stays "entered" until it is changed after `show_figures`.
    """

    def __init__(self, card: Scorecard | None, table: "pd.DataFrame | None", cohort: Cohort | None) -> None:
        if card is None:
            if cohort is None:
                raise InputError("Open a sheet and choose the outcome before entering an existing score.")
            card = Scorecard(outcome=cohort.outcome, items=(), origin=Origin.ENTERED)
        self.table, self.cohort = table, cohort
        self._seen = None if card.origin.independent and card.risks is None else card
        self._drafts, self._at = [card], 0
        self.card = card
        if cohort is not None and not self._has_columns(card):
            self.cohort = None

    @property
    def figures_seen(self) -> bool:
        """Whether the user has had the chance to see how the card does in these patients."""
        return self._seen is not None

    @property
    def can_undo(self) -> bool:
        return self._at > 0

    @property
    def can_redo(self) -> bool:
        return self._at < len(self._drafts) - 1

    def change(self, **fields: Any) -> None:
        """Give some fields, or the action threshold's `rule`, new values as one step. A refusal leaves no trace."""
        rule = fields.pop("rule", None)
        draft = replace(self._drafts[self._at], **fields)
        draft = draft if rule is None else draft.acting_at(rule)
        if draft != self._drafts[self._at]:
            _check(draft, self._drafts[self._at], self.cohort)
            self.card = self._finished(draft)
            self._drafts[self._at + 1 :] = [draft]
            self._at += 1

    def undo(self) -> None:
        """Go back one step."""
        self._go(self._at - self.can_undo)

    def redo(self) -> None:
        """Go forward one step."""
        self._go(self._at + self.can_redo)

    def show_figures(self) -> None:
        """Fit an entered score's risks. From here on, a change to its points makes it an edited card."""
        if not self.card.items and not self.card.origin.repeatable:
            raise InputError("A card needs at least one item. Add one.")
        if self._seen is None and self.cohort is not None:
            self.card = self._seen = self._fitted(self.card, parameters=0)

    def following(self, old: Item, new: Item) -> Item:
        """The changed part. If "not known" scored as the typical patient, and the user left it alone, it still does."""
        predictor = (
            next((each for each in self.cohort.predictors if each.name == new.column), None) if self.cohort else None
        )
        if predictor is None or self.card.origin.independent or new == old or new.unknown_fitted:
            return new
        follows = new.unknown == old.unknown == typical_points(old, predictor)
        return replace(new, unknown=typical_points(new, predictor)) if follows else new

    def totals(self, card: Scorecard) -> Floats:
        """The totals of the cohort's patients."""
        assert self.cohort is not None
        # The cohort may lack one of the card's columns, or hide a rare category that the card names.
        held = {each.name: set(each.categories or ()) for each in self.cohort.predictors}
        complete = all(part.column in held and held[part.column].issuperset(part.categories) for part in card.parts)
        if self.table is None or complete:
            return card.total(self.cohort)
        return card.total(self.table)[self.cohort.rows]

    def _has_columns(self, card: Scorecard) -> bool:
        assert self.cohort is not None
        names = [each.name for each in self.cohort.predictors] if self.table is None else self.table.columns
        return set(card.columns) <= set(map(str, names))

    def _go(self, index: int) -> None:
        self.card, self._at = self._finished(self._drafts[index]), index

    def _finished(self, draft: Scorecard) -> Scorecard:
        seen = self._seen
        if seen is None:
            return draft.regrouped()
        for same in (seen, self.card):
            if scoring_of(draft) == scoring_of(same):
                card = replace(same, **{field: getattr(draft, field) for field in ("items", *WORDING)})
                return card if draft.grouping == card.grouping else _regrouped(card, draft.grouping)
        # Editing must not wash away a warning such as "no better than chance".
        tests = [*filter(None, [seen.validation]), *seen.external]
        earlier = [_BEFORE + caution for test in tests for caution in test.cautions]
        cautions = tuple(dict.fromkeys(each for each in (*draft.cautions, *earlier) if each != NO_ITEMS))
        edited = replace(
            draft,
            origin=Origin.EDITED,
            search=None,
            validation=None,
            external=(),
            cautions=cautions,
            recalibrated_on="",
            first_risks=None,
        )
        return self._fitted(edited, parameters=sum(len(part.bands()) - 1 for part in draft.parts))

    def _fitted(self, card: Scorecard, parameters: float) -> Scorecard:
        assert self.cohort is not None
        cautions = tuple(dict.fromkeys((*card.cautions, *self.cohort.cautions)))
        card = replace(card, outcome=self.cohort.outcome, date=datetime.date.today().isoformat(), cautions=cautions)
        card = replace(card, provenance=replace(card.provenance, program=__version__))
        prevalence = card.settings.prevalence if card.settings else None
        return with_risks(
            card,
            self.totals(card),
            self.cohort.target,
            parameters=parameters,
            prevalence=prevalence,
            n_patients=self.cohort.n_patients,
        )


def with_wording(card: Scorecard, earlier: Scorecard) -> Scorecard:
    """A rebuilt card with what the user wrote on an earlier one. Advice stays with its group, not with a total."""
    parts = {part.column: part for part in earlier.parts}

    def worded(item: Item) -> Item:
        if item.either or (old := parts.get(item.column)) is None:
            return item
        # Only a band that means just the same keeps its words.
        words = dict(zip(old.band_names(own=False), old.wording, strict=False))
        wording = tuple(words.get(name, "") for name in item.band_names(own=False))
        return replace(item, label=old.label, unit=item.unit or old.unit, wording=wording if any(wording) else ())

    written = {name: getattr(earlier, name) or getattr(card, name) for name in WORDING}
    card = replace(card, items=tuple(map(worded, card.items)), **written)
    return card.regrouped(with_words_of(earlier.grouping, card.grouping))


def _regrouped(card: Scorecard, rules: tuple[GroupRule, ...]) -> Scorecard:
    """Other groups on the same risk table. The settings follow, so that validation repeats their rules."""
    earlier = [each.start for each in card.grouping]
    for start in (each.start for each in rules if each.start and each.start not in earlier):
        for row in card.risks.rows if card.risks and start.kind == "total" else ():
            if row.low < start.value <= row.high:
                raise InputError(
                    f"The totals {row.totals} share one risk, so a group cannot start at {number(start.value)}. "
                    f"Start it at {number(row.low)}, or above {number(row.high)}."
                )
    if card.settings and starts_of(rules) != starts_of(card.grouping):
        card = replace(card, settings=card.settings.grouped_by(rules))
    return card.regrouped(rules)


def first_item(predictor: Predictor) -> Item:
    """A starting point for a new item: no points for any category, or one for high values."""
    if predictor.categories is not None:
        # Unlike a fitted item, this one keeps the categories that no patient has.
        item = item_for(predictor, [0] * len(predictor.categories))
        return replace(item, categories=dict.fromkeys(predictor.categories, 0))
    known = predictor.values[~np.isnan(predictor.values)]
    # Above the median, so that a typical patient starts with no points, like one whose value is not known.
    low, high = np.quantile(known, [0.5, 0.8], method="lower").tolist() if len(known) else (0.0, 0.0)
    cut = 1.0 if predictor.yes_no else roundest(low, high) if low < high else low
    over = not predictor.yes_no and cut <= low
    item = item_for(predictor, (0, 1), [cut])
    return replace(item, unknown=0, over=item.cuts if over else ())


def typical_points(part: Item, predictor: Predictor) -> float:
    """The points of the median's band or of the commonest category, which a value that is not known gets."""
    places = part.positions(predictor)
    counts = np.bincount(places[places >= 0], minlength=len(part.band_points))
    if part.categories:
        return max(zip(counts.tolist(), part.band_points, strict=True))[1]
    return part.band_points[int(np.searchsorted(np.cumsum(counts), (counts.sum() + 1) // 2))]


def scoring_of(card: Scorecard) -> object:
    """All that validation vouches for. Names, units and the order of items are not, nor rules that it can repeat."""

    def points(part: Item) -> bytes:
        rules = (part.cuts, part.points, part.over, list(part.categories.values()), [part.unknown])
        return msgspec.json.encode([part.column, list(part.categories), [[*map(float, each)] for each in rules]])

    return sorted(sorted(map(points, item.parts)) for item in card.items), None if card.build_settings else card.rule


def _check(draft: Scorecard, earlier: Scorecard, cohort: Cohort | None) -> None:
    if draft.grouping != earlier.grouping:
        check_starts([each.start for each in draft.grouping if each.start])
    if len(draft.items) > MAX_ITEMS:
        raise InputError(f"A card has room for {MAX_ITEMS} items.")
    rule = draft.rule
    if rule != earlier.rule and rule.kind == "total" and rule.value > possible_totals(draft.items)[-1]:
        raise InputError(f"No patient could reach a total of {number(rule.value)}. Choose a lower threshold.")
    if scoring_of(draft) == scoring_of(earlier):
        return
    if cohort is None:
        raise InputError("Without the patients, risks cannot be worked out again. Open the sheet to change points.")
    for part in draft.parts:
        for predictor in cohort.predictors:
            if predictor.name == part.column and part not in earlier.parts:
                check_limits(part, predictor)


def check_limits(part: Item, predictor: Predictor) -> None:
    """Refuse a cut-off that results such as <5 or >200 could lie on either side of."""
    low, high = predictor.limits
    for cut in part.cuts:
        if not (low <= cut < high if cut in part.over else low < cut <= high):
            limit = f"<{number(low)}" if cut <= low else f">{number(high)}"
            raise InputError(
                f"“{part.column}” has results typed as {limit}, which a cut-off at {number(cut)} cannot place. "
                "Move the cut-off inside the laboratory's limits."
            )
