"""The form for a card's title, population, time span and advice."""

from msgspec.structs import replace
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QLineEdit, QVBoxLayout

from scorecard_app.cards.editing import MAX_ADVICE
from scorecard_app.cards.items import possible_totals
from scorecard_app.cards.scorecard import Advice, Scorecard
from scorecard_app.window.editor.item import NumberField
from scorecard_app.window.widgets.basics import Page, button, clear_layout, plain_label, row


class WordingForm(Page):
    """What the user adds to a card in words."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__(margin=12)
        self.title = QLineEdit(maxLength=160)
        self.population = QLineEdit(maxLength=400, placeholderText="Such as: adults admitted with pneumonia")
        self.time_span = QLineEdit(maxLength=160, placeholderText="Such as: 30 days from admission")
        form = QFormLayout()
        for label, field in (
            ("&Title", self.title),
            ("&Who it is for", self.population),
            ("Time s&pan", self.time_span),
        ):
            form.addRow(label, field)
            field.editingFinished.connect(self.edited)
        self.advice: list[tuple[NumberField, QLineEdit]] = []
        self._rows = QVBoxLayout()
        self.more = button("Add a range of totals", lambda: self._add_row(None, ""), "link")
        hint = "Each piece of advice holds from its total up to the next one. Leave its text empty to remove it."
        self.add(form, plain_label("Advice", "heading"), plain_label(hint, "muted"), self._rows, row(self.more, None))

    def show_card(self, card: Scorecard) -> None:
        """Fill the form afresh. A card without advice offers one range below its threshold and one from it."""
        self.title.setText(card.title)
        self.title.setPlaceholderText(replace(card, title="").heading)
        self.population.setText(card.population)
        self.time_span.setText(card.time_span)
        self.blockSignals(True)
        clear_layout(self._rows)
        self.blockSignals(False)
        self.advice = []
        starts = {float(possible_totals(card.items)[0]), *([card.threshold.total] if card.threshold else [])}
        for each in card.advice or [Advice(total, "") for total in sorted(starts)]:
            self._add_row(each.total, each.text)

    def fields(self) -> dict[str, object]:
        """The card's fields as typed."""
        advice = [Advice(total.value(), text.text().strip()) for total, text in self.advice if text.text().strip()]
        return {
            "title": self.title.text().strip(),
            "population": self.population.text().strip(),
            "time_span": self.time_span.text().strip(),
            "advice": tuple(sorted(advice, key=lambda each: each.total)),
        }

    def _add_row(self, total: float | None, advice: str) -> None:
        index = len(self.advice) + 1
        start = NumberField(total, f"Lowest total for advice {index}")
        text = QLineEdit(advice, maxLength=400, placeholderText="What to do")
        text.setAccessibleName(f"Advice {index}")
        for field in (start, text):
            field.editingFinished.connect(self.edited)
        self._rows.addLayout(row(plain_label("From a total of", wrap=False), start, text))
        self.advice.append((start, text))
        self.more.setEnabled(index < MAX_ADVICE)
