import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

from scorecard_app import InputError, build_card
from scorecard_app.cards.build import cohort_for
from scorecard_app.cards.editing import Editing, check_limits, first_item, typical_points
from scorecard_app.cards.known_scores import KNOWN_SCORES, Match, entered_fields, likely_column
from scorecard_app.cards.risks import Rule
from scorecard_app.cards.settings import Settings
from scorecard_app.reports.card.wording import card_wording
from scorecard_app.sheets.cohort import Predictor
from scorecard_app.sheets.decisions import Outcome
from tests.sample_cards import AGE, LACTATE, VALIDATED, advised, groups_at, ward_patients

QSOFA, CURB, WELLS = KNOWN_SCORES
TABLE = ward_patients()


@pytest.fixture(scope="module")
def cohort():
    return cohort_for(TABLE, Outcome(column="Died"), Settings())


@pytest.fixture(scope="module")
def card():
    return replace(build_card(TABLE, "Died"), validation=VALIDATED, external=(VALIDATED,))


def test_wording_and_order_keep_the_validation(card):
    editing = Editing(card, None, None)
    items = tuple(replace(item, label=item.column.upper()) for item in reversed(card.items))
    editing.change(items=items, title="Ours", group_rules=advised(card, "", "Call").grouping)
    assert editing.card == replace(advised(card, "", "Call"), items=items, title="Ours")
    with pytest.raises(InputError, match="Open the sheet"):
        editing.change(items=items[1:])


def test_a_rare_grade_that_the_card_names_keeps_its_points_in_the_editor():
    grades = ("simple", "phlegmon", "abscess", "perforated")
    found = np.repeat(grades, (300, 150, 100, 3))
    risks = np.repeat((0.1, 0.3, 0.7, 1.0), (300, 150, 100, 3))
    table = pd.DataFrame({"Appendix": found, "Died": (np.random.default_rng(0).random(len(found)) < risks) * 1})
    card = build_card(table, "Died", orders={"Appendix": grades})
    editing = Editing(card, table, cohort_for(table, card.outcome, card.settings.for_guards()))
    assert card.total(table)[-1] > 0
    assert editing.totals(card).tolist() == card.total(table).tolist()


def test_new_points_lose_the_validation_and_undo_brings_it_back(card, cohort):
    editing = Editing(card, TABLE, cohort)
    editing.change(items=(AGE, LACTATE))
    edited = editing.card
    assert (edited.origin, edited.validation, edited.external, edited.search) == ("edited", None, (), None)
    counts = np.bincount(edited.risks.positions(edited.total(TABLE)))
    assert [row.patients for row in edited.risks.rows] == counts.tolist()
    editing.undo()
    assert (editing.card, editing.can_undo) == (card, False)
    editing.redo()
    assert (editing.card, editing.can_redo) == (edited, False)


def test_editing_does_not_wash_away_a_warning(card, cohort):
    useless = replace(VALIDATED, useful=False, cautions=("It was no better than chance.",))
    editing = Editing(replace(card, validation=useless), TABLE, cohort)
    editing.change(items=(AGE,))
    assert "Before editing: It was no better than chance." in card_wording(editing.card).cautions


def test_a_refused_change_leaves_no_step(card, cohort):
    editing = Editing(card, TABLE, cohort)
    for fields in ({"group_rules": groups_at(1, 1)}, {"rule": Rule("total", 99)}):
        with pytest.raises(InputError):
            editing.change(**fields)
    assert (editing.card, editing.can_undo) == (card, False)


def test_an_entered_score_is_edited_once_it_changes_after_its_figures_were_seen(cohort):
    editing = Editing(None, TABLE, cohort)
    editing.change(items=(AGE,))
    editing.change(items=(AGE, LACTATE), rule=Rule("total", 4))
    assert (editing.card.origin, editing.card.risks) == ("entered", None)
    editing.show_figures()
    editing.change(title="Ours")
    assert (editing.card.origin, editing.card.threshold.total) == ("entered", 4)
    reopened = Editing(editing.card, TABLE, cohort)
    reopened.change(rule=Rule("total", 3))
    assert reopened.card.origin == "edited"
    editing.undo()
    editing.undo()
    assert (editing.card.items, editing.card.origin) == ((AGE,), "edited")


