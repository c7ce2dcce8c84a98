import json

import numpy as np
import pytest
from msgspec.structs import replace

from scorecard_app import InputError, Scorecard, build_card, validate_card
from scorecard_app.cards.build import with_risks
from scorecard_app.cards.editing import Editing, with_wording
from scorecard_app.cards.groups import group_rules, parse_start, with_group_added, with_group_removed
from scorecard_app.cards.origin import Origin
from scorecard_app.cards.risks import Rule
from scorecard_app.cli import main
from scorecard_app.outcomes.binary import Binary
from scorecard_app.reports.accuracy.text import accuracy_text
from scorecard_app.reports.card.text import card_text
from scorecard_app.sheets.decisions import Outcome
from tests.sample_cards import AGE, LACTATE, TEMPERATURE, VALIDATED, card_of, groups_at, ward_patients

TABLE = ward_patients(1500)
DIED = (TABLE["Died"] == "Yes").to_numpy()
ADVICE = {"Low": "Home", "Middle": "Watch", "High": "Call"}


@pytest.fixture(scope="module")
def card():
    return build_card(TABLE, "Died", risk_groups=[0.1, 0.4]).with_advice(ADVICE)


def members(card):
    return np.searchsorted([each.from_total for each in card.groups[1:]], card.total(TABLE), side="right")


def test_groups_by_risk_hold_the_patients_with_those_printed_risks(card):
    risks, places = card.risk(TABLE), members(card)
    assert places.tolist() == np.searchsorted([0.1, 0.4], risks, side="right").tolist()
    for index, group in enumerate(card.groups):
        inside = places == index
        assert (group.patients, group.events) == (inside.sum(), DIED[inside].sum())
        assert group.lower < group.risk == pytest.approx(risks[inside].mean())
    assert [(each.name, each.advice) for each in card.groups] == list(ADVICE.items())
    assert card.threshold.total == card.groups[2].from_total


def test_targets_rule_out_and_rule_in():
    card = build_card(TABLE, "Died", risk_groups=["sensitivity=95%", "specificity=0.9"])
    places, totals = members(card), card.total(TABLE)
    assert (places[DIED] > 0).mean() >= 0.95 > (totals[DIED] > card.groups[1].from_total).mean()
    assert (places[~DIED] < 2).mean() >= 0.9 > (totals[~DIED] < card.groups[2].from_total - 1).mean()


def test_the_command_sets_and_names_groups(tmp_path, capsys):
    TABLE.to_csv(tmp_path / "ward.csv", index=False)
    words = ["build", str(tmp_path / "ward.csv"), "--outcome", "Died", "--no-validation", "--json"]
    named = ["--group", "Low=Home, a=b", "--group", "Middle", "--group", "High=Call"]
    assert main([*words, "--risk-groups", "total=2,total=5", *named]) == 0
    groups = json.loads(capsys.readouterr().out)["card"]["groups"]
    found = [(each["name"], each["from_total"], each["advice"]) for each in groups]
    assert found == [("Low", 0, "Home, a=b"), ("Middle", 2, ""), ("High", 5, "Call")]
    assert sum(each["patients"] for each in groups) == len(TABLE)
    assert main([*words, *named]) == 2


@pytest.mark.parametrize(
    ("starts", "cause"),
    [
        ([0.2, 0.05], "cannot lie above"),
        ("5,20", "Give a risk"),
        (["total=5%"], "Give a risk"),
        ("1%,2%,3%,4%,5%", "2 to 5"),
    ],
)
def test_starts_that_make_no_sense_are_refused(starts, cause):
    with pytest.raises(InputError, match=cause):
        build_card(TABLE, "Died", risk_groups=starts)


def test_a_group_that_no_total_reaches_is_left_out_and_comes_back_with_its_advice(card):
    nobody = card.acting_at(parse_start("99.9%"))
    assert ([each.name for each in nobody.groups], nobody.threshold) == (["Low", "Middle"], None)
    assert nobody.acting_at(card.rule) == card


def test_the_action_threshold_stays_where_rules_cross():
    card = card_of(AGE, LACTATE).regrouped(groups_at(2, 5, 6, action=5, advice="abcd"))
    for total, expected in ((1, [(0, "a"), (1, "c"), (6, "d")]), (7, [(0, "a"), (2, "b"), (7, "d")])):
        moved = card.acting_at(Rule("total", total))
        assert ([(each.from_total, each.advice) for each in moved.groups], moved.threshold.total) == (expected, total)


