"""From a spreadsheet to a printed card, through the real window."""

import json
import re

import pandas as pd
import pypdfium2
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QAbstractButton, QAbstractSpinBox, QComboBox

from scorecard_app import read_sheet
from scorecard_app.bundled import EXAMPLE, EXAMPLE_OUTCOME
from scorecard_app.reports.card.wording import item_title
from scorecard_app.window.card.printing import PrintDialog
from scorecard_app.window.setup.choices_dialog import ChoicesDialog

WAYS = [(method, None) for method in ("bedside", "milp", "rounding", "dilsvm")]
WAYS += [("plane", norm) for norm in ("l1", "l2", "linf")]


def printed_points(path):
    """The text of a one-page PDF, and the number after each of its tick boxes."""
    with pypdfium2.PdfDocument(path) as document:
        (page,) = document
        text = " ".join(page.get_textpage().get_text_range().split())
    return text, [float(found.replace("−", "-")) for found in re.findall(r"☐ ?(−?[\d.]+)", text)]


def test_a_clean_sheet_takes_four_actions_and_shows_no_more_controls_than_the_first_release(user, tmp_path):
    read_sheet(EXAMPLE).table.head(600).to_csv(tmp_path / "clean.csv", index=False)
    user.open(tmp_path / "clean.csv")
    kinds = (QAbstractButton, QAbstractSpinBox, QComboBox)
    # Release 0.1.0 showed 17.
    assert sum(each.isVisible() for kind in kinds for each in user.window.findChildren(kind)) <= 17
    user.press_build()
    user.click(user.results.scorecard.buttons["print"])
    preview = user.dialog(PrintDialog)
    assert preview.sheet.card.validation.useful
    assert preview.print_button.isEnabled()


@pytest.mark.parametrize(("method", "norm"), WAYS)
def test_the_example_becomes_a_validated_page_with_the_cards_points(user, tmp_path, method, norm):
    user.open(EXAMPLE)
    assert user.session.study.data_version.outcome.column == EXAMPLE_OUTCOME
    user.choose(method, norm)
    user.press_build()
    card, validation = user.build.card, user.build.validation
    assert (card.settings.method, card.settings.norm) == (method, norm or "l2")
    assert validation.auc.value > 0.72
    assert user.results.tabs.currentWidget() is user.results.scorecard
    continuous = validation.model("continuous").estimates["auc"].value
    assert f"{validation.auc.value:.2f} · continuous model {continuous:.2f}" in user.results.scorecard.accuracy.text()

    text, points = printed_points(user.save("export", tmp_path / "card.pdf"))
    expected = [each for item in card.items for each in (*(band.points for band in item.bands()), item.unknown)]
    assert sorted(points) == sorted(expected)
    assert all(item_title(item) in text for item in card.items)
    assert f"Validated AUC {validation.auc.value:.2f}" in text
    assert "invented" in text
    assert json.loads(user.save("export", tmp_path / "card.json").read_bytes()) == card.to_dict()
    for tab in ("accuracy", "diagnostics", "compare", "data"):
        user.show(tab)
    assert user.results.diagnostics.pages.count() > 0


def test_cleveland_as_a_workbook_reaches_080_in_every_way(user, shared, tmp_path):
    pd.read_csv(shared / "data/clinical/heart_cleveland.csv").to_excel(tmp_path / "heart.xlsx", index=False)
    user.open(tmp_path / "heart.xlsx")
    for method, norm in WAYS:
        user.choose(method, norm)
        user.press_build()
        auc = user.build.validation.auc.value
        assert auc >= 0.80, (method, norm)
        assert f"Validated AUC {auc:.2f}" in printed_points(user.save("export", tmp_path / "card.pdf"))[0]


def test_the_card_appears_before_its_validation_and_says_so(user):
    user.open(EXAMPLE)
    seen = []

    def look():
        seen.append((user.build.card.validation, user.results.scorecard.view.status.text()))

    user.window.workspace.builder.built.connect(look, Qt.ConnectionType.SingleShotConnection)
    user.press_build()
    assert seen == [(None, "Not validated · not externally validated")]
    assert user.results.scorecard.view.status.text().startswith("Validated")
    user.trigger("print")
    user.dialog(PrintDialog).reject()


def test_a_dropped_file_opens(user, tmp_path):
    read_sheet(EXAMPLE).table.head(300).to_csv(tmp_path / "ward 7.csv", index=False)
    content = QMimeData()
    content.setUrls([QUrl.fromLocalFile(tmp_path / "ward 7.csv")])
    user.open(EXAMPLE)
    buttons = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    user.window.dropEvent(QDropEvent(QPointF(5, 5), Qt.DropAction.CopyAction, content, *buttons))
    user.idle()
    assert (len(user.session.sheet), user.side.file.text()) == (300, "ward 7.csv")
    assert user.window.preferences.recent[0] == tmp_path / "ward 7.csv"


