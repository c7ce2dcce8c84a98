"""Keeping, comparing, saving and recovering cards, through the real window."""

import shutil

import pypdfium2
import pytest
from msgspec.structs import replace
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QAbstractSpinBox, QComboBox, QLineEdit, QWidget

from scorecard_app import read_sheet
from scorecard_app.bundled import EXAMPLE
from scorecard_app.cards.groups import group_rules
from scorecard_app.cards.items import Item
from scorecard_app.cards.risks import Rule
from scorecard_app.methods.registry import METHODS
from scorecard_app.sheets.decisions import Reading
from scorecard_app.study import load_study
from scorecard_app.window.editor.dialog import EditorDialog
from scorecard_app.window.help_dialog import GuideDialog
from scorecard_app.window.state.jobs import JobKind
from scorecard_app.window.state.preferences import Preferences
from scorecard_app.window.state.recovery import Recovery
from scorecard_app.window.widgets.faults import FaultDialog


@pytest.fixture
def ward(tmp_path):
    """Six hundred patients, each with a name and a number that must appear nowhere else."""
    table = read_sheet(EXAMPLE).table.head(600).copy()
    table["Patient ID"] = [f"PLANTED{number % 590:05}" for number in range(600)]
    table["Surname"] = [f"Planted-{chr(97 + number % 26)}{chr(97 + number // 26)}" for number in range(600)]
    table.to_csv(tmp_path / "ward.csv", index=False)
    return tmp_path / "ward.csv"


@pytest.fixture
def built(user, ward):
    user.open(ward)
    user.press_build()
    return user


def text_of(path):
    if path.suffix != ".pdf":
        return path.read_text(encoding="utf-8")
    with pypdfium2.PdfDocument(path) as document:
        return " ".join(" ".join(page.get_textpage().get_text_range() for page in document).split())


def edit(user, action, **changes):
    user.trigger(action)
    dialog = user.dialog(EditorDialog)
    dialog.editing.change(**changes)
    dialog.done(EditorDialog.DialogCode.Accepted)
    user.idle()


def test_a_study_opens_and_prints_without_its_data_and_says_what_became_of_them(built, ward, tmp_path):
    study = built.session.study
    (tmp_path / "studies").mkdir()
    path = built.save("save_as", tmp_path / "studies" / "ward.scorecard")
    assert not built.session.unsaved
    built.open(path)
    assert built.session.study == study
    assert built.results.banner.isHidden()
    assert not built.session.unsaved

    moved = shutil.move(ward, tmp_path / "elsewhere.csv")
    built.open(path)
    assert "no longer at" in built.results.banner.text()
    assert built.session.study == study
    assert "Validated AUC" in text_of(built.save("export", tmp_path / "card.pdf"))
    built.show("accuracy")

    beside = shutil.move(moved, path.with_name("ward.csv"))
    built.open(path)
    assert "has moved" in built.results.banner.text()
    assert "Out of date" not in built.results.banner.text()

    beside.write_text("\n".join(beside.read_text(encoding="utf-8").splitlines()[:-1]), encoding="utf-8")
    built.open(path)
    assert "Out of date. The data file has changed" in built.results.banner.text()


def test_no_identifier_is_saved_anywhere(built, tmp_path):
    paths = [built.save("export", tmp_path / f"card{suffix}") for suffix in (".pdf", ".json", ".html")]
    paths.append(built.save("report", tmp_path / "report.pdf"))
    home = built.window.preferences.folder
    built.wait(lambda: any("Lactate" in text_of(each) for each in home.glob("recovery/*.scorecard")))
    texts = [text_of(each) for each in (*home.glob("recovery/*.scorecard"), *home.glob("*.ini"), *paths)]
    texts.append(text_of(built.save("save_as", tmp_path / "ward.scorecard")))
    assert "PLANTED00000" in " ".join(built.session.sheet.notes)
    assert [text for text in texts if "planted" in text.lower()] == []


