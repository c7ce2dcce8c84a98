"""Answers on the Data tab, in the real window."""

from unittest import mock

from PySide6.QtWidgets import QFileDialog

from scorecard_app.sheets.decisions import Reading
from tests import sample_study
from tests.sample_sheets import write_text


def test_answers_and_a_code_book_need_the_data_file_no_more(user, tmp_path):
    path = sample_study.redcap_export(tmp_path, sample_study.coded(80))
    book = next(tmp_path.glob("*Dictionary*")).rename(tmp_path / "fields.csv")
    user.session.open_data(path)
    user.idle()
    write_text(path, [["something", "else"], [1, 2]])
    user.results.data.reading_changed.emit(Reading(last_row=61))
    user.idle()
    with mock.patch.object(QFileDialog, "getOpenFileName", return_value=(str(book), "")):
        user.results.data.code_book_action.trigger()
    user.idle()
    sheet = user.session.sheet
    assert (len(sheet), sheet.column("Septic shock").labels.all()) == (60, ["No", "Yes"])
    assert user.session.study.data_version.reading.code_book["shock"].label == "Septic shock"
