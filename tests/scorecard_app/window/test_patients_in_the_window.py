"""A computed column, repeated patients and a compared score, from the Data tab to a saved study."""

import numpy as np
import pandas as pd

from scorecard_app.evaluation.plan import Plan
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
    tab.patients_button.click()
    tab.dialog.rules["each"].click()
    tab.dialog.accept()
    session.change(plan=Plan(score_column="Old score", folds=2, repeats=1))
    user.idle()
    user.press_build()
    user.idle()
    session.save(tmp_path / "a.scorecard")
    study = load_study(tmp_path / "a.scorecard")
    card = study.build.card
    assert "BMI" in card.columns
    assert "Old score" not in card.columns
    assert (card.risks.patients, card.risks.n_patients, card.validation.n_patients) == (400, 300, 300)
    assert study.data_version.reading.column("BMI").source.columns == ("Weight", "Height")
