"""The card as it prints, on which a patient is scored."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QItemSelectionModel, QSize, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QLabel, QPushButton, QSizePolicy, QVBoxLayout, QWidget

from scorecard_app.cards.items import Item
from scorecard_app.cards.patient import Assessment, assess
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.reports.card.patient_wording import patient_sentences, points_sentence, risk_sentences
from scorecard_app.reports.card.risk_wording import GroupWording, narrow_risk_table
from scorecard_app.reports.card.wording import PHRASES, as_answered, card_wording, item_title, steps_sentence
from scorecard_app.reports.document.table import Table
from scorecard_app.window.card.card_items import BandPicker
from scorecard_app.window.widgets.basics import (
    Page,
    add_parts,
    breakable,
    button,
    clear_layout,
    plain_label,
    row,
    set_role,
    tooltip,
)
from scorecard_app.window.widgets.table_view import TableView
from scorecard_app.words import number

_QUESTION = "Known when the score is used?"
_WHY = (
    "An item that is recorded only later, or because of the outcome, makes a card look better than it is. "
    "Leave such a column out."
)


class CardView(QWidget):
    """Shows a card. `patient` is the assessment of whatever has been clicked or typed."""

    item_refused = Signal(str)
    """The user says that this column is not known when the score is used."""
    groups_requested = Signal()

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.card: Scorecard | None = None
        self.patient: Assessment | None = None
        self.pickers: dict[tuple[int, int], BandPicker] = {}
        self.refusals: dict[str, QPushButton] = {}
        self._confirmed: set[str] = set()
        self._answered: Scorecard | None = None
        self._head, self._items, self._foot = QVBoxLayout(), QVBoxLayout(), QVBoxLayout()
        for column, spacing in ((self._head, 4), (self._items, 6), (self._foot, 3)):
            column.setSpacing(spacing)
        self._page = Page(margin=14)
        self._page.column.setSpacing(8)
        self._page.add(self._head, self._items, self._foot)
        self._page.setAccessibleName("The card")

        self.risk_table = TableView(Table("", (), ()))
        self._no_risks = plain_label(PHRASES["no_risks"], "muted")
        self._risks = Page(margin=0)
        self._risk_parts = QWidget()
        parts = QVBoxLayout(self._risk_parts)
        parts.setContentsMargins(0, 0, 0, 0)
        parts.addWidget(self.risk_table)
        parts.addWidget(self._no_risks)
        self._risks.add(self._risk_parts)
        self._risks.setAccessibleName("Risk for each total")
        side = self._side = QFrame()
        side.setProperty("role", "paper")
        self._side_width, self._stacked = 0, False
        self._panel = self._result_panel()
        beside = self._beside = QVBoxLayout(side)
        beside.setContentsMargins(6, 14, 10, 8)
        beside.addWidget(self._panel)
        beside.addWidget(self._risks, 1)
        layout = self._halves = QBoxLayout(QBoxLayout.Direction.LeftToRight, self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.setSizeConstraint(QBoxLayout.SizeConstraint.SetNoConstraint)
        layout.addWidget(self._page, 1)
        layout.addWidget(side)

    def show_card(self, card: Scorecard) -> None:
        """Show the card. The patient stays if the items are the same, as when validation has just finished."""
        earlier, self.card = self.card, card
        wording, self._answered = card_wording(card), as_answered(card)
        clear_layout(self._head)
        self.status = _line(wording.status, {"good": "good", "open": "warning", "bad": "error"}[wording.tone])
        facts = _line("   ·   ".join(f"{label}: {text}" for label, text in wording.facts), "muted")
        for label in (_line(wording.title, "title"), facts, self.status):
            self._head.addWidget(label)
        if wording.cautions:
            self._head.addWidget(_line("\n".join(wording.cautions), "warning"))
        if earlier is None or (earlier.items, earlier.origin) != (card.items, card.origin):
            self._show_items(self._answered)
            self._page.verticalScrollBar().setValue(0)
        clear_layout(self._foot)
        self.change_groups = button("Risk groups and advice…", self.groups_requested.emit, "link")
        self._foot.addLayout(action := row(_line(wording.action, "heading"), self.change_groups))
        action.setStretch(0, 1)
        for group in wording.groups:
            self._foot.addWidget(_group_box(group))
        if wording.notes:
            self._foot.addWidget(_line(" ".join(wording.notes), "muted"))
        if wording.risks and card.further_risks:
            rows = tuple(tuple(cell.replace(" (", "\n(") for cell in cells) for cells in wording.risks.rows)
            self._foot.addWidget(
                TableView(replace(wording.risks, rows=rows) if card.further_risks[1:] else wording.risks)
            )
        self._foot.addWidget(_line("\n".join(wording.evidence)))
        self._foot.addWidget(_line(wording.footer, "muted"))
        self.risk_table.setVisible(wording.risks is not None)
        self._no_risks.setVisible(wording.risks is None)
        if table := narrow_risk_table(card):
            note = table.note if table.marked is None else f"The bold row is the action threshold. {table.note}"
            table = Table(table.title, table.header, table.rows, note, 1, table.marked)
            if table != self.risk_table.table:
                self.risk_table.show_table(table)
        self._side_width = max(
            self.risk_table.least_width() + 44,
            self._result_width(card),
        )
        self._arrange()
        self._score()

    def _result_width(self, card: Scorecard) -> int:
        """Each of several risks gets one line, as far as the items can spare the room."""
        advance = self.fontMetrics().horizontalAdvance
        longest = max(map(advance, risk_sentences(card, 0))) + 48 if card.further_risks else 0
        return min(max(longest, advance("0" * 45)), advance("0" * 58))

    def forget(self) -> None:
        """Start again for another study, in which no item has been confirmed."""
        self.clear_patient()
        self.card = self._answered = None
        self._confirmed.clear()

    def clear_patient(self) -> None:
        """Start again, with nothing known."""
        for picker in self.pickers.values():
            picker.show_value("")
        self._score()

    def minimumSizeHint(self) -> QSize:
        # Whatever the two halves need side by side, the view can shrink further and stack them.
        return QSize(320, 160)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._arrange():
            self._score()

    def _arrange(self) -> bool:
        """Put the risks beside the items, or below them in a narrow window. Says whether they moved."""
        stacked = self.width() - self._side_width < self.fontMetrics().horizontalAdvance("0" * 68)
        moved, self._stacked = stacked != self._stacked, stacked
        if moved:
            (self._page if stacked else self._risks).add(self._risk_parts)
            (self._risk_line if stacked else self._total_line).removeWidget(self.risk)
            (self._total_line if stacked else self._risk_line).insertWidget(int(stacked), self.risk)
            self.risk.setWordWrap(not stacked)
            self._risks.setHidden(stacked)
            directions = QBoxLayout.Direction
            self._halves.setDirection(directions.TopToBottom if stacked else directions.LeftToRight)
            self._beside.setContentsMargins(*((14, 4, 14, 0) if stacked else (6, 14, 10, 8)))
        self._side.setMinimumWidth(0 if stacked else self._side_width)
        self._side.setMaximumWidth(self.maximumWidth() if stacked else self._side_width)
        # Room for the usual sentences, so that the table below does not jump at every click.
        self._panel.setMinimumHeight(0 if stacked else 12 * self.fontMetrics().lineSpacing() + 24)
        return moved

    def _result_panel(self) -> QFrame:
        panel = QFrame()
        panel.setProperty("role", "panel")
        self.total = plain_label(role="title", wrap=False)
        self.risk = plain_label(role="lead")
        self.advice, self.sources = _line(""), _line("", "muted")
        self.clear_button = button("Clear", self.clear_patient)
        self.clear_button.setAccessibleName("Clear this patient")
        layout = QVBoxLayout(panel)
        layout.setContentsMargins(12, 8, 12, 8)
        layout.setSpacing(4)
        self._total_line, self._risk_line = row(self.total, None, self.clear_button, spacing=16), row(self.risk)
        add_parts(layout, self._total_line, self._risk_line, self.advice, self.sources)
        layout.addStretch()
        return panel

    def _show_items(self, card: Scorecard) -> None:
        clear_layout(self._items)
        self.pickers, self.refusals = {}, {}
        for position, item in enumerate(card.items):
            line, block = row(), QVBoxLayout()
            block.setSpacing(2)
            line.addLayout(block, 1)
            self._items.addLayout(line)
            if item.either:
                block.addWidget(_line(f"{item_title(item)}: {PHRASES['either']}", "heading"))
            for place, part in enumerate(item.parts):
                heading = row(_line(item_title(part), "" if item.either else "heading"))
                heading.setStretch(0, 1)
                if steps := steps_sentence(card, part):
                    heading.addWidget(plain_label(f"{steps}   ", "muted", wrap=False))
                block.addLayout(heading)
                picker = self.pickers[position, place] = BandPicker(part, indented=not card.is_checklist)
                picker.changed.connect(self._score)
                picker.typed.connect(partial(self._typed, part.column))
                questions = (
                    [self._question(part, card.is_checklist)]
                    if card.origin.repeatable and part.column not in self._confirmed
                    else []
                )
                if card.is_checklist:
                    picker.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * 30))
                    block.addLayout(row(*questions, None))
                    line.addWidget(picker)
                else:
                    heading.addLayout(row(*questions))
                    block.addWidget(picker)

    def _question(self, part: Item, ticks: bool) -> QWidget:
        question = QWidget()
        question.setToolTip(tooltip(_WHY))
        # On a checklist's line, Yes and No are the answers about the patient.
        keep, drop = ("Keep it", "Leave it out") if ticks else ("Yes", "No")
        yes = button(keep, partial(self._confirm, part.column, question), "link")
        no = self.refusals[part.column] = button(drop, partial(self.item_refused.emit, part.column), "link")
        for answer in (yes, no):
            answer.setAccessibleName(f"{part.name}: {_QUESTION} {answer.text()}")
        question.setLayout(row(plain_label(_QUESTION, "muted", wrap=False), yes, no, spacing=2))
        return question

    def _confirm(self, column: str, question: QWidget) -> None:
        self._confirmed.add(column)
        policy = question.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        question.setSizePolicy(policy)
        question.hide()

    def _typed(self, column: str, text: str, confirmed: bool) -> None:
        for picker in self.pickers.values():
            if picker.part.column == column and not picker.part.categories:
                picker.show_value(text, confirmed)
        self._score()

    def _score(self) -> None:
        if (card := self._answered) is None:
            return
        choices = {place: band for place, picker in self.pickers.items() if (band := picker.band) is not None}
        patient = self.patient = assess(card, choices)
        self.total.setText("Score a patient" if patient.nothing_known else f"Total {number(patient.total)}")
        sentences = patient_sentences(card, patient)
        if patient.nothing_known:
            how = PHRASES["answer"] if card.is_checklist else "Click a band of each item, or type the values."
            sentences = (how, *sentences)
        self.advice.setText(breakable("\n".join(sentences)))
        self.advice.setVisible(bool(sentences))
        self.sources.setText(breakable(points_sentence(card, patient)))
        self.sources.setVisible(bool(self.sources.text()))
        self._side.setHidden(self._stacked and patient.nothing_known)
        role = (
            "muted" if patient.nothing_known else "error" if patient.act else "warning" if patient.withheld else "info"
        )
        set_role(self.advice, role)
        set_role(self.risk, "" if card.further_risks else "lead")
        self.risk.setVisible(patient.row is not None)
        grid, flags = self.risk_table.grid, QItemSelectionModel.SelectionFlag
        grid.clearSelection()
        self.risk.clear()
        if card.risks and patient.row is not None:
            self.risk.setText("\n".join(risk_sentences(card, patient.row)))
            index = grid.model().index(patient.row, 0)
            grid.selectionModel().select(index, flags.Select | flags.Rows)
            if not self._stacked and (content := self._risks.widget()):
                self._risks.ensureVisible(0, grid.viewport().mapTo(content, grid.visualRect(index).center()).y(), 0, 40)


def _group_box(group: GroupWording) -> QFrame:
    box = QFrame()
    box.setProperty("role", "panel")
    lines = QVBoxLayout(box)
    lines.setContentsMargins(8, 6, 8, 6)
    lines.setSpacing(2)
    for text, role in ((group.heading, "heading"), (group.advice, ""), ("\n".join(group.figures), "muted")):
        if text:
            lines.addWidget(_line(text, role))
    return box


def _line(text: str, role: str = "") -> QLabel:
    """A wrapping label that a long name without spaces cannot widen."""
    label = plain_label(breakable(text), role)
    policy = label.sizePolicy()
    policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)
    label.setSizePolicy(policy)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return label