def test_trying_all_methods_keeps_the_card_on_screen_and_the_report_counts_them(built, tmp_path):
    compare = built.show("compare")
    compare.pages.turn_to("Cards")
    built.click(compare.try_all)
    built.idle()
    study = built.session.study
    assert [build.card.settings.method for build in study.builds] == list(METHODS)
    assert all(build.validation for build in study.builds)
    assert (study.shown, len(compare.cards.summary.table.rows)) == (0, 5)
    compare.cards.summary.row_clicked.emit(2)
    assert built.side.options.method.currentData() == "rounding"
    assert built.results.banner.isHidden()
    assert "among 5" in text_of(built.save("report", tmp_path / "report.pdf"))


def test_the_aids_lead_to_other_cards(built):
    compare = built.show("compare")
    compare.pages.turn_to("Items")
    built.click(compare.items.how_many)
    built.idle()
    compare.items.curve.clicked.emit(2.2)
    built.idle()
    first = built.build.card
    assert (len(first.items), built.side.options.max_items.value()) == (2, 2)
    compare.cards.summary.row_clicked.emit(0)
    built.click(compare.items.others)
    built.idle()
    original, _, *others = built.session.study.builds
    assert 1 <= len(others) <= 5
    assert all(each.validation and set(each.card.columns) != set(original.card.columns) for each in others)


def test_wording_keeps_the_validation_and_changed_points_make_a_card_that_build_never_replaces(built):
    original = built.build.card
    edit(built, "edit", title="Ward 7 score")
    assert built.session.study.builds[0].card == replace(original, title="Ward 7 score")
    edit(built, "edit", items=original.items[:-1])
    edited = built.build
    assert (edited.card.origin, edited.card.validation, edited.validation.kind) == ("edited", None, "apparent")
    assert "not validated" in built.results.scorecard.view.status.text()
    built.press_build()
    assert built.session.study.builds[1] == edited
    assert built.build.card.items == original.items


def test_an_entered_score_stands_beside_the_card_and_can_be_built_on(built):
    items = (Item(column="Age (years)", cuts=(65,), points=(0, 1), unknown=0),)
    edit(built, "enter", title="Age alone", items=items)
    card, entered = built.session.study.builds
    assert entered.validation.kind == "external"
    assert card.validation.model("existing").name == "Age alone"
    built.trigger("build_on")
    built.idle()
    assert built.build.card.items[0] == entered.card.items[0]
    assert len(built.build.card.items) > 1


def test_a_threshold_rule_moves_the_card_without_making_it_stale(built):
    built.show("accuracy").rule_chosen.emit(Rule("sensitivity", 0.95))
    assert built.build.card.threshold.sensitivity >= 0.95
    assert built.build.validation.rule == built.session.study.settings.rule == Rule("sensitivity", 0.95)
    assert built.results.banner.isHidden()


def test_groups_from_the_editor_are_validated_and_outlast_a_rebuild_with_their_advice(built):
    starts = Rule("risk", 0.1), Rule("risk", 0.3)
    rules = [replace(each, advice=f"Plan {at}") for at, each in enumerate(group_rules(starts))]
    edit(built, "edit", group_rules=tuple(rules))
    study = built.session.study
    assert (len(study.builds), study.settings.risk_groups, study.outdated(built.build)) == (1, starts, "")
    low, middle, high = built.build.card.validation.groups
    assert low.risk < middle.risk < high.risk
    built.results.scorecard.view.refusals[built.build.card.columns[-1]].click()
    built.idle()
    assert (len(built.session.study.builds), built.build.card.grouping) == (2, tuple(rules))


def test_choices_follow_a_renamed_column(built):
    built.show("data").use_changed.emit("Sex", False)
    built.idle()
    built.results.data.reading_changed.emit(Reading(names={"Sex": "Gender", "Died within 30 days": "Death"}))
    built.idle()
    assert built.session.study.settings.exclude == ("Gender",)
    assert built.session.cohort.outcome.column == "Death"
    assert "Out of date" in built.results.banner.text()


def test_a_fault_shows_details_without_values_and_the_study_survives(built):
    study, value = built.session.study, "PLANTED" + "00007"
    built.window.jobs.start(JobKind.COMPARE, lambda _: int(value), print)
    built.idle()
    dialog = built.dialog(FaultDialog)
    assert "ValueError" in dialog.details.toPlainText()
    assert value not in dialog.details.toPlainText()
    dialog.accept()
    assert built.session.study == study


