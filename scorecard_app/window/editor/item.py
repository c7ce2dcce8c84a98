"""The form in which one item's cut-offs, points and label are changed."""

from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QComboBox,
    QFormLayout,
    QFrame,
    QGridLayout,
    QLineEdit,
    QMenu,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from scorecard_app.cards.editing import first_item
from scorecard_app.cards.items import Item
from scorecard_app.cards.patient import typed_number
from scorecard_app.cards.settings import MAX_CUTS
from scorecard_app.errors import InputError
from scorecard_app.reports.card.wording import PHRASES
from scorecard_app.sheets.cohort import Predictor
from scorecard_app.window.widgets.basics import Page, button, literal, named, plain_label, row
from scorecard_app.words import number, significant


class NumberField(QLineEdit):
    """A box for one number. `what` names it, to a screen reader and in messages."""

    def __init__(self, value: float | None, what: str) -> None:
        super().__init__("" if value is None else number(value))
        self.setAccessibleName(what)
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * 9))

    def value(self) -> float:
        """The number, whole where it can be."""
        value = typed_number(self.text())
        if value is None or abs(value) >= 1e12:
            raise InputError(f"{self.accessibleName()}: “{self.text()}” is not a plain number. Type it like 65 or 1.5.")
        return int(value) if value.is_integer() else value


def column_button(text: str, predictors: Sequence[Predictor], chosen: Callable[[Item], object]) -> QPushButton:
    """A button whose menu lists the columns, and gives a first item for the chosen one."""
    widget = button(text, lambda: None)
    menu = QMenu(widget)
    menu.setStyleSheet("QMenu { menu-scrollable: 1; }")
    for predictor in predictors:
        menu.addAction(literal(predictor.label), partial(lambda each: chosen(first_item(each)), predictor))
    widget.setMenu(menu)
    widget.setEnabled(bool(predictors))
    return widget


class PartForm(QFrame):
    """The bands of one column."""

    edited = Signal()
    reshaped = Signal(object)
    """Carries a function that gives the part another band, or one fewer."""

    def __init__(self, part: Item, *, points_open: bool, unit_open: bool) -> None:
        super().__init__()
        self.setProperty("role", "panel")
        self._part = part
        self.label = QLineEdit(part.label, placeholderText=part.reading.label or part.column)
        self.unit = QLineEdit(part.unit)
        self.unit.setEnabled(unit_open)
        names = QFormLayout()
        names.addRow(plain_label(f"Column: {part.column}", "heading"))
        names.addRow("Label", self.label)
        if part.measured:
            names.addRow("Unit", self.unit)
        bands = QFrame()
        self._grid = grid = QGridLayout(bands)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setColumnStretch(2, 1)
        grid.addWidget(plain_label("Values", "muted"), 0, 0, 1, 3)
        grid.addWidget(plain_label("Points", "muted"), 0, 3)
        self.cuts: list[NumberField] = []
        self.sides: list[QComboBox] = []
        self.points: list[NumberField] = []
        self.wordings: list[QLineEdit] = []
        grid.addWidget(plain_label("Printed as", "muted"), 0, 4)
        grid.setColumnStretch(4, 8)
        wordings = part.band_names(own=False)
        self._lowest = plain_label(wordings[0])
        for index, points in enumerate(part.band_points):
            if index and part.measured:
                self._add_cut_row(index)
            else:
                grid.addWidget(plain_label(wordings[index]) if index else self._lowest, index + 1, 0, 1, 3)
            self.points.append(NumberField(points, f"Points for band {index + 1} of {part.column}"))
            grid.addWidget(self.points[-1], index + 1, 3)
            own = QLineEdit(part.wording[index] if part.wording else "", placeholderText=wordings[index], maxLength=80)
            self.wordings.append(named(own, f"Wording of band {index + 1} of {part.column}"))
            grid.addWidget(own, index + 1, 4)
        self.unknown = NumberField(part.unknown, f"Points when {part.column} is not known")
        last = len(wordings) + 1
        grid.addWidget(plain_label(PHRASES["not_known"], "muted"), last, 0, 1, 3)
        grid.addWidget(self.unknown, last, 3)
        self.add_cut = button("Add a cut-off", lambda: self.reshaped.emit(_with_cut), "link")
        if part.measured and len(part.cuts) < MAX_CUTS:
            grid.addLayout(row(self.add_cut, None), last + 1, 0, 1, 4)
        layout = QVBoxLayout(self)
        layout.addLayout(names)
        layout.addWidget(bands)
        for field in (self.label, self.unit, self.unknown, *self.cuts, *self.points, *self.wordings):
            field.editingFinished.connect(self.edited)
        for widget in bands.findChildren(QWidget):
            widget.setEnabled(points_open or widget in self.wordings)

    def part(self, following: Callable[[Item, Item], Item]) -> Item:
        """What the form holds. A ValueError says what is wrong with it."""
        old = self._part
        points, unknown = tuple(field.value() for field in self.points), self.unknown.value()
        cuts = old.cuts if old.yes_no else tuple(field.value() for field in self.cuts)
        part = replace(
            old,
            label=self.label.text().strip(),
            unit=self.unit.text().strip(),
            cuts=cuts,
            over=tuple(cut for cut, side in zip(cuts, self.sides, strict=False) if side.currentIndex()),
            points=() if old.categories else points,
            categories=dict(zip(old.categories, points, strict=False)),
            unknown=unknown,
            wording=(),
        )
        for field, name, earlier in zip(self.wordings, part.band_names(), old.band_names(own=False), strict=True):
            # Words that were written for other cut-offs would mislead.
            field.setText(field.text() if name == earlier else "")
            field.setPlaceholderText(name)
        wording = tuple(field.text().strip() for field in self.wordings)
        part = replace(part, wording=wording if any(wording) else ())
        self._part = part = following(old, part)
        if part.unknown != unknown:
            self.unknown.setText(number(part.unknown))
        if self.cuts:
            self._lowest.setText(part.band_names(own=False)[0])
        return part

    def _add_cut_row(self, index: int) -> None:
        cut, column = self._part.cuts[index - 1], self._part.column
        side = named(QComboBox(), f"Whether cut-off {index} of {column} belongs to its band")
        side.addItems(["at least", "over"])
        side.setCurrentIndex(int(cut in self._part.over))
        side.activated.connect(lambda: self.edited.emit())
        self.sides.append(side)
        self.cuts.append(NumberField(cut, f"Cut-off {index} of {column}"))
        self._grid.addWidget(side, index + 1, 0)
        self._grid.addWidget(self.cuts[-1], index + 1, 1)
        if len(self._part.cuts) > 1:
            remove = button("Remove", lambda: self.reshaped.emit(partial(_without_cut, index - 1)), "link")
            remove.setAccessibleName(f"Remove cut-off {index} of {column}")
            self._grid.addLayout(row(remove, None), index + 1, 2)


