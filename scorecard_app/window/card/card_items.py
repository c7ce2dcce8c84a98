"""One item of the card on screen: its bands to click, and a box for typing the value."""

from functools import partial

import numpy as np
from PySide6.QtCore import QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QButtonGroup, QGridLayout, QLineEdit, QPushButton, QSizePolicy, QWidget

from scorecard_app.cards.items import Band, Item
from scorecard_app.cards.limits import limits_of
from scorecard_app.cards.patient import band_of, typed_number
from scorecard_app.reports.card.patient_wording import PATIENT_PHRASES, doubt_sentence
from scorecard_app.reports.card.wording import PHRASES, band_rows, item_title
from scorecard_app.window.widgets.basics import button, clear_layout, literal, plain_label, row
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
    """Chooses one band of a one-column item. Arrow keys move between the bands.

    `indented` keeps the room of the box for a value, so that the bands of all items line up.
    """

    changed = Signal()
    typed = Signal(str, bool)
    """The text, and whether the user has said that it is right."""

    def __init__(self, part: Item, *, indented: bool = True) -> None:
        super().__init__()
        self.part, self._limits = part, limits_of(part)
        self._held = False
        self._offered: dict[str, tuple[str, bool]] = {}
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
        self.field.textEdited.connect(lambda text: self.typed.emit(text, False))
        self.field.editingFinished.connect(self._check)
        grid.addWidget(self.field, 0, 0)
        grid.setColumnMinimumWidth(0, self.field.width() if indented else 0)
        self.field.setHidden(not part.measured)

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
        self.answers: list[QPushButton] = []
        self._question, self._answers = QWidget(), row()
        self._question.setLayout(line := row(self.warning))
        line.setStretch(0, 1)
        line.addLayout(self._answers)
        self._question.hide()
        grid.addWidget(self._question, 1, 0, 1, 3)
        self._group = QButtonGroup(self)
        for each in (*self.buttons, self.not_known):
            self._group.addButton(each)
        self._group.buttonClicked.connect(self._clicked)

    @property
    def band(self) -> int | None:
        """The chosen place in the item's bands, or None for not known."""
        return next((index for index, each in enumerate(self.buttons) if each.isChecked()), None)

    def show_value(self, text: str, confirmed: bool = False) -> None:
        """Choose the band of a typed value, unless it is doubted. Empty text clears the item."""
        if self.field.text() != text:
            self.field.setText(text)
        value = typed_number(text)
        band = band_of(self.part, value)
        self._held = band is not None and not confirmed and self._doubts(value)
        (self.not_known if band is None or self._held else self.buttons[band]).setChecked(True)
        # On the way to 120 the value is 1 and then 12, so one that is too low is questioned when the typing ends.
        if self._question.isVisible() or (self._held and (value or 0) >= self._limits.low):
            self._check()

    def _doubts(self, value: float | None) -> bool:
        return bool(self._limits.doubts(np.array([value], dtype=np.float64))[0])

    def _clicked(self) -> None:
        self.field.clear()
        self._held = False
        self._check()
        self.changed.emit()

    def _check(self) -> None:
        """Say why the value is not scored, and offer to confirm or convert it."""
        text, answers = self.field.text(), {}
        if (value := typed_number(text)) is None:
            sentence = PATIENT_PHRASES["unreadable"] * bool(text.strip())
        elif self._held:
            inside = self._limits.low <= value <= self._limits.high
            sentence = PATIENT_PHRASES["code"] if inside else doubt_sentence(self.part)
            for each in self._limits.conversions:
                if not self._doubts(converted := float(each.apply(np.array([value]))[0])):
                    answers[f"{PATIENT_PHRASES['convert']} {each.unit}"] = number(converted), False
            answers[PATIENT_PHRASES["confirm"]] = text, True
        else:
            sentence = ""
        self.warning.setText(sentence)
        self._question.setVisible(bool(sentence))
        # A click on an answer first ends the typing, and the button must outlast that.
        if answers != self._offered:
            clear_layout(self._answers)
            self._offered = answers
            self.answers = [button(literal(label), partial(self.typed.emit, *each)) for label, each in answers.items()]
            for answer in self.answers:
                self._answers.addWidget(answer)
