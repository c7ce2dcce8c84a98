"""The page that compares the plane's three norms."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from scorecard_app.methods.registry import NORMS
from scorecard_app.reports.diagnostics.norms import norm_cards_table, norm_charts, norm_table
from scorecard_app.window.widgets.basics import Page, button, plain_label, row
from scorecard_app.window.widgets.chart_view import chart_grid
from scorecard_app.window.widgets.table_view import TableView
from scorecard_app.words import listing

if TYPE_CHECKING:
    from scorecard_app.evaluation.norms import NormComparison

_INVITATION = (
    "The norm is the way in which a patient’s distance from the plane is measured: L1 adds up the differences in all "
    "the items, L2 takes the straight line, and L∞ takes the largest difference alone. To compare them, the card is "
    "built under each norm on all the patients, and ten more times to test it on patients left out."
)


class NormsPage(Page):
    """Offers the comparison until there is one, and then offers each norm's card."""

    requested = Signal()
    card_chosen = Signal(object)

    def __init__(self, comparison: "NormComparison | None", parent: QWidget | None = None) -> None:
        super().__init__(parent)
        if comparison is None:
            self.buttons = [button("Compare norms", self.requested.emit, "primary")]
            self.add(plain_label(_INVITATION), row(*self.buttons, None))
            return
        self.buttons = [
            button(f"Use the {NORMS[each.settings.norm]} card", partial(self.card_chosen.emit, each.settings))
            for each in comparison.results
        ]
        for caution in dict.fromkeys(caution for each in comparison.results for caution in each.cautions):
            norms = listing(NORMS[each.settings.norm] for each in comparison.results if caution in each.cautions)
            self.add(plain_label(f"{norms}: {caution}", "warning"))
        self.add(
            chart_grid(norm_charts(comparison), height=210),
            row(*self.buttons, None),
            TableView(norm_table(comparison)),
            TableView(norm_cards_table(comparison)),
        )
