import pytest
from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox

from scorecard_app.cards.build import cohort_for, with_risks
from scorecard_app.cards.known_scores import KNOWN_SCORES
from scorecard_app.cards.risks import Rule
from scorecard_app.window.editor.dialog import EditorDialog
from tests.sample_cards import advised, ward_card, ward_patients

TABLE = ward_patients()


@pytest.fixture(scope="module")
def study():
    card = advised(ward_card(), "", "")
    cohort = cohort_for(TABLE, card.outcome, card.settings)
    return with_risks(card, card.total(cohort), cohort.target), cohort


@pytest.fixture
def editor(qtbot, study):
    def opened(card=study[0], table=TABLE, cohort=study[1]):
        dialog = EditorDialog(card, table, cohort)
        qtbot.addWidget(dialog, before_close_func=lambda each: each.done(0))
        dialog.show()
        return dialog

    return opened


@pytest.fixture
def enter(qtbot):
    def typed(field, text):
        field.selectAll()
        qtbot.keyClicks(field, text)
        qtbot.keyClick(field, Qt.Key.Key_Return)

    return typed


def choose(button, text):
    next(action for action in button.menu().actions() if action.text() == text).trigger()


def test_groups_are_added_set_named_and_advised_without_the_patients(editor, enter):
    dialog = editor(table=None, cohort=None)
    form = dialog.wording.groups
    form.more.click()
    assert [each.name.text() for each in form.rows] == ["Low risk", "Intermediate risk", "High risk"]
    for place, risk in ((2, "40"), (1, "15")):
        form.rows[place].kind.setCurrentText("a risk of")
        enter(form.rows[place].amount, risk)
    enter(form.rows[1].name, "Amber")
    enter(form.rows[1].advice, "Review")
    form.rows[2].action.click()
    card = dialog.card
    assert (card.origin, card.settings.risk_groups) == ("built", (Rule("risk", 0.15), Rule("risk", 0.4)))
    assert [(each.name, each.advice, each.acts) for each in card.groups[1:]] == [
        ("Amber", "Review", False),
        ("High risk", "", True),
    ]
    enter(form.rows[1].amount, "60")
    assert ("cannot lie above" in dialog.problem.text(), dialog.card) == (True, card)


def test_a_bands_own_wording_lasts_until_its_cut_off_moves(editor, enter):
    dialog = editor()
    part = dialog.form.parts[0]
    enter(part.wordings[0], "young")
    enter(part.wordings[2], "old")
    assert ([band.wording for band in dialog.card.items[0].bands()], dialog.card.origin) == (
        ["young", "65 to under 75", "old"],
        "built",
    )
    enter(part.cuts[1], "80")
    assert [band.wording for band in dialog.card.items[0].bands()] == ["young", "65 to under 80", "80 or more"]


def test_looking_at_every_item_changes_nothing(editor, study):
    dialog = editor()
    for at in (4, 3, 2, 1, 0):
        dialog.items.setCurrentRow(at)
    dialog.tabs.setCurrentIndex(1)
    dialog.accept()
    assert (dialog.result(), dialog.card, dialog.undo.isEnabled()) == (1, study[0], False)


def test_a_new_cut_off_changes_risks_and_status_at_once_and_can_be_undone(editor, enter, study):
    dialog = editor()
    before = dialog.figures.risks.table.rows
    enter(dialog.form.parts[0].cuts[0], "50")
    assert dialog.isVisible()
    assert dialog.card.items[0].cuts == (50, 75)
    assert dialog.figures.status.text().startswith("Edited after seeing the data")
    assert dialog.figures.risks.table.rows != before
    assert "it was" in dialog.figures.training.text()
    dialog.undo.click()
    assert (dialog.card, dialog.form.parts[0].cuts[0].text()) == (study[0], "65")
    dialog.redo.click()
    assert dialog.card.origin == "edited"


@pytest.mark.parametrize(("typed", "cause"), [("80", "rising order"), ("old", "not a plain number")])
def test_a_slip_is_explained_and_blocks_ok(editor, enter, study, typed, cause):
    dialog = editor()
    enter(dialog.form.parts[0].cuts[0], typed)
    dialog.items.setCurrentRow(2)
    dialog.accept()
    assert (dialog.isVisible(), dialog.items.currentRow(), dialog.card) == (True, 0, study[0])
    assert cause in dialog.problem.text()


def test_items_and_bands_are_added_moved_and_removed(editor):
    dialog = editor()
    dialog.form.parts[0].add_cut.click()
    assert dialog.card.items[0].cuts == (65, 75, 85)
    dialog.down.click()
    assert [item.column for item in dialog.card.items[:2]] == ["Lactate", "Age"]
    for _ in range(5):
        dialog.remove.click()
    dialog.accept()
    assert "at least one item" in dialog.problem.text()
    choose(dialog.add, "Smoker")
    dialog.accept()
    assert (dialog.result(), dialog.card.columns) == (1, ("Smoker",))


def test_without_data_only_wording_changes(editor, enter, study):
    dialog = editor(table=None, cohort=None)
    assert not any(each.isEnabled() for each in (dialog.form.parts[0].cuts[0], dialog.add, dialog.remove))
    enter(dialog.form.parts[0].label, "Age today")
    enter(dialog.wording.groups.rows[1].advice, "Call")
    dialog.wording.title.setText("Typed last")
    dialog.accept()
    card = study[0]
    items = (replace(card.items[0], label="Age today"), *card.items[1:])
    assert dialog.card == replace(advised(card, "", "Call"), items=items, title="Typed last")


def test_closing_asks_before_discarding(editor, enter):
    dialog = editor()
    enter(dialog.wording.title, "New")
    dialog.reject()
    assert dialog.isVisible()
    dialog.findChild(QMessageBox).button(QMessageBox.StandardButton.Discard).click()
    assert (dialog.isVisible(), dialog.result()) == (False, 0)


def test_a_score_with_over_and_either_of_is_entered_blind(editor, enter):
    dialog = editor(None)
    choose(dialog.add, "Systolic")
    choose(dialog.form.either, "Diastolic")
    for form, cut in zip(dialog.form.parts, ("90", "60"), strict=True):
        form.sides[0].setCurrentIndex(cut == "60")
        for field, text in zip((*form.cuts, *form.points), (cut, "1", "0"), strict=True):
            enter(field, text)
    assert not dialog.figures.risks.isVisible()
    dialog.accept()
    assert (dialog.card.origin, dialog.card.risks.patients) == ("entered", len(TABLE))
    assert dialog.card.total(TABLE).tolist() == ((TABLE["Systolic"] < 90) | (TABLE["Diastolic"] <= 60)).tolist()


def test_a_published_score_is_laid_on_the_columns(editor, enter):
    dialog = editor(None)
    template = dialog.start_from(KNOWN_SCORES[1])
    confusion = template.rows[0]
    confusion.column.setCurrentText("Smoker")
    template.accept()
    assert "Choose the value of “Smoker”" in template.problem.text()
    confusion.category.setCurrentText("No")
    confusion.negated.setCurrentText("is not")
    template.accept()
    low = (TABLE["Systolic"] < 90) | (TABLE["Diastolic"] <= 60)
    assert dialog.card.total(TABLE).tolist() == (1 * low + (TABLE["Smoker"] != "No") + (TABLE["Age"] >= 65)).tolist()
    dialog.figures.reveal.click()
    assert (dialog.card.origin, dialog.figures.risks.isVisible()) == ("entered", True)
    dialog.tabs.setCurrentIndex(1)
    enter(dialog.wording.groups.rows[1].amount, "2")
    assert dialog.card.origin == "edited"
