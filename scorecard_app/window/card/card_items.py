"""One item of the card on screen: its bands to click, and a box for typing the value."""

from PySide6.QtCore import QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QButtonGroup, QGridLayout, QLineEdit, QSizePolicy, QWidget

from scorecard_app.cards.items import Band, Item
from scorecard_app.cards.patient import band_of, typed_number
from scorecard_app.reports.card.wording import PHRASES, band_rows, item_title, unusual_sentence
from scorecard_app.window.widgets.basics import plain_label
from scorecard_app.words import number

_WRAPPED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
_ACROSS = 5


class BandButton(QAbstractButton):
    """A band's wording above its points. The `fallback` is "not known", which stays quiet when chosen."""

    def __init__(self, band: Band, item: str, *, fallback: bool = False) -> None:
        super().__init__()
        self.band, self._fallback = band, fallback
        self.setCheckable(True)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setAccessibleName(f"{item}: {band.wording}, {number(band.points)} point{'s' * (band.points != 1)}")
        policy = QSizePolicy(
            QSizePolicy.Policy.Fixed if fallback else QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred
        )
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def sizeHint(self) -> QSize:
        return QSize(self.fontMetrics().horizontalAdvance(self.band.wording) + 16, self.heightForWidth(10_000))

    def heightForWidth(self, width: int) -> int:
        wording = self.fontMetrics().boundingRect(QRect(0, 0, width - 8, 0), _WRAPPED, self.band.wording)
        return wording.height() + QFontMetrics(self._points_font()).height() + 7

    def paintEvent(self, event: QPaintEvent) -> None:
        palette, painter = self.palette(), QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        filled = self.isChecked() and not self._fallback
        edge = palette.highlight() if filled or self.underMouse() else palette.mid()
        if self.hasFocus():
            edge = palette.text()
        style = Qt.PenStyle.DashLine if self._fallback and not self.isChecked() else Qt.PenStyle.SolidLine
        painter.setPen(QPen(edge, 2 if self.hasFocus() else 1, style))
        painter.setBrush(palette.highlight() if filled else palette.window() if self.isChecked() else palette.base())
        inset = 1 if self.hasFocus() else 0.5
        painter.drawRoundedRect(QRectF(self.rect()).adjusted(inset, inset, -inset, -inset), 5, 5)
        quiet = palette.placeholderText() if self._fallback and not self.isChecked() else palette.text()
        painter.setPen((palette.highlightedText() if filled else quiet).color())
        inside = self.rect().adjusted(4, 3, -4, -3)
        points_height = QFontMetrics(self._points_font()).height()
        painter.drawText(inside.adjusted(0, 0, 0, -points_height), _WRAPPED, self.band.wording)
        painter.setFont(self._points_font())
        below = Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom
        painter.drawText(inside, below, number(self.band.points))

    def _points_font(self) -> QFont:
        font = self.font()
        font.setBold(True)
        font.setPointSizeF(font.pointSizeF() * 1.2)
        return font


class BandPicker(QWidget):
    """Chooses one band of a one-column item. Arrow keys move between the bands."""

    changed = Signal()
    typed = Signal(str)

    def __init__(self, part: Item) -> None:
        super().__init__()
        self.part = part
        name = item_title(part)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(4)
        grid.setColumnStretch(1, 1)
        self.field = QLineEdit(self)
        self.field.setAcceptDrops(False)
        self.field.setPlaceholderText("value")
        self.field.setAccessibleName(f"{name}: value")
        self.field.setFixedWidth(self.fontMetrics().horizontalAdvance("0000000"))
        self.field.textEdited.connect(self.typed)
        self.field.editingFinished.connect(self._check)
        grid.addWidget(self.field, 0, 0)
        grid.setColumnMinimumWidth(0, self.field.width())
        self.field.setHidden(bool(part.categories) or part.yes_no)

        self.buttons: list[BandButton] = []
        rows = band_rows(part, _ACROSS)
        choices = QGridLayout()
        choices.setSpacing(4)
        for index, bands in enumerate(rows):
            for column, band in enumerate(bands):
                self.buttons.append(BandButton(band, name))
                choices.addWidget(self.buttons[-1], index, column)
                choices.setColumnStretch(column, 1)
        grid.addLayout(choices, 0, 1)
        self.not_known = BandButton(Band(PHRASES["not_known"], part.unknown), name, fallback=True)
        self.not_known.setChecked(True)
        grid.addWidget(self.not_known, 0, 2)
        self.warning = plain_label(role="warning")
        self.warning.hide()
        grid.addWidget(self.warning, 1, 0, 1, 3)
        self._group = QButtonGroup(self)
        for each in (*self.buttons, self.not_known):
            self._group.addButton(each)
        self._group.buttonClicked.connect(self._clicked)

    @property
    def band(self) -> int | None:
        """The chosen place in the item's bands, or None for not known."""
        return next((index for index, each in enumerate(self.buttons) if each.isChecked()), None)

    def show_value(self, text: str) -> None:
        """Choose the band of a typed value. Empty text clears the item."""
        if self.field.text() != text:
            self.field.setText(text)
        band = band_of(self.part, typed_number(text))
        (self.not_known if band is None else self.buttons[band]).setChecked(True)
        self.warning.hide()

    def _clicked(self) -> None:
        self.field.clear()
        self.warning.hide()
        self.changed.emit()

    def _check(self) -> None:
        """Warn once the typing has ended: on the way to 120, the value is 1 and then 12."""
        value, (low, high) = typed_number(self.field.text()), self.part.plausible
        if value is None:
            self.warning.setText(PHRASES["unreadable"])
            self.warning.setVisible(bool(self.field.text().strip()))
        else:
            self.warning.setText(unusual_sentence(self.part))
            self.warning.setVisible(self.band is not None and not low <= value <= high)