def test_every_control_has_a_name_for_a_screen_reader(built):
    kinds = (QAbstractButton, QAbstractItemView, QAbstractSpinBox, QComboBox, QLineEdit)
    nameless = set()
    for tab in ("data", "scorecard", "accuracy", "diagnostics", "compare"):
        built.show(tab)
        for widget in built.window.findChildren(QWidget):
            reachable = widget.isVisible() and widget.focusPolicy().value & 1 and widget.focusProxy() is None
            if reachable and isinstance(widget, kinds):
                spoken = QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)
                nameless |= set() if spoken else {(tab, type(widget).__name__)}
    assert nameless == set()


def test_the_guide_explains_every_method(user):
    user.trigger("help")
    guide = user.dialog(GuideDialog)
    text = ""
    for at in range(guide.contents.count()):
        guide.contents.setCurrentRow(at)
        text += guide.text.toPlainText()
    assert all(method.title in text for method in METHODS.values())
    guide.close()


def test_closing_asks_and_a_crash_is_recovered(newcomer, ward, tmp_path):
    newcomer.open(ward)
    newcomer.press_build()
    study, home = newcomer.session.study, tmp_path / "home"
    assert not newcomer.window.close()
    newcomer.answer("Cancel")
    assert newcomer.window.isVisible()
    newcomer.wait(lambda: [load_study(each) for each in home.glob("recovery/*.scorecard")] == [study])
    watcher = Recovery(home)
    assert watcher.orphaned() == []
    # A crash leaves the copy without a living owner.
    orphan = shutil.copy(next(home.glob("recovery/*.scorecard")), home / "recovery" / "crashed.scorecard")
    assert watcher.orphaned() == [orphan]
    watcher.close()

    newcomer.open(EXAMPLE)
    newcomer.window.start.recovery_chosen.emit(orphan)
    newcomer.idle()
    assert newcomer.session.study == study
    assert newcomer.session.unsaved
    newcomer.window.close()
    newcomer.answer("Discard")
    newcomer.wait(lambda: not newcomer.window.isVisible())
    assert list((home / "recovery").iterdir()) == []
    assert not Preferences(home).geometry.isEmpty()
    assert Preferences(home).recent == [ward]


def test_a_study_that_another_window_saved_is_replaced_only_when_the_user_says_so(built, tmp_path):
    path = built.save("save_as", tmp_path / "ward.scorecard")
    theirs = load_study(path).with_fields(0, label="Their work")
    theirs.save(path)
    built.trigger("save")
    assert "another window" in built.dismiss()
    assert load_study(path) == theirs
    built.trigger("save")
    built.click(next(each for each in built.messages()[0].buttons() if "Replace" in each.text()))
    assert load_study(path) == built.session.study
    built.trigger("save")
    assert built.messages() == []


def test_a_threshold_rule_stays_in_sight_and_the_banner_moves_no_tab(built):
    label, reset = built.side.standing["rule"]
    place = built.results.tabs.tabBar().mapTo(built.window, built.results.tabs.tabBar().pos())
    assert not label.isVisible()
    built.results.accuracy.rule_chosen.emit(Rule("sensitivity", 0.9))
    built.pause(0.01)
    assert "90%" in label.text()
    built.click(reset)
    built.pause(0.01)
    assert (built.session.study.settings.rule, label.isVisible(), built.results.banner.isVisible()) == (
        None,
        False,
        True,
    )
    assert built.results.tabs.tabBar().mapTo(built.window, built.results.tabs.tabBar().pos()) == place


def test_a_rebuild_keeps_the_wording_even_after_the_data_are_read_anew(built):
    card = built.build.card
    rules = [replace(each, advice=f"Advice {index}") for index, each in enumerate(card.grouping)]
    items = tuple(replace(each, label=f"My {each.column}") for each in card.items)
    worded = replace(card, title="Ward 7 score", items=items).regrouped(rules)
    built.session.set_study(built.session.study.with_fields(0, card=worded))
    built.results.data.reading_changed.emit(Reading(names={"Ward": "Unit"}))
    built.idle()
    built.side.options.max_items.setValue(2)
    built.press_build()
    card = built.build.card
    assert (card.title, [each.advice for each in card.groups]) == ("Ward 7 score", ["Advice 0", "Advice 1"])
    assert [each.name[:3] for each in card.items] == ["My ", "My "]
