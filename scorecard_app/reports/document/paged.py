"""A document as a PDF. Each part is laid out alone, since Qt cannot keep a table or a caption on one page."""

from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPagedPaintDevice, QPainter, QTextDocument

from scorecard_app.reports.document.pages import fill
from scorecard_app.reports.document.parts import Document, Exhibit, Facsimile, Figure, Heading, Part
from scorecard_app.reports.document.pdf import lay_out, page_font, paint_document, painting, write_pdf
from scorecard_app.reports.document.table import Table
from scorecard_app.reports.document.table_layout import lay_out_table

_FOOTER = 26
_MIN_SCALE = 0.88
"""A figure may shrink this far, if it then fits on the page that it would otherwise leave part empty."""


@dataclass(frozen=True)
class _Placed:
    text: QTextDocument
    top: float
    scale: float


class _Pages:
    """Fills pages from the top. Headings wait, and go wherever the next part does."""

    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self.pages: list[list[_Placed]] = [[]]
        self._top = 0.0
        self._headings: list[tuple[QTextDocument, float]] = []

    def add(self, part: Part) -> None:
        if isinstance(part, Heading):
            self._headings.append((self._laid(part=part, kind="heading"), (0, 16, 11)[part.level]))
        elif not isinstance(part, Exhibit):
            self._place(self._laid(part=part, kind="paragraph"), 5 if part.style in ("body", "prompt") else 3)
        elif isinstance(part.content, Table):
            self._add_table(part, part.content)
        else:
            self._place(self._figure(part, part.content), 12, _MIN_SCALE, 6)

    def _laid(self, pictures: dict[str, bytes] | None = None, **content: object) -> QTextDocument:
        text = lay_out(fill("report.html", **content), pictures)
        text.setTextWidth(self.width)
        return text

    def _figure(self, part: Exhibit, figure: Figure | Facsimile) -> QTextDocument:
        if isinstance(figure, Facsimile):
            return self._laid(part=part, kind="facsimile")
        pictures = figure.pictures()
        named = {f"panel{index}": content for index, (content, _) in enumerate(pictures)}
        return self._laid(named, part=part, kind="figure", sizes=[inches for _, inches in pictures])

    def _add_table(self, part: Exhibit, table: Table) -> None:
        layout, start = lay_out_table(table), 0
        piece = partial(self._laid, part=part, kind="table", layout=layout)
        while True:
            # No page holds more than some sixty rows.
            ends = [index + 1 for index, row in enumerate(layout.rows[: start + 70]) if row.ends_page]
            ends = [end for end in ends if end >= start + 4] + [len(layout.rows)]
            if (whole := piece(start=start, end=ends[-1])).size().height() <= self._room(12) or len(ends) == 1:
                self._place(whole, 12, 1, 6)
                return
            fitting = bisect(ends, self._room(12), key=lambda end: piece(start=start, end=end).size().height())
            if fitting or not self.pages[-1]:
                self._place(piece(start=start, end=(end := ends[max(fitting - 1, 0)])), 12)
                start = end
            self._turn()

    def _room(self, above: float) -> float:
        return self.height - self._top - above - sum(text.size().height() + gap for text, gap in self._headings)

    def _turn(self) -> None:
        self.pages.append([])
        self._top = 0.0

    def _place(self, text: QTextDocument, above: float, smallest: float = 1.0, below: float = 0.0) -> None:
        if text.size().height() * smallest > self._room(above) and self.pages[-1]:
            self._turn()
        scale = min(1.0, self._room(above) / text.size().height(), self.width / text.size().width())
        for each, gap, size in (*((*heading, 1.0) for heading in self._headings), (text, above, scale)):
            self._top += gap * bool(self.pages[-1])
            self.pages[-1].append(_Placed(each, self._top, size))
            self._top += each.size().height() * size
        self._top, self._headings = self._top + below, []

    def __iter__(self) -> Iterator[list[_Placed]]:
        return iter(self.pages)


def to_pdf(document: Document, *, paper: str = "A4") -> bytes:
    """The PDF, with the title and the page's number at the foot of each page."""
    return write_pdf(partial(_paint, document), paper=paper, title=f"Report: {document.title}")


def _paint(document: Document, device: QPagedPaintDevice) -> None:
    with painting(device) as (painter, area):
        pages = _Pages(area.width(), area.height() - _FOOTER)
        for part in document.parts:
            pages.add(part)
        for number, page in enumerate(pages, 1):
            if number > 1:
                device.newPage()
            for each in page:
                inset = max(0.0, area.width() - each.text.size().width() * each.scale) / 2
                paint_document(painter, each.text, area.translated(inset, each.top), each.scale)
            _paint_footer(painter, area, document.title, f"Page {number} of {len(pages.pages)}")


def _paint_footer(painter: QPainter, area: QRectF, left: str, right: str) -> None:
    font = page_font(9)
    painter.setFont(font)
    painter.setPen(QColor("#555555"))
    short = QFontMetricsF(font).elidedText(left, Qt.TextElideMode.ElideRight, area.width() - 110)
    painter.drawText(area, Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignLeft, short)
    painter.drawText(area, Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignRight, right)
