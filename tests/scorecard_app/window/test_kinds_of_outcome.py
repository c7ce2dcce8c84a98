"""Each kind of outcome through the real window, and the cards of release 0.1.0 that dropped censored patients."""

import zipfile
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from PySide6.QtWidgets import QFileDialog

from benchmarks.window import research
from scorecard_app.bundled import EXAMPLE, EXAMPLES
from scorecard_app.evaluation.plan import Plan
from scorecard_app.sheets.decisions import ColumnReading, Outcome
from scorecard_app.window.card.figures_dialog import FiguresDialog
from scorecard_app.window.editor.dialog import EditorDialog
from scorecard_app.window.results.accuracy_tab import PAGES
from scorecard_app.window.setup.validation_dialog import ValidationDialog
from scorecard_app.window.widgets.table_view import TableView

OLD_CARD = Path(__file__).parents[2] / "formats" / "release-0.1.0" / "follow-up.json"


@pytest.fixture
def followed(tmp_path):
    generator = np.random.default_rng(0)
    age, lost = generator.normal(65, 12, 600).round(), generator.uniform(1, 900, 600)
    death = generator.exponential(900 * np.exp(-0.06 * (age - 65)))
    table = {"Age": age, "Days": np.minimum(death, lost).round(), "Died": np.where(death < lost, "Yes", "No")}
    pd.DataFrame(table).assign(Relapsed=1 * (death < 500)).to_csv(tmp_path / "followed.csv", index=False)
    return tmp_path / "followed.csv"


@pytest.mark.parametrize("example", ["survival", "grades"])
def test_an_example_is_validated_for_each_horizon_or_split(user, example):
    user.window.start.examples[example].click()
    if user.messages():
        user.answer("Discard")
    user.idle()
    assert user.session.sheet.path == EXAMPLES[example].path
    user.session.change(plan=Plan(folds=2, repeats=1))
    user.press_build()
    tab, validation = user.show("accuracy"), user.build.validation
    assert f"C-index {validation.discrimination.value:.2f}" in user.show("scorecard").accuracy.text()
    for page in PAGES:
        user.show("accuracy").show_page(page)
    tab.show_page("Tables")
    for index, each in enumerate((validation, *validation.further)):
        tab.endpoints.setCurrentIndex(index)
        tab.endpoints.activated.emit(index)
        user.pause(0.05)
        cells = [
            cell for view in tab.findChildren(TableView) if view.isVisible() for row in view.table.rows for cell in row
        ]
        assert any(cell.startswith(f"{each.card.estimates['brier'].value:.3f} (") for cell in cells)
    assert index >= 1
    risks = user.show("scorecard").view.risk_table.grid
    user.pause(0.05)
    assert risks.horizontalHeader().length() <= risks.visibleRegion().boundingRect().width()


def test_a_card_that_dropped_censored_patients_offers_a_rebuild(user, followed):
    user.open(OLD_CARD)
    assert "may be too high" in user.results.banner.text()
    assert not user.results.rebuild.isVisible()
    with mock.patch.object(QFileDialog, "getOpenFileName", return_value=(str(followed), "")):
        user.trigger("locate")
    user.idle()
    user.click(user.results.rebuild)
    user.idle()
    old, new = (each.card for each in user.session.study.builds)
    assert (old.censored_left_out, new.censored_left_out, new.risks.patients) == (True, False, 600)
    assert new.outcome.describe() == old.outcome.describe()
    assert not user.results.rebuild.isVisible()
    user.session.set_study(user.session.study.with_fields(0, validation=user.build.validation))
    sources = [row[2] for row in user.show("compare").cards.summary.table.rows]
    assert ["without the censored" in each for each in sources] == [True, False]


def test_cards_stay_up_to_date_when_a_saved_outcome_is_only_filled_in(user, followed, tmp_path):
    user.open(followed)
    user.session.set_outcome(Outcome(column="Relapsed", event=1, reading=ColumnReading(levels=(7,))))
    user.window.workspace.builder.build(replace(user.session.study.settings, max_items=1))
    user.idle()
    user.open(user.save("save_as", tmp_path / "saved.scorecard"))
    assert (user.session.study.current(), user.session.unsaved) == ([0], False)


def test_patients_who_are_kept_for_a_test_shape_nothing(user):
    user.open(EXAMPLE)
    user.session.change(plan=Plan(folds=2, repeats=1))
    user.trigger("plan")
    dialog = user.dialog(ValidationDialog)
    dialog.held_out.column.setCurrentText("Ward")
    dialog.held_out.value.setCurrentText("Nowhere")
    dialog.accept()
    assert dialog.problem.isVisible()
    dialog.held_out.value.setCurrentText("North")
    dialog.accept()
    user.press_build()
    assert user.build.card.risks.patients == (user.session.sheet.table["Ward"] != "North").sum()
    assert "North" in user.show("accuracy").sources.itemText(1)
    assert user.side.standing["test_where"][0].isVisible()
    user.trigger("plan")
    assert user.dialog(ValidationDialog).held_out.condition() == "Ward=North"
    user.dialog(ValidationDialog).reject()

    patients = user.build.card.risks.patients
    research.remove_item(user)
    user.click(user.side.standing["test_where"][1])
    user.idle()
    user.trigger("validate")
    user.idle()
    assert user.build.validation.cohort.n_rows == user.build.card.risks.patients == patients
    user.trigger("edit")
    assert user.dialog(EditorDialog).editing.cohort is None


def test_the_word_report_and_the_chosen_curves_are_saved(user, followed, tmp_path):
    user.open(followed)
    user.session.change(plan=Plan(folds=2, repeats=1))
    user.press_build()
    with zipfile.ZipFile(user.save("report", tmp_path / "report.docx")) as report:
        assert b"<w:tbl" in report.read("word/document.xml")
    user.trigger("figures")
    dialog = user.dialog(FiguresDialog)
    dropped, kept = dialog.curves
    dialog.curves[dropped].setChecked(False)
    dialog.formats["png"].setChecked(False)
    with mock.patch.object(QFileDialog, "getExistingDirectory", return_value=str(tmp_path / "figures")):
        dialog.accept()
    user.drawn()
    curves = set(pd.read_csv(tmp_path / "figures" / "roc.csv")["Curve"])
    assert (kept in curves, dropped in curves) == (True, False)
    assert {path.suffix for path in (tmp_path / "figures").iterdir()} == {".pdf", ".csv"}
