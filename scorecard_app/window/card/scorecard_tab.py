"""The Scorecard tab: the card, how it compares, and what can be done with it."""

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QPushButton, QVBoxLayout, QWidget

from scorecard_app.reports.accuracy.sentences import main_metric
from scorecard_app.reports.card.wording import card_status
from scorecard_app.study import Build
from scorecard_app.window.card.card_view import CardView
from scorecard_app.window.widgets.basics import button, plain_label, row, tooltip

_BUTTONS = {"validate": "Validate", "edit": "Edit…", "report": "Report…", "export": "Export…", "print": "Print…"}


class ScorecardTab(QWidget):
    """Its buttons follow the window's actions."""

    def __init__(self, actions: dict[str, QAction]) -> None:
        super().__init__()
        self.view = CardView()
        self.empty = plain_label("Confirm the outcome on the left, and press Build.", "info")
        self.accuracy = plain_label()
        self.buttons = {
            name: _button_for(actions[name], text, "primary" if name == "print" else "")
            for name, text in _BUTTONS.items()
        }
        self._card_parts = QWidget()
        foot = row(self.accuracy, *self.buttons.values())
        foot.setStretch(0, 1)
        foot.setContentsMargins(16, 6, 16, 8)
        parts = QVBoxLayout(self._card_parts)
        parts.setContentsMargins(0, 0, 0, 0)
        parts.setSpacing(0)
        parts.addWidget(self.view, 1)
        parts.addLayout(foot)
        self._waiting = QWidget()
        waiting = QVBoxLayout(self._waiting)
        waiting.setContentsMargins(16, 16, 16, 16)
        waiting.addWidget(self.empty)
        waiting.addStretch()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._waiting)
        layout.addWidget(self._card_parts)
        self._shown: Build | None = None

    def forget(self) -> None:
        """Drop the patient and the answers of an earlier study."""
        self._shown = None
        self.view.forget()

    def show_build(self, build: Build | None, checking: bool) -> None:
        """Show the card, or how to get one."""
        self._waiting.setVisible(build is None)
        self._card_parts.setVisible(build is not None)
        if build is not None:
            if self._shown is None or build.card != self._shown.card:
                self.view.show_card(build.card)
            self.accuracy.setText(_headline(build, checking))
            self.buttons["validate"].setVisible(not (build.validation or build.card.validation or checking))
            self.buttons["report"].setVisible(self.buttons["validate"].isHidden())
        self._shown = build


def _button_for(action: QAction, text: str, role: str) -> QPushButton:
    widget = button(text, action.trigger, role)
    widget.setToolTip(
        tooltip(f"{action.iconText()}  {action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)}")
    )
    widget.setEnabled(action.isEnabled())
    action.enabledChanged.connect(widget.setEnabled)
    return widget


def _headline(build: Build, checking: bool) -> str:
    validation = build.validation
    if checking:
        return "Checking again…" if validation else "Not validated yet: being checked…"
    if validation is None:
        return card_status(build.card)
    others = [
        f"{'continuous model' if model.role == 'continuous' else model.name} {model.discrimination.value:.2f}"
        for model in validation.models
        if model.role in ("continuous", "existing") and "auc" in model.estimates
    ]
    source = {"resampled": "unseen patients", "external": "this test", "apparent": "training patients, so flattering"}
    measure = main_metric(validation)[1]
    figures = " · ".join((f"Card {measure} {validation.discrimination.value:.2f}", *others))
    return f"{figures} (in {source[validation.kind]}{'' if validation.useful else '; this could be chance'})"
