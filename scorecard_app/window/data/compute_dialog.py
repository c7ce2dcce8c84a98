"""Adding and removing computed columns."""

import re
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QFormLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from scorecard_app.errors import InputError
from scorecard_app.sheets.cells.spellings import name_key, text_of
from scorecard_app.sheets.decisions import ColumnReading, Formula, Function, Reading
from scorecard_app.window.data.dialog import DataDialog, by_label, choice_box, fill_choices
from scorecard_app.window.widgets.basics import button, plain_label, row
from scorecard_app.words import listing, number, significant

if TYPE_CHECKING:
    from scorecard_app.sheets.columns.column import Column
    from scorecard_app.sheets.reading import Sheet

_FORMS: dict[Function, tuple[str, tuple[str, ...], str]] = {
    "years": ("Years between two dates, such as an age", ("From", "To"), "Age"),
    "days": ("Days between two dates", ("From", "To"), "Days"),
    "bmi": ("Body mass index (BMI)", ("Weight", "Height"), "BMI"),
    "ratio": ("A ratio, such as the shock index", ("Divide", "By"), "{0} ÷ {1}"),
    "difference": ("A difference, such as the pulse pressure", ("From", "Subtract"), "{0} − {1}"),
    "count": ("A count of ticks", (), "Number of findings"),
    "first": ("The first number of cells such as 120/80", ("Column",), "{0}, first"),
    "second": ("The second number of cells such as 120/80", ("Column",), "{0}, second"),
    "group": ("Values put into groups", ("Column",), "{0} group"),
}
"""For each function: its title, what its columns are called, and a name for the result."""
_LIKELY = {"years": (r"birth|\bdob\b|born", r"admi|visit|enrol|inclusion|baseline"), "bmi": ("weight", "height")}
"""Words in the labels of the columns that are proposed."""
_PREVIEW_ROWS = 2000


