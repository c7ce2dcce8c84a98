"""Everything that a card says, as plain text. The page, the screen, the workbook and the calculator all show this."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from msgspec.structs import replace

from scorecard_app.cards.items import Band, Item
from scorecard_app.cards.scorecard import Evidence, Scorecard
from scorecard_app.methods.registry import METHODS, NORMS
from scorecard_app.reports.card.risk_wording import (
    GroupWording,
    group_notes,
    group_wordings,
    risk_table,
    risk_title,
    unmet_target,
)
from scorecard_app.reports.document.table import Table
from scorecard_app.words import count, listing, number, percent, sample_size

PHRASES = {
    "score": "Score each item",
    "tick": "Tick each that applies",
    "answer": "Answer each line. Every yes is one point.",
    "risk": "Read the risk",
    "action": "Action",
    "evidence": "How well it works",
    "not_known": "not known",
    "either": "score the highest of these, once",
    "gaps": "If a value that is not known could carry the total across the threshold, find it before you decide. "
    "If nothing is known, give no risk.",
    "no_risks": "This score has no risks yet: it has not been tested on patients with outcomes.",
    "device": "A research tool, not a certified medical device. It does not replace clinical judgement.",
}


@dataclass(frozen=True)
class CardWording:
    """A card's sentences, in the order in which they are read."""

    title: str
    facts: tuple[tuple[str, str], ...]
    """Who it is for and what it predicts, each with its label."""
    status: str
    tone: Literal["good", "open", "bad"]
    cautions: tuple[str, ...]
    risks: Table | None
    action: str
    groups: tuple[GroupWording, ...]
    notes: tuple[str, ...]
    """What else a user must know to score a patient and to find their group."""
    ticks: tuple[str, ...]
    """The lines of a checklist, each worth one point. Any other card has none."""
    evidence: tuple[str, ...]
    footer: str


def card_wording(card: Scorecard) -> CardWording:
    """What this card says."""
    facts = (
        ("For", card.population),
        ("Outcome", card.outcome_wording or card.outcome.describe()),
        ("Time span", card.time_span),
    )
    tests = [*filter(None, [_validation(card)]), *card.external]
    return CardWording(
        title=card.heading,
        facts=tuple((label, text) for label, text in facts if text),
        status=card_status(card),
        tone="bad"
        if not all(test.useful for test in tests) or not card.items
        else "good"
        if tests and not unmet_target(card) and not card.censored_left_out
        else "open",
        cautions=tuple(dict.fromkeys((*card.cautions, *(each for test in tests for each in test.cautions)))),
        risks=risk_table(card),
        action=_action(card),
        groups=group_wordings(card),
        notes=(*group_notes(card), *_scoring_notes(card)),
        ticks=_ticks(card),
        evidence=tuple(_evidence(card)),
        footer=" ".join(filter(None, [_provenance(card), PHRASES["device"]])),
    )


def card_status(card: Scorecard) -> str:
    """How far the card can be trusted, such as "Validated in this cohort · not externally validated"."""
    validation, external = _validation(card), card.external
    if card.origin.independent:
        # The score was made elsewhere, so every test of it is external.
        first, external = "Existing score, entered unchanged", (*filter(None, [validation]), *external)
    elif not card.origin.testable:
        first = "Edited after seeing the data" + ("" if external else ": not validated")
    elif validation is None:
        first = "No internal validation" if external else "Not validated"
    else:
        failed_here = f"{_chance([validation]).capitalize()}: do not use on patients"
        first = "Validated in this cohort" if validation.useful else failed_here
    if not external:
        return f"{first} · not externally validated"
    if failed := [test for test in external if not test.useful]:
        some = f"{len(failed)} of {len(external)} external tests"
        return f"{first} · {_chance(failed)} in {'external testing' if len(failed) == len(external) else some}"
    elsewhere = [test for test in external if not test.held_out]
    if any(_is_external(card, test) for test in elsewhere):
        return f"{first} · externally tested"
    tests = [f"tested on {test.source}" for test in external if test.held_out]
    tests += ["tested on another sheet, overlap with the training patients not checked"] * bool(elsewhere)
    return " · ".join((first, *tests))


