"""The form for a card's risk groups: where each starts, its name and its advice."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QComboBox, QFrame, QLineEdit, QRadioButton, QVBoxLayout, QWidget

from scorecard_app.cards.groups import MAX_GROUPS, GroupRule, with_group_added, with_group_removed
from scorecard_app.cards.risks import Rule
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.window.editor.item import NumberField
from scorecard_app.window.widgets.basics import button, clear_layout, named, plain_label, row
from scorecard_app.words import number

_STARTS: dict[Any, tuple[str, str, float]] = {
    "total": ("a total of", "points", 1),
    "risk": ("a risk of", "%", 20),
    "sensitivity": ("a sensitivity of at least", "% (rules out below)", 95),
    "specificity": ("a specificity of at least", "% (rules in)", 95),
    "youden": ("the best balance of sensitivity and specificity", "", 0),
    "cost": ("the fewest errors, a miss counting as", "false alarms", 5),
}
"""For each kind of rule: its words, its number's unit, and that number's usual value."""


class GroupRow(QFrame):
    """One group. The lowest has no start."""

    edited = Signal()

    def __init__(self, group: GroupRule, place: int) -> None:
        super().__init__()
        self.setProperty("role", "panel")
        self._lowest = group.start is None
        self.name = named(QLineEdit(group.name, maxLength=40, placeholderText="Name"), f"Name of group {place}")
        self.advice = named(QLineEdit(group.advice, maxLength=400, placeholderText="What to do"), f"Advice {place}")
        self.kind = named(QComboBox(), f"How group {place} starts")
        for kind, (words, *_) in _STARTS.items():
            self.kind.addItem(words, kind)
        self.kind.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.kind.setMinimumContentsLength(20)
        self.amount, self._unit = NumberField(None, f"Start of group {place}"), plain_label(wrap=False)
        self.action = QRadioButton("Action threshold")
        self.action.setChecked(group.action)
        self.remove = button("Remove", lambda: None, "link")
        self.start = QWidget()
        line = row(plain_label("Starts at", wrap=False), self.kind, self.amount, self._unit, self.action, self.remove)
        line.setStretch(1, 1)
        self.start.setLayout(line)
        wording = row(self.name, self.advice)
        wording.setStretch(0, 1)
        wording.setStretch(1, 3)
        layout = QVBoxLayout(self)
        layout.addWidget(self.start)
        layout.addLayout(wording)
        self.start.setHidden(self._lowest)
        if group.start:
            self.kind.setCurrentIndex(self.kind.findData(group.start.kind))
            self._turn_to_kind()
            self.amount.setText(number(round(group.start.value * self._scale(), 8)))
        self.kind.currentIndexChanged.connect(self._turn_to_kind)
        for signal in (self.kind.activated, self.action.clicked):
            signal.connect(self.edited)
        for field in (self.name, self.advice, self.amount):
            field.editingFinished.connect(self.edited)

    def group(self) -> GroupRule:
        """The group as typed."""
        group = GroupRule(name=self.name.text().strip(), advice=self.advice.text().strip())
        if self._lowest:
            return group
        start = Rule(self.kind.currentData(), round(self.amount.value() / self._scale(), 10))
        return replace(group, start=start, action=self.action.isChecked())

    def _scale(self) -> float:
        return 100 if self._unit.text().startswith("%") else 1

    def _turn_to_kind(self) -> None:
        _, unit, usual = _STARTS[self.kind.currentData()]
        self._unit.setText(unit)
        self.amount.setText(number(usual))
        self.amount.setVisible(bool(unit))


class GroupsForm(QWidget):
    """The groups, lowest first."""

    edited = Signal()
    reshaped = Signal(object)
    """A function from the groups to more or fewer."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[GroupRow] = []
        self._rows, self._actions = QVBoxLayout(), QButtonGroup(self)
        self.more = button("Add a group", lambda: self.reshaped.emit(partial(with_group_added, self._risks)), "link")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(self._rows)
        layout.addLayout(row(self.more, None))

    def show_card(self, card: Scorecard) -> None:
        """Fill the form afresh."""
        self._risks = card.risks
        self.blockSignals(True)
        clear_layout(self._rows)
        self.blockSignals(False)
        self.rows = [GroupRow(group, place) for place, group in enumerate(card.grouping, 1)]
        for index, each in enumerate(self.rows):
            self._rows.addWidget(each)
            self._actions.addButton(each.action)
            each.edited.connect(self.edited)
            each.remove.setEnabled(len(self.rows) > 2)
            each.remove.clicked.connect(partial(self._remove, index))
        self.more.setEnabled(len(self.rows) < MAX_GROUPS)

    def groups(self) -> Sequence[GroupRule]:
        """The groups as typed."""
        return tuple(each.group() for each in self.rows)

    def _remove(self, index: int) -> None:
        self.reshaped.emit(partial(with_group_removed, index))
