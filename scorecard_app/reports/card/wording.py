"""Everything that a card says, as plain text. The page, the screen, the workbook and the calculator all show this."""

import math
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from scorecard_app.cards.items import Band, Item, possible_totals
from scorecard_app.cards.patient import Assessment
from scorecard_app.cards.risks import RiskRow
from scorecard_app.cards.scorecard import Evidence, Scorecard
from scorecard_app.methods.registry import METHODS, NORMS
from scorecard_app.reports.document.table import Table
from scorecard_app.words import count, number, percent, risk_percent

PHRASES = {
    "score": "Score each item",
    "risk": "Read the risk",
    "action": "Action",
    "evidence": "How well it works",
    "not_known": "not known",
    "either": "score the highest of these, once",
    "gaps": "If a value that is not known could carry the total across the threshold, find it before you decide. "
    "If nothing is known, give no risk.",
    "nothing": "Nothing is known yet, so no risk is given.",
    "no_risks": "This score has no risks yet: it has not been tested on patients with outcomes.",
    "range": "With the missing values, the total could be from",
    "unreadable": "This is not a plain number, so it scores as not known. Type it like 1200 or 37.5.",
    "act": "At or above the action threshold.",
    "wait": "Below the action threshold.",
    "withheld": "No advice: the missing values could change it. Find them first.",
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
    advice: tuple[tuple[str, str], ...]
    """Ranges of totals, each with the user's advice."""
    evidence: tuple[str, ...]
    footer: str


def card_wording(card: Scorecard) -> CardWording:
    """What this card says."""
    facts = (("For", card.population), ("Outcome", card.outcome.describe()), ("Time span", card.time_span))
    tests = [*filter(None, [_validation(card)]), *card.external]
    return CardWording(
        title=card.heading,
        facts=tuple((label, text) for label, text in facts if text),
        status=card_status(card),
        tone="bad" if not all(test.useful for test in tests) or not card.items else "good" if tests else "open",
        cautions=tuple(dict.fromkeys((*card.cautions, *(each for test in tests for each in test.cautions)))),
        risks=_risk_table(card),
        action=_action(card),
        advice=_advice(card),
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
    return f"{first} · externally tested"


def item_title(item: Item) -> str:
    """The item's name, with its unit unless the name gives that already."""
    named = any(f"{start}{item.unit}{end}" in item.name for start, end in ("()", "[]"))
    return item.name if not item.unit or named or item.name.endswith(f" {item.unit}") else f"{item.name} ({item.unit})"


def band_rows(part: Item, across: int) -> list[tuple[Band, ...]]:
    """The bands of a one-column item in rows of even length, with at most `across` in each."""
    bands = part.bands()
    # Fewer go side by side where a number or a word would otherwise be split over two lines.
    longest = max(len(word) for band in bands for word in (*band.wording.split(), f" {number(band.points)} "))
    across = min(across, max(2, 45 // longest))
    length = math.ceil(len(bands) / math.ceil(len(bands) / across))
    return [bands[start : start + length] for start in range(0, len(bands), length)]


def unusual_sentence(part: Item) -> str:
    """The warning for a value outside `part.plausible`."""
    low, high = part.usual or (0, 0)
    return f"Check the value and its unit: the card was made on values from about {number(low)} to {number(high)}."


def risk_sentence(row: RiskRow) -> str:
    """Such as "Risk 24% (95% interval 19 to 30%)"."""
    return f"Risk {risk_percent(row.risk)} (95% interval {row.interval})"


def patient_sentences(card: Scorecard, patient: Assessment) -> tuple[str, ...]:
    """What follows a patient's total and risk: the range that gaps leave open, the action and the advice."""
    if patient.nothing_known:
        return (PHRASES["nothing"],)
    sentences = []
    if patient.lowest < patient.highest:
        sentences.append(f"{PHRASES['range']} {number(patient.lowest)} to {number(patient.highest)}.")
    if patient.act is not None:
        sentences.append(PHRASES["act" if patient.act else "wait"])
    sentences.append(PHRASES["withheld"] if patient.withheld else patient.advice)
    return tuple(filter(None, sentences))


def _validation(card: Scorecard) -> Evidence | None:
    """A card file that was changed by hand may still hold the validation of the card that it was."""
    return card.validation if card.origin.testable else None


def _risk_table(card: Scorecard) -> Table | None:
    if card.risks is None:
        return None
    rows = card.risks.rows
    acting = [index for index, row in enumerate(rows) if card.threshold and row.high >= card.threshold.total]
    observed = card.risks.events / max(card.risks.patients, 1)
    note = f"The risks assume an event rate of {percent(card.risks.prevalence, 1)}"
    if abs(card.risks.prevalence - observed) > 1e-9:
        note += f", as stated for the population ({percent(observed, 1)} in this sample)"
    return Table(
        title=PHRASES["risk"],
        header=("Total", "Risk", "95% interval", "Events / patients"),
        rows=tuple(
            (row.totals, risk_percent(row.risk), row.interval, f"{row.events:,} / {row.patients:,}") for row in rows
        ),
        note=f"{note}. They rest on {count(card.risks.patients, 'patient')} with {count(card.risks.events, 'event')}.",
        marked=acting[0] if acting else None,
    )


def _action(card: Scorecard) -> str:
    if card.threshold is None:
        return "No action threshold is set."
    return f"Action threshold: a total of {number(card.threshold.total)} or more."


def _advice(card: Scorecard) -> tuple[tuple[str, str], ...]:
    totals = possible_totals(card.items)
    steps = [next(same) for _, same in groupby(card.groups, lambda each: each.advice)]
    ranges = []
    for step, end in zip(steps, [*(each.from_total for each in steps[1:]), math.inf], strict=False):
        within = totals[(totals >= step.from_total) & (totals < end)]
        if len(within) and step.advice:
            low, high = number(within[0]), number(within[-1])
            ranges.append((low if low == high else f"{low} to {high}", step.advice))
    return tuple(ranges)


def _evidence(card: Scorecard) -> list[str]:
    sentences = []
    if validation := _validation(card):
        sentences.append(_test("Tested" if card.origin.independent else "Validated", validation))
    elif not card.origin.testable:
        sentences.append(
            "No validated AUC: edits made with the results in view cannot be checked on the same patients."
        )
    elif not card.external:
        sentences.append("No validated AUC: this card has not been checked on patients that it has not seen.")
    sentences += [_test("External", test) for test in card.external]
    if card.recalibrated_on:
        sentences.append(f"The risks were recalibrated on {card.recalibrated_on}, with the points unchanged.")
    if card.threshold:
        figures = _rates(card.threshold.sensitivity, card.threshold.specificity)
        sentences.append(f"In the patients behind the risk table, the threshold has {figures} (training figures).")
    return sentences


def _test(kind: str, test: Evidence) -> str:
    sentence = f"{kind} AUC {test.auc:.2f} (95% interval {test.lower:.2f} to {test.upper:.2f})"
    if test.sensitivity is not None and test.specificity is not None:
        sentence += f", {_rates(test.sensitivity, test.specificity)}"
    sentence += f": {test.source}; {count(test.patients, 'patient')}, {count(test.events, 'event')}."
    return sentence if test.useful else f"{sentence} This is {_chance([test])}."


def _chance(failed: list[Evidence]) -> str:
    """A test can fail although the printed interval just clears 0.5, because the verdict asks for more."""
    return "not clearly better than chance" if all(test.lower > 0.5 for test in failed) else "no better than chance"


def _rates(sensitivity: float, specificity: float) -> str:
    return f"sensitivity {percent(sensitivity)} and specificity {percent(specificity)}"


def _provenance(card: Scorecard) -> str:
    sentences = [f"{card.origin.capitalize()} {card.date}."] if card.date else []
    if (settings := card.build_settings) and (method := METHODS.get(settings.method)):
        norm = f", {NORMS.get(settings.norm, '')} norm" if "norm" in method.options else ""
        sentences.append(f"Method: {method.published}{norm}.")
        if card.search:
            sentences.append(f"{card.search.describe()}.")
    return " ".join(sentences)