def test_not_known_follows_the_typical_patient_unless_the_user_sets_it(card, cohort):
    editing, moved = Editing(card, TABLE, cohort), replace(LACTATE, unknown=2, points=(0, 3, 4))
    assert editing.following(replace(LACTATE, unknown=2), moved).unknown == 3
    assert editing.following(replace(LACTATE, unknown=4), replace(moved, unknown=4)).unknown == 4
    for predictor in cohort.predictors:
        assert first_item(predictor).unknown == typical_points(first_item(predictor), predictor) == 0


def test_a_cut_off_beyond_a_laboratory_limit_is_refused():
    with pytest.raises(InputError, match="typed as <2"):
        check_limits(LACTATE, Predictor("Lactate", np.array([2.0, 5.0]), limits=(2, np.inf)))


def entered(score, table):
    table["Died"] = np.arange(len(table)) % 2
    cohort = cohort_for(table, Outcome(column="Died"), Settings(include=tuple(table.columns[:-1])))
    found = {criterion: likely_column(criterion, cohort.predictors) for criterion in score.criteria}
    editing = Editing(None, table, cohort)
    editing.change(**entered_fields(score, {each: Match(column) for each, column in found.items() if column}))
    editing.show_figures()
    return editing.card


def drawn(columns):
    random = np.random.default_rng(1)
    return pd.DataFrame({name: random.choice(values, 400) for name, values in columns.items()})


def test_curb_65_on_and_beside_every_cut_off():
    table = drawn(
        {
            "Confusion": ["No", "Yes"],
            "Urea (mmol/L)": [6.9, 7, 7.1],
            "RR": [29, 30, 31],
            "SBP": [89, 90, 91],
            "DBP": [59, 60, 61],
            "Age": [64, 65, 66],
        }
    )
    confusion, urea, rate, systolic, diastolic, age = (table[name] for name in table)
    signs = [confusion == "Yes", urea > 7, rate >= 30, (systolic < 90) | (diastolic <= 60), age >= 65]
    card = entered(CURB, table)
    assert card.total(table).tolist() == np.sum(signs, axis=0).tolist()
    assert (card.title, card.origin, card.threshold.total) == ("CURB-65", "entered", 3)


def test_wells_with_its_half_points():
    names = ["Signs of DVT", "PE most likely", "Immobile", "Surgery", "Previous DVT", "Haemoptysis", "Cancer"]
    table = drawn({**{name: [0, 0, 1] for name in names}, "Heart rate": [99, 100, 101]})
    signs, likely, immobile, surgery, previous, blood, cancer, pulse = (table[name] for name in table)
    expected = 3 * (signs + likely) + 1.5 * ((pulse > 100) + (immobile | surgery) + previous) + blood + cancer
    card = entered(WELLS, table)
    assert card.total(table).tolist() == expected.tolist()
    assert card.threshold.total == 4.5


def test_a_score_that_lacks_an_item_says_so():
    table = drawn({"RR": [21, 22, 23], "SBP": [99, 100, 101]})
    card = entered(QSOFA, table)
    assert card.total(table).tolist() == ((table["RR"] >= 22) * 1 + (table["SBP"] <= 100)).tolist()
    assert card.title == "qSOFA (incomplete)"
    assert "Glasgow Coma Scale under 15" in card.cautions[0]


def test_a_published_cut_off_is_never_laid_on_another_unit():
    urea, age = CURB.criteria[1], CURB.criteria[-1]
    with pytest.raises(InputError, match="is in mg/dL"):
        entered_fields(CURB, {urea: Match(Predictor("Urea", np.array([20.0, 60.0]), unit="mg/dL"))})
    (item,) = entered_fields(CURB, {age: Match(Predictor("Age", np.array([500.0, 900.0]), unit="months"))})["items"]
    assert item.cuts == (780,)


def test_the_editors_cohort_keeps_a_rare_category_that_was_given_an_order():
    table = TABLE.assign(Colour=np.resize(["green", "amber"], len(TABLE)).astype(object))
    table.loc[:1, "Colour"] = "purple"

    def colours(settings):
        return set(cohort_for(table, Outcome(column="Died"), settings.for_guards()).predictor("Colour").categories)

    assert colours(Settings()) == {"green", "amber"}
    assert colours(Settings(orders={"Colour": ("green", "amber", "purple")})) == {"green", "amber", "purple"}
