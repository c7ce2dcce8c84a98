"""The form for a card's title, population, time span and risk groups."""

from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QLineEdit

from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.window.editor.groups import GroupsForm
from scorecard_app.window.widgets.basics import Page, plain_label


class WordingForm(Page):
    """What the user adds to a card in words."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__(margin=12)
        self.title = QLineEdit(maxLength=160)
        self.population = QLineEdit(maxLength=400, placeholderText="Such as: adults admitted with pneumonia")
        self.time_span = QLineEdit(maxLength=160, placeholderText="Such as: 30 days from admission")
        self.outcome = QLineEdit(maxLength=160)
        form = QFormLayout()
        for label, field in (
            ("&Title", self.title),
            ("&Who it is for", self.population),
            ("&Outcome", self.outcome),
            ("Time s&pan", self.time_span),
        ):
            form.addRow(label, field)
            field.editingFinished.connect(self.edited)
        self.groups = GroupsForm()
        self.groups.edited.connect(self.edited)
        self.add(form, plain_label("Risk groups and advice, lowest first", "heading"), self.groups)

    def show_card(self, card: Scorecard) -> None:
        """Fill the form afresh."""
        self.title.setText(card.title)
        self.title.setPlaceholderText(replace(card, title="").heading)
        self.population.setText(card.population)
        self.outcome.setText(card.outcome_wording)
        self.outcome.setPlaceholderText(card.outcome.describe())
        self.time_span.setText(card.time_span)
        self.groups.show_card(card)

    def fields(self) -> dict[str, Any]:
        """The card's fields as typed."""
        return {
            "title": self.title.text().strip(),
            "population": self.population.text().strip(),
            "outcome_wording": self.outcome.text().strip(),
            "time_span": self.time_span.text().strip(),
            "group_rules": self.groups.groups(),
        }
