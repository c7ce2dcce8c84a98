"""The method, the points and the other settings of a build."""

from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import QLocale, Signal
from PySide6.QtWidgets import (
    QButtonGroup,
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QGridLayout,
    QLabel,
    QLineEdit,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from scorecard_app.cards.settings import MAX_CUTS, MAX_ITEMS, Settings, check_settings, parse_levels
from scorecard_app.errors import InputError
from scorecard_app.methods.registry import DEFAULT_METHOD, LEVEL_PRESETS, METHODS, NORMS, describe_levels
from scorecard_app.window.widgets.basics import button, plain_label, row, tooltip
from scorecard_app.words import listing

_HINTS = {
    "levels": "The points that an item may give (the weight levels). Pick a set, or type one such as −1, 0, 0.5, 2.",
    "norm": "How a patient's distance from the plane is measured.",
    "max_cuts": "With 1, the card is a tick list.",
    "time_limit": "When time is up, the best card so far is kept.",
    "miss_cost": "How many false alarms are as bad as one missed event. Balanced gives both groups equal weight.",
    "cost": "The price of a misclassified patient against large points. A smaller C gives a simpler card.",
    "tune_cost": "Choose C on the paper's grid, by cross-validation inside the training patients.",
    "engine": "Automatic is much faster. CBC solves the paper's own mixed-integer program (for a plane, under L∞).",
    "as_published": "The paper's own set-up, without the changes that make it work on clinical tables.",
    "quick": "Take the plane that the neighbourhood search finds, without proving it best.",
    "randomised": "Draw each weight's level by its share in the relaxation, not the likeliest level.",
    "seed": "The same seed gives the same resamples and the same card.",
}


class OptionsForm(QWidget):
    """Edits the method's part of `Settings`. An option that does not apply is disabled, and says why."""

    changed = Signal()
    validation_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        # The cards print decimal points in every locale, so the boxes do too.
        self.setLocale(QLocale.c())
        self.method = QComboBox()
        for name, method in METHODS.items():
            self.method.addItem(method.title, name)
        self.levels = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.levels.addItems(list(LEVEL_PRESETS))
        self.levels.setCompleter(None)  # type: ignore[arg-type]
        self.norms = {name: button(title, self._edited, "choice") for name, title in NORMS.items()}
        self.max_items = QSpinBox(minimum=1, maximum=MAX_ITEMS, suffix=" items")
        self.max_cuts = QSpinBox(minimum=1, maximum=MAX_CUTS, suffix=" per item")
        self.time_limit = QDoubleSpinBox(decimals=1, minimum=0.1, maximum=86_400, suffix=" s", singleStep=10)
        self.miss_cost = QDoubleSpinBox(decimals=1, maximum=1000, suffix=" false alarms")
        self.miss_cost.setSpecialValueText("Balanced")
        self.cost = QDoubleSpinBox(decimals=4, minimum=0.0001, maximum=100_000)
        self.seed = QSpinBox(maximum=2**31 - 1)
        self.engine = QComboBox()
        self.engine.addItem("Automatic", "auto")
        self.engine.addItem("CBC, through PuLP", "cbc")
        self.ticks = {
            "tune_cost": QCheckBox("Tune C"),
            "as_published": QCheckBox("As published"),
            "quick": QCheckBox("Search alone: quick, not proven"),
            "randomised": QCheckBox("Randomised rounding"),
        }
        self._about = plain_label(role="muted")
        self._norm_note = plain_label("A norm applies only to the separating plane.", "muted")
        self.problem = plain_label(role="error")
        self.problem.hide()
        self._more_button = button("▸ More options", self._toggle_more, "link")
        self.plan_button = button("How the card is validated…", self.validation_requested.emit)
        self.more = QWidget()
        self._shown_method = DEFAULT_METHOD
        self._filling = False
        self._lay_out()
        for entry in self.findChildren(QLineEdit):
            # A file that is dropped here is meant for the window, and not as text.
            entry.setAcceptDrops(False)
        self.show_settings(Settings())
        self._connect()

    def _lay_out(self) -> None:
        norm = QWidget()
        norm.setLayout(row(*self.norms.values(), spacing=4))
        group = QButtonGroup(self)
        for name, choice in self.norms.items():
            choice.setCheckable(True)
            choice.setAccessibleName(f"Norm {NORMS[name]}")
            group.addButton(choice)
        self._fields: dict[str, QWidget] = {"norm": norm, **self.ticks}
        for name in ("levels", "max_items", "max_cuts", "time_limit", "miss_cost", "cost", "engine", "seed"):
            self._fields[name] = getattr(self, name)
        # A form layout would cut off the wrapped sentences when their height changes.
        main, more = QGridLayout(), QGridLayout(self.more)
        _add_row(main, "&Method", self.method)
        _add_line(main, self._about)
        _add_row(main, "&Points", self.levels)
        _add_row(main, "Norm", norm)
        _add_line(main, self._norm_note)
        _add_row(main, "&At most", self.max_items)
        _add_row(more, "Cut-offs", self.max_cuts)
        _add_row(more, "Time limit", self.time_limit)
        _add_row(more, "A miss is worth", self.miss_cost)
        _add_row(more, "SVM's C", self.cost)
        more.addWidget(self.ticks["tune_cost"], more.rowCount(), 1)
        _add_row(more, "Engine", self.engine)
        for name in ("as_published", "quick", "randomised"):
            _add_line(more, self.ticks[name])
        _add_row(more, "Seed", self.seed)
        _add_line(more, self.plan_button)
        self.more.hide()
        layout = QVBoxLayout(self)
        for each in (layout, main, more):
            each.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(main)
        layout.addWidget(self.problem)
        layout.addLayout(row(self._more_button, None))
        layout.addWidget(self.more)

    def _connect(self) -> None:
        self.method.currentIndexChanged.connect(self._method_chosen)
        self.levels.currentTextChanged.connect(self._edited)
        self.engine.currentIndexChanged.connect(self._edited)
        for box in (self.max_items, self.max_cuts, self.time_limit, self.miss_cost, self.cost, self.seed):
            box.valueChanged.connect(self._edited)
        for tick in self.ticks.values():
            tick.toggled.connect(self._edited)

    def show_settings(self, settings: Settings) -> None:
        """Fill the form, without emitting `changed`."""
        self._filling = True
        self._shown_method = settings.method
        self.method.setCurrentIndex(self.method.findData(settings.method))
        self.levels.setCurrentText(describe_levels(settings.allowed_points))
        self.norms[settings.norm].setChecked(True)
        self.max_items.setValue(settings.max_items)
        self.max_cuts.setValue(settings.max_cuts)
        self.time_limit.setValue(settings.time_limit or self.time_limit.maximum())
        self.miss_cost.setValue(settings.miss_cost or 0)
        self.cost.setValue(settings.cost)
        self.seed.setValue(settings.seed)
        self.engine.setCurrentIndex(self.engine.findData(settings.engine))
        for name, tick in self.ticks.items():
            tick.setChecked(getattr(settings, name))
        self._filling = False
        self.problem.hide()
        self._explain()

    def applied_to(self, settings: Settings) -> Settings:
        """Those settings with the form's values. Raises InputError, and shows why, if they make no sense."""
        try:
            values: dict[str, Any] = {name: tick.isChecked() for name, tick in self.ticks.items()}
            chosen = replace(
                settings,
                method=self.method.currentData(),
                levels=parse_levels(self.levels.currentText()),
                norm=next(name for name, choice in self.norms.items() if choice.isChecked()),
                max_items=self.max_items.value(),
                max_cuts=self.max_cuts.value(),
                time_limit=self.time_limit.value(),
                miss_cost=self.miss_cost.value() or None,
                cost=self.cost.value(),
                seed=self.seed.value(),
                engine=self.engine.currentData(),
                **values,
            )
            check_settings(chosen)
        except InputError as error:
            self.problem.setText(str(error))
            self.problem.show()
            raise
        self.problem.hide()
        return chosen.in_force()

    def _method_chosen(self) -> None:
        """Points that were the earlier method's own follow the method. Points that the user chose stay."""
        earlier, self._shown_method = self._shown_method, self.method.currentData()
        if not self._filling and self.levels.currentText() == describe_levels(METHODS[earlier].levels):
            self.levels.setCurrentText(describe_levels(METHODS[self._shown_method].levels))
        self._edited()

    def _edited(self) -> None:
        if not self._filling:
            self._explain()
            self.changed.emit()

    def _explain(self) -> None:
        method = METHODS[self.method.currentData()]
        self._about.setText(f"{method.sentence} ({method.published}.)")
        self._norm_note.setVisible("norm" not in method.options)
        for name, field in self._fields.items():
            takers = [f"“{each.title}”" for each in METHODS.values() if name in each.options]
            applies = not takers or name in method.options
            hint = _HINTS.get(name, "") if applies else f"This applies only to {listing(takers)}."
            if name == "cost" and applies and self.ticks["tune_cost"].isChecked():
                applies, hint = False, "C is being tuned."
            field.setEnabled(applies)
            field.setToolTip(tooltip(hint))
            field.setAccessibleDescription(hint)

    def _toggle_more(self) -> None:
        self.more.setVisible(self.more.isHidden())
        self._more_button.setText(f"{'▸' if self.more.isHidden() else '▾'} More options")


def _add_row(form: QGridLayout, text: str, field: QWidget) -> None:
    field.setAccessibleName(text.replace("&", ""))
    if isinstance(field, QComboBox):
        field.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    label, index = QLabel(text), form.rowCount()
    label.setBuddy(field)
    form.addWidget(label, index, 0)
    form.addWidget(field, index, 1)
    form.setColumnStretch(1, 1)


def _add_line(form: QGridLayout, part: QWidget) -> None:
    form.addWidget(part, form.rowCount(), 0, 1, 2)
