"""Editing a card, or entering an existing score."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QDialog,
    QHBoxLayout,
    QListWidget,
    QMenu,
    QMessageBox,
    QPushButton,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from scorecard_app.cards.editing import Editing
from scorecard_app.cards.groups import GroupRule
from scorecard_app.cards.items import Item
from scorecard_app.cards.known_scores import KNOWN_SCORES, KnownScore
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.sheets.cohort import Cohort
from scorecard_app.window.editor.figures import FiguresPanel
from scorecard_app.window.editor.item import ItemForm, column_button
from scorecard_app.window.editor.template import TemplateDialog
from scorecard_app.window.editor.wording import WordingForm
from scorecard_app.window.widgets.basics import Dialog, button, message_box, named, plain_label, row
from scorecard_app.words import number

if TYPE_CHECKING:
    import pandas as pd


class EditorDialog(Dialog):
    """Give no card to enter an existing score, and no data to change wording only. `card` is the result."""

    def __init__(
        self, card: Scorecard | None, table: "pd.DataFrame | None", cohort: Cohort | None, parent: QWidget | None = None
    ) -> None:
        super().__init__("Edit the card", QSize(1220, 620), parent)
        self.editing = Editing(card, table, cohort)
        self._opened = self.editing.card
        self._predictors = self.editing.cohort.predictors if self.editing.cohort else ()
        self._shown = -1
        if not self.editing.figures_seen:
            self.setWindowTitle("Enter an existing score")
        self.items = named(QListWidget(), "Items")
        self.items.setWordWrap(True)
        self.items.setSpacing(2)
        self.items.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.form = ItemForm(self._predictors, self.editing.following)
        self.wording, self.figures = WordingForm(), FiguresPanel()
        self.add = column_button("Add an item", self._predictors, self._add)
        self.remove = button("Remove", self._remove)
        self.up, self.down = button("Move up", partial(self._move, -1)), button("Move down", partial(self._move, 1))
        self.undo, self.redo = button("Undo", self._undo), button("Redo", partial(self._step, self.editing.redo))
        self.undo.setShortcut(QKeySequence.StandardKey.Undo)
        self.redo.setShortcut(QKeySequence.StandardKey.Redo)
        self.templates = self._template_button()
        self.problem = plain_label(role="error")
        self._lay_out()
        self._show(0)
        self.tabs.setCurrentIndex(0 if self._predictors else 1)
        self.items.currentRowChanged.connect(self._turn_to)
        self.tabs.currentChanged.connect(lambda: self._act(lambda: None))
        self.form.reshaped.connect(self._reshape)
        self.wording.groups.reshaped.connect(self._regroup)
        self.figures.requested.connect(partial(self._act, self.editing.show_figures))
        for edited in (self.form.edited, self.wording.edited):
            edited.connect(self._keep)

    @property
    def card(self) -> Scorecard:
        """The card as it now stands."""
        return self.editing.card

    def accept(self) -> None:
        if self._keep() and self._try(self.editing.show_figures):
            super().accept()

    def reject(self) -> None:
        self._keep()
        if self.card == self._opened:
            super().reject()
            return
        box = message_box(self, self.windowTitle(), "Discard your changes to the card?")
        box.setStandardButtons(QMessageBox.StandardButton.Discard | QMessageBox.StandardButton.Cancel)
        box.button(QMessageBox.StandardButton.Discard).clicked.connect(lambda: self.done(QDialog.DialogCode.Rejected))
        box.open()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Enter ends the typing of a number, and must not close the dialog as well.
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)

    def start_from(self, score: KnownScore) -> TemplateDialog:
        """Ask for the columns of a published score, which then replaces the items."""
        cohort = self.editing.cohort
        dialog = TemplateDialog(score, self._predictors, cohort.target.main if cohort else None, self)
        dialog.accepted.connect(lambda: self._step(lambda: self.editing.change(**dialog.fields)))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()
        return dialog

    def _template_button(self) -> QPushButton:
        widget = button("Start from a published score", lambda: None)
        menu = QMenu(widget)
        for score in KNOWN_SCORES:
            menu.addAction(score.title, partial(self.start_from, score))
        widget.setMenu(menu)
        return widget

    def _lay_out(self) -> None:
        listed = QVBoxLayout()
        listed.addWidget(self.templates)
        listed.addWidget(self.items, 1)
        listed.addLayout(row(self.add, self.remove))
        listed.addLayout(row(self.up, self.down))
        items = QWidget()
        sides = QHBoxLayout(items)
        sides.setSpacing(12)
        sides.addLayout(listed, 1)
        sides.addWidget(self.form, 2)
        self.tabs = QTabWidget()
        self.tabs.tabBar().setAccessibleName("Parts of the card")
        self.tabs.addTab(items, "&Items and points")
        self.tabs.addTab(self.wording, "Title, groups and &advice")
        halves = QHBoxLayout()
        halves.setSpacing(12)
        halves.addWidget(self.tabs, 14)
        halves.addWidget(self.figures, 7)
        layout = QVBoxLayout(self)
        if not self._predictors:
            layout.addWidget(
                plain_label("Only the wording can change: this card's patients are not those in use.", "info")
            )
        layout.addLayout(halves, 1)
        layout.addWidget(self.problem)
        layout.addLayout(
            row(self.undo, self.redo, None, button("Cancel", self.reject), button("OK", self.accept, "primary"))
        )

    def _show(self, index: int) -> None:
        """Fill every form from the card, with this item open."""
        card = self.card
        self._shown = min(max(index, 0), len(card.items) - 1)
        self.form.show_item(card.items[self._shown] if card.items else None)
        self.wording.show_card(card)
        self.problem.hide()
        self._refresh()

    def _refresh(self) -> None:
        """Bring up to date whatever is not being typed in."""
        card, has_data = self.card, bool(self._predictors)
        self.items.blockSignals(True)
        for index, item in enumerate(card.items):
            if index == self.items.count():
                self.items.addItem("")
            self.items.item(index).setText(_summary(item))
        while self.items.count() > len(card.items):
            self.items.takeItem(len(card.items))
        self.items.setCurrentRow(self._shown)
        self.items.blockSignals(False)
        self.templates.setVisible(has_data and not self.editing.figures_seen)
        self.remove.setEnabled(has_data and bool(card.items))
        self.up.setEnabled(self._shown > 0)
        self.down.setEnabled(self._shown < len(card.items) - 1)
        self.undo.setEnabled(self.editing.can_undo)
        self.redo.setEnabled(self.editing.can_redo)
        self.figures.show_editing(self.editing)

    def _try(self, action: Callable[[], object]) -> bool:
        try:
            action()
        except ValueError as error:
            self.problem.setText(str(error))
            self.problem.show()
            return False
        self.problem.hide()
        self._refresh()
        return True

    def _keep(self) -> bool:
        """Take what is typed into the card, or say why not."""

        def change() -> None:
            item = self.form.item()
            self.editing.change(items=self._with(item) if item else (), **self.wording.fields())

        return self._try(change)

    def _act(self, action: Callable[[], object], index: int | None = None) -> None:
        """Keep what is typed, and then take a step."""
        if self._keep():
            self._step(action, index)

    def _step(self, action: Callable[[], object], index: int | None = None) -> None:
        if self._try(action):
            self._show(self._shown if index is None else index)

    def _with(self, *items: Item) -> tuple[Item, ...]:
        """The card's items, with these in place of the open one."""
        return (*self.card.items[: max(self._shown, 0)], *items, *self.card.items[self._shown + 1 :])

    def _undo(self) -> None:
        """Typing that was refused is the first thing to take back."""
        self._step(self.editing.undo if self._keep() else lambda: None)

    def _turn_to(self, index: int) -> None:
        self._act(lambda: None, index)
        self._refresh()

    def _reshape(self, reshape: Callable[[Item], Item]) -> None:
        self._act(lambda: self.editing.change(items=self._with(reshape(self.card.items[self._shown]))))

    def _regroup(self, regroup: Callable[[Sequence[GroupRule]], Sequence[GroupRule]]) -> None:
        self._act(lambda: self.editing.change(group_rules=regroup(self.card.grouping)))

    def _add(self, item: Item) -> None:
        self._act(lambda: self.editing.change(items=(*self.card.items, item)), len(self.card.items))

    def _remove(self) -> None:
        self._step(lambda: self.editing.change(items=self._with()))

    def _move(self, step: int) -> None:
        def move() -> None:
            items = list(self.card.items)
            items.insert(self._shown + step, items.pop(self._shown))
            self.editing.change(items=tuple(items))

        self._act(move, self._shown + step)


def _summary(item: Item) -> str:
    low, high = min(item.possible_points()), max(item.possible_points())
    return f"{item.name}\n" + (f"{number(low)} to {number(high)} points" if low < high else f"always {number(low)}")
