"""The Compare tab: every card of the study, and help with choosing one."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QVBoxLayout, QWidget

from scorecard_app.window.compare.cards_page import CardsPage
from scorecard_app.window.compare.items_page import ItemsPage
from scorecard_app.window.compare.rounding_page import RoundingPage
from scorecard_app.window.state.builder import Builder
from scorecard_app.window.widgets.basics import button, tooltip
from scorecard_app.window.widgets.pages import Pages


class CompareTab(QWidget):
    """Only the page in front is brought up to date."""

    entry_requested = Signal()

    def __init__(self, builder: Builder) -> None:
        super().__init__()
        self._session = builder.session
        self.cards, self.rounding, self.items = CardsPage(builder), RoundingPage(builder), ItemsPage(builder)
        self.try_all = button("Try all methods", builder.try_all)
        self.enter = button("Enter a score…", self.entry_requested.emit, "link")
        self.enter.setToolTip(tooltip("Enter a score such as qSOFA, to see it beside these cards"))
        pages = {"Cards": self.cards, "Discrete against continuous": self.rounding, "Items": self.items}
        self.pages = Pages(dict(pages), self.enter, self.try_all)
        self.pages.turned.connect(self.refresh)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.pages)

    def refresh(self) -> None:
        """Show the study as it now is."""
        for each in (self.try_all, self.enter):
            each.setEnabled(self._session.ready)
        for page in (self.cards, self.rounding, self.items):
            if page is self.pages.page:
                page.refresh()
