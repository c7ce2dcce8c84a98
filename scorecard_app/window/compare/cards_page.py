"""The page that lists the study's cards, and draws the picked ones side by side."""

import html
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLabel, QLineEdit

from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.reports.accuracy.comparison import card_name, differing_settings, summary_table
from scorecard_app.reports.card.wording import item_title
from scorecard_app.window.state.builder import Builder
from scorecard_app.window.widgets.basics import Page, breakable, button, clear_layout, named, plain_label, row
from scorecard_app.window.widgets.table_view import TableView
from scorecard_app.words import count, number

_CARDS_IN_A_ROW = 3


class CardsPage(Page):
    """A click on a row puts its card on screen. That card can then be named or hidden."""

    def __init__(self, builder: Builder) -> None:
        super().__init__()
        self._builder, self._session = builder, builder.session
        self.summary = TableView(summary_table(self._session.study), clickable=True)
        self.summary.row_clicked.connect(self._show_card)
        self.ticks: dict[int, QCheckBox] = {}
        self._about = plain_label(wrap=False)
        self.name = named(QLineEdit(maxLength=60), "Name of the card on screen")
        self.name.setAcceptDrops(False)
        self.name.textEdited.connect(self._rename)
        self.hide_button = button("Hide this card", self._hide)
        self.unhide = button("", self._unhide, "link")
        self._empty = plain_label("Every card that you build, edit or enter is kept here.", "info")
        self.drawn: list[QLabel] = []
        self._grid = QGridLayout()
        for column in range(_CARDS_IN_A_ROW):
            self._grid.setColumnStretch(column, 1)
        self.add(self._empty, self.summary, row(self._about, self.name, self.hide_button, self.unhide), self._grid)

    def refresh(self) -> None:
        """Show the study as it now is."""
        study = self._session.study
        self._empty.setVisible(not study.builds)
        self.summary.setVisible(bool(study.builds))
        for part in (self._about, self.name, self.hide_button):
            part.setVisible(study.build is not None)
        self.hide_button.setEnabled(len(study.listed) > 1)
        hidden = len(study.builds) - len(study.listed)
        self.unhide.setText(f"Show {count(hidden, 'hidden card')}")
        self.unhide.setVisible(bool(hidden))
        if study.shown is not None:
            build = study.builds[study.shown]
            self._about.setText(f"Name card {study.shown + 1}")
            self.name.setPlaceholderText(build.name)
            if self.name.text().strip() != build.label:
                self.name.setText(build.label)
        self._show_list()
        self._draw()

    def _show_list(self) -> None:
        study = self._session.study
        table = summary_table(study, [index for index in study.listed if self._builder.is_validating(index)])
        if table != self.summary.table:
            self.summary.show_table(table)
            self.ticks = {index: named(QCheckBox(), f"Draw {card_name(study, index)}") for index in study.listed}
            for line, (index, tick) in enumerate(self.ticks.items()):
                tick.setStyleSheet("margin-left: 10px")
                tick.clicked.connect(partial(self._pick, index))
                self.summary.grid.setCellWidget(line, 0, tick)
        for index, tick in self.ticks.items():
            tick.setChecked(index in study.picked)

    def _draw(self) -> None:
        study = self._session.study
        builds = [study.builds[index] for index in study.picked]
        order = list(dict.fromkeys(item.name for build in builds for item in build.card.items))
        texts = [
            _card_markup(card_name(study, index), build.card, settings, order)
            for index, build, settings in zip(study.picked, builds, differing_settings(builds), strict=True)
        ]
        if texts != [label.text() for label in self.drawn]:
            clear_layout(self._grid)
            self.drawn = [plain_label(text, "card") for text in texts]
            for index, label in enumerate(self.drawn):
                label.setTextFormat(Qt.TextFormat.RichText)
                label.setAlignment(Qt.AlignmentFlag.AlignTop)
                self._grid.addWidget(label, *divmod(index, _CARDS_IN_A_ROW))

    def _show_card(self, line: int) -> None:
        study = self._session.study
        self._session.set_study(study.showing(study.listed[line]))

    def _pick(self, index: int, _checked: bool = False) -> None:
        study = self._session.study
        self._session.set_study(study.picking(set(study.picked) ^ {index} or {index}))
        self._show_list()

    def _rename(self, text: str) -> None:
        if (study := self._session.study).shown is not None:
            self._session.set_study(study.with_fields(study.shown, label=text.strip()))

    def _hide(self) -> None:
        if (study := self._session.study).shown is not None:
            self._session.set_study(study.hiding(study.shown))

    def _unhide(self) -> None:
        study = self._session.study
        for index in range(len(study.builds)):
            study = study.with_fields(index, hidden=False)
        self._session.set_study(study)


def _card_markup(name: str, card: Scorecard, settings: tuple[str, ...], order: list[str]) -> str:
    """The items follow `order`, so that the same ones stand side by side."""

    def text(words: str) -> str:
        return html.escape(breakable(words))

    rows = []
    for item in sorted(card.items, key=lambda item: order.index(item.name)):
        rows.append(f'<tr><td colspan="2" style="padding-top:5px"><b>{text(item_title(item))}</b></td></tr>')
        rows += [
            f'<tr><td style="padding-left:10px">{text(f"{part.name} " * bool(item.either) + band.wording)}</td>'
            f'<td align="right"><b>{number(band.points)}</b></td></tr>'
            for part in item.parts
            for band in part.bands()
        ]
    action = f"<p>Act at a total of {number(card.threshold.total)} or more</p>" if card.threshold else ""
    differences = "".join(f"<br><i>{text(phrase)}</i>" for phrase in settings)
    table = f'<table width="100%" cellspacing="0">{"".join(rows)}</table>'
    return f"<big><b>{text(name)}</b></big>{differences}{table}{action}"