def _is_external(card: Scorecard, test: Evidence) -> bool:
    return card.origin.independent or test.overlap is not None


def threshold_rates(card: Scorecard) -> tuple[Literal["Validated", "Training"], float, float] | None:
    """The one sensitivity and specificity that are shown for the action threshold, and where they come from."""
    if card.threshold is None:
        return None
    # Cards of release 0.1.0 hold the validated figures of the threshold's rule, which are not those of its total.
    test = _validation(card) if card.provenance.program else None
    if test and test.sensitivity is not None and test.specificity is not None:
        return "Validated", test.sensitivity, test.specificity
    return "Training", card.threshold.sensitivity, card.threshold.specificity


def item_title(item: Item) -> str:
    """The item's name, with its unit unless the name gives that already."""
    named = any(f"{start}{item.unit}{end}" in item.name for start, end in ("()", "[]"))
    return item.name if not item.unit or named or item.name.endswith(f" {item.unit}") else f"{item.name} ({item.unit})"


def as_answered(card: Scorecard) -> Scorecard:
    """The card as it is filled in for one patient. Each line of a checklist becomes a question of yes or no.

    A box without a tick would not tell "no" from "not asked", and a patient of whom nothing is known would get a risk.
    """
    if not card.is_checklist:
        return card
    lines = [
        Item(
            column=item.column,
            label="; or ".join(filter(None, map(_tick_line, item.parts))) or item.name,
            cuts=(1,),
            points=(0, 1),
            yes_no=True,
            unknown=max(part.unknown for part in item.parts),
        )
        for item in card.items
    ]
    return replace(card, items=tuple(lines))