@pytest.mark.parametrize("total", [1, 7])
def test_a_set_threshold_stays_where_no_patient_lies_beyond_it(total):
    table = TABLE[TABLE["Age"].between(65, 74) & TABLE["Lactate"].notna()]
    score = Scorecard(outcome=Outcome(column="Died", event="Yes"), items=(AGE, LACTATE), origin=Origin.ENTERED)
    score = with_risks(score.acting_at(Rule("total", total)), score.total(table), Binary(DIED[table.index]))
    assert (score.threshold.total, score.threshold.sensitivity) == (total, total == 1)
    tested, validation = validate_card(score, table)
    assert validation.card.estimates["sensitivity"].value == (total == 1)
    assert f"a total of {total} or more" in card_text(tested)
    assert "nan" not in accuracy_text(tested, validation).split()


def test_adding_and_removing_a_group_keeps_the_threshold_and_renames_the_usual_names():
    card = card_of(AGE, LACTATE, TEMPERATURE)
    three = card.regrouped(with_group_added(card.risks, card.grouping))
    assert [each.name for each in three.groups] == ["Low risk", "Intermediate risk", "High risk"]
    assert three.threshold == card.threshold
    added = next(index for index, each in enumerate(three.grouping) if index and not each.action)
    assert three.regrouped(with_group_removed(added, three.grouping)) == card


def test_new_groups_on_a_built_card_are_no_edit_but_drop_the_old_thresholds_figures(card):
    editing = Editing(replace(card, validation=VALIDATED), None, None)
    editing.change(group_rules=group_rules([Rule("risk", 0.15)]))
    changed = editing.card
    assert (changed.origin, changed.validation.auc, changed.validation.sensitivity) == ("built", VALIDATED.auc, None)
    assert changed.settings.grouping == changed.grouping


def test_a_rebuild_keeps_what_the_user_wrote(card):
    old = next(item for item in card.items if item.column == "Lactate")
    worded = replace(old, label="Serum lactate", wording=("normal", *[""] * len(old.cuts)))
    earlier = replace(card, title="Ours", outcome_wording="Death", items=(worded,))
    new = with_wording(build_card(TABLE, "Died", risk_groups=[0.2, 0.5]), earlier)
    assert (new.title, new.outcome_wording, [each.advice for each in new.groups]) == (
        "Ours",
        "Death",
        [*ADVICE.values()],
    )
    assert worded in new.items
    moved = with_wording(build_card(TABLE, "Died", cuts={"Lactate": [old.cuts[0] + 0.3]}), earlier)
    assert [(item.name, item.wording) for item in moved.items if item.column == "Lactate"] == [("Serum lactate", ())]


def test_a_rebuild_with_more_or_fewer_groups_keeps_advice_on_its_side_of_the_threshold():
    two, three = build_card(TABLE, "Died"), build_card(TABLE, "Died", risk_groups=[0.2, 0.5])

    def words(card, earlier):
        return [(each.name, each.advice) for each in with_wording(card, earlier).groups]

    split = words(three, two.with_advice({"Green": "Ward", "Red": "Call"}))
    assert split == [("Green", "Ward"), ("Intermediate risk", "Ward"), ("Red", "Call")]
    joined = words(two, three.with_advice({"Low risk": "Home", "Intermediate risk": "Ward", "Red": "Call"}))
    assert joined == [("Lower risk", "Ward"), ("Red", "Call")]


def test_the_intervals_cover_the_groups_true_risks():
    random, card, covered = np.random.default_rng(0), card_of(AGE, LACTATE, TEMPERATURE), []
    card = card.regrouped(groups_at(3, 6, action=6))
    truth = 1 / (1 + np.exp(3 - 0.45 * np.arange(10) - random.normal(0, 0.2, 10)))
    for _ in range(300):
        totals = random.integers(0, 10, 800)
        groups = with_risks(card, totals * 1.0, Binary(random.random(800) < truth[totals])).groups
        covered += [
            each.lower <= part.mean() <= each.upper for each, part in zip(groups, np.split(truth, [3, 6]), strict=True)
        ]
    assert 0.93 < np.mean(covered) < 0.99
