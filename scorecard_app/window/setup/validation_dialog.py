"""The choice of how a card is validated."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFormLayout, QGridLayout, QListWidget, QListWidgetItem, QSpinBox, QWidget

from scorecard_app.evaluation.plan import BOOTSTRAP_SAMPLES, MAX_FOLDS, MAX_REPEATS, SCHEMES, Plan, check_plan
from scorecard_app.window.data.dialog import DataDialog, choice_box
from scorecard_app.window.setup.held_out_form import HeldOutForm
from scorecard_app.window.widgets.basics import plain_label

_EXPLANATIONS = {
    "cross-validation": "Builds the card again on most of the patients and tests it on the rest, until all have had "
    "their turn.",
    "bootstrap": "Builds the card again on random draws of the patients, to measure how much its training figures "
    "flatter it. This takes longer.",
    "groups": "Builds the card without one hospital, ward or period, and tests it there. Dates are grouped by year, "
    "quarter or month.",
}
_AUTOMATIC = "Sized to the cohort"


class ValidationDialog(DataDialog):
    """Edits a `Plan`. Columns are given as label and name. `score_columns` are those that hold numbers."""

    def __init__(
        self,
        parent: QWidget | None,
        plan: Plan,
        columns: Mapping[str, str],
        score_columns: Mapping[str, str],
        held_out: HeldOutForm | None = None,
    ) -> None:
        super().__init__(parent, "Validation options")
        self.held_out = held_out
        self.scheme = choice_box("Method", {words: scheme for scheme, words in SCHEMES.items()}, plan.scheme)
        self._explanation = plain_label(role="muted")
        self.group_column = _column_box("Choose a column", columns, plan.group_column)
        bootstrap = plan.scheme == "bootstrap"
        self.folds = _count_box(2, MAX_FOLDS, plan.folds, _AUTOMATIC)
        self.repeats = _count_box(1, MAX_REPEATS, None if bootstrap else plan.repeats, _AUTOMATIC)
        self.samples = _count_box(*BOOTSTRAP_SAMPLES, plan.repeats if bootstrap else None, _AUTOMATIC)
        seconds = None if plan.time_budget is None else max(1, round(plan.time_budget))
        self.time_budget = _count_box(1, 86_400, seconds, "The build's time limit")
        self.time_budget.setSuffix(" seconds")
        self.subgroups = _TickList("Results by subgroup", columns, plan.subgroup_columns)
        self.scores = _TickList("Existing scores to compare", score_columns, plan.score_columns)
        self._lay_out()
        self.scheme.currentIndexChanged.connect(self._show_what_applies)
        self._show_what_applies()

    def _lay_out(self) -> None:
        form = self._form = QFormLayout()
        form.addRow("&Method", self.scheme)
        form.addRow("", self._explanation)
        form.addRow("Site or &period", self.group_column)
        form.addRow("&Folds", self.folds)
        form.addRow("&Repeats", self.repeats)
        form.addRow("S&amples", self.samples)
        form.addRow("&Time for all resamples", self.time_budget)
        lists = QGridLayout()
        for column, ticks in enumerate((self.subgroups, self.scores)):
            lists.addWidget(plain_label(ticks.accessibleName(), "heading"), 0, column)
            lists.addWidget(ticks, 1, column)
        self.add(form, lists, *filter(None, [self.held_out]))
        self._explanation.setFixedSize(400, 2 * self.fontMetrics().lineSpacing())
        self._explanation.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.fit_content()

    def _show_what_applies(self) -> None:
        scheme = self.scheme.currentData()
        self._explanation.setText(_EXPLANATIONS[scheme])
        self.problem.hide()
        belonging: dict[str, list[QWidget]] = {
            "groups": [self.group_column],
            "cross-validation": [self.folds, self.repeats],
            "bootstrap": [self.samples],
        }
        for owner, fields in belonging.items():
            for field in fields:
                self._form.setRowVisible(field, owner == scheme)

    def decision(self) -> Plan:
        """The plan as it stands in the dialog."""
        scheme = self.scheme.currentData()
        plan = Plan(
            scheme=scheme,
            group_column=self.group_column.currentData() if scheme == "groups" else None,
            folds=_count(self.folds) if scheme == "cross-validation" else None,
            repeats={"cross-validation": _count(self.repeats), "bootstrap": _count(self.samples)}.get(scheme),
            subgroup_column=self.subgroups.ticked(),
            score_column=self.scores.ticked(),
            time_budget=_count(self.time_budget),
        )
        check_plan(plan)
        if self.held_out is not None:
            self.held_out.condition()
        return plan


class _TickList(QListWidget):
    """Columns, of which any number can be ticked."""

    def __init__(self, name: str, columns: Mapping[str, str], chosen: Sequence[str]) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFixedHeight(8 * self.fontMetrics().lineSpacing() + 12)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setUniformItemSizes(True)
        self._names = list(columns.values())
        for label, column in columns.items():
            state = Qt.CheckState.Checked if column in chosen else Qt.CheckState.Unchecked
            QListWidgetItem(label, self).setCheckState(state)

    def ticked(self) -> str | tuple[str, ...] | None:
        names = tuple(
            name for row, name in enumerate(self._names) if self.item(row).checkState() == Qt.CheckState.Checked
        )
        return names[0] if len(names) == 1 else names or None


def _column_box(nothing: str, columns: Mapping[str, str], chosen: str | None) -> QComboBox:
    return choice_box("", {f"({nothing})": None} | dict(columns), chosen if chosen in columns.values() else None)


def _count_box(least: int, most: int, value: int | None, unset: str) -> QSpinBox:
    """The step below `least` stands for no choice."""
    box = QSpinBox(minimum=least - 1, maximum=most)
    box.setSpecialValueText(unset)
    box.setValue(box.minimum() if value is None else value)
    return box


def _count(box: QSpinBox) -> int | None:
    return None if box.value() == box.minimum() else box.value()
