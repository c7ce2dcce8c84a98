"""The card in a notebook."""

from functools import partial

from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.reports.card.wording import PHRASES, card_wording, item_title, steps_sentence
from scorecard_app.reports.document.pages import fill


def notebook_html(card: Scorecard) -> str:
    """Plain tables, which take the notebook's own style. Unlike the printed page, they need no Qt."""
    functions = {"title": item_title, "steps": partial(steps_sentence, card)}
    return fill("notebook.html", card=card, wording=card_wording(card), phrases=PHRASES, **functions)
