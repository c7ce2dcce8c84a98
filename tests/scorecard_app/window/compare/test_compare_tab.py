"""Naming, hiding and picking cards, and what whole points cost."""

import pytest
from msgspec.structs import replace
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtTest import QTest

from scorecard_app import read_sheet
from scorecard_app.bundled import EXAMPLE
from scorecard_app.evaluation.level_path import level_sets
from scorecard_app.evaluation.plan import Plan
from scorecard_app.study import load_study


@pytest.fixture
def compare(user, tmp_path):
    read_sheet(EXAMPLE).table.head(500).to_csv(tmp_path / "ward.csv", index=False)
    user.open(tmp_path / "ward.csv")
    user.session.change(plan=Plan(folds=3, repeats=1))
    for changes in ({}, {"max_items": 2}, {"seed": 4}, {"method": "rounding"}):
        user.window.workspace.builder.build(replace(user.session.study.settings, **changes))
        user.idle()
    user.show("compare").pages.turn_to("Cards")
    return user.results.compare


def drawn(page):
    return [QTextDocumentFragment.fromHtml(label.text()).toPlainText() for label in page.drawn]


def test_cards_are_named_hidden_and_picked_and_the_study_keeps_that(user, compare, tmp_path):
    page = compare.cards
    page.ticks[3].click()
    second, third = drawn(page)
    assert ("Seed 4" in second, "Seed 4" in third) == (False, True)
    assert "At most" not in second + third
    assert all(band.wording in second for item in user.session.study.builds[1].card.items for band in item.bands())

    user.click(page.hide_button)
    QTest.keyClicks(page.name, "<i>Short</i> one")
    assert [row[1] for row in page.summary.table.rows] == ["1. Bedside card", "2. Bedside card", "3. <i>Short</i> one"]
    assert drawn(page)[1].startswith("3. <i>Short</i> one")
    study = load_study(user.save("save_as", tmp_path / "ward.scorecard"))
    assert (study.listed, study.picked, study.chosen_among(study.build)) == ([0, 1, 2], [1, 2], 4)
    user.click(page.unhide)
    assert len(page.summary.table.rows) == 4


def test_the_dots_and_the_curve_show_the_cards_own_figures(user, compare):
    compare.pages.turn_to("Discrete against continuous")
    page, validation = compare.rounding, user.build.validation
    user.pause(0.01)
    user.click(page.add_curve)
    user.idle()
    expected = [model.estimates["auc"].value for model in (validation.card, validation.model("continuous"))]
    assert page.pairs.chart.arguments[1][0, :, 0, -1].tolist() == expected
    labels, estimates, *_ = page.curve.chart.arguments
    assert estimates[0, :, 0, labels.index("5")].tolist() == expected
    assert len(set(estimates[0, 0, 0])) > 1
    user.drawn()
    assert page.pairs.canvas.picture
    assert page.curve.canvas.picture
    user.session.change(plan=Plan(folds=4, repeats=1))
    assert page.curve is None


def test_the_sets_of_levels_follow_the_users_own():
    assert [len(each) for each in level_sets((-2, -1, 0, 1, 2))] == [2, 3, 5, 7, 11, 21]
    assert level_sets((0, 0.5, 2))[:3] == [(0, 1), (0, 0.5, 2), (0, 1, 2, 3)]
