"""Who is a patient, where some have several rows."""

from typing import TYPE_CHECKING, cast

from PySide6.QtWidgets import QFormLayout, QRadioButton, QWidget

from scorecard_app.cards.settings import Settings
from scorecard_app.sheets.cohort import Cohort
from scorecard_app.sheets.decisions import Rows
from scorecard_app.window.data.dialog import DataDialog, by_label, choice_box
from scorecard_app.window.widgets.basics import plain_label

if TYPE_CHECKING:
    from scorecard_app.sheets.reading import Sheet

_RULES: dict[Rows | None, str] = {
    None: "&Decide from the outcome: once if a patient's rows share it, otherwise each row",
    "first": "Count the patient once, by the &first row",
    "last": "Count the patient once, by the &last row",
    "each": "Count &each row, as a separate episode such as an admission",
}


class PatientsDialog(DataDialog):
    """Gives the settings `patient` and `rows`."""

    def __init__(self, parent: QWidget | None, sheet: "Sheet", settings: Settings, cohort: Cohort | None) -> None:
        super().__init__(parent, "Several rows a patient")
        patients, outcome = (cohort.patients, cohort.outcome.columns) if cohort else (None, ())
        found = f" ({patients.column})" if patients and settings.patient is None else ""
        columns = {label: each.name for label, each in by_label(sheet.columns).items() if each.name not in outcome}
        choices = {f"Find it from the values{found}": None, "Nothing: every row is another patient": "", **columns}
        self.column = choice_box("A patient is identified by", choices, settings.patient)
        self.rules = {rule: QRadioButton(text) for rule, text in _RULES.items()}
        self.rules[settings.rows].setChecked(True)
        form = QFormLayout()
        form.addRow("A patient is &identified by", self.column)
        if cohort is not None:
            self.add(
                plain_label((patients and patients.describe()) or "At present every row counts as another patient.")
            )
        self.add(form, plain_label("Where a patient has several rows", "heading"), *self.rules.values())
        self.add(plain_label("First and last go by the order in the file. Validation never splits a patient.", "muted"))
        self.column.currentIndexChanged.connect(self._enable)
        self._enable()

    def _enable(self) -> None:
        for choice in self.rules.values():
            choice.setEnabled(self.column.currentData() != "")

    def decision(self) -> tuple[str | None, Rows | None]:
        """The identifier and the rule for rows."""
        patient = cast(str | None, self.column.currentData())
        return patient, None if patient == "" else next(rule for rule, each in self.rules.items() if each.isChecked())
