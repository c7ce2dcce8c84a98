"""Where the Tab key and the mouse wheel go."""

from collections.abc import Iterator
from itertools import pairwise

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QAbstractSpinBox, QComboBox, QTabBar, QTabWidget, QWidget


def order_tab_stops(window: QWidget) -> None:
    """Let Tab finish one panel before the next. Qt alone puts whatever was made last, such as a card, at the end."""
    for first, second in pairwise(list(_tab_stops(window))):
        QWidget.setTabOrder(first, second)


def _tab_stops(parent: QWidget) -> Iterator[QWidget]:
    children = parent.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
    for child in sorted(children, key=lambda child: not isinstance(child, QTabBar)):
        if child.isVisible() and not child.isWindow():
            if isinstance(child, QTabWidget) and child.focusProxy() is not None:
                # As a stand-in for its bar, it would be a second stop, and one that leads back to the first.
                child.setFocusProxy(None)  # type: ignore[arg-type]
                child.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            if child.focusPolicy() & Qt.FocusPolicy.TabFocus and child.focusProxy() is None:
                yield child
            yield from _tab_stops(child)


class WheelGuard(QObject):
    """The wheel scrolls this content, and never changes a setting that happens to pass under the pointer."""

    def __init__(self, content: QWidget) -> None:
        super().__init__(content)
        content.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Wheel and watched is not self.parent():
            event.ignore()
            return True
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Show) and watched is self.parent():
            for box in (*watched.findChildren(QComboBox), *watched.findChildren(QAbstractSpinBox)):
                box.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
                box.installEventFilter(self)
        return False
