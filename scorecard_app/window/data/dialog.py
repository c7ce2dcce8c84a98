"""What the dialogs about data share: OK only closes them once their entries make sense."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QLayout, QVBoxLayout, QWidget

from scorecard_app.cards.patient import typed_number
from scorecard_app.errors import InputError
from scorecard_app.window.widgets.basics import Dialog, add_parts, named, ok_or_cancel, plain_label

if TYPE_CHECKING:
    from scorecard_app.sheets.columns.column import Column

DECIMALS = {"From the file": None, "Point: 1,234.5": ".", "Comma: 1.234,5": ","}


class DataDialog(Dialog):
    """A subclass fills `body` and gives `decision`, which may raise InputError."""

    def __init__(self, parent: QWidget | None, title: str) -> None:
        super().__init__(title, None, parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.body = QVBoxLayout()
        self.problem = plain_label("", "error")
        self.problem.hide()
        layout = QVBoxLayout(self)
        layout.addLayout(self.body, 1)
        layout.addWidget(self.problem)
        layout.addWidget(ok_or_cancel(self))

    def add(self, *parts: QWidget | QLayout) -> None:
        """Append to the body."""
        add_parts(self.body, *parts)

    def decision(self) -> object:
        """What the entries amount to."""
        raise NotImplementedError

    def accept(self) -> None:
        try:
            self.decision()
        except InputError as error:
            self.problem.setText(str(error))
            self.problem.show()
        else:
            super().accept()


def by_label(columns: Iterable["Column"]) -> dict[str, "Column"]:
    """The columns under what a list calls them: the label, with the name where two have the same label."""
    listed = list(columns)
    uses = Counter(each.label for each in listed)
    return {each.label + f" ({each.name})" * (uses[each.label] > 1): each for each in listed}


def choice_box(name: str, choices: Mapping[str, object], chosen: object = None) -> QComboBox:
    """A drop-down list of texts, each standing for a value. However long they are, it can be narrow."""
    box = named(QComboBox(), name)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(min(max(map(len, choices), default=8), 18))
    fill_choices(box, choices, chosen)
    return box


def fill_choices(box: QComboBox, choices: Mapping[str, object], chosen: object) -> None:
    """Replace a drop-down list's entries. If none stands for `chosen`, none is selected."""
    box.clear()
    for text, value in choices.items():
        box.addItem(text, value)
    box.setCurrentIndex(next((index for index, value in enumerate(choices.values()) if value == chosen), -1))


def required_number(text: str, what: str) -> float:
    """The number that was typed. `what` names it in the message."""
    if (value := typed_number(text)) is None:
        raise InputError(f"Type a number for {what}" + (", without a comma." if "," in text else "."))
    return value
