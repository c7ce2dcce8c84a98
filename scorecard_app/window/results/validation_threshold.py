"""The page on which the user chooses the action threshold, and states a case-control sample's true event rate."""

from typing import Any

from PySide6.QtCore import QLocale, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QWidget

from scorecard_app.cards.risks import Rule
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.evaluation.results import Validation
from scorecard_app.reports.accuracy.sentences import target_warning, threshold_sentences
from scorecard_app.reports.accuracy.tables import threshold_table
from scorecard_app.reports.document.table import Table
from scorecard_app.window.widgets.basics import Page, button, named, plain_label, row
from scorecard_app.window.widgets.table_view import TableView

_RULES: dict[Any, tuple[str, str, float, float, float]] = {
    "youden": ("Best balance of sensitivity and specificity", "", 0, 0, 0),
    "sensitivity": ("Sensitivity of at least", "%", 95, 1, 100),
    "specificity": ("Specificity of at least", "%", 95, 1, 100),
    "risk": ("Risk of at least", "%", 20, 0.01, 100),
    "cost": ("Fewest errors, a missed event counting as", " false alarms", 5, 0.01, 1000),
    "total": ("Total of at least", " points", 0, -1e8, 1e8),
}
"""For each kind of rule: its words, its number's unit, and that number's usual, least and greatest value."""


class _Amount(QDoubleSpinBox):
    """A number with a decimal point and without trailing zeros, like every other in the program."""

    def __init__(self, name: str) -> None:
        super().__init__(decimals=4)
        self.setAccessibleName(name)
        self.setLocale(QLocale.c())
        self.setFixedWidth(130)

    def textFromValue(self, value: float) -> str:
        return f"{value:.4f}".rstrip("0").rstrip(".")


class ThresholdPage(Page):
    """The rule, what it finds and misses, and the table of every threshold."""

    rule_chosen = Signal(object)
    prevalence_chosen = Signal(object)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._rules: tuple[Rule, ...] = ()
        self._total = 0.0
        self.kind = named(QComboBox(), "Rule for the action threshold")
        for kind, (words, *_) in _RULES.items():
            self.kind.addItem(words, kind)
        self.kind.currentIndexChanged.connect(self._turn_to_kind)
        self.amount = _Amount("The rule's number")
        self.use_rule = button("Use this rule", self._choose_rule)
        self.result = plain_label()
        self.warning = plain_label(role="warning")
        self.table = TableView(Table("", (), ()), clickable=True)
        self.table.row_clicked.connect(self._choose_row)
        self.case_control = QCheckBox("This is a case-control sample. The true event rate is")
        self.prevalence = _Amount("True event rate")
        self.prevalence.setRange(0.001, 99.999)
        self.prevalence.setSuffix("%")
        self.prevalence.setEnabled(False)
        self.case_control.toggled.connect(self.prevalence.setEnabled)
        self.use_prevalence = button("Apply", self._choose_prevalence)
        self._rule_row, self._rate_row = QWidget(), QWidget()
        self._rule_row.setLayout(row(plain_label("Act at", wrap=False), self.kind, self.amount, self.use_rule, None))
        self._rate_row.setLayout(row(self.case_control, self.prevalence, self.use_prevalence, None))
        self.add(self._rule_row, self.result, self.warning, self.table, self._rate_row)

    def show_validation(
        self, card: Scorecard, validation: Validation, *, changeable: bool, suppress_small: bool
    ) -> None:
        """Fill the page. The threshold of an external test is not `changeable`: that would no longer be a test."""
        self._rules = tuple(each.rule for each in validation.thresholds) if changeable else ()
        self._total = card.threshold.total if card.threshold else 0.0
        self.kind.setCurrentIndex(self.kind.findData(card.rule.kind))
        self._turn_to_kind()
        self.amount.setValue(card.rule.value * self._scale())
        self.result.setText(" ".join(threshold_sentences(card, validation)))
        self.warning.setText(target_warning(card, validation))
        self.warning.setVisible(bool(self.warning.text()))
        table = threshold_table(card, validation, suppress_small=suppress_small)
        title = f"{table.title}: click a row to act from that total" if changeable else table.title
        self.table.show_table(Table(title, table.header, table.rows, table.note, marked=table.marked))
        self.table.setVisible(bool(table.rows))
        self.case_control.setChecked(validation.prevalence_adjusted)
        self.prevalence.setValue(round(100 * validation.prevalence, 4 if validation.prevalence_adjusted else 1))
        self._rule_row.setVisible(changeable)
        self._rate_row.setVisible(changeable and card.outcome.kind == "binary")

    def _scale(self) -> float:
        return 100 if self.amount.suffix() == "%" else 1

    def _turn_to_kind(self) -> None:
        kind = self.kind.currentData()
        _, unit, usual, least, greatest = _RULES[kind]
        self.amount.setVisible(bool(unit))
        self.amount.setSuffix(unit)
        self.amount.setRange(least, greatest)
        self.amount.setValue(self._total if kind == "total" else usual)

    def _choose_rule(self) -> None:
        self.rule_chosen.emit(Rule(self.kind.currentData(), round(self.amount.value() / self._scale(), 8)))

    def _choose_row(self, index: int) -> None:
        if self._rules:
            self.rule_chosen.emit(self._rules[index])

    def _choose_prevalence(self) -> None:
        self.prevalence_chosen.emit(round(self.prevalence.value() / 100, 8) if self.case_control.isChecked() else None)
