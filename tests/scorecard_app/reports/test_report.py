"""The words, tables and figures of a validation, and the report that holds them."""

import re

import numpy as np
import pypdfium2
import pytest
from msgspec.structs import replace

from scorecard_app.cards.origin import Origin
from scorecard_app.cards.risks import Rule
from scorecard_app.evaluation.evidence import with_evidence, with_rule
from scorecard_app.evaluation.plan import Plan
from scorecard_app.evaluation.results import Estimate
from scorecard_app.evaluation.size_path import size_path
from scorecard_app.evaluation.validation import validate
from scorecard_app.reports.accuracy import sentences, tables
from scorecard_app.reports.accuracy.figures import accuracy_charts, roc_chart, size_path_chart
from scorecard_app.reports.accuracy.text import accuracy_text
from scorecard_app.reports.document.charts import render
from scorecard_app.reports.journal.cohort import baseline_table, equation_table, flow_table, risk_equation
from scorecard_app.reports.journal.methods import methods_paragraphs
from scorecard_app.reports.report import report_pdf, report_sections
from tests.sample_validations import OLD_SCORE, QUICK, built, full_study, noise, ward


def squeezed(text):
    return re.sub(r"\s", "", text)


def numbers_in(text):
    return [float(each) for each in re.findall(r"-?\d+\.?\d*", text.replace("−", "-"))]


def text_of(pdf):
    document = pypdfium2.PdfDocument(pdf)
    try:
        return squeezed("".join(page.get_textpage().get_text_range() for page in document)).replace("\ufffe", "-")
    finally:
        document.close()


def test_the_report_covers_the_analysis():
    card, validation, external = full_study()
    text = text_of(report_pdf(card, validation, externals=[external], chosen_among=4))
    expected = (
        *sentences.verdict(card, validation),
        *("Patient flow", "The patients, by outcome", "lacked at least one of the card's items", "Score each item"),
        *("4-fold cross-validation, repeated 2 times", "chosen among 4", "Tested unchanged on north.xlsx"),
        *("Difference from the card", "Training → validated", "Every threshold", "How often each item was chosen"),
        *("Results by Sex", "Patients needed", "Figure 4. Decision curve", "Figure 8. Decision curve", "Limitations"),
        *("Equation: Logistic model, same items", "model, all predictors", risk_equation(card)[0], "NumPy", "Seed 0"),
        sentences.with_interval(validation.auc, 3),
        sentences.with_interval(external.auc, 3),
    )
    assert [each for each in expected if squeezed(each) not in text] == []
    assert "Zebedee" not in text


def test_users_text_stays_text():
    names = {"Age": "<b>Âge</b> & $x$", "Sex": "Φύλο <img src=x>", "Recorded": "_$a^$ Шкала"}
    table, cohort, card = built(ward().rename(columns=names))
    validation = validate(
        table, cohort, card, replace(QUICK, subgroup_column=names["Sex"], score_column=names["Recorded"])
    )
    text = text_of(report_pdf(card, validation))
    assert all(squeezed(name) in text for name in names.values())
    assert names["Recorded"] in render(roc_chart(validation), file_type="svg").content.decode()


def odd_studies():
    table, cohort, card = built(ward())
    yield "noise", *built(noise(0))
    yield "separated", *built(table.assign(Died=(table["Age"] >= 70) * 1.0), require=("Age",))
    yield "few events", *built(table.assign(Died=np.isin(np.arange(400), table["Age"].nlargest(40).index[::4]) * 1.0))
    yield "entered", table, cohort, OLD_SCORE
    yield "edited", table, cohort, replace(card, origin=Origin.EDITED)


def test_odd_results_can_be_told_and_drawn():
    for name, table, cohort, card in odd_studies():
        validation = validate(table, cohort, card, Plan(folds=3, repeats=1))
        card = with_evidence(card, validation)
        text = accuracy_text(card, validation) + repr([each.parts for each in report_sections(card, validation)])
        assert not re.search(r"\b(nan|inf)\b", text), name
        assert ("No useful card was found" in text) == (name == "noise"), name
        assert ("Training figures only" in text) == (name == "edited")
        for chart in accuracy_charts(card, validation):
            assert render(chart, dpi=30).content.startswith(b"\x89PNG")


