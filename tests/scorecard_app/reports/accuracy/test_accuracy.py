"""The sentences, tables and figures of a validation."""

import re

import numpy as np
import pytest
from lifelines import AalenJohansenFitter, KaplanMeierFitter
from msgspec.structs import replace
from sklearn.metrics import confusion_matrix

from scorecard_app.cards.risks import Rule
from scorecard_app.evaluation.evidence import with_rule
from scorecard_app.evaluation.plan import Plan
from scorecard_app.evaluation.results import Estimate
from scorecard_app.evaluation.size_path import size_path
from scorecard_app.reports.accuracy import figures, sentences, tables
from scorecard_app.reports.accuracy.card_tables import group_spans, group_table, points_table
from scorecard_app.reports.accuracy.forest import forest_chart
from scorecard_app.reports.accuracy.outcome_figures import outcome_chart
from scorecard_app.reports.card.wording import card_wording
from scorecard_app.reports.document.charts import render
from scorecard_app.reports.report import report_document
from tests.sample_reports import OUTCOMES, numbers_in, patients, prose, study
from tests.sample_validations import built, full_study, ward


def curve(chart, name):
    return np.array([row[1:3] for row in chart.numbers if row[0].startswith(name)], dtype=float)


def test_the_verdict_covers_discrimination_calibration_rounding_and_size():
    card, validation, _ = full_study()
    good, calibration, rounding, size = sentences.verdict(card, validation)
    assert f"AUC {validation.auc.value:.2f}" in good
    assert f"observed/expected {validation.card.estimates['observed_expected'].value:.2f}" in calibration
    assert f"{-validation.models[1].differences['auc'].value:+.3f}".replace("-", "−") in rounding
    assert f"{validation.sample_size.needed:,}" in size


@pytest.mark.parametrize(
    ("ratio", "slope", "words"),
    [
        (1.5, 1.0, "were too low on average:"),
        (0.5, 0.6, "too high on average and too extreme"),
        (1.05, 0.95, "no clear"),
    ],
)
def test_miscalibration_is_named(ratio, slope, words):
    card, _, test = full_study()
    found = {
        key: Estimate(each, each - 0.1, each + 0.1) for key, each in (("observed_expected", ratio), ("slope", slope))
    }
    test = replace(test, models=(replace(test.card, estimates=test.card.estimates | found),))
    assert words in sentences.calibration_sentence(card, test)


@pytest.mark.parametrize(
    ("lead", "words"),
    [
        ((-0.05, -0.08, -0.02), "better than.*P = 0.001"),
        ((0.05, 0.02, 0.08), "worse than"),
        ((-0.05, -0.11, 0.01), "not clearly.*P = 0.10"),
    ],
)
def test_an_existing_score_is_beaten_only_if_the_interval_says_so(lead, words):
    validation = full_study()[1]
    comparator = replace(validation.model("existing"), differences={"auc": Estimate(*lead)})
    validation = replace(validation, models=(validation.card, comparator))
    assert re.search(words, sentences.comparator_sentences(validation)[0])
    assert numbers_in(tables.difference_table(validation).rows[1][1]) == [-lead[0], -lead[2], -lead[1]]


@pytest.mark.parametrize(("target", "words"), [(0.97, "too few events.*at least 125"), (0.9, "not (certain|reached)")])
def test_a_sensitivity_target_that_is_not_shown_is_called_that(target, words):
    card, validation = with_rule(*full_study()[:2], Rule("sensitivity", target))
    assert re.search(words, sentences.target_warning(card, validation))
    missed = round(validation.cohort.events * (1 - validation.card.estimates["sensitivity"].value))
    assert f"misses {missed} (" in sentences.threshold_sentences(card, validation)[1]


def test_a_target_that_only_flagging_everyone_meets_is_impossible():
    card, validation = with_rule(*study("ordered", max_items=1), Rule("sensitivity", 0.995))
    assert card.threshold.specificity == 0
    assert "cannot be met" in sentences.target_warning(card, validation)
    text = " ".join((*sentences.threshold_sentences(card, validation), prose(report_document(card, validation))))
    assert "cannot be met" in text
    assert "sensitivity 100%" not in text


@pytest.mark.parametrize("kind", OUTCOMES)
def test_one_sensitivity_and_specificity_stand_everywhere(kind):
    card, validation = study(kind)
    table, roc = tables.threshold_table(card, validation), figures.roc_chart(card, validation)
    pair = table.rows[table.marked][1:3]
    assert tuple(row[1] for row in tables.comparison_table(card, validation).rows[-2:]) == pair
    short = [each.split()[0] for each in pair]
    texts = prose(report_document(card, validation)), sentences.threshold_sentences(card, validation)[1]
    for text in (*texts, " ".join(card_wording(card).evidence)):
        assert [set(re.findall(rf"{name} (\d+%)", text)) for name in ("sensitivity", "specificity")] == [
            {each} for each in short
        ]
    (dot,) = curve(roc, "Action threshold")
    assert dot.tolist() in curve(roc, "Scorecard").tolist()
    assert [f"{dot[1]:.0f}%", f"{100 - dot[0]:.0f}%"] == short


