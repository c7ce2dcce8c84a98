"""Printing the card, with a preview."""

from PySide6.QtCore import QLocale, Qt
from PySide6.QtPrintSupport import QPrinter, QPrintPreviewDialog
from PySide6.QtWidgets import QWidget

from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.errors import InputError
from scorecard_app.reports.card_page import paint_card
from scorecard_app.reports.pdf import page_size
from scorecard_app.window.widgets import show_problem

_LETTER_COUNTRIES = {"US", "CA", "MX", "CL", "CO", "VE", "PH", "PR", "CR", "GT", "PA", "SV", "NI", "BZ"}


def local_paper() -> str:
    """The paper that is usual where this computer is."""
    return "Letter" if QLocale.territoryToCode(QLocale.system().territory()) in _LETTER_COUNTRIES else "A4"


def preview_and_print(card: Scorecard, parent: QWidget | None = None, *, pocket: bool = False) -> QPrintPreviewDialog:
    """Open the preview, from which the user prints. It returns at once, and the dialog deletes itself when closed."""
    printer = QPrinter(QPrinter.PrinterMode.HighResolution)
    printer.setDocName(card.heading)
    if printer.outputFormat() == QPrinter.OutputFormat.PdfFormat:
        # No printer is installed, so none has said what paper it holds.
        printer.setPageSize(page_size(local_paper()))
    dialog = QPrintPreviewDialog(printer, parent)

    def paint() -> None:
        try:
            paint_card(printer, card, pocket=pocket)
        except InputError as error:
            show_problem(parent, str(error))

    dialog.paintRequested.connect(paint)
    dialog.setWindowTitle("Print the pocket card" if pocket else "Print the card")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.resize(760, 680)
    dialog.open()
    return dialog
