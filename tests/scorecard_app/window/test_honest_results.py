"""No path through the window shows a stale or flattering result, or loses work."""

from unittest import mock

import pandas as pd
import pytest
from msgspec.structs import replace
from PySide6.QtWidgets import QFileDialog

from scorecard_app import read_sheet
from scorecard_app.bundled import EXAMPLE
from scorecard_app.cards.items import Item
from scorecard_app.evaluation.overlap import LOCKED_HERE
from scorecard_app.evaluation.plan import Plan
from scorecard_app.window.card.apply_dialog import ApplyDialog
from scorecard_app.window.card.printing import PrintDialog
from scorecard_app.window.editor.dialog import EditorDialog

OUTCOME = "Died within 30 days"


@pytest.fixture(scope="module")
def table():
    return read_sheet(EXAMPLE).table


@pytest.fixture
def built(user, table, tmp_path):
    table.head(500).to_csv(tmp_path / "ward.csv", index=False)
    user.open(tmp_path / "ward.csv")
    user.session.change(plan=Plan(folds=3, repeats=1))
    user.press_build()
    return user


def applied(user, path):
    with mock.patch.object(QFileDialog, "getOpenFileName", return_value=(str(path), "")):
        user.trigger("apply")
    user.idle()
    return user.dialog(ApplyDialog)


def test_items_that_saw_these_patients_cannot_be_locked(built):
    study = built.session.study
    built.trigger("build_on")
    assert built.dismiss() == LOCKED_HERE
    assert built.session.study == study


def test_a_file_that_was_saved_again_marks_the_results_until_it_is_read(built, table, tmp_path):
    built.session.check_file()
    assert built.results.banner.isHidden()
    table.head(450).to_csv(tmp_path / "ward.csv", index=False)
    built.press_build()
    assert "ward.csv has been saved since it was read" in built.results.banner.text()
    built.trigger("reload")
    assert not any(built.window.steps[name].isEnabled() for name in ("edit", "enter", "apply", "plan", "predictors"))
    built.idle()
    assert "The data file has changed" in built.results.banner.text()
    built.press_build()
    assert built.build.card.risks.patients == 450
    assert built.results.banner.isHidden()


def test_the_earlier_card_stays_marked_during_a_build_and_the_preview_follows_the_check(built):
    built.side.options.max_items.setValue(2)
    built.press_build(wait=False)
    assert "Out of date" in built.results.banner.text()
    built.wait(lambda: built.session.study.shown == 1)
    built.trigger("print")
    dialog = built.dialog(PrintDialog)
    assert (dialog.waiting.isVisible(), dialog.sheet.card.validation) == (True, None)
    built.idle()
    assert not dialog.waiting.isVisible()
    assert dialog.sheet.card.validation == built.build.card.validation is not None


def test_the_figures_of_an_earlier_plan_go_while_the_card_is_checked_again(built):
    accuracy = built.show("accuracy")
    built.session.change(plan=Plan(folds=4, repeats=1))
    built.trigger("validate")
    assert accuracy.message.isVisible()
    built.idle()
    assert not accuracy.message.isVisible()


def test_a_check_that_cannot_be_done_says_so_although_earlier_figures_stand(built):
    built.session.change(plan=Plan(score_column="Sex"))
    built.idle()
    built.trigger("validate")
    built.idle()
    assert "“Sex” does not hold numbers" in built.dismiss()


def test_a_later_test_or_a_recalibration_never_hides_a_failed_test(built, table, tmp_path):
    shuffled = table.iloc[500:1000].assign(**{OUTCOME: table[OUTCOME].iloc[1000:1500].to_numpy()})
    with pd.ExcelWriter(tmp_path / "sites.xlsx") as book:
        shuffled.to_excel(book, sheet_name="North", index=False)
        table.iloc[1000:].to_excel(book, sheet_name="South", index=False)
    dialog = applied(built, tmp_path / "sites.xlsx")
    for name in ("North", "South"):
        dialog.sheet.activated.emit(dialog.sheet.findData(name))
        built.idle()
        dialog.recalibrate.setChecked(name == "South")
        built.click(dialog.keep)
    built.click(dialog.keep)
    original, recalibrated = built.session.study.builds
    assert recalibrated.card.recalibrated_on == "sites.xlsx, South"
    for build in (original, recalibrated):
        assert [test.useful for test in build.card.external] == [False, True]
        assert len(build.externals) == 2


def test_a_card_file_shows_its_own_standing_and_its_new_test(built, table, tmp_path):
    built.open(built.save("export", tmp_path / "card.json"))
    assert built.results.scorecard.accuracy.text().startswith("Validated in this cohort")
    table.iloc[500:].to_csv(tmp_path / "new.csv", index=False)
    dialog = applied(built, tmp_path / "new.csv")
    built.click(dialog.keep)
    dialog.reject()
    assert not built.show("accuracy").message.isVisible()


def test_closing_while_the_scored_sheet_is_saved_waits_for_it(built, tmp_path):
    dialog = applied(built, tmp_path / "ward.csv")
    dialog.save_as(tmp_path / "scored.csv")
    dialog.reject()
    built.idle()
    assert len((tmp_path / "scored.csv").read_text(encoding="utf-8").splitlines()) == 501
    assert not [each for each in built.window.findChildren(ApplyDialog) if each.isVisible()]


def test_every_entered_score_is_set_beside_the_card(built):
    for cut in (65, 80):
        built.trigger("enter")
        dialog = built.dialog(EditorDialog)
        item = Item(column="Age (years)", cuts=(cut,), points=(0, 1), unknown=0)
        dialog._step(lambda: dialog.editing.change(title=f"Age {cut}", items=(item,)))  # noqa: B023
        dialog.accept()
        built.idle()
    models = built.session.study.builds[0].validation.models
    assert [model.name for model in models if model.role == "existing"] == ["Age 65", "Age 80"]


def test_choices_about_predictors_count_as_unsaved_work(user):
    user.open(EXAMPLE)
    assert not user.session.unsaved
    user.session.change(settings=replace(user.session.study.settings, cuts={"Age (years)": (65,)}))
    assert user.session.unsaved
