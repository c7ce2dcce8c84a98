"""The method, the points and the other settings of a build."""

from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import QLocale, QSignalBlocker, Signal
from PySide6.QtWidgets import (
    QButtonGroup,
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QGridLayout,
    QLabel,
    QLineEdit,
    QPushButton,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from scorecard_app.cards.settings import MAX_CUTS, MAX_ITEMS, Settings, check_settings, parse_levels
from scorecard_app.errors import InputError
from scorecard_app.methods.registry import ENGINES, L2_ALGORITHM, LEVEL_PRESETS, METHODS, NORMS, describe_levels
from scorecard_app.window.widgets.basics import add_parts, button, named, plain_label, row, tooltip

_HINTS = {
    "levels": "The points that an item, or one step of it, may give. Pick a set, or type one such as −1, 0, 0.5, 2.",
    "norm": "How a patient's distance from the plane is measured.",
    "checklist": "One tick a line and one point each, as in “any 2 of these”.",
    "max_cuts": "With 1, the card is a tick list.",
    "time_limit": "When time is up, the best card so far is kept.",
    "miss_cost": "How many false alarms are as bad as one missed event. Balanced gives both groups equal weight.",
    "cost": "The price of a misclassified patient against large points. A smaller C gives a simpler card.",
    "tune_cost": "Choose C on the paper's grid, by cross-validation inside the training patients.",
    "engine": "The built-in solver is much faster. PuLP-CBC solves the paper's own linear or mixed-integer program.",
    "as_published": "The paper's own set-up, without the changes that make it work on clinical tables.",
    "quick": "Take the plane that the neighbourhood search finds, without proving it best.",
    "randomised": "Draw each weight's level by its share in the relaxation, not the likeliest level.",
    "seed": "The same seed gives the same resamples and the same card.",
}
_USUAL = Settings()


class OptionsForm(QWidget):
    """Edits the method's part of `Settings`. An option that does not apply is hidden."""

    changed = Signal()
    validation_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        # The cards print decimal points in every locale, so the boxes do too.
        self.setLocale(QLocale.c())
        self.method = QComboBox()
        for name, method in METHODS.items():
            self.method.addItem(method.title + f" (L2: {L2_ALGORITHM})" * ("norm" in method.options), name)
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
        self.engines = {name: button(title, self._edited, "choice") for name, title in ENGINES.items()}
        self.ticks = {
            "checklist": QCheckBox("Checklist: one point for each tick"),
            "tune_cost": QCheckBox("Tune C"),
            "as_published": QCheckBox("As published"),
            "quick": QCheckBox("Search alone: quick, not proven"),
            "randomised": QCheckBox("Randomised rounding"),
        }
        self._about = plain_label(role="muted")
        self.problem = plain_label(role="error")
        self.problem.hide()
        self._more_button = button("", self._toggle_more, "link")
        self.plan_button = button("How the card is validated…", self.validation_requested.emit)
        self.more = QWidget()
        self._usual_points = _USUAL.usual_points
        self._filling = False
        self._rows: dict[str, tuple[QLabel | None, QWidget]] = {}
        self._lay_out()
        for entry in self.findChildren(QLineEdit):
            # A file that is dropped here is meant for the window, and not as text.
            entry.setAcceptDrops(False)
        self.show_settings(Settings())
        self._connect()

    def _lay_out(self) -> None:
        # A form layout would cut off the wrapped sentences when their height changes.
        main, more = QGridLayout(), QGridLayout(self.more)
        heading = plain_label("&Method", "heading", wrap=False)
        heading.setBuddy(named(self.method, "Method"))
        for index, part in enumerate((heading, self.method, self._about)):
            main.addWidget(part, index, 0, 1, 2)
        for box in (self.method, self.levels):
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        for form, name, text, field in (
            (main, "norm", "Norm", _choices("Norm", self.norms)),
            (main, "engine", "Solver", _choices("Solver", self.engines)),
            (main, "as_published", "", self.ticks["as_published"]),
            (main, "levels", "&Points", self.levels),
            (main, "max_items", "&At most", self.max_items),
            (more, "checklist", "", self.ticks["checklist"]),
            (more, "max_cuts", "Cut-offs", self.max_cuts),
            (more, "time_limit", "Time limit", self.time_limit),
            (more, "miss_cost", "A miss is worth", self.miss_cost),
            (more, "cost", "SVM's C", self.cost),
            *((more, name, "", self.ticks[name]) for name in ("tune_cost", "quick", "randomised")),
            (more, "seed", "Seed", self.seed),
        ):
            self._add_row(form, name, text, field)
        more.addWidget(self.plan_button, more.rowCount(), 0, 1, 2)
        self.more.hide()
        layout = QVBoxLayout(self)
        for each in (layout, main, more):
            each.setContentsMargins(0, 0, 0, 0)
        add_parts(layout, main, self.problem, row(self._more_button, None), self.more)

    def _connect(self) -> None:
        self.method.currentIndexChanged.connect(self._edited)
        self.levels.currentTextChanged.connect(self._edited)
        self.ticks["as_published"].toggled.connect(self._publication_chosen)
        for box in (self.max_items, self.max_cuts, self.time_limit, self.miss_cost, self.cost, self.seed):
            box.valueChanged.connect(self._edited)
        for tick in self.ticks.values():
            tick.toggled.connect(self._edited)

    def show_settings(self, settings: Settings) -> None:
        """Fill the form, without emitting `changed`."""
        self._filling = True
        scored = replace(settings, checklist=False)
        self._usual_points = scored.usual_points
        self.method.setCurrentIndex(self.method.findData(settings.method))
        self.levels.setCurrentText(describe_levels(scored.allowed_points))
        self.norms[settings.norm].setChecked(True)
        self.max_items.setValue(settings.max_items)
        self.max_cuts.setValue(settings.max_cuts)
        self.time_limit.setValue(settings.time_limit or self.time_limit.maximum())
        self.miss_cost.setValue(settings.miss_cost or 0)
        self.cost.setValue(settings.cost)
        self.seed.setValue(settings.seed)
        self.engines[replace(settings, method="milp").solver].setChecked(True)
        for name, tick in self.ticks.items():
            tick.setChecked(getattr(settings, name))
        self._filling = False
        self.problem.hide()
        self._explain()

    def applied_to(self, settings: Settings) -> Settings:
        """Those settings with the form's values. Raises InputError, and shows why, if they make no sense."""
        try:
            chosen = replace(settings, **self._values())
            chosen = replace(chosen, levels=None if chosen.checklist else parse_levels(self.levels.currentText()))
            # `in_force` would drop the locked items without a word.
            check_settings(replace(chosen, engine="auto"))
        except InputError as error:
            self.problem.setText(str(error))
            self.problem.show()
            raise
        self.problem.hide()
        return chosen.in_force()

    def _values(self) -> dict[str, Any]:
        values = {
            "method": self.method.currentData(),
            "norm": next(name for name, choice in self.norms.items() if choice.isChecked()),
            "engine": next(name for name, choice in self.engines.items() if choice.isChecked()),
            "miss_cost": self.miss_cost.value() or None,
            **{name: getattr(self, name).value() for name in ("max_items", "max_cuts", "time_limit", "cost", "seed")},
            **{name: tick.isChecked() for name, tick in self.ticks.items()},
        }
        return values | {"checklist": values["checklist"] and "checklist" in METHODS[values["method"]].options}

    def _publication_chosen(self, published: bool) -> None:
        if not self._filling:
            self.engines["cbc" if published else "built-in"].setChecked(True)

    def _follow_usual_points(self) -> None:
        """The usual points follow the method and the card's length. Points that the user chose stay."""
        usual = replace(Settings(**self._values()), checklist=False).usual_points
        earlier, self._usual_points = self._usual_points, usual
        if self.levels.currentText() == describe_levels(earlier):
            with QSignalBlocker(self.levels):
                self.levels.setCurrentText(describe_levels(usual))

    def _edited(self) -> None:
        if not self._filling:
            self._follow_usual_points()
            self._explain()
            self.changed.emit()

    def _add_row(self, form: QGridLayout, name: str, text: str, field: QWidget) -> None:
        label, index = QLabel(text) if text else None, form.rowCount()
        self._rows[name] = label, field
        field.setToolTip(tooltip(_HINTS.get(name, "")))
        field.setAccessibleDescription(_HINTS.get(name, ""))
        if label is None:
            form.addWidget(field, index, 0, 1, 2)
            return
        label.setBuddy(named(field, text.replace("&", "")))
        form.addWidget(label, index, 0)
        form.addWidget(field, index, 1)
        form.setColumnStretch(1, 1)

    def _explain(self) -> None:
        settings = Settings(**self._values())
        method = METHODS[settings.method]
        by_rlt = settings.method_name.endswith(f"({L2_ALGORITHM})")
        self._about.setText(method.sentence + f" Under L2 the method is {L2_ALGORITHM}." * by_rlt)
        hidden = {name for each in METHODS.values() for name in each.options} - method.options
        unused = {"engine": not settings.cbc_applies, "cost": settings.tune_cost, "levels": settings.checklist}
        hidden |= {name for name, off in unused.items() if off}
        for name, parts in self._rows.items():
            for part in filter(None, parts):
                part.setVisible(name not in hidden)
        if label := self._rows["levels"][0]:
            label.setText("&Weight levels" if "as_published" in method.options else "&Points")
            self.levels.setAccessibleName(label.text().replace("&", ""))
        changed = [
            name
            for name, (_, field) in self._rows.items()
            if field.parent() is self.more and name not in hidden and getattr(settings, name) != getattr(_USUAL, name)
        ]
        note = f" ({len(changed)} changed)" * bool(changed)
        self._more_button.setText(f"{'▸' if self.more.isHidden() else '▾'} More options{note}")

    def _toggle_more(self) -> None:
        self.more.setVisible(self.more.isHidden())
        self._explain()


def _choices(name: str, buttons: dict[str, QPushButton]) -> QWidget:
    """Buttons side by side, of which one is chosen."""
    field = QWidget()
    field.setLayout(row(*buttons.values(), spacing=4))
    group = QButtonGroup(field)
    for choice in buttons.values():
        choice.setCheckable(True)
        group.addButton(named(choice, f"{name} {choice.text()}"))
    return field
