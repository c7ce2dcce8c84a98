"""Several pages inside one tab."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QStackedWidget, QVBoxLayout, QWidget

from scorecard_app.window.widgets.basics import button, named, row


class Pages(QWidget):
    """A row of buttons, each of which turns to its page. `head` takes whatever stands between them and the page."""

    turned = Signal()

    def __init__(self, pages: dict[str, QWidget], *corner: QWidget) -> None:
        super().__init__()
        self._pages, self._names = pages, list(pages)
        self._stack, self._buttons = QStackedWidget(), QButtonGroup(self)
        for index, (name, page) in enumerate(pages.items()):
            self._stack.addWidget(named(page, name))
            choice = button(name, lambda name=name: self.turn_to(name), "page")  # type: ignore[misc]
            choice.setCheckable(True)
            choice.setMinimumWidth(48)
            choice.setChecked(not index)
            self._buttons.addButton(choice, index)
        self.head = QVBoxLayout()
        self.head.setContentsMargins(16, 8, 16, 0)
        self.head.setSpacing(6)
        self.head.addLayout(row(*self._buttons.buttons(), None, *corner, spacing=2))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(self.head)
        layout.addWidget(self._stack, 1)

    @property
    def name(self) -> str:
        """That of the page in front."""
        return self._names[self._stack.currentIndex()]

    @property
    def page(self) -> QWidget:
        """The page in front."""
        return self._pages[self.name]

    def turn_to(self, name: str) -> None:
        """Bring a page to the front."""
        self._buttons.button(self._names.index(name)).setChecked(True)
        self._stack.setCurrentIndex(self._names.index(name))
        self.turned.emit()
