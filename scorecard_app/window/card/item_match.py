"""One of a card's items, or its outcome, in a new sheet: its column, and how that column's values become the card's."""

from collections.abc import Callable, Iterable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QGridLayout, QLineEdit, QVBoxLayout, QWidget

from scorecard_app.cards.applying.request import by_factor
from scorecard_app.cards.patient import typed_number
from scorecard_app.sheets.decisions import ColumnReading
from scorecard_app.window.state.apply_tasks import ColumnPreview
from scorecard_app.window.widgets.basics import breakable, button, clear_layout, named, plain_label, row
from scorecard_app.words import number

_NOT_KNOWN = "not known"


def name_box(name: str, chosen: Callable[[str], object], placeholder: str = "Choose a column") -> QComboBox:
    """A drop-down list that reports only the user's own choices."""
    box = named(QComboBox(placeholderText=placeholder, minimumContentsLength=16), name)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.activated.connect(lambda index: chosen(box.itemData(index)))
    return box


def fill_names(box: QComboBox, names: Iterable[str], chosen: str | None, empty: str = "") -> None:
    """Replace the entries. The empty name is shown as `empty`."""
    box.clear()
    for name in names:
        box.addItem(name or empty, name)
    box.setCurrentIndex(-1 if chosen is None else box.findData(chosen))


class ItemMatch(QWidget):
    """Under its column, on request: the sheet's unit, or the meaning of each code, or the range of each category."""

    mapped = Signal(str)
    changed = Signal(str, object)
    """The sheet's column, and new values for fields of its `ColumnReading`."""
    refused = Signal(str)

    def __init__(self, title: str) -> None:
        super().__init__()
        self._title, self._name, self._own = title, "", ColumnReading()
        self._kind = ""
        self.column = name_box(f"Column for {title}", self.mapped.emit)
        self.setFocusProxy(self.column)
        self.toggle = named(button("Match…", self._show_details, "link"), f"Match the values of {title}")
        self.toggle.setCheckable(True)
        self.fields: dict[str, QComboBox | QLineEdit] = {}
        self.details = QWidget(visible=False)
        self._form = QGridLayout(self.details)
        self._form.setColumnStretch(1, 1)
        self._form.setContentsMargins(0, 0, 0, 6)
        line, layout = row(self.column, self.toggle), QVBoxLayout(self)
        line.setStretch(0, 1)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(line)
        layout.addWidget(self.details)

    def show_column(
        self, names: Iterable[str], name: str | None, found: ColumnPreview | None, own: ColumnReading
    ) -> None:
        """Follow a new preview. The details open by themselves when the column needs them."""
        fill_names(self.column, names, name, "None: only score")
        self.toggle.setEnabled(found is not None)
        earlier, self._kind = (self._name, self._kind), found.kind if found else ""
        self._name, self._own = name or "", own
        self.toggle.setChecked(found is not None and (found.in_doubt or self.toggle.isChecked()))
        self._show_details()
        # Fields that are still right stay, so that the one in which the user is typing keeps its text.
        if found is None or earlier == (name, self._kind) == (name, "ranges"):
            return
        self.fields = {}
        clear_layout(self._form)
        {"unit": self._add_unit, "codes": self._add_codes, "ranges": self._add_ranges}[found.kind](found)

    def _show_details(self) -> None:
        self.details.setVisible(self.toggle.isChecked())

    def _add(self, key: str, label: str, field: QComboBox | QLineEdit) -> None:
        self.fields[key] = named(field, f"{self._title}: {label}")
        self._form.addWidget(plain_label(breakable(label), "muted", wrap=len(label) > 24), len(self.fields), 0)
        self._form.addWidget(field, len(self.fields), 1)

    def _add_unit(self, found: ColumnPreview) -> None:
        unit = name_box("", lambda chosen: self.changed.emit(self._name, {"unit": chosen, "factors": {}}), "By factor")
        fill_names(unit, found.choices, None if self._own.factors else found.unit, "As on the card")
        factor = QLineEdit("".join(map(number, self._own.factors.values())), placeholderText="For any other unit")
        factor.editingFinished.connect(lambda: self._multiply(factor, found.unit))
        self._add("unit", "Unit here", unit)
        self._add("factor", "Multiply by", factor)

    def _multiply(self, field: QLineEdit, unit: str) -> None:
        if not field.isModified():
            return
        field.setModified(False)
        if not field.text().strip():
            self.changed.emit(self._name, {"unit": None, "factors": {}})
        elif (factor := typed_number(field.text()) or 0) > 0:
            self.changed.emit(self._name, by_factor(factor, unit))
        else:
            self.refused.emit(f"Type the factor for “{self._name}” as a number above zero, such as 88.4.")

    def _add_codes(self, found: ColumnPreview) -> None:
        def choose(value: str, meaning: str) -> None:
            # Every value is stated, because a code that is left alone might mean something else on the card.
            meanings = {old: new or "unknown" for old, new in (found.meanings | {value: meaning}).items()}
            self.changed.emit(self._name, {"merged": meanings})

        for value, meaning in found.meanings.items():
            box = name_box("", partial(choose, value))
            fill_names(box, (*found.choices, ""), meaning, _NOT_KNOWN)
            self._add(value, f"{value} is", box)

    def _add_ranges(self, found: ColumnPreview) -> None:
        for category in found.choices:
            typed = next((old for old, new in self._own.merged.items() if new == category), "")
            field = QLineEdit(typed, placeholderText="Such as <65, 65-74 or >=75")
            field.editingFinished.connect(self._state_ranges)
            self._add(category, f"{category} if", field)

    def _state_ranges(self) -> None:
        typed = {field.text().strip(): key for key, field in self.fields.items() if isinstance(field, QLineEdit)}
        self.changed.emit(self._name, {"merged": {old: new for old, new in typed.items() if old}})
