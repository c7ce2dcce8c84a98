"""One HTML file that scores a patient offline, on a phone or any browser."""

import math
from dataclasses import asdict
from functools import partial

from scorecard_app.cards.items import POINT_DECIMALS, Item
from scorecard_app.cards.limits import limits_of
from scorecard_app.cards.patient import TYPED_NUMBER
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.reports.card.patient_wording import (
    PATIENT_PHRASES,
    doubt_sentence,
    risk_range_phrase,
    risk_sentences,
    verdict,
)
from scorecard_app.reports.card.risk_wording import risk_title
from scorecard_app.reports.card.wording import (
    PHRASES,
    CardWording,
    as_answered,
    card_wording,
    item_title,
    steps_sentence,
)
from scorecard_app.reports.document.pages import fill
from scorecard_app.words import risk_percent

_PAGE_PIXELS = 940
"""The height within the margins of Letter paper, which is shorter than A4."""


def card_calculator(card: Scorecard) -> bytes:
    """The page. The whole card is in its markup, so it can still be added up where scripts do not run."""
    wording, card = card_wording(card), as_answered(card)
    rules = {
        "items": [{"name": item.name, "parts": [_part(part) for part in item.parts]} for item in card.items],
        "rows": [
            {"low": row.low, "risk": risk_percent(row.risk), "sentences": risk_sentences(card, index)}
            for index, row in enumerate(card.risks.rows if card.risks else ())
        ],
        "threshold": card.threshold.total if card.threshold else None,
        "groups": [
            {"from": each.from_total, "name": each.name, "verdict": verdict(card, each), "advice": each.advice}
            for each in card.groups
        ],
        "endpoint": risk_title(card.risks).removeprefix("Risk") if card.risks else "",
        "status": wording.status,
        "decimals": POINT_DECIMALS,
        "typed": TYPED_NUMBER,
        "phrases": PATIENT_PHRASES | {"risk_range": risk_range_phrase(card)},
    }
    content = {"card": card, "wording": wording, "phrases": PHRASES, "print_size": _print_size(card, wording)}
    return fill(
        "calculator.html", rules=rules, title=item_title, steps=partial(steps_sentence, card), **content
    ).encode()


def _part(part: Item) -> dict[str, object]:
    limits = limits_of(part)
    return {
        "column": part.column,
        "name": part.name,
        "title": item_title(part),
        "cuts": [{"at": cut, "over": cut in part.over} for cut in part.cuts],
        "bands": [*(band.wording for band in part.bands()), PHRASES["not_known"]],
        "points": [band.points for band in part.bands()],
        "unknown": part.unknown,
        "missing": part.missing_codes,
        "low": limits.low if math.isfinite(limits.low) else None,
        "high": limits.high if math.isfinite(limits.high) else None,
        "codes": limits.codes,
        "conversions": [asdict(each) for each in limits.conversions],
        "doubt": doubt_sentence(part),
    }


def _print_size(card: Scorecard, wording: CardWording) -> float:
    """The type size at which the page fits one sheet. A script cannot measure a printed page, so lines are counted."""

    def lines(across: int, *texts: str) -> int:
        return sum(math.ceil(len(text) / across) for text in texts)

    advice = max((each.advice for each in wording.groups), key=len, default="")
    names = ", ".join(part.name for part in card.parts)
    top: float = 12 + lines(100, *wording.cautions, wording.footer, *map("".join, wording.facts), advice, names, names)
    top += len(card.further_risks) + sum(bool(item.either) for item in card.items)
    for part in card.parts:
        longest = max(len(band.wording) * (len(part.bands()) + 1) for band in part.bands())
        top += 1 + max(1.5, lines(70, "x" * longest), lines(35, item_title(part)))
    rows = wording.risks.rows if wording.risks else ()
    left = 6 + len(rows) * (1.8 if card.risks and card.risks.endpoint else 1)
    groups = [text for each in wording.groups for text in (each.heading, each.advice, *each.figures)]
    right = 5 + len(wording.groups) + lines(45, *groups, *wording.notes, *wording.evidence)
    return round(min(12, _PAGE_PIXELS / (1.35 * (top + max(left, right)))), 1)
