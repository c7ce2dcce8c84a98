"""Saying which of the sheet's columns holds each item of a published score."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtWidgets import QComboBox, QDialog, QGridLayout, QVBoxLayout, QWidget

from scorecard_app.cards.known_scores import (
    Criterion,
    KnownScore,
    Match,
    entered_fields,
    likely_column,
    likely_match,
    meeting,
    runs_backwards,
)
from scorecard_app.errors import InputError
from scorecard_app.outcomes.target import Endpoint
from scorecard_app.sheets.cohort import Predictor
from scorecard_app.sheets.decisions import COMPARISONS
from scorecard_app.window.editor.item import NumberField
from scorecard_app.window.widgets.basics import named, ok_or_cancel, plain_label, row, set_role
from scorecard_app.words import listing, number, percent


class CriterionRow:
    """A column, and for it either the category that counts or the cut-off."""

    def __init__(self, criterion: Criterion, predictors: Sequence[Predictor]) -> None:
        self.criterion, self._predictors = criterion, predictors
        self.column = named(QComboBox(minimumContentsLength=22), f"Column for {criterion.describe()}")
        self.column.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.column.addItems(["Not recorded", *(each.label for each in predictors)])
        self.category = named(QComboBox(placeholderText="Choose"), f"Value that counts for {criterion.name}")
        self.negated = named(QComboBox(), f"Whether that value counts for {criterion.name}, or all others do")
        self.negated.addItems(["is", "is not"])
        self.cut = NumberField(None, f"Cut-off for {criterion.name}")
        self._before, self._after = plain_label(wrap=False), plain_label(wrap=False)
        self.detail = QWidget()
        self.detail.setLayout(row(self.negated, self._before, self.category, self.cut, self._after, None, spacing=4))
        self.met = plain_label(role="muted", wrap=False)
        for box in (self.category, self.negated):
            box.currentIndexChanged.connect(self._count)
        self.cut.textChanged.connect(self._count)
        likely = likely_column(criterion, predictors)
        self.column.setCurrentIndex(0 if likely is None else 1 + predictors.index(likely))
        self.column.currentIndexChanged.connect(self._follow)
        self._follow()

    def match(self) -> Match | None:
        """What the user has chosen."""
        if (predictor := self._predictor()) is None:
            return None
        cut = self.cut.value() if self.cut.text().strip() else None
        return Match(predictor, self.category.currentText() or None, cut, self.negated.currentIndex() == 1)

    def _predictor(self) -> Predictor | None:
        return self._predictors[self.column.currentIndex() - 1] if self.column.currentIndex() else None

    def _follow(self) -> None:
        predictor, words = self._predictor(), ("", "")
        likely = likely_match(self.criterion, predictor) if predictor else None
        measured = predictor is not None and predictor.measured
        self.category.clear()
        self.category.addItems(list(predictor.categories or ()) if predictor else [])
        self.category.setCurrentIndex(self.category.findText(likely.category or "") if likely else -1)
        self.cut.setText("" if likely is None or likely.cut is None else number(likely.cut))
        self.negated.setCurrentIndex(int(bool(likely and likely.negated)))
        if predictor and measured:
            before, after = COMPARISONS[self.criterion.comparison].split("{}")
            words = (before.strip(), f"{predictor.unit}{after}".strip())
        elif predictor and predictor.yes_no:
            words = ("1 (yes)", "")
        self.category.setVisible(self.category.count() > 0)
        self.negated.setVisible(predictor is not None)
        self.cut.setVisible(measured)
        self._before.setText(words[0])
        self._after.setText(words[1])
        self._count()

    def _count(self) -> None:
        """The share of the patients who meet it, which shows a wrong side or unit at a glance."""
        try:
            share = float(np.nanmean(meeting(self.criterion, match))) if (match := self.match()) else None
        except InputError:
            share = None
        self.met.setText("" if share is None else percent(share))


class TemplateDialog(QDialog):
    """After it is accepted, `fields` holds the card's title, items, rule and cautions."""

    def __init__(
        self,
        score: KnownScore,
        predictors: Sequence[Predictor],
        endpoint: Endpoint | None = None,
        parent: QWidget | None = None,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(score.title)
        self._score, self._endpoint, self._warned = score, endpoint, list[str]()
        self.fields: dict[str, object] = {}
        self.rows: list[CriterionRow] = []
        grid = QGridLayout()
        grid.setHorizontalSpacing(14)
        grid.setColumnStretch(3, 1)
        for index, heading in enumerate(("Item", "Points", "Your column", "Counts when it", "Met by")):
            grid.addWidget(plain_label(heading, "muted", wrap=False), 0, index)
        for line in score.lines:
            for place, criterion in enumerate(line.criteria):
                self.rows.append(entry := CriterionRow(criterion, predictors))
                name = plain_label(f"    or {criterion.describe()}" if place else criterion.describe(), wrap=False)
                points = plain_label("" if place else number(line.points), "heading")
                for index, widget in enumerate((name, points, entry.column, entry.detail, entry.met)):
                    grid.addWidget(widget, len(self.rows), index)
        self.problem = plain_label(role="error")
        self.problem.hide()
        layout = QVBoxLayout(self)
        layout.setSpacing(12)
        hint = "Check each column and its unit. If an item is not recorded, the card says that the score is incomplete."
        layout.addWidget(plain_label(hint))
        layout.addLayout(grid)
        layout.addStretch()
        layout.addWidget(self.problem)
        layout.addWidget(ok_or_cancel(self))

    def accept(self) -> None:
        try:
            matches = {each.criterion: match for each in self.rows if (match := each.match())}
            self.fields = entered_fields(self._score, matches)
        except InputError as error:
            self._tell(str(error), "error")
            return
        backwards = [
            f"“{criterion.describe()}”"
            for criterion, match in matches.items()
            if self._endpoint and runs_backwards(meeting(criterion, match), self._endpoint)
        ]
        if backwards and backwards != self._warned:
            self._warned = backwards
            text = f"The patients who meet {listing(backwards)} had clearly fewer events than the others."
            self._tell(f"{text} Check “is” and “is not”. If they are right, press OK again.", "warning")
        else:
            super().accept()

    def _tell(self, text: str, role: str) -> None:
        self.problem.setText(text)
        set_role(self.problem, role)
        self.problem.show()
