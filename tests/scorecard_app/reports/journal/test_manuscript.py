"""What the manuscript says, for each kind of outcome and each method."""

import dataclasses
import re

import docx
import numpy as np
import pyreadstat
import pytest
from lifelines import KaplanMeierFitter
from msgspec.structs import replace

from scorecard_app.cards.origin import Origin
from scorecard_app.cli import main
from scorecard_app.evaluation.evidence import with_evidence
from scorecard_app.evaluation.plan import Plan
from scorecard_app.evaluation.validation import validate
from scorecard_app.reports.accuracy.text import accuracy_text
from scorecard_app.reports.document.charts import render
from scorecard_app.reports.document.parts import Exhibit, Figure
from scorecard_app.reports.document.table import NONE, Table
from scorecard_app.reports.journal.cohort import baseline_table, cohorts_table
from scorecard_app.reports.journal.equations import equation_table, risk_equation_table
from scorecard_app.reports.journal.flow import flow_chart
from scorecard_app.reports.report import report_document
from scorecard_app.sheets.decisions import ColumnReading
from tests.sample_reports import OUTCOMES, exhibits, numbers_in, patients, prose, study, words
from tests.sample_validations import OLD_SCORE, built, full_study, noise, ward


@pytest.mark.parametrize(
    ("kind", "said", "unsaid"),
    [
        ("binary", "additive logistic|Odds ratio|commoner outcome|Logistic model, same items", "C-index|censor|grade"),
        (
            "timed",
            "additive Cox|Hazard ratio|Uno's C|Kaplan–Meier estimator|proportional hazards|each horizon|time to event",
            "additive logistic|odds ratio|commoner|Aalen|misses|yes or no|yes/no",
        ),
        ("competing", "Fine–Gray model|Subdistribution|Aalen–Johansen|Wolbers", "Cox model|One minus|commoner"),
        (
            "ordered",
            "Common odds ratio|McCullagh|proportional odds|Grades by total|each split",
            "censor|commoner|hazard",
        ),
    ],
)
def test_each_kind_of_outcome_has_its_own_words(kind, said, unsaid):
    card, validation = study(kind)
    document = report_document(card, validation)
    text = words(document) + accuracy_text(card, validation)
    assert [each for each in said.split("|") if each not in text] == []
    assert not re.findall(rf"{unsaid}|\bnan\b|\bNone\b|Unrestricted", text)
    performance = next(each for each in exhibits(document, Table) if each.title.startswith("Performance in"))
    assert all(NONE not in row for row in performance.rows)


@pytest.mark.parametrize("kind", OUTCOMES)
def test_references_and_exhibits_are_numbered_as_they_are_first_mentioned(kind):
    document = report_document(*study(kind))
    text, listed = prose(document).split("\nReferences\n")
    cited = [int(each) for group in re.findall(r"\[([\d, ]+)\]", text) for each in group.split(",")]
    assert list(dict.fromkeys(cited)) == [int(each) for each in re.findall(r"^(\d+)\. ", listed, re.M)]
    for noun in ("Table", "Figure"):
        mentioned = re.findall(r"S?\d+", " ".join(re.findall(rf"{noun}s? (S?\d[^;)]*)", text)))
        shown = [
            each.label.split()[1] for each in document.parts[:-2] if isinstance(each, Exhibit) and each.noun == noun
        ]
        assert sorted(mentioned, key=lambda each: "S" in each) == shown
    checklist = exhibits(document, Table)[-1]
    assert {int(row[0].rstrip("abcdefg")) for row in checklist.rows} == set(range(1, 28))
    assert all(row[2:] != (NONE, NONE) for row in checklist.rows)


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
        document = report_document(card, validation)
        text = accuracy_text(card, validation) + words(document) + words(report_document(card, validation, (), 1, True))
        assert not re.search(r"\b(nan|inf|None)\b", text), name
        assert ("No useful card was found" in text) == ("should not be used" in text) == (name == "noise"), name
        assert ("Training figures only" in text) == ("has not been validated, and" in text) == (name == "edited")
        for chart in (chart for figure in exhibits(document, Figure)[1:] for chart in figure.charts):
            assert render(chart, chart.inches, dpi=20).content.startswith(b"\x89PNG")


