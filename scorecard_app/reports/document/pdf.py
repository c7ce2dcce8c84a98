"""HTML laid out by Qt's text engine, and painted on a PDF file or a printer.

Sizes are CSS pixels, 96 to the inch. Templates give font sizes in `px`, because `pt` would follow the screen.
"""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QRectF, QUrl
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QColor,
    QFont,
    QFontDatabase,
    QGuiApplication,
    QImage,
    QPagedPaintDevice,
    QPageLayout,
    QPageSize,
    QPainter,
    QPalette,
    QPdfWriter,
    QTextDocument,
)

from scorecard_app.errors import InputError
from scorecard_app.own_files import CREATOR
from scorecard_app.words import listing

PAPERS = {"A4": QPageSize.PageSizeId.A4, "Letter": QPageSize.PageSizeId.Letter}
MARGIN = 52
"""The blank border of a page, which ordinary printers can leave."""
_FAMILY = "DejaVu Sans"


def write_pdf(paint: Callable[[QPagedPaintDevice], None], *, paper: str = "A4", title: str = "") -> bytes:
    """The PDF that `paint` draws. The same function can be given a printer."""
    _start_qt()
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setPageLayout(QPageLayout(page_size(paper), QPageLayout.Orientation.Portrait, QMarginsF()))
    writer.setTitle(title)
    writer.setCreator(CREATOR)
    paint(writer)
    return bytes(buffer.data().data())


def page_size(paper: str) -> QPageSize:
    """The paper of that name, in any case."""
    if paper.capitalize() not in PAPERS:
        raise InputError(f"There is no paper size “{paper}”. Choose {listing(PAPERS, 'or')}.")
    return QPageSize(PAPERS[paper.capitalize()])


def paint_fitted(painter: QPainter, html: str, area: QRectF) -> None:
    """Paint all of the text inside the area: at full size if it fits, and otherwise just small enough."""
    document = lay_out(html)

    def fits(scale: float) -> bool:
        document.setTextWidth(area.width() / scale)
        size = document.size() * scale
        return size.height() <= area.height() and size.width() <= area.width() + 1

    scale = 1.0
    while not fits(scale):
        # Smaller type saves height at most with its square, so the scales in between need not be tried.
        scale = min(0.96 * scale, (scale * area.height() / document.size().height()) ** 0.5)
    paint_document(painter, document, area, scale)


@contextmanager
def painting(device: QPagedPaintDevice) -> Iterator[tuple[QPainter, QRectF]]:
    """A painter that measures in CSS pixels, and the part of the page that lies within the margins."""
    painter = QPainter()
    if not painter.begin(device):
        raise InputError("The printer did not take the page. Check that it is switched on, or choose another.")
    try:
        painter.scale(device.logicalDpiX() / 96, device.logicalDpiY() / 96)
        layout = device.pageLayout()
        # A printer's origin is the corner of what it can reach, and not of the paper.
        origin = layout.paintRectPixels(96).topLeft()
        paper = QRectF(layout.fullRectPixels(96)).translated(-origin.x(), -origin.y())
        yield painter, paper.adjusted(MARGIN, MARGIN, -MARGIN, -MARGIN)
    finally:
        painter.end()


def lay_out(html: str, pictures: Mapping[str, bytes] | None = None) -> QTextDocument:
    """The text in the pages' font, with measures that depend on no screen or printer."""
    document = QTextDocument()
    document.setDefaultFont(page_font(11))
    document.setUseDesignMetrics(True)
    document.setDocumentMargin(0)
    document.setUndoRedoEnabled(False)
    for name, content in (pictures or {}).items():
        document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), QImage.fromData(content))
    document.setHtml(html)
    return document


def page_font(pixels: int) -> QFont:
    """The font of every page. It covers Latin, Greek and Cyrillic; the system's fonts fill in other scripts."""
    _start_qt()
    font = QFont(_FAMILY)
    font.setPixelSize(pixels)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    # Text that is copied or searched in the PDF should hold "f" and "i", and not one joined letter.
    font.setFeature(QFont.Tag("liga"), 0)
    return font


@cache
def _start_qt() -> object:
    """Start Qt without a screen unless it runs already, and load the fonts that come inside Matplotlib."""
    # On Windows the offscreen platform sees none of the system's fonts. This one has them, and no screen.
    platform = "minimal:enable_fonts" if sys.platform == "win32" else "offscreen"
    application = QGuiApplication.instance() or QGuiApplication(["scorecard", "-platform", platform])
    if (package := find_spec("matplotlib")) and package.origin:
        for style in ("", "-Bold", "-Oblique", "-BoldOblique"):
            folder = Path(package.origin).parent / "mpl-data" / "fonts" / "ttf"
            QFontDatabase.addApplicationFont(str(folder / f"DejaVuSans{style}.ttf"))
    return application


def paint_document(painter: QPainter, document: QTextDocument, area: QRectF, scale: float = 1.0) -> None:
    """Paint text that is laid out already, from the area's corner."""
    context = QAbstractTextDocumentLayout.PaintContext()
    # Otherwise a dark theme's pale text would be printed.
    context.palette.setColor(QPalette.ColorRole.Text, QColor("black"))
    painter.save()
    painter.translate(area.topLeft())
    painter.scale(scale, scale)
    document.documentLayout().draw(painter, context)
    painter.restore()


def page_picture(html: str) -> tuple[bytes, tuple[float, float]]:
    """The text as a PNG of 288 dots to the inch, as wide as an A4 page sets it, and its size in inches."""
    document = lay_out(html)
    document.setTextWidth(page_size("A4").sizePixels(96).width() - 2 * MARGIN)
    size, buffer = document.size(), QBuffer()
    image = QImage((size * 3).toSize(), QImage.Format.Format_RGB32)
    image.fill(QColor("white"))
    with QPainter(image) as painter:
        paint_document(painter, document, QRectF(), 3)
    image.save(buffer, "PNG", 80)  # type: ignore[call-overload]
    return bytes(buffer.data().data()), (size.width() / 96, size.height() / 96)