def test_an_external_threshold_table_holds_the_counts_that_were_seen():
    (card, _, test), patients = full_study(), ward(300, seed=1)
    for row, cells in zip(test.thresholds, tables.threshold_table(card, test).rows, strict=True):
        (tn, fp), (fn, tp) = confusion_matrix(patients["Died"] == 1, card.total(patients) >= row.total)
        assert [*map(int, cells[-4:])] == [tp, fp, fn, tn]
        if tn and fn:
            assert numbers_in(cells[6])[0] == pytest.approx(fn / (tp + fn) * (tn + fp) / tn, abs=0.051)


def test_accuracy_stands_beside_guessing():
    assert f"{1 - ward()['Died'].mean():.0%}" in tables.comparison_table(*full_study()[:2]).note


def test_every_band_has_its_points_and_every_group_its_patients():
    card, validation = study("timed")
    rows = [row for row in points_table(card, validation).rows if row[1]]
    points = [each for part in card.parts for each in (*(band.points for band in part.bands()), part.unknown)]
    assert [float(row[1]) for row in rows] == points
    assert sum(numbers_in(row[2])[1] for row in rows if "/" in row[2]) == 600 * len(card.parts)
    totals = card.total(patients())
    sizes = [((totals >= start) & (totals < end)).sum() for *_, start, end in group_spans(card)]
    assert [numbers_in(row[2])[0] for row in group_table(card, validation).rows] == sizes


@pytest.mark.filterwarnings("ignore:Tied event times")
@pytest.mark.parametrize("kind", ["timed", "competing"])
def test_incidence_curves_and_numbers_at_risk_agree_with_lifelines(kind):
    card, validation = study(kind)
    chart, totals = outcome_chart(card, validation), card.total(patients())
    for name, _, start, end in group_spans(card):
        group = patients()[(totals >= start) & (totals < end)]
        if kind == "timed":
            risks = KaplanMeierFitter().fit(group["Days"], group["Status"] == "dead").cumulative_density_
        else:
            status = group["Status"].map({"alive": 0, "dead": 1, "moved": 2})
            risks = (
                AalenJohansenFitter(seed=0, calculate_variance=False).fit(group["Days"], status, 1).cumulative_density_
            )
        assert curve(chart, name)[-1] == pytest.approx([3, 100 * risks.loc[:1095.75].iloc[-1, 0]], abs=0.3)
        at_risk = curve(chart, f"At risk: {name}")
        assert at_risk == pytest.approx(np.array([[year, (group["Days"] >= 365.25 * year).sum()] for year in range(4)]))


def test_the_bars_hold_every_patients_grade():
    card, validation = study("ordered")
    totals = card.total(patients())
    header, *bars = outcome_chart(card, validation).numbers
    assert sum(sum(bar[1:]) for bar in bars) == 600
    for name, *counts in bars:
        grades = patients()["Grade"][(totals >= numbers_in(name)[0]) & (totals <= numbers_in(name)[-1])]
        assert counts == [(grades == each).sum() for each in header[1:]]


def test_the_forest_plot_has_every_group():
    validation = study("timed")[1]
    rows = {row[1]: row for row in forest_chart(validation).numbers[1:]}
    assert [*rows] == ["", "Female", "Male", "East", "North", "West"]
    found = validation.breakdowns[1].groups[2].estimates
    assert (rows["West"][3], rows["West"][8]) == (found["c_index"].value, found["observed_expected"].upper)


def test_roc_and_calibration_plots_are_square_in_print():
    card, validation = study("ordered")
    for chart in (*figures.accuracy_charts(card, validation)[:2], *figures.endpoint_charts(card, validation)):
        left, bottom, right, top = render(chart, chart.inches, dpi=20).frame
        assert (right - left) * chart.inches[0] == pytest.approx((top - bottom) * chart.inches[1])
    for chart in (outcome_chart(card, validation), forest_chart(validation)):
        assert render(chart, chart.inches, dpi=20).content


def test_a_click_on_the_item_curve_can_be_placed():
    table, cohort, card = built(ward(200))
    path = size_path(table, cohort, card.settings, Plan(folds=2, repeats=1), most=3)
    assert render(figures.size_path_chart(path, 2), dpi=30).x_limits == (0.5, 3.5)
