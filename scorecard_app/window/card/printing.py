"""Printing the card, with a preview."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import QLocale, QRectF, QSize, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import QCheckBox, QSizePolicy, QVBoxLayout, QWidget

from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.files import refuse_overwrite, save_file
from scorecard_app.reports.card.page import card_pdf, paint_card, paint_within
from scorecard_app.reports.card.wording import card_status
from scorecard_app.reports.document.pdf import MARGIN, page_size
from scorecard_app.window.widgets.basics import (
    Dialog,
    Page,
    ask_save_path,
    button,
    named,
    open_dialog,
    plain_label,
    row,
)

_DIALOG_OFFERS_PDF = sys.platform not in ("win32", "darwin")
"""On Windows and macOS, Qt's print dialog does not open at all without a printer."""
_LETTER_COUNTRIES = {"US", "CA", "MX", "CL", "CO", "VE", "PH", "PR", "CR", "GT", "PA", "SV", "NI", "BZ"}


def local_paper() -> str:
    """The paper that is usual where this computer is."""
    return "Letter" if QLocale.territoryToCode(QLocale.system().territory()) in _LETTER_COUNTRIES else "A4"


class PrintDialog(Dialog):
    """Shows the page. The printers are looked for only when Print is pressed, since that can be slow."""

    def __init__(
        self, card: Scorecard, paper: str, parent: QWidget, *, pocket: bool = False, protect: Iterable[str] = ()
    ) -> None:
        super().__init__("Print the card", QSize(820, 900), parent)
        self._paper, self._protect = paper, tuple(protect)
        self.sheet = named(_Sheet(card, paper), "The page as it will print")
        self.waiting = plain_label("The card is still being checked. This page will follow when that ends.", "warning")
        self.pocket = QCheckBox("Poc&ket card, to cut out and fold")
        self.pocket.setChecked(pocket)
        self.print_button = button("&Print…", self._choose_printer, "primary")
        page = named(Page(margin=12), "Preview")
        page.setObjectName("side")
        page.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        page.add(self.sheet)
        layout = QVBoxLayout(self)
        layout.addWidget(self.waiting)
        layout.addWidget(page, 1)
        layout.addLayout(row(self.pocket, None, button("Close", self.reject), self.print_button))
        self.print_button.setDefault(True)
        self.print_button.setFocus()
        self.pocket.toggled.connect(lambda: self.sheet.show_card(self.sheet.card, self.pocket.isChecked()))
        self.show_card(card)

    def show_card(self, card: Scorecard, checking: bool = False) -> None:
        """Show the card as it now stands."""
        self.waiting.setVisible(checking)
        self.sheet.show_card(card, self.pocket.isChecked())

    def _choose_printer(self) -> None:
        printer = QPrinter(QPrinter.PrinterMode.HighResolution)
        printer.setDocName(re.sub(r"\W+", " ", self.sheet.card.heading))
        if printer.outputFormat() == QPrinter.OutputFormat.PdfFormat:
            # No printer is installed, so none has said what paper it holds.
            printer.setPageSize(page_size(self._paper))
            if not _DIALOG_OFFERS_PDF:
                self._offer_pdf(printer.docName())
                return
        open_dialog(QPrintDialog(printer, self), lambda: self._print(printer))

    def _offer_pdf(self, name: str) -> None:
        title = "No printer is installed. Save the page as a PDF, to print elsewhere"
        if path := ask_save_path(self, title, Path.home() / name, {".pdf": "Printable page"}):
            page = card_pdf(self.sheet.card, pocket=self.pocket.isChecked(), paper=self._paper)
            save_file(path, page, protect=self._protect, overwrite=True)
            self.accept()

    def _print(self, printer: QPrinter) -> None:
        if printer.outputFileName():
            refuse_overwrite(Path(printer.outputFileName()), self._protect, overwrite=True)
        paint_card(printer, self.sheet.card, pocket=self.pocket.isChecked())
        self.accept()


class _Sheet(QWidget):
    """A sheet of paper, as wide as there is room for."""

    def __init__(self, card: Scorecard, paper: str) -> None:
        super().__init__()
        self.card, self._pocket = card, False
        self._paper = QRectF(page_size(paper).rectPixels(96))
        self._image = QImage()
        policy = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def show_card(self, card: Scorecard, pocket: bool) -> None:
        self.setAccessibleDescription(f"{card.heading}. {card_status(card)}")
        if (card, pocket) != (self.card, self._pocket):
            self.card, self._pocket, self._image = card, pocket, QImage()
            self.update()

    def heightForWidth(self, width: int) -> int:
        return round(width * self._paper.height() / self._paper.width())

    def paintEvent(self, event: QPaintEvent) -> None:
        width = round(self.width() * self.devicePixelRatioF())
        if self._image.width() != width:
            self._image = QImage(width, self.heightForWidth(width), QImage.Format.Format_RGB32)
            self._image.fill(Qt.GlobalColor.white)
            with QPainter(self._image) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.scale(width / self._paper.width(), width / self._paper.width())
                area = self._paper.adjusted(MARGIN, MARGIN, -MARGIN, -MARGIN)
                paint_within(painter, self.card, area, pocket=self._pocket)
        with QPainter(self) as painter:
            painter.drawImage(self.rect(), self._image)
