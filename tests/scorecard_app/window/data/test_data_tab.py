"""The Data tab, driven as the window drives it: each change is read again and shown."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QPushButton, QTableWidgetSelectionRange

from scorecard_app.cards.settings import Settings
from scorecard_app.sheets.decisions import ColumnReading, Outcome, Reading
from scorecard_app.sheets.preparing import cohort_of
from scorecard_app.sheets.reading import read_sheet
from scorecard_app.window.data.data_tab import DataTab
from tests import sample_study
from tests.sample_sheets import patients, rows_of, write_workbook

Role = Qt.ItemDataRole
TABLE = patients(60).assign(Site=[1, 2, 3] * 20, **{"<b>x</b> & y": ["<5", 7, 9, 30, 44, 61] * 10})
TABLE = TABLE.assign(Fate=np.where(TABLE["Died"] == "Yes", "Mortuary", "Home"))
TABLE.loc[[4, 9], "Age"] = 999


class Host:
    def __init__(self, path):
        self.path, self.tab, self.settings = path, DataTab(), Settings()
        self.tab.reading_changed.connect(self.read)
        self.tab.use_changed.connect(self.use)
        self.read(Reading())

    def read(self, reading):
        self.sheet = read_sheet(self.path, reading)
        self.show()

    def use(self, name, used):
        self.settings = self.tab.settings_with(name, used)
        self.show()

    def show(self):
        self.cohort = None
        if "Died" in self.sheet.names:
            chosen = {"exclude": self.settings.exclude, "include": self.settings.include}
            self.cohort = cohort_of(self.sheet.columns, Outcome(column="Died"), **chosen)
        self.tab.show_sheet(self.sheet, self.sheet.reading, self.settings, self.cohort)

    def press(self, name):
        (found,) = [b for b in self.tab.findChildren(QPushButton) if b.accessibleName() == name and not self.gone(b)]
        found.click()

    @staticmethod
    def gone(widget):
        return widget.parent().isHidden() and widget.parent().testAttribute(
            Qt.WidgetAttribute.WA_WState_ExplicitShowHide
        )

    def tick(self, name):
        view = self.tab.columns
        index = view.model().index(self.sheet.names.index(name), 0)
        view.setCurrentIndex(index)
        return index

    def edit(self, name):
        self.tab.edit_column(self.sheet.names.index(name))
        return self.tab.dialog


@pytest.fixture
def host(qtbot, tmp_path):
    host = Host(write_workbook(tmp_path / "a.xlsx", Notes=[["a", "b"], [1, 2]], Patients=[["Audit"], *rows_of(TABLE)]))
    qtbot.addWidget(host.tab)
    host.tab.resize(1000, 640)
    host.tab.show()
    return host


def test_decisions_and_marked_cells_are_shown(host):
    tab, cells = host.tab, host.tab.cells.model()
    assert (tab.sheets.currentText(), tab.summary.text()) == ("Patients", "60 rows · 10 columns · header in row 2")
    assert tab.minimumSizeHint().width() < 800
    assert (cells.headerData(0, Qt.Orientation.Vertical), cells.index(0, 8).data()) == ("3", "5")
    assert "&lt;5" in cells.index(0, 8).data(Role.ToolTipRole)
    assert [row for row in range(60) if cells.index(row, 1).data(Role.BackgroundRole)] == [4, 9]
    for expected in (4, 9, 4):
        host.press("Age: Show cells")
        assert tab.cells.currentIndex().row() == expected
    tab.show_row(55)
    assert tab.cells.visualRect(cells.index(55, 0)).intersects(tab.cells.viewport().rect())
    marked_up = [label for label in tab.findChildren(QLabel) if "<b>" in label.text()]
    assert {label.textFormat() for label in marked_up} == {Qt.TextFormat.PlainText}


def test_buttons_answer_questions(host):
    host.press("Age: Mark as missing")
    assert (host.sheet.table["Age"].isna().sum(), host.sheet.questions) == (2, [])
    host.press("Fate: Yes, use it")
    assert host.cohort.predictor("Fate")


def test_ticks_leave_out_and_put_back(host, qtbot):
    def toggle(name):
        index = host.tick(name)
        qtbot.keyClick(host.tab.columns, Qt.Key.Key_Space)
        return index.data(Role.CheckStateRole) == Qt.CheckState.Checked

    assert (toggle("Sex"), host.settings.exclude) == (False, ("Sex",))
    assert (toggle("Sex"), host.settings) == (True, Settings())
    assert [toggle("Fate") for _ in range(3)] == [True, False, True]
    assert host.settings == Settings(include=("Fate",))
    assert (toggle("Patient ID"), toggle("Died")) == (False, False)


def test_a_column_is_renamed_merged_and_marked(host):
    dialog = host.edit("Grade")
    dialog.name.setText("Sex")
    dialog.accept()
    assert "Another column" in dialog.problem.text()
    dialog.name.setText("Class")
    dialog.values.setRangeSelected(QTableWidgetSelectionRange(1, 0, 2, 3), True)
    dialog.merge.click()
    dialog.values.item(3, 3).setCheckState(Qt.CheckState.Checked)
    dialog.accept()
    assert host.cohort.predictor("Class").categories == ("I", "II or III")
    before = host.sheet
    host.edit("Class").accept()
    assert host.sheet is before
    dialog = host.edit("Class")
    next(each for each in dialog.findChildren(QPushButton) if each.text().startswith("Undo")).click()
    assert host.sheet.reading == Reading()


def test_a_numeric_code_becomes_a_category(host):
    dialog = host.edit("Site")
    dialog.kind.setCurrentText("Category")
    dialog.values.item(0, 2).setText("North")
    dialog.accept()
    assert host.cohort.predictor("Site").categories == ("2", "3", "North")


def test_variables_are_edited_in_the_table(host, qtbot):
    view = host.tab.columns
    headings = [view.model().headerData(at, Qt.Orientation.Horizontal) for at in range(view.model().columnCount())]

    def enter(name, heading, text):
        index = view.model().index(host.sheet.names.index(name), headings.index(heading))
        view.setCurrentIndex(index)
        view.edit(index)
        editor = view.indexWidget(index)
        qtbot.keyClicks(editor, text) if text else qtbot.keyClick(editor, Qt.Key.Key_Backspace)
        qtbot.keyClick(editor, Qt.Key.Key_Return)
        qtbot.waitUntil(lambda: view.indexWidget(index) is None)
        return index.data()

    assert enter("Site", "Value labels", "1=North; 2=South; 3=East") == "1 = North; 2 = South; 3 = East"
    assert enter("Site", "Order", "2; North; 3") == "South; North; East"
    assert enter("Site", "Missing codes", "3") == "3"
    enter("Site", "Label", "Hospital <b>")
    site = host.cohort.predictor("Site")
    assert (site.categories, site.reading.label) == (("South", "North"), "Hospital <b>")
    enter("Age", "Unit", "years")
    assert enter("Age", "Range", "18-110") == "18 to 110"
    assert (host.cohort.predictor("Age").unit, host.sheet.table["Age"].isna().sum()) == ("years", 2)
    assert enter("Age", "Range", "adults") == "18 to 110"
    assert "“adults” was not understood" in host.tab.problem.text()
    assert (enter("Age", "Range", ""), host.tab.problem.isHidden()) == ("", True)


def test_a_code_books_entry_can_be_changed_and_emptied(qtbot, tmp_path):
    host = Host(sample_study.spss_file(tmp_path, sample_study.coded(100)))
    qtbot.addWidget(host.tab)
    place, before = host.sheet.names.index("route"), host.sheet
    host.edit("route").accept()
    assert host.sheet is before
    host.tab.columns.columns.edited.emit(place, "label", "Came from")
    assert host.sheet.reading.columns == {"route": ColumnReading(label="Came from")}
    host.tab.columns.columns.edited.emit(place, "missing", "")
    column = host.sheet.column("Came from")
    assert column.labels.all() == ["Care home", "Declined to say", "Home", "Ward"]


def test_two_units_are_asked_about_and_settled(qtbot, tmp_path):
    table = patients(200).assign(Platelets=[(150 + at) * (1 if at % 3 else 1000) for at in range(200)])
    host = Host(write_workbook(tmp_path / "a.xlsx", rows_of(table)))
    qtbot.addWidget(host.tab)
    assert "1 question for you" in [label.text() for label in host.tab.findChildren(QLabel)]
    dialog = host.edit("Platelets")
    next(iter(dialog.factors.values())).setText("0.001")
    dialog.accept()
    assert host.sheet.table["Platelets"].tolist() == list(range(150, 350))


def test_only_patients_where(host):
    host.tab.filter_button.click()
    dialog = host.tab.dialog
    dialog.add_condition(None)
    lactate, sex = dialog.conditions
    lactate.column.setCurrentText("Lactate")
    sex.column.setCurrentText("Sex")
    sex.menu.actions()[0].setChecked(True)
    dialog.accept()
    assert "Type a number" in dialog.problem.text()
    lactate.number.setText("1,5")
    dialog.accept()
    kept = ((TABLE["Lactate"] >= 1.5) & (TABLE["Sex"] == "Female")).sum()
    assert host.tab.summary.text().startswith(f"{kept} of 60 rows")
    host.tab.filter_button.click()
    host.tab.dialog.conditions[1].remove.click()
    host.tab.dialog.accept()
    assert len(host.sheet) == (TABLE["Lactate"] >= 1.5).sum()


def test_rows_and_sheet_can_be_chosen(host):
    host.tab.layout_action.trigger()
    host.tab.dialog.last.setValue(52)
    host.tab.dialog.accept()
    assert len(host.sheet) == 50
    host.tab.sheets.setCurrentIndex(0)
    host.tab.sheets.activated.emit(0)
    assert (host.sheet.names, host.sheet.reading) == (["a", "b"], Reading(sheet="Notes"))