def test_the_verdict_has_three_sentences():
    card, validation, _ = full_study()
    good, rounding, size = sentences.verdict(card, validation)
    assert f"AUC {validation.auc.value:.2f}" in good
    assert f"{validation.models[1].differences['auc'].value:+.3f}".replace("-", "−") in rounding
    assert f"{validation.sample_size.needed:,}" in size


@pytest.mark.parametrize(
    ("lead", "words"),
    [((-0.05, -0.08, -0.02), "better than"), ((0.05, 0.02, 0.08), "worse than"), ((-0.05, -0.11, 0.01), "not clearly")],
)
def test_an_existing_score_is_beaten_only_if_the_interval_says_so(lead, words):
    validation = full_study()[1]
    comparator = replace(validation.model("existing"), differences={"auc": Estimate(*lead)})
    assert words in sentences.comparator_sentences(replace(validation, models=(validation.card, comparator)))[0]


@pytest.mark.parametrize(("target", "words"), [(0.98, "too few events.*at least 189"), (0.9, "not (certain|reached)")])
def test_a_sensitivity_target_that_is_not_shown_is_called_that(target, words):
    card, validation = with_rule(*full_study()[:2], Rule("sensitivity", target))
    assert re.search(words, sentences.target_warning(card, validation))
    missed = round(validation.cohort.events * (1 - validation.card.estimates["sensitivity"].value))
    assert f"misses {missed} (" in sentences.threshold_sentences(card, validation)[1]


def test_accuracy_stands_beside_guessing():
    card, validation, _ = full_study()
    assert f"{1 - ward()['Died'].mean():.1%}" in tables.comparison_table(card, validation).note


def test_the_baseline_table_and_the_flow():
    card, validation, _ = full_study()
    table = ward()
    died = table[table["Died"] == 1]
    rows = {row[0].strip(): row[1:] for row in baseline_table(card, validation.cohort).rows}
    assert rows["Age"][1] == "{:g} ({:g} to {:g})".format(*died["Age"].quantile([0.5, 0.25, 0.75]))
    assert rows["Male"][1] == f"{(died['Sex'] == 'Male').sum()} ({(died['Sex'] == 'Male').mean():.0%})"
    assert rows["Urea"][2].endswith(f"/ {died['Urea'].isna().sum()} ({died['Urea'].isna().mean():.0%})")
    table.loc[:6, "Died"] = np.nan
    flow = flow_table(validate(*built(table), Plan(folds=2, repeats=1)).cohort)
    assert [row[1] for row in flow.rows[:3]] == ["400", "7", "393"]


def test_the_printed_equations_give_the_models_risks():
    table, cohort, card = built(ward()[["Age", "Pulse", "Died"]], method="rounding", max_items=1)
    model = validate(table, cohort, card, Plan(folds=2, repeats=1)).model("continuous")
    printed = equation_table(model)
    (_, intercept), (term, weight) = printed.rows
    low, high = numbers_in(term)[:2]
    height, slope = numbers_in(printed.note)[:2]
    score = numbers_in(intercept)[0] + numbers_in(weight)[0] * table["Age"].clip(low, high)
    risks = 1 / (1 + np.exp(-height - slope * score))
    assert np.mean((risks - table["Died"]) ** 2) == pytest.approx(model.training["brier"], abs=1e-5)
    height, slope = numbers_in(risk_equation(card)[0])[:2]
    for row in (row for row in card.risks.rows if row.low == row.high):
        assert 1 / (1 + np.exp(-height - slope * row.low)) == pytest.approx(row.risk, abs=1e-5)


def test_the_methods_follow_the_settings():
    table, cohort, card = built(ward(200), method="plane", norm="l1", max_items=3, seed=5)
    text = " ".join(methods_paragraphs(card, validate(table, cohort, card, Plan(scheme="groups", group_column="Site"))))
    for words in ("at most 3 items", "L1 norm", "Seed 5", "3 groups of Site", "30 seconds", "best in 3 of the 3"):
        assert words in text


def test_a_click_on_the_item_curve_can_be_placed():
    table, cohort, card = built(ward(200))
    curve = size_path(table, cohort, card.settings, Plan(folds=2, repeats=1), most=3)
    assert render(size_path_chart(curve, 2), dpi=30).x_limits == (0.5, 3.5)
