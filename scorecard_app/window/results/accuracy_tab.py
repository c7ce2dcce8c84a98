"""The Accuracy tab: one verdict and a picture first, and the evidence on pages that are filled when they are opened."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QComboBox, QVBoxLayout, QWidget

from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.evaluation.results import Validation
from scorecard_app.reports.accuracy import sentences
from scorecard_app.reports.document.table import Table
from scorecard_app.window.data.dialog import choice_box, fill_choices
from scorecard_app.window.results.accuracy_pages import CONTENT, Block, Charts, Link, Sentence
from scorecard_app.window.results.validation_threshold import ThresholdPage
from scorecard_app.window.widgets.basics import Page, button, named, plain_label, row
from scorecard_app.window.widgets.chart_view import chart_grid
from scorecard_app.window.widgets.pages import Pages
from scorecard_app.window.widgets.table_view import TableView

PAGES = tuple(CONTENT)
_BY_ENDPOINT = ("Figures", "Tables")
"""The pages that can show any horizon or split. The others go by the main one."""


class AccuracyTab(QWidget):
    """Shows a validation. It changes nothing itself: the window acts on its signals, and shows the result again."""

    rule_chosen = Signal(object)
    """A `Rule` for the action threshold."""
    prevalence_chosen = Signal(object)
    """The true event rate of a case-control sample, or None for the sample's own."""
    action_wanted = Signal(str)
    """The name of one of the window's actions."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._card: Scorecard | None = None
        self._validations: tuple[Validation, ...] = ()
        self._filled: set[str] = set()
        self._hide = False
        self.message = plain_label(role="muted")
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.message.setMargin(40)
        self.sources = named(QComboBox(), "Patients that the figures come from")
        self.sources.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.sources.activated.connect(self._refresh)
        self.endpoints = choice_box("Time span or split that the figures are for", {})
        self.endpoints.activated.connect(self._refresh)
        self.threshold = ThresholdPage()
        self.threshold.rule_chosen.connect(self.rule_chosen)
        self.threshold.prevalence_chosen.connect(self.prevalence_chosen)
        self.options = button("Options…", partial(self.action_wanted.emit, "plan"), "link")
        self.options.setAccessibleName("Validation options")
        self.pages = Pages({name: self.threshold if name == "Threshold" else Page() for name in PAGES}, self.options)
        self.pages.head.addLayout(row(self.sources, self.endpoints))
        self.pages.turned.connect(self._fill)
        self._later = QTimer(self, singleShot=True, interval=0)
        self._later.timeout.connect(self._add_waiting)
        self._waiting: list[tuple[Page, Block]] = []
        self._lay_out()
        self.show_message("Build a card to see how accurate it is.")

    def _lay_out(self) -> None:
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.message)
        layout.addWidget(self.pages)

    def show_message(self, text: str) -> None:
        """Replace the results with a sentence, such as why there are none."""
        self._card, self._validations = None, ()
        self.message.setText(text)
        self.message.show()
        self.pages.hide()

    def show_validation(self, card: Scorecard, validation: Validation, externals: Sequence[Validation] = ()) -> None:
        """Show the card's validation. External tests are chosen from a list, and a new one comes to the front."""
        before, shown = len(self._validations), self.sources.currentIndex()
        self._card, self._validations = card, (validation, *filter(None, [validation.held_out]), *externals)
        added = len(self._validations) - before
        self.sources.clear()
        self.sources.addItems([sentences.headline(each) for each in self._validations])
        self.sources.setCurrentIndex(0 if not before or added < 0 else before + added - 1 if added else shown)
        self.sources.setVisible(len(self._validations) > 1)
        labels = {f"Figures for: {each.endpoint}": each.endpoint for each in (validation, *validation.further)}
        chosen = self.endpoints.currentData()
        fill_choices(self.endpoints, labels, chosen if chosen in labels.values() else validation.endpoint)
        self.message.hide()
        self.pages.show()
        self._refresh()

    def hide_small_counts(self, hide: bool) -> None:
        """As in the report, since these tables and figures are copied into papers too."""
        self._hide = hide
        self._refresh()

    def show_page(self, name: str) -> None:
        """Turn to one of `PAGES`."""
        self.pages.turn_to(name)

    def _fill(self) -> None:
        name, page = self.pages.name, self.pages.page
        several = self._card is not None and bool(self._validations[self.sources.currentIndex()].further)
        self.endpoints.setVisible(several and name in _BY_ENDPOINT)
        if self._card is None or name in self._filled:
            return
        self._filled.add(name)
        card, validation = self._card, self._validations[self.sources.currentIndex()]
        if name in _BY_ENDPOINT:
            chosen = (each for each in validation.further if each.endpoint == self.endpoints.currentData())
            validation = next(chosen, validation)
        if isinstance(page, ThresholdPage):
            page.show_validation(
                card, validation, changeable=self.sources.currentIndex() == 0, suppress_small=self._hide
            )
        elif isinstance(page, Page) and (content := CONTENT[name]):
            page.clear()
            self._waiting[:0] = [(page, block) for block in content(card, validation, self._hide) if block is not None]
            self._add_waiting()

    def _refresh(self) -> None:
        self._filled.clear()
        self._waiting.clear()
        self._fill()

    def _add_waiting(self) -> None:
        """Add blocks up to the next table, and the others later, so that the window never waits for them all."""
        while self._waiting:
            page, block = self._waiting.pop(0)
            if isinstance(block, Table):
                page.add(TableView(block))
                self._later.start()
                return
            if isinstance(block, Charts) and (charts := tuple(filter(None, block.charts))):
                page.add(chart_grid(charts, columns=min(2, len(block.charts)), height=block.height))
            elif isinstance(block, Link):
                page.add(row(button(block.text, partial(self.action_wanted.emit, block.action)), None))
            elif isinstance(block, Sentence) and block.text:
                page.add(plain_label(*block))
