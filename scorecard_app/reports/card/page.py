"""The card on one sheet of paper: as a full page, or as a pocket card to cut out and fold."""

from functools import partial

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPagedPaintDevice, QPainter, QPen

from scorecard_app.cards.items import Band, Item
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.reports.card.wording import PHRASES, band_rows, card_wording, item_title, steps_sentence
from scorecard_app.reports.document.pages import fill
from scorecard_app.reports.document.pdf import page_font, paint_fitted, painting, write_pdf

_POCKET_SIDE = (340, 510)
"""Each side of the pocket card is 90 by 135 mm."""


def card_pdf(card: Scorecard, *, pocket: bool = False, paper: str = "A4") -> bytes:
    """The card as a PDF of one page."""
    return write_pdf(lambda device: paint_card(device, card, pocket=pocket), paper=paper, title=card.heading)


def card_html(card: Scorecard, side: str = "page") -> str:
    """The whole "page", or the pocket card's "front" or "back", for Qt's text engine. Every style is inline."""
    wording = card_wording(card)
    functions = {"rows": band_rows, "shares": _shares, "title": item_title, "steps": partial(steps_sentence, card)}
    return fill("card.html", card=card, wording=wording, phrases=PHRASES, side=side, **functions)


def paint_card(device: QPagedPaintDevice, card: Scorecard, *, pocket: bool = False) -> None:
    """Paint the card on a PDF or a printer."""
    with painting(device) as (painter, area):
        paint_within(painter, card, area, pocket=pocket)


def paint_within(painter: QPainter, card: Scorecard, area: QRectF, *, pocket: bool = False) -> None:
    """Paint the card within a page's margins, in CSS pixels."""
    if pocket:
        _paint_pocket(painter, card, area)
    else:
        paint_fitted(painter, card_html(card), area)


def _shares(part: Item, bands: tuple[Band, ...]) -> list[float]:
    """Each band's share of its row: even, unless some lists of categories are much longer than the others."""
    needs = [min(max(len(band.wording), 20), 60 if len(bands) < 4 else 30) if part.categories else 1 for band in bands]
    return [round(need / sum(needs), 4) for need in needs]


def _paint_pocket(painter: QPainter, card: Scorecard, area: QRectF) -> None:
    width, height = _POCKET_SIDE
    outline = QRectF(area.center().x() - width, area.top(), 2 * width, height)
    for index, side in enumerate(("front", "back")):
        panel = QRectF(outline.left() + index * width, outline.top(), width, height)
        paint_fitted(painter, card_html(card, side), panel.adjusted(12, 12, -12, -12))
    grey = QColor("#666666")
    painter.setPen(QPen(grey, 0.8, Qt.PenStyle.DashLine))
    painter.drawRect(outline)
    painter.setPen(QPen(grey, 0.8, Qt.PenStyle.DotLine))
    painter.drawLine(QLineF(outline.center().x(), outline.top(), outline.center().x(), outline.bottom()))
    painter.setFont(page_font(10))
    below = outline.translated(0, height + 8)
    painter.drawText(below, Qt.AlignmentFlag.AlignHCenter, "Cut along the dashes and fold along the dots.")