def rows_of(table):
    return {row[0].strip(): row[1:] for row in table.rows}


def smd(first, second):
    return (first.mean() - second.mean()) / np.sqrt((first.var() + second.var()) / 2)


def test_table_1_keeps_censored_patients_apart():
    table, everyone = baseline_table(*study("timed")), patients()
    died = everyone.query("Status == 'dead' and Days <= 1095.75")
    free, censored = everyone.query("Days > 1095.75"), everyone.query("Status != 'dead' and Days <= 1095.75")
    groups, rows = (everyone, free, died, censored), rows_of(table)
    assert [numbers_in(each)[-1] for each in table.header[1:5]] == [*map(len, groups)]
    for index, group in enumerate(groups):
        assert numbers_in(rows["Age"][index]) == pytest.approx([*group["Age"].quantile([0.5, 0.25, 0.75])], abs=0.051)
        assert rows["Male"][index] == f"{(male := group['Sex'] == 'Male').sum()} ({male.mean():.0%})"
        assert rows["Missing"][index] == f"{(gaps := group['Urea'].isna()).sum()} ({gaps.mean():.0%})"
    assert numbers_in(rows["Urea"][-1]) == pytest.approx([smd(died["Urea"], free["Urea"])], abs=0.006)
    assert numbers_in(rows["Male"][-1]) == pytest.approx([smd(died["Sex"] == "Male", free["Sex"] == "Male")], abs=0.01)


def test_median_follow_up_is_the_reverse_kaplan_meier():
    fit = KaplanMeierFitter().fit(patients()["Days"], patients()["Status"] == "alive")
    assert study("competing")[1].cohort.follow_up.median == pytest.approx(fit.median_survival_time_, rel=0.006)


def test_the_test_cohort_stands_beside_the_development_one():
    rows = rows_of(cohorts_table(*full_study()))
    first, test = ward(), ward(300, seed=1)
    assert [numbers_in(each)[0] for each in rows["Age"]] == pytest.approx(
        [first["Age"].median(), test["Age"].median(), smd(test["Age"], first["Age"])], abs=0.006
    )
    assert rows["Outcome: the event"][:2] == (f"{first['Died'].mean():.1%}", f"{test['Died'].mean():.1%}")


def test_a_test_whose_overlap_was_not_checked_is_not_called_external():
    card, validation, test = full_study()
    for overlap in (None, 0):
        text = prose(report_document(replace(card, external=()), validation, [replace(test, overlap=overlap)]))
        assert ("was not checked" in text) == ("has not been validated externally" in text) == (overlap is None)


@pytest.mark.parametrize("kind", OUTCOMES)
def test_the_flow_accounts_for_every_row(kind):
    card, validation = study(kind)
    validation = replace(validation, cohort=replace(validation.cohort, flow=(("No outcome", 7), ("Copies", 2))))
    whole, *gone, analysed = (int(row[1]) for row in flow_chart(card, validation).numbers[1:5])
    assert (whole, gone, analysed) == (609, [7, 2], 600)
    assert sum(int(row[1]) for row in flow_chart(card, validation).numbers[5:]) == 600
    assert [row[1] for row in flow_chart(card, validation, suppress_small=True).numbers[2:4]] == ["*", "<5"]


@pytest.mark.parametrize("kind", ["binary", "timed", "ordered"])
def test_small_counts_can_be_suppressed(kind):
    def small(suppress):
        document = report_document(*study(kind), suppress_small=suppress)
        counted = [
            row[index]
            for table in exhibits(document, Table)
            for row in table.rows
            for index, name in enumerate(table.header)
            if re.search(r"Events|Patients$|\(n|^[TF][PN]$", name) and table.title != "Patients needed"
        ]
        charts = [chart for figure in exhibits(document, Figure) for chart in figure.charts]
        counted += [str(each) for chart in charts if "otal" in chart.title for row in chart.numbers for each in row[2:]]
        return [each for each in counted if re.fullmatch(r"[1-4]( / \d+| \(\S+%\))?", each)]

    assert small(False)
    assert not small(True)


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