def band_rows(part: Item, across: int) -> list[tuple[Band, ...]]:
    """The bands of a one-column item in rows of even length, with at most `across` in each."""
    bands = part.bands()
    # Fewer go side by side where a number or a word would otherwise be split over two lines.
    longest = max(len(word) for band in bands for word in (*band.wording.split(), f" {number(band.points)} "))
    across = min(across, max(2, 45 // longest))
    length = math.ceil(len(bands) / math.ceil(len(bands) / across))
    return [bands[start : start + length] for start in range(0, len(bands), length)]


def steps_sentence(card: Scorecard, part: Item) -> str:
    """Such as "1 point for each 10 years", where the method gave the item one weight for equal steps."""
    method = card.build_settings and METHODS.get(card.build_settings.method)
    widths, steps = ({round(high - low, 9) for low, high in pairwise(each)} for each in (part.cuts, part.points))
    if not method or method.banded or len(widths) != 1 or len(steps) != 1 or steps == {0}:
        return ""
    (width,), (step,) = widths, steps
    amount = f"{number(abs(step))} point{'s' * (abs(step) != 1)}"
    if part.unit:
        return f"{amount} for each {number(width)} {part.unit}{' lower' * (step < 0)}"
    return f"{amount} for each {'rise' if step > 0 else 'fall'} of {number(width)}"


def _ticks(card: Scorecard) -> tuple[str, ...]:
    ticks = as_answered(card).items if card.is_checklist else ()
    return tuple(each.name + f" (or {PHRASES['not_known']})" * bool(each.unknown) for each in ticks)


def _tick_line(part: Item) -> str:
    bands = [band.wording for band in part.bands() if band.points]
    return part.name if bands == ["Yes"] else f"{item_title(part)}: {', or '.join(bands)}" * bool(bands)


def _scoring_notes(card: Scorecard) -> list[str]:
    sources = {part.name: part.reading.source for part in card.parts}
    notes = [f"{name} is computed as {source.describe()}." for name, source in sources.items() if source]
    if fitted := [part.name for part in card.parts if part.unknown_fitted]:
        notes.append(
            f"For {listing(fitted)}, “not known” scores what the patients without a value showed. "
            "That holds only where values are missing for the same reasons."
        )
    if not card.is_checklist and any(part.counts_whole and not part.reading.levels for part in card.parts):
        notes.append("A value between two bands counts in the lower one.")
    return notes


def _validation(card: Scorecard) -> Evidence | None:
    """A card file that was changed by hand may still hold the validation of the card that it was."""
    return card.validation if card.origin.testable else None


def _action(card: Scorecard) -> str:
    if unmet := unmet_target(card):
        return f"{unmet} Choose another."
    if card.threshold is None:
        return "No action threshold is set."
    if card.is_checklist and (ticks := card.threshold.total) > 0:
        return f"Action threshold: {'all' if ticks == len(card.items) > 1 else 'any'} {number(ticks)} of these."
    return f"Action threshold: a total of {number(card.threshold.total)} or more."


def _evidence(card: Scorecard) -> list[str]:
    sentences, measure = [], "C-index" if card.risks and card.risks.endpoint else "AUC"
    if validation := _validation(card):
        sentences.append(_test(card, "Tested" if card.origin.independent else "Validated", validation))
    elif not card.origin.testable:
        sentences.append(
            f"No validated {measure}: edits made with the results in view cannot be checked on the same patients."
        )
    elif not card.external:
        sentences.append(f"No validated {measure}: this card has not been checked on patients that it has not seen.")
    for test in card.external:
        kind = "External" if _is_external(card, test) and not test.held_out else "Test"
        sentences.append(" ".join([_test(card, kind, test), *_remarks(card, test)]))
    if card.recalibrated_on:
        sentences.append(f"The risks were recalibrated on {card.recalibrated_on}, with the points unchanged.")
    if (rates := threshold_rates(card)) and rates[0] == "Training":
        figures = _rates(*rates[1:])
        sentences.append(f"In the patients behind the risk table, the threshold has {figures} (training figures).")
    return sentences


def _remarks(card: Scorecard, test: Evidence) -> list[str]:
    """A test's calibration, and what is known of its overlap with the training patients."""
    figures = {"observed/expected events": test.observed_expected, "calibration slope": test.slope}
    stated = [f"{name} {value:.2f}" for name, value in figures.items() if value is not None]
    remarks = [f"{'Before recalibration' if card.recalibrated_on else 'There'}, {', '.join(stated)}."] * bool(stated)
    if not _is_external(card, test):
        return [*remarks, "Overlap with the training patients was not checked."]
    return remarks + ([f"Left out: {count(test.overlap, 'training row')}."] if test.overlap else [])


def _test(card: Scorecard, kind: str, test: Evidence) -> str:
    main = risk_title(card.risks) if card.risks else "Main outcome"
    sentence = f"{kind} AUC {test.auc:.2f} (95% interval {test.lower:.2f} to {test.upper:.2f})"
    if test.c_index:
        value, lower, upper = test.c_index
        sentence = f"{kind} C-index {value:.2f} (95% interval {lower:.2f} to {upper:.2f}). {main}: AUC {test.auc:.2f}"
    if test.sensitivity is not None and test.specificity is not None:
        sentence += f", {_rates(test.sensitivity, test.specificity)}"
    sentence += f": {test.source}; {sample_size(test.patients, test.n_patients)}, {count(test.events, 'event')}."
    return sentence if test.useful else f"{sentence} This is {_chance([test])}."


def _chance(failed: list[Evidence]) -> str:
    """A test can fail although the printed interval just clears 0.5, because the verdict asks for more."""
    return (
        "not clearly better than chance"
        if all((test.c_index[1] if test.c_index else test.lower) > 0.5 for test in failed)
        else "no better than chance"
    )


def _rates(sensitivity: float, specificity: float) -> str:
    return f"sensitivity {percent(sensitivity)} and specificity {percent(specificity)}"


def _provenance(card: Scorecard) -> str:
    sentences = [f"{card.origin.capitalize()} {card.date}."] if card.date else []
    if (settings := card.build_settings) and (method := METHODS.get(settings.method)):
        norm = f", {NORMS.get(settings.norm, '')} norm" if "norm" in method.options else ""
        sentences.append(f"Method: {method.published}{norm}.")
        if method.banded:
            sentences += ["The search was cut short."] * bool(card.search and card.search.cut_short)
        elif card.search:
            sentences.append(f"{card.search.describe()}. {card.search.solved_by}".strip())
    return " ".join(sentences)