class ItemForm(Page):
    """One item: a column, or the highest of several."""

    edited = Signal()
    reshaped = Signal(object)
    """Carries a function from the item as typed to the item with a band or a column added or removed."""

    def __init__(self, predictors: Sequence[Predictor], following: Callable[[Item, Item], Item]) -> None:
        super().__init__(margin=0)
        self._predictors, self._following = predictors, following
        self._item: Item | None = None
        self.parts: list[PartForm] = []

    def show_item(self, item: Item | None) -> None:
        """Fill the form afresh."""
        for form in self.parts:
            # A box that loses the focus as it goes would report an edit.
            form.blockSignals(True)
        self.clear()
        self._item, self.parts = item, []
        if item is None:
            self.add(plain_label("Add an item to begin.", "muted"))
            return
        if item.either:
            self.name = named(QLineEdit(item.name), "Name of the item")
            self.name.editingFinished.connect(self.edited)
            self.add(self.name, plain_label("The highest points of these columns count, once.", "muted"))
        stated = {each.name for each in self._predictors if each.unit}
        for index, part in enumerate(item.parts):
            unit_open = part.column not in stated if self._predictors else not part.unit
            form = PartForm(part, points_open=bool(self._predictors), unit_open=unit_open)
            form.edited.connect(self.edited)
            form.reshaped.connect(partial(self._reshape_part, index))
            self.parts.append(form)
            self.add(form)
            if item.either and self._predictors:
                remove = button("Remove this column", partial(self._reshape_part, index, lambda _: None), "link")
                self.add(row(None, remove))
        self.either = column_button("Either of: add a column", self._predictors, self._add_part)
        self.add(row(self.either, None))

    def item(self) -> Item | None:
        """What the form holds. A ValueError says what is wrong with it."""
        if self._item is None or not self._item.either:
            return self._item and self.parts[0].part(self._following)
        name = self.name.text().strip()
        label = "" if name == self._item.column else name
        return replace(self._item, label=label, either=tuple(form.part(self._following) for form in self.parts))

    def _add_part(self, part: Item) -> None:
        self.reshaped.emit(lambda item: _with_parts(item, (*item.parts, part)))

    def _reshape_part(self, index: int, reshape: Callable[[Item], Item | None]) -> None:
        def whole(item: Item) -> Item:
            parts = (reshape(part) if place == index else part for place, part in enumerate(item.parts))
            return _with_parts(item, tuple(filter(None, parts)))

        self.reshaped.emit(whole)


def _with_parts(item: Item, parts: tuple[Item, ...]) -> Item:
    if len(parts) == 1:
        return parts[0]
    same = [part.column for part in parts] == [part.column for part in item.parts]
    name = item.column if same else " or ".join(part.name for part in parts)
    return Item(column=name, label=item.label if item.either else "", either=parts, unknown=0)


def _with_cut(part: Item) -> Item:
    """Split the top band, which changes no patient's points."""
    last = part.cuts[-1] if part.cuts else 0
    step = last - part.cuts[-2] if len(part.cuts) > 1 else significant(abs(last) / 5 or 1, 1)
    cuts, wording = (*part.cuts, significant(last + step)), part.wording and (*part.wording[:-1], "", "")
    return replace(part, cuts=cuts, points=(*part.points, part.points[-1]), wording=wording)


def _without_cut(index: int, part: Item) -> Item:
    """Join the band above the cut to the one below."""
    cuts = (*part.cuts[:index], *part.cuts[index + 1 :])
    points = (*part.points[: index + 1], *part.points[index + 2 :])
    wording = part.wording and (*part.wording[:index], "", *part.wording[index + 2 :])
    return replace(part, cuts=cuts, points=points, wording=wording, over=tuple(cut for cut in part.over if cut in cuts))
