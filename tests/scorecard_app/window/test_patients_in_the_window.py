"""A computed column, repeated patients and a compared score, from the Data tab to a saved study."""

import numpy as np
import pandas as pd

from scorecard_app.evaluation.plan import Plan
from scorecard_app.sheets.decisions import ColumnReading, Reading
from scorecard_app.study import load_study


def test_the_choices_reach_the_card_and_the_study(user, tmp_path):
    random = np.random.default_rng(0)
    weight, height = random.normal(80, 15, 300).round(), random.normal(170, 14, 300).round()
    log_odds = 0.25 * (weight / (height / 100) ** 2 - 30)
    table = pd.DataFrame({"MRN": range(300), "Weight": weight, "Height": height, "Old score": (2 * log_odds).round()})
    table["Died"] = np.where(random.logistic(size=300) < log_odds, "Yes", "No")
    pd.concat([table, table[:100]]).to_csv(tmp_path / "a.csv", index=False)
    user.open(tmp_path / "a.csv")
    session, tab = user.window.session, user.results.data
    tab.compute_button.click()
    tab.dialog.function.setCurrentIndex(tab.dialog.function.findData("bmi"))
    tab.dialog.accept()
    user.wait(lambda: session.cohort is not None and "BMI" in session.sheet.names)
    assert len(session.cohort) == 300
    died = table["Died"] == "Yes"
    assert user.side.patients.text().startswith("400 rows of 300 patients")
    assert user.side.outcome.status.text() == f"{died.sum()} of 300 patients ({died.mean():.1%})"
    tab.patients_action.trigger()
    tab.dialog.rules["each"].click()
    tab.dialog.accept()
    session.change(plan=Plan(score_column="Old score", folds=2, repeats=1))
    user.idle()
    assert user.side.outcome.status.text().startswith(f"{died.sum() + died[:100].sum()} of 400 rows")
    user.press_build()
    user.idle()
    session.save(tmp_path / "a.scorecard")
    study = load_study(tmp_path / "a.scorecard")
    card = study.build.card
    assert "BMI" in card.columns
    assert "Old score" not in card.columns
    assert (card.risks.patients, card.risks.n_patients, card.validation.n_patients) == (400, 300, 300)
    assert study.data_version.reading.column("BMI").source.columns == ("Weight", "Height")


def test_dates_are_offered_by_their_labels_for_an_age_and_for_choosing_patients(user, tmp_path):
    days = pd.date_range("2020-01-01", periods=100)
    table = {"d1": days - pd.DateOffset(years=60), "d2": days, "Pulse": range(60, 160), "Died": ["No", "Yes"] * 50}
    pd.DataFrame(table).to_csv(tmp_path / "dated.csv", index=False)
    user.open(tmp_path / "dated.csv")
    labels = {"d1": "Date of birth", "d2": "Date of admission"}
    user.session.decide(Reading(columns={name: ColumnReading(label=label) for name, label in labels.items()}))
    user.idle()
    tab = user.results.data
    tab.compute_button.click()
    assert [each.currentText() for each in tab.dialog.sources] == list(labels.values())
    tab.dialog.accept()
    user.idle()
    tab.filter_button.click()
    (condition,) = tab.dialog.conditions
    condition.column.setCurrentText("Date of admission")
    condition.number.setText("1/2/20")
    tab.dialog.accept()
    assert "year, month and day" in tab.dialog.problem.text()
    condition.number.setText("2020-02-01")
    tab.dialog.accept()
    user.idle()
    assert user.session.sheet.table["Age"].round().tolist() == [60] * 69