@pytest.mark.parametrize(("kind", "name"), [("binary", "Risk"), ("timed", "Risk within 3 years")])
def test_the_printed_equation_gives_the_cards_risks(kind, name):
    card = study(kind)[0]
    terms = numbers_in(" ".join(rows_of(risk_equation_table(card))[name]))
    assert len(terms) == (2 if kind == "binary" else 3)
    for row in (row for row in card.risks.rows[1:-1] if row.low == row.high):
        assert 1 / (1 + np.exp(-np.polyval(terms[::-1], row.low))) == pytest.approx(row.risk, abs=1e-4)


@pytest.mark.parametrize(
    ("settings", "said", "unsaid"),
    [
        ({"method": "plane", "norm": "l1"}, "L1-norm|clearance of 1.|equal weight|proven optimal", "CBC|mixed-int"),
        (
            {"method": "rounding", "miss_cost": 3},
            r"C was 4|margin 0|weighed 3 times|local search",
            "CBC|proven optimal,",
        ),
        (
            {"method": "rounding", "as_published": True},
            "margin of 1|weighed the same|CBC|PuLP",
            "Class weights|local search|built-in",
        ),
        ({"method": "dilsvm"}, "hinge loss (margin|Carrizosa|L1-norm SVM, same items", "CBC|misclassified"),
    ],
)
def test_the_papers_methods_are_described_from_what_ran(settings, said, unsaid):
    table, cohort, card = built(ward(200), max_items=3, seed=5, **settings)
    text = prose(report_document(card, validate(table, cohort, card, Plan(scheme="groups", group_column="Site"))))
    expected = *said.split("|"), "at most 3 items", "seed 5", "3 groups of Site", card.search.algorithm
    assert [each for each in expected if each not in text] == []
    assert not re.findall(unsaid, text)


def test_variables_go_by_their_labels(tmp_path):
    names = {"Age": "v1", "Urea": "v2", "Site": "v3", "Days": "v4", "Status": "v5"}
    labels = {code: f"The {name}" for name, code in names.items()}
    pyreadstat.write_sav(patients()[[*names]].rename(columns=names), tmp_path / "ward.sav", column_labels=labels)
    outcome = ["--outcome", "v5", "--event", "dead", "--competing", "moved", "--follow-up", "v4", "--within", "1000"]
    choices = ["--require", "v2", "--subgroups", "v3", "--exclude", "v3", "--folds", "2", "--repeats", "1"]
    assert main(["build", str(tmp_path / "ward.sav"), *outcome, *choices, "--report", str(tmp_path / "a.docx")]) == 0
    text = " ".join(docx.Document(tmp_path / "a.docx").element.xpath("//w:t/text()"))
    assert all(label in text for label in labels.values())
    assert re.findall(r".{0,30}\bv\d\b.{0,20}", text) == []


def test_rows_of_one_patient_are_not_called_patients():
    card, validation = study("binary")
    document = report_document(card, replace(validation, cohort=replace(validation.cohort, n_patients=400)))
    assert "600 rows of 400 patients" in prose(document)
    assert "600 patients" not in prose(document)
    # The risk table is the card's, which here knows of no repeated patients.
    headers = [
        each.header
        for each in exhibits(document, Table)
        if each.title not in ("Risk for each total", "Patients needed")
    ]
    assert "patients" not in repr(headers).lower()


def test_table_1_lists_categories_as_the_code_book_does():
    table, cohort, card = built(ward())
    coded = ColumnReading(value_labels={"1": "Male", "2": "Female"})
    predictors = tuple(
        dataclasses.replace(each, reading=coded) if each.name == "Sex" else each for each in cohort.predictors
    )
    validation = validate(table, dataclasses.replace(cohort, predictors=predictors), card, Plan(folds=2, repeats=1))
    assert [name for name in rows_of(baseline_table(card, validation)) if name.endswith("ale")] == ["Male", "Female"]
