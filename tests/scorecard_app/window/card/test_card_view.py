import os
import sys

import pypdfium2
import pytest
from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import QFileDialog, QLabel, QScrollArea

from scorecard_app.cards.origin import Origin
from scorecard_app.reports.card.patient_wording import PATIENT_PHRASES, risk_sentences
from scorecard_app.window.card import printing
from scorecard_app.window.card.card_view import CardView
from scorecard_app.window.card.printing import PrintDialog
from tests.sample_cards import AGE, LACTATE, SMOKER, TEMPERATURE, card_of, checklist_card, crowded_card, ward_card
from tests.sample_validations import full_study


@pytest.fixture
def view(qtbot):
    view = CardView()
    qtbot.addWidget(view)
    view.resize(1000, 600)
    view.show_card(ward_card())
    view.show()
    return view


def test_typing_and_clicking_score_a_patient(view, qtbot):
    assert (view.risk.text(), view.risk_table.grid.selectedItems()) == ("", [])
    qtbot.keyClicks(view.pickers[0, 0].field, "75")
    assert view.total.text() == "Total 3"
    assert "from 3 to 12" in view.advice.text()
    assert PATIENT_PHRASES["withheld"] in view.advice.text()
    qtbot.mouseClick(view.pickers[1, 0].buttons[2], Qt.MouseButton.LeftButton)
    assert (view.total.text(), view.risk.text()) == ("Total 7", *risk_sentences(view.card, 7))
    assert view.advice.text().endswith("Senior review within one hour.")
    assert view.sources.text() == "Points from: Age +3, Lactate +4."
    assert "To find: Temperature, Smoker, Systolic, Diastolic." in view.advice.text()
    assert view.risk_table.grid.selectedItems()[0].text() == "7"
    view.clear_button.click()
    assert (view.patient.nothing_known, view.risk.text(), view.pickers[0, 0].field.text()) == (True, "", "")


def test_the_keyboard_alone_chooses_a_band(view, qtbot):
    view.activateWindow()
    picker = view.pickers[1, 0]
    picker.field.setFocus()
    qtbot.waitUntil(picker.field.hasFocus)
    for key in (Qt.Key.Key_Tab, Qt.Key.Key_Space, Qt.Key.Key_Right):
        qtbot.keyClick(view.focusWidget(), key)
    assert (picker.band, view.patient.total) == (1, 3)


@pytest.mark.parametrize(
    ("typed", "warning"), [("1,200", "plain number"), ("360", "is expected"), ("-2", "is expected")]
)
def test_a_doubtful_value_is_not_scored(view, qtbot, typed, warning):
    picker = view.pickers[1, 0]
    qtbot.keyClicks(picker.field, typed)
    qtbot.keyClick(picker.field, Qt.Key.Key_Return)
    assert picker.warning.isVisible()
    assert (warning in picker.warning.text(), view.patient.nothing_known) == (True, True)


@pytest.mark.parametrize(("answer", "text", "total"), [("It is in °F", "37", 1), ("It is right", "98.6", 3)])
def test_one_click_converts_or_confirms_a_value(view, qtbot, answer, text, total):
    picker = view.pickers[2, 0]
    qtbot.keyClicks(picker.field, "98.6")
    assert picker.band is None
    next(each for each in picker.answers if each.text() == answer).click()
    assert (picker.field.text(), view.patient.total, picker.warning.isVisible()) == (text, total, False)


def test_the_patient_outlasts_validation_but_not_another_card(view):
    view.pickers[0, 0].buttons[2].click()
    view.show_card(replace(view.card, validation=None))
    assert (view.patient.total, view.status.text().startswith("Not validated")) == (3, True)
    view.show_card(card_of(LACTATE, AGE))
    assert view.patient.nothing_known


def test_only_a_built_card_asks_whether_an_item_is_known(view, qtbot):
    with qtbot.waitSignal(view.item_refused) as signal:
        view.refusals["Lactate"].click()
    assert signal.args == ["Lactate"]
    view.show_card(replace(view.card, origin=Origin.ENTERED))
    assert view.refusals == {}


@pytest.mark.skipif(
    sys.platform == "win32" and os.environ["QT_QPA_PLATFORM"] == "offscreen", reason="that platform has no system font"
)
def test_five_items_fit_and_twelve_scroll_only_downwards(view, qtbot):
    page = next(each for each in view.findChildren(QScrollArea) if each.accessibleName() == "The card")
    view.show_card(card_of(AGE, LACTATE, SMOKER, TEMPERATURE, replace(AGE, column="<b>x</b>")))
    qtbot.waitUntil(lambda: page.verticalScrollBar().maximum() == 0)
    assert all(label.textFormat() == Qt.TextFormat.PlainText for label in view.findChildren(QLabel))
    view.show_card(crowded_card())
    qtbot.waitUntil(lambda: page.verticalScrollBar().maximum() > 600)
    assert (page.horizontalScrollBar().maximum(), view.width()) == (0, 1000)


def test_the_printer_gets_the_same_page(view, tmp_path, monkeypatch):
    monkeypatch.setattr(printing, "_DIALOG_OFFERS_PDF", True)
    dialog = PrintDialog(view.card, "A4", view)
    dialog.open()
    dialog.print_button.click()
    chooser = dialog.findChild(QPrintDialog)
    chooser.printer().setOutputFileName(str(tmp_path / "printed.pdf"))
    chooser.done(QPrintDialog.DialogCode.Accepted)
    assert not dialog.isVisible()
    with pypdfium2.PdfDocument(tmp_path / "printed.pdf") as document:
        assert len(document) == 1
        assert "65 to under 75" in document[0].get_textpage().get_text_bounded()


def test_without_a_printer_print_offers_the_pdf(qtbot, tmp_path, monkeypatch):
    monkeypatch.setattr(printing, "_DIALOG_OFFERS_PDF", False)
    monkeypatch.setattr(QPrinter, "outputFormat", lambda _: QPrinter.OutputFormat.PdfFormat)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "card.pdf"), ""))
    dialog = printing.PrintDialog(full_study()[0], "Letter", None)
    qtbot.addWidget(dialog)
    dialog.print_button.click()
    with pypdfium2.PdfDocument(tmp_path / "card.pdf") as document:
        assert [page.get_size() for page in document] == [(612, 792)]


def test_a_checklist_is_answered_line_by_line(view):
    view.show_card(card := checklist_card())
    assert {tuple(each.band.wording for each in picker.buttons) for picker in view.pickers.values()} == {("No", "Yes")}
    assert view.risk.text() == ""
    for line, answer in enumerate((0, 1, 1)):
        view.pickers[line, 0].buttons[answer].click()
    assert (view.total.text(), view.risk.text()) == ("Total 2", *risk_sentences(card, 2))
    assert view.sources.text() == "Points from: Temperature (°C): under 36, or 38 or more +1, Age: 65 or more +1."
