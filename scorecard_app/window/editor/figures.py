"""What an edit does to the card's status, accuracy and risks."""

from PySide6.QtCore import Signal

from scorecard_app.cards.editing import Editing
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.outcomes.roc import Roc
from scorecard_app.reports.card.risk_wording import group_notes, narrow_risk_table
from scorecard_app.reports.card.wording import card_wording, threshold_rates
from scorecard_app.reports.document.table import Table
from scorecard_app.window.widgets.basics import Page, button, plain_label, set_role
from scorecard_app.window.widgets.table_view import TableView
from scorecard_app.words import percent

_MAX_WIDTH = 520
_BLIND = (
    "Enter the score exactly as it was published. Its figures stay hidden until you have finished: "
    "a score that is changed after they are seen no longer counts as externally tested."
)


class FiguresPanel(Page):
    """Follows an `Editing`."""

    requested = Signal()
    """The user has finished entering a score, and asks for its figures."""

    def __init__(self) -> None:
        super().__init__(margin=10)
        self.setAccessibleName("Risks and figures")
        self.column.setSpacing(8)
        self.status, self.training = plain_label(role="info"), plain_label()
        self.reveal = button("Finished: show its figures", self.requested.emit)
        self.risks = TableView(Table("", (), ()))
        self.add(self.status, self.reveal, self.training, self.risks)
        self._card: Scorecard | None = None
        self._first_auc: float | None = None

    def show_editing(self, editing: Editing) -> None:
        """Show the current draft."""
        earlier, card, self._card = self._card, editing.card, editing.card
        wording, blind = card_wording(card), not editing.figures_seen
        self.status.setText(_BLIND if blind else wording.status)
        set_role(self.status, "info" if blind else {"good": "good", "open": "warning", "bad": "error"}[wording.tone])
        self.reveal.setVisible(blind and editing.cohort is not None)
        self.reveal.setEnabled(bool(card.items))
        self.risks.setVisible(wording.risks is not None)
        if wording.risks is None or (earlier and earlier.risks is card.risks and earlier.groups == card.groups):
            return
        self.risks.show_table(narrow_risk_table(card) or wording.risks)
        self.setMinimumWidth(min(self.risks.least_width() + 44, _MAX_WIDTH))
        lines = [wording.action]
        if rates := threshold_rates(card):
            lines.append("{} sensitivity {}, specificity {}.".format(rates[0], *map(percent, rates[1:])))
        if editing.cohort is not None:
            auc = Roc(editing.totals(card), editing.cohort.target.main).auc
            self._first_auc = auc if self._first_auc is None else self._first_auc
            endpoint = f", {card.risks.endpoint}:" if card.risks and card.risks.endpoint else ""
            earlier_auc = f" (it was {self._first_auc:.3f})" * (auc != self._first_auc)
            lines.append(f"Training AUC{endpoint} {auc:.3f}{earlier_auc}.")
        lines += [f"\n{each.heading}. {each.figures[0]}" for each in wording.groups if each.figures]
        self.training.setText("\n".join([*lines, *group_notes(card)]))
