"""Choosing the curves and the kinds of file for a paper's figures."""

from collections.abc import Sequence

from PySide6.QtWidgets import QCheckBox, QWidget

from scorecard_app.errors import InputError
from scorecard_app.evaluation.results import Validation
from scorecard_app.window.data.dialog import DataDialog
from scorecard_app.window.widgets.basics import literal, plain_label

_FORMATS = {"pdf": "PDF, a vector drawing", "svg": "SVG, a vector drawing to edit", "png": "PNG, at 300 dpi"}


class FiguresDialog(DataDialog):
    """The card's own curve is always drawn."""

    def __init__(self, parent: QWidget | None, tests: Sequence[Validation]) -> None:
        super().__init__(parent, "Save the figures")
        self.curves = {model.name: QCheckBox(literal(model.name)) for test in tests for model in test.models[1:]}
        self.formats = {suffix: QCheckBox(words) for suffix, words in _FORMATS.items()}
        for tick in (*self.curves.values(), self.formats["pdf"], self.formats["png"]):
            tick.setChecked(True)
        if self.curves:
            self.add(plain_label("Curves beside the card’s", "heading"), *self.curves.values())
        self.add(plain_label("Kinds of file", "heading"), *self.formats.values())
        self.add(
            plain_label("Each figure’s numbers are saved too, as CSV. You choose the folder next.", "muted", wrap=False)
        )
        self.fit_content()

    def decision(self) -> tuple[list[str], list[str]]:
        """The models' names, and the suffixes."""
        curves, formats = (
            [name for name, tick in ticks.items() if tick.isChecked()] for ticks in (self.curves, self.formats)
        )
        if not formats:
            raise InputError("Tick at least one kind of file.")
        return curves, formats
