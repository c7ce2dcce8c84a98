"""The card for a terminal."""

import re
import textwrap

from scorecard_app.cards.items import Item
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.reports.card.wording import PHRASES, card_wording, item_title, steps_sentence
from scorecard_app.reports.document.table import Table
from scorecard_app.words import number

_WIDTH = 100


def card_text(card: Scorecard) -> str:
    """The card as lines of plain text."""
    wording = card_wording(card)
    lines = [wording.title, "=" * min(len(wording.title), _WIDTH)]
    lines += [f"{label}: {text}" for label, text in wording.facts]
    lines += wrapped(wording.status, *(f"Caution: {caution}" for caution in wording.cautions))
    lines += ["", f"{PHRASES['tick']}, for 1 point each", *(f"  [ ] {line}" for line in wording.ticks)] * bool(
        wording.ticks
    )
    for item in () if wording.ticks else card.items:
        lines += ["", f"{item_title(item)}: {PHRASES['either']}" if item.either else item_title(item)]
        for part in item.either:
            lines += [f"  {item_title(part)}", *(f"  {line}" for line in _bands(part))]
        if not item.either:
            lines += [*_bands(item), *(f"  ({each})" for each in [steps_sentence(card, item)] if each)]
    lines += ["", table_text(wording.risks) if wording.risks else PHRASES["no_risks"], "", wording.action]
    for group in wording.groups:
        details = wrapped(group.advice, *group.figures)
        named = [f"  {group.heading}", *(f"    {line}" for line in details)]
        lines += named if group.name else [f"  {group.totals}: {group.advice}"]
    lines += wrapped(*wording.notes)
    lines += ["", *wrapped(*wording.evidence, wording.footer)]
    return printable("\n".join(lines))


def printable(text: str) -> str:
    """Without the control characters that a user's names could hold, which a terminal would obey."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)


def table_text(table: Table) -> str:
    """Any table in aligned columns, without its title, and with its note below."""
    rows = (table.header, *table.rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(
            cell.ljust(widths[index]) if index < table.labels else cell.rjust(widths[index])
            for index, cell in enumerate(row)
        )
        for row in rows
    ]
    if table.marked is not None:
        lines[table.marked + 1] += "  <"
    return "\n".join([*(f"  {line}".rstrip() for line in lines), *wrapped(table.note)])


def _bands(part: Item) -> list[str]:
    bands = [*((band.wording, band.points) for band in part.bands()), (PHRASES["not_known"], part.unknown)]
    return [f"  {wording:<30} {number(points):>5}" for wording, points in bands]


def wrapped(*sentences: str) -> list[str]:
    """The sentences in lines that fit a terminal."""
    return [line for sentence in sentences for line in textwrap.wrap(sentence, _WIDTH, break_on_hyphens=False)]