class ComputeDialog(DataDialog):
    """Adds one column, shown as it is defined, and lists those that can be removed."""

    def __init__(self, parent: QWidget | None, sheet: "Sheet", reading: Reading) -> None:
        super().__init__(parent, "Computed columns")
        self._sheet, self._reading, self._removed = sheet, reading, set[str]()
        self._columns = {column.header: column for column in sheet.columns}
        self.function = choice_box("Compute", {title: each for each, (title, *_) in _FORMS.items()}, "years")
        self.sources = [choice_box(name, {}) for name in ("First column", "Second column")]
        self._labels = [plain_label("", wrap=False) for _ in self.sources]
        self.ticks, self.groups, self.name = QListWidget(), QTableWidget(0, 2), QLineEdit()
        self.groups.setHorizontalHeaderLabels(["Value", "Its group (type a name, or leave it as it is)"])
        self.groups.horizontalHeader().setStretchLastSection(True)
        self.groups.setColumnWidth(0, 170)
        self.groups.verticalHeader().hide()
        self.preview = plain_label("", "muted")
        self._form = QFormLayout()
        self._form.addRow("&Compute", self.function)
        for label, box in zip(self._labels, self.sources, strict=True):
            box.setPlaceholderText("Choose a column")
            box.currentIndexChanged.connect(self._show_values)
            self._form.addRow(label, box)
        self._form.addRow("C&ount the yeses in", self.ticks)
        self._form.addRow("&Groups", self.groups)
        self._form.addRow("&Name", self.name)
        self.add(self._form, self.preview)
        self.preview.setFixedWidth(560)
        self.removers: dict[str, QWidget] = {}
        for header, own in reading.columns.items():
            if own.source and (column := self._columns.get(header)) and column.reading.source:
                self.add(*[plain_label("Computed already", "heading")] * (not self.removers))
                line = QWidget()
                self.removers[header] = button("Remove", partial(self._remove, header, line), "link")
                words = plain_label(f"{column.name}: {column.reading.source.describe()}")
                line.setLayout(parts := row(words, self.removers[header]))
                parts.setStretchFactor(words, 1)
                self.add(line)
        self.function.currentIndexChanged.connect(lambda: self._show_function(propose=True))
        for changed in (self.ticks.itemChanged, self.groups.itemChanged):
            changed.connect(self._show_result)
        # OK adds whatever is shown, which a user who came to remove a column would not expect.
        self._show_function(propose=not self.removers)
        self.fit_content()

    def _show_function(self, *, propose: bool) -> None:
        function = self.function.currentData()
        offered = {
            label: each.header for label, each in by_label(self._sheet.columns).items() if self._suits(function, each)
        }
        roles, hints = _FORMS[function][1], _LIKELY.get(function) if propose else None
        self.ticks.clear()
        for name, header in offered.items() if function == "count" else ():
            item = QListWidgetItem(name)
            item.setData(Qt.ItemDataRole.UserRole, header)
            item.setCheckState(Qt.CheckState.Unchecked)
            self.ticks.addItem(item)
        for place, (label, box) in enumerate(zip(self._labels, self.sources, strict=True)):
            role = roles[place] if place < len(roles) else ""
            likely = [header for name, header in offered.items() if hints and re.search(hints[place], name, re.I)]
            fill_choices(box, offered if role else {}, next(iter(likely), None))
            label.setText(role)
            self._form.setRowVisible(box, bool(role))
        self._form.setRowVisible(self.ticks, function == "count")
        self._form.setRowVisible(self.groups, function == "group")
        self._show_values()
        if not offered:
            self.preview.setText("This sheet has no column of the kind that this needs.")

    def _suits(self, function: Function, column: "Column") -> bool:
        values = self._sheet.choices.get(column.header, ())
        if function in ("years", "days"):
            return column.kind == "date" or (column.kind == "number" and bool(np.isfinite(column.days[:100]).any()))
        if function in ("first", "second"):
            return column.kind != "date" and len(column.labels) > 0 and "/" in column.labels[len(column.labels) // 2]
        if function in ("count", "group"):
            return len(values) in (1, 2) if function == "count" else len(values) > 2
        return column.kind == "number"

    def _show_values(self) -> None:
        grouping = self.function.currentData() == "group"
        values = self._sheet.choices.get(self.sources[0].currentData(), ()) if grouping else ()
        self.groups.blockSignals(True)
        self.groups.setRowCount(len(values))
        for place, value in enumerate(values):
            fixed = QTableWidgetItem(value)
            fixed.setFlags(Qt.ItemFlag.ItemIsEnabled)
            self.groups.setItem(place, 0, fixed)
            self.groups.setItem(place, 1, QTableWidgetItem())
        self.groups.blockSignals(False)
        self._show_result()

    def _show_result(self) -> None:
        self.problem.hide()
        try:
            column = self._tried(own) if (own := self._entered()) else None
        except InputError as error:
            self.preview.setText(str(error))
            return
        if column is None or column.reading.source is None:
            self.preview.setText("")
            return
        values = listing(column.labels.all()[:8])
        if column.kind == "number" and len(column.ordered):
            low, middle, high = (number(significant(each, 3)) for each in np.quantile(column.ordered, [0, 0.5, 1]))
            values = f"{low} to {high}, median {middle} {column.unit}".rstrip()
        known = f"Known in {len(column.ordered):,} of {'the first ' * (len(self._sheet) > _PREVIEW_ROWS)}"
        known += f"{len(column.values):,} rows{f': {values}' if values else ''}."
        self.preview.setText(f"= {column.reading.source.describe()}\n{column.doubt or known}")

    def _entered(self) -> ColumnReading | None:
        """The new column's definition, or None if nothing is chosen."""
        function = self.function.currentData()
        _, roles, name = _FORMS[function]
        chosen = [box.currentData() for box in self.sources[: len(roles)]]
        items = map(self.ticks.item, range(self.ticks.count()))
        chosen += [item.data(Qt.ItemDataRole.UserRole) for item in items if item.checkState() == Qt.CheckState.Checked]
        if not any(chosen):
            self.name.setPlaceholderText("")
            return None
        if None in chosen or (function == "count" and len(chosen) < 2):
            raise InputError("Choose another column as well.")
        self.name.setPlaceholderText(name.format(*(self._columns[header].label for header in chosen)))
        texts = self.groups.model().index
        pairs = (
            (texts(place, 0).data(), text_of(texts(place, 1).data() or "")) for place in range(self.groups.rowCount())
        )
        merged = {value: group for value, group in pairs if group}
        if function == "group" and not merged:
            raise InputError("Type the same name beside the values that belong together.")
        return ColumnReading(source=Formula(function, tuple(chosen)), merged=merged)

    def _tried(self, own: ColumnReading) -> "Column":
        from scorecard_app.sheets.columns.computed import computed_column

        assert own.source is not None
        rows = np.arange(min(len(self._sheet), _PREVIEW_ROWS))
        return computed_column(self._name(), own, [self._columns[each].take(rows) for each in own.source.columns])[0]

    def _name(self) -> str:
        return text_of(self.name.text()) or self.name.placeholderText()

    def _remove(self, header: str, line: QWidget) -> None:
        self._removed.add(header)
        line.hide()

    def decision(self) -> Reading:
        """The reading with the new column, and without the removed ones."""
        columns = {header: own for header, own in self._reading.columns.items() if header not in self._removed}
        if own := self._entered():
            kept = [each for each in self._sheet.columns if each.header not in self._removed]
            if name_key(self._name()) in {name_key(text) for each in kept for text in (each.name, each.header)}:
                raise InputError(f"There is a column “{self._name()}” already. Type another name.")
            self._tried(own)
            columns[self._name()] = own
        for header, each in columns.items():
            if each.source and (needed := self._removed & set(each.source.columns)):
                raise InputError(f"“{header}” is computed from “{min(needed)}”. Remove both, or neither.")
        filters = tuple(each for each in self._reading.filters if each.column not in self._removed)
        names = {header: name for header, name in self._reading.names.items() if header not in self._removed}
        return replace(self._reading, columns=columns, filters=filters, names=names)
