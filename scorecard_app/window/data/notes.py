"""The questions and notes that reading raised, with buttons that answer them."""

from collections.abc import Collection, Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QBoxLayout, QFrame, QPushButton, QVBoxLayout, QWidget

from scorecard_app.sheets.notes import Note
from scorecard_app.window.widgets.basics import Page, button, literal, plain_label, row, tooltip
from scorecard_app.words import count

_AT_ONCE = 12


class NotesPanel(Page):
    """Questions come first. A long list is built a part at a time."""

    answered = Signal(object, object)
    """A `Note`, and the `Answer` that was chosen."""
    cells_wanted = Signal(str)
    column_wanted = Signal(str)

    def __init__(self) -> None:
        super().__init__(margin=0)
        self.setAccessibleName("Questions and notes about the sheet")
        self.column.setSpacing(6)
        self.column.setContentsMargins(0, 0, 4, 0)
        self._notes: list[Note] | None = None
        self._marked: Collection[str] = ()

    def show_notes(self, notes: Sequence[Note], marked: Collection[str]) -> None:
        """`marked` names the columns that have marked cells."""
        ordered = sorted(notes, key=lambda note: (not note.blocks, not note.asks))
        if (ordered, marked) == (self._notes, self._marked):
            return
        self._notes, self._marked = ordered, marked
        self.clear()
        asked = sum(note.asks for note in ordered)
        if not asked:
            self.add(plain_label("No questions about the columns.", "good"))
        else:
            self.add(plain_label(f"{count(asked, 'question')} for you", "warning"))
        self._add_from(0)

    def _add_from(self, start: int, more: QPushButton | None = None) -> None:
        notes = self._notes or []
        if more is not None:
            more.hide()
        self.add(*(self._box(note) for note in notes[start : start + _AT_ONCE]))
        if (left := len(notes) - start - _AT_ONCE) > 0:
            link: QPushButton = button(f"Show more ({left:,})", lambda: self._add_from(start + _AT_ONCE, link), "link")
            self.add(link)

    def _box(self, note: Note) -> QWidget:
        box = QFrame()
        box.setProperty("role", "panel" if note.asks else "")
        layout = QVBoxLayout(box)
        layout.setContentsMargins(8, 6 * note.asks, 8, 6 * note.asks)
        layout.setSpacing(4)
        # The answers about the alphabet are the previews themselves.
        label = plain_label(note.text if note.decision == "encoding" else str(note))
        label.setMinimumWidth(1)
        layout.addWidget(label)
        buttons = []
        for answer in note.answers:
            text = answer.label if len(answer.label) < 36 else f"{answer.label[:33]}…"
            choice = button(literal(text), partial(self.answered.emit, note, answer), "" if note.asks else "link")
            choice.setAccessibleName(f"{note.column}: {answer.label}" if note.column else answer.label)
            choice.setToolTip(tooltip(answer.label if text != answer.label else ""))
            buttons.append(choice)
        links = []
        if note.column in self._marked:
            links.append(button("Show cells", partial(self.cells_wanted.emit, note.column), "link"))
        if (
            note.column
            and note.decision
            and not (note.answers and all(answer.use is not None for answer in note.answers))
        ):
            links.append(button("Change…", partial(self.column_wanted.emit, note.column), "link"))
        for link in links:
            link.setAccessibleName(f"{note.column}: {link.text()}")
        for group in filter(None, (buttons, links)):
            line = row(*group, None, spacing=4)
            if sum(len(each.text()) + 4 for each in group) > 44:
                line.setDirection(QBoxLayout.Direction.TopToBottom)
            layout.addLayout(line)
        return box
