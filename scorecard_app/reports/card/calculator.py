"""One HTML file that scores a patient offline, on a phone or any browser."""

import math

from scorecard_app.cards.items import POINT_DECIMALS, Item
from scorecard_app.cards.patient import TYPED_NUMBER
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.reports.card.wording import PHRASES, card_wording, item_title, risk_sentence, unusual_sentence
from scorecard_app.reports.document.pages import fill


def card_calculator(card: Scorecard) -> bytes:
    """The page. The whole card is in its markup, so it can still be added up where scripts do not run."""
    rules = {
        "items": [[_part(part) for part in item.parts] for item in card.items],
        "rows": [{"low": row.low, "sentence": risk_sentence(row)} for row in (card.risks.rows if card.risks else ())],
        "threshold": card.threshold.total if card.threshold else None,
        "advice": [{"total": each.from_total, "text": each.advice} for each in card.groups],
        "decimals": POINT_DECIMALS,
        "typed": TYPED_NUMBER,
        "phrases": PHRASES,
    }
    wording = card_wording(card)
    return fill("calculator.html", card=card, wording=wording, phrases=PHRASES, title=item_title, rules=rules).encode()


def _part(part: Item) -> dict[str, object]:
    return {
        "column": part.column,
        "cuts": [{"at": cut, "over": cut in part.over} for cut in part.cuts],
        "points": [band.points for band in part.bands()],
        "unknown": part.unknown,
        "missing": part.missing_codes,
        "plausible": [limit if math.isfinite(limit) else None for limit in part.plausible],
        "unusual": unusual_sentence(part),
    }