def test_bad_input_gets_its_cause_and_loses_nothing(user, tmp_path):
    user.open(EXAMPLE)
    user.press_build()
    study, sheet = user.session.study, user.session.sheet
    (tmp_path / "photo.xlsx").write_bytes(bytes(range(256)) * 20)
    (tmp_path / "study.scorecard").write_text('{"format": 1, "builds": ')
    for name, cause in [("absent.xlsx", "absent.xlsx"), ("photo.xlsx", "photo.xlsx"), ("study.scorecard", "damaged")]:
        user.open(tmp_path / name)
        assert cause in user.dismiss()
    for levels, cause in [("", "empty"), ("low, high", "“low” is not")]:
        user.side.options.levels.setCurrentText(levels)
        user.press_build()
        assert cause in user.dismiss()
        assert cause in user.side.options.problem.text()
    assert user.session.study == study
    assert user.session.sheet is sheet


def test_an_outcome_with_one_value_is_refused(user, tmp_path):
    pd.DataFrame({"Age": range(40, 100), "Died": "No"}).to_csv(tmp_path / "well.csv", index=False)
    user.open(tmp_path / "well.csv")
    user.side.outcome.column.setCurrentIndex(user.side.outcome.column.findText("Died"))
    user.side.outcome.column.activated.emit(user.side.outcome.column.currentIndex())
    user.press_build()
    assert "one value" in user.dismiss()


def test_changed_settings_mark_the_card_and_its_export_keeps_its_own(user, tmp_path):
    user.open(EXAMPLE)
    user.press_build()
    assert user.results.banner.isHidden()
    user.side.options.max_items.setValue(2)
    assert "Out of date. The settings have changed" in user.results.banner.text()
    assert json.loads(user.save("export", tmp_path / "card.json").read_bytes())["settings"]["max_items"] == 5
    user.side.options.max_items.setValue(5)
    assert user.results.banner.isHidden()


def test_an_option_that_does_not_apply_is_hidden(user):
    user.open(EXAMPLE)
    options = user.side.options
    assert not options.norms["l1"].isVisible()
    user.choose("plane")
    assert options.norms["l1"].isVisible()
    assert options.levels.currentText() == "−5 to 5"
    options.levels.setCurrentText("0, 0.5, 2")
    user.choose("milp")
    assert user.session.study.settings.levels == (0, 0.5, 2)


def test_the_usual_points_follow_the_length_and_a_checklist_has_none_to_choose(user):
    user.open(EXAMPLE)
    options = user.side.options
    options.max_items.setValue(8)
    assert (options.levels.currentText(), user.session.study.settings.levels) == ("0 to 15", None)
    options.levels.setCurrentText("0 to 5")
    options.max_items.setValue(9)
    assert user.session.study.settings.levels == (0, 1, 2, 3, 4, 5)
    options.ticks["checklist"].setChecked(True)
    assert not options.levels.isVisible()
    assert user.session.study.settings.allowed_points == (0, 1)
    user.choose("milp")
    assert not user.session.study.settings.checklist


def test_the_clinicians_choices_reach_the_card(user):
    user.open(EXAMPLE)
    user.click(user.side.choose)
    user.idle()
    dialog = user.dialog(ChoicesDialog)

    def turn_to(name):
        dialog.columns.setCurrentItem(dialog.columns.findItems(name, Qt.MatchFlag.MatchStartsWith)[0])

    turn_to("Age")
    dialog.cuts.setText("65, 500")
    turn_to("Active cancer")
    dialog.use.setCurrentIndex(dialog.use.findData("require"))
    turn_to("Temperature")
    dialog.direction.setCurrentIndex(dialog.direction.findData("rising"))
    dialog.accept()
    assert "cut-off 500" in dialog.problem.text()
    turn_to("Age")
    dialog.cuts.setText("65, 80")
    dialog.accept()
    user.press_build()
    items = {item.column: item for item in user.build.card.items}
    assert items["Age (years)"].cuts == (65, 80)
    assert "Active cancer" in items
    assert all(list(item.points) == sorted(item.points) for name, item in items.items() if "Temperature" in name)

    user.click(user.results.scorecard.view.refusals["Active cancer"])
    user.idle()
    assert "Active cancer" not in user.build.card.columns
    assert user.session.study.settings.exclude == ("Active cancer",)
    assert len(user.session.study.builds) == 2


def test_every_awkward_sample_sheet_opens_or_says_why_not(user, shared):
    for path in sorted((shared / "sheets/special").iterdir()):
        user.open(path)
        if user.messages():
            assert path.name in user.dismiss()
        else:
            assert user.session.sheet.path == path


def test_questions_about_the_data_are_counted_beside_build(user, tmp_path):
    table = read_sheet(EXAMPLE).table.head(300).copy()
    table.loc[:4, "Systolic BP (mmHg)"] = 999
    table.to_csv(tmp_path / "coded.csv", index=False)
    user.open(tmp_path / "coded.csv")
    user.show("compare")
    assert user.side.questions.text() == "See 1 question about the data"
    user.click(user.side.questions)
    assert user.results.tabs.currentWidget() is user.results.data
