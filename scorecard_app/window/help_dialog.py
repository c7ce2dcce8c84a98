"""The guide and the About box. Both work offline."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QHBoxLayout, QListWidget, QTextBrowser, QWidget

from scorecard_app import __version__
from scorecard_app.bundled import resource
from scorecard_app.window.widgets.basics import Dialog, message_box, named


class GuideDialog(Dialog):
    """The guide's chapters on the left, and the chosen one on the right."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__("Guide", QSize(900, 620), parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._chapters = f"\n{resource('guide.md').read_text(encoding='utf-8')}".split("\n## ")[1:]
        self.contents = named(QListWidget(), "Chapters")
        self.contents.setSpacing(3)
        self.contents.addItems([chapter.partition("\n")[0] for chapter in self._chapters])
        self.text = named(QTextBrowser(openLinks=False), "Guide")
        self.text.document().setDocumentMargin(16)
        self.contents.currentRowChanged.connect(self._turn_to)
        self.contents.setCurrentRow(0)
        layout = QHBoxLayout(self)
        layout.addWidget(self.contents, 1)
        layout.addWidget(self.text, 3)

    def _turn_to(self, index: int) -> None:
        self.text.setMarkdown(f"## {self._chapters[index]}")
        self.text.moveCursor(QTextCursor.MoveOperation.Start)


def show_guide(parent: QWidget) -> None:
    """Open the guide beside the window, or bring it to the front."""
    dialog = parent.findChild(GuideDialog) or GuideDialog(parent)
    dialog.show()
    dialog.activateWindow()


def show_about(parent: QWidget) -> None:
    """Say what this is."""
    text = (
        f"Scorecard {__version__}\n\n"
        "Builds and validates clinical scoring systems. It is a research tool, not a certified "
        "medical device, and it never uses the network.\n\n"
        "Free software under the MIT licence. It uses Qt through PySide6 (LGPL 3), CBC (EPL) and other "
        "libraries, whose notices come with the program."
    )
    message_box(parent, "About Scorecard", text).open()
