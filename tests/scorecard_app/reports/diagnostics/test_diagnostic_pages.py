"""Diagnostics as figures, tables and a verdict."""

import pickle

import numpy as np
import pytest
from matplotlib.figure import Figure
from PySide6.QtGui import QFontDatabase

from scorecard_app.cards.settings import Settings
from scorecard_app.evaluation.norms import compare_norms
from scorecard_app.reports.diagnostics.figures import search_charts
from scorecard_app.reports.diagnostics.norms import norm_charts
from scorecard_app.reports.diagnostics.pages import findings_of
from scorecard_app.reports.document.charts import Chart, render
from solvers.control import Control, Progress
from tests.sample_patients import built, cohort_of, rare_outcome, ward_cohort

NAME = r"$\cost{ <b>&"


def findings(cohort=None, **settings):
    return findings_of(built(cohort, **settings)[1].diagnostics(Control()))


def parts(findings):
    return {part.title: part for section in findings.sections for row in section.rows for part in row}


def axes_of(chart):
    figure = Figure()
    chart.draw(figure, *chart.arguments)
    return figure.axes[0]


@pytest.mark.parametrize("method", ["bedside", "milp", "plane"])
def test_every_chart_is_drawn_with_the_users_names_as_text(method):
    ward = ward_cohort()
    smoker = np.array([NAME + "no", "yes"])[(ward.predictor("Lactate").values > 2).astype(int)]
    cohort = cohort_of(ward.events, **{NAME: ward.predictor("Age").values, "Smoker": smoker})
    charts = [part for part in parts(findings(cohort, method=method)).values() if isinstance(part, Chart)]
    pictures = [render(pickle.loads(pickle.dumps(chart)), file_type="svg").content for chart in charts]
    assert sum(rb"$\cost{" in picture for picture in pictures) >= 2


def test_only_a_sound_proof_looks_like_success():
    assert findings(method="milp").tone == "good"
    assert findings(method="plane", quick=True).tone == "info"
    for method in ("milp", "plane"):
        failed = findings(rare_outcome(), method=method, as_published=True, require=("Marker",) * (method == "plane"))
        assert failed.tone == "warning"
        assert "proven" not in failed.verdict.lower()


def test_pages_with_single_patients_are_marked_private():
    for settings in ({"method": "plane"}, {"method": "milp", "max_items": 2}):
        for section in findings(**settings).sections:
            titles = " ".join(part.title for row in section.rows for part in row)
            assert section.private == any(word in titles for word in ("patients and the", "continuous", "Furthest"))


def test_the_histogram_of_weights_has_a_bar_for_each_level():
    found = built(method="rounding", levels=(-1, 0, 0.5, 3))[1].diagnostics(Control())
    axes = axes_of(parts(findings_of(found))["Weights by level"])
    points = [each.points for each in found.weights]
    assert [bar.get_height() for bar in axes.patches] == [points.count(level) for level in (-1, 0, 0.5, 3)]
    assert [label.get_text() for label in axes.get_xticklabels()] == ["−1", "0", "0.5", "3"]


def test_the_bars_of_totals_stand_at_the_cards_totals():
    cohort = ward_cohort()
    card, fit = built(method="milp")
    bars = axes_of(parts(findings_of(fit.diagnostics(Control())))["Totals around the boundary"]).containers[0]
    totals = card.total(cohort)[cohort.events]
    for bar in bars:
        assert bar.get_height() == pytest.approx(100 * np.isclose(totals, bar.get_center()[0]).mean())


def test_the_gap_is_drawn_only_where_there_is_a_bound():
    trace = [Progress("Choosing"), Progress("Searching", 1, 10), Progress("Proving", 2, 8, 6)]
    assert len(search_charts(trace[:2])) == 1
    assert axes_of(search_charts(trace)[1]).lines[0].get_xydata()[-1].tolist() == [2, 25]


def test_a_bedside_cards_bands_hold_all_its_patients():
    cohort = ward_cohort()
    rows = parts(findings(require=("Grade",), max_items=1))["Patients in each band"].rows
    assert sum(int(row[3]) for row in rows) == len(cohort)
    assert sum(int(row[4]) for row in rows) == cohort.events.sum()


@pytest.mark.parametrize("as_published", [False, True])
def test_the_norms_bars_and_the_line_of_guessing_weigh_errors_as_the_planes_do(as_published):
    settings = Settings(method="plane", max_items=1, require=("Age",), as_published=as_published, engine="built-in")
    comparison = compare_norms(ward_cohort(150), settings)
    for chart, which in zip(norm_charts(comparison), ("fitted", "unseen"), strict=True):
        pairs, axes = [getattr(each, which) for each in comparison.results], axes_of(chart)
        plain = [(cases.right + others.right) / 1.5 for cases, others in pairs]
        balanced = [50 * sum(group.right / group.patients for group in pair) for pair in pairs]
        assert [bar.get_height() for bar in axes.containers[0]] == pytest.approx(plain if as_published else balanced)
        assert axes.lines[0].get_ydata()[0] == pytest.approx(100 * comparison.guessing if as_published else 50)


def test_chinese_labels_are_drawn_in_a_font_that_has_them():
    if QFontDatabase.WritingSystem.SimplifiedChinese not in QFontDatabase.writingSystems():
        pytest.skip("no Chinese font is installed")
    # Without such a font, both would be the same two boxes.
    first, second = (render(Chart("", labelled, (name,)), (2, 1), 60).content for name in ("年龄", "血压"))
    assert first != second


def labelled(figure, name):
    figure.add_subplot(xlabel=name)
