import pickle

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

from scorecard_app import InputError, Settings, build_card, read_sheet
from scorecard_app.bundled import EXAMPLE, EXAMPLE_OUTCOME
from scorecard_app.estimator import ScorecardClassifier
from scorecard_app.methods.registry import METHODS
from scorecard_app.sheets.columns.frame import facts_of


@pytest.fixture(scope="module")
def table():
    return read_sheet(EXAMPLE).table.head(600)


@pytest.fixture
def X(table):
    return table.drop(columns=EXAMPLE_OUTCOME)


@pytest.fixture
def y(table):
    return table[EXAMPLE_OUTCOME]


# scikit-learn's own cast of an infinite y warns, before the y is refused.
@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
@pytest.mark.parametrize("method", METHODS)
def test_it_passes_the_checks_of_scikit_learn(method):
    assert len(check_estimator(ScorecardClassifier(method), on_skip=None)) > 40
    check_dataframe_column_names_consistency("ScorecardClassifier", ScorecardClassifier(method))


def test_its_parameters_are_the_settings_with_their_defaults():
    parameters = ScorecardClassifier().get_params()
    # A pipeline computes its own columns, and keeps back its own test patients.
    assert parameters.keys() ^ set(Settings.__struct_fields__) == {"event", "compute", "test_where"}
    del parameters["event"]
    assert {name: value for name, value in parameters.items() if value} == {
        name: value for name in parameters if (value := getattr(Settings(), name))
    }


@pytest.mark.parametrize("method", METHODS)
def test_its_card_is_that_of_build_card(table, X, y, method):
    model = ScorecardClassifier(method, max_items=3).fit(X, y)
    card = build_card(table, EXAMPLE_OUTCOME, method=method, max_items=3)
    assert (model.card_.items, model.card_.risks, model.card_.heading) == (card.items, card.risks, card.heading)
    assert np.array_equal(model.predict_proba(X)[:, 1], card.risk(table))
    assert np.array_equal(model.total(X), card.total(table))
    assert roc_auc_score(y, model.decision_function(X)) == roc_auc_score(y, card.total(table))


def test_the_points_count_towards_the_event_whichever_class_it_is(X, y):
    status = y.map({"Yes": "Died", "No": "Survived"})
    model, usual = ScorecardClassifier(event="Died").fit(X, status), ScorecardClassifier().fit(X, y)
    assert list(model.classes_) == ["Died", "Survived"]
    assert np.array_equal(model.total(X), usual.total(X))
    assert np.array_equal(model.predict_proba(X), usual.predict_proba(X)[:, ::-1])
    assert np.array_equal(model.decision_function(X) > 0, model.predict(X) == "Survived")
    with pytest.raises(InputError, match="not one of the classes"):
        ScorecardClassifier(event="Dead").fit(X, status)


def test_gaps_and_categories_give_one_card_in_any_container():
    random = np.random.default_rng(0)
    level, site = random.normal(size=500).round(2), random.choice(["Chest", "Gut", "Skin"], 500)
    y = level + 2 * (site == "Gut") + random.logistic(size=500) > 1
    frame = pd.DataFrame({"x0": level, "x1": site}).mask(random.random((500, 2)) < 0.1)
    plain = frame.astype(object).where(frame.notna(), None).to_numpy()
    forms = [frame, frame.astype({"x0": "Float64", "x1": "category"}), plain, plain.tolist(), pd.DataFrame(plain)]
    first, *others = (ScorecardClassifier().fit(each, y).predict_proba(each) for each in forms)
    assert all(np.array_equal(first, each) for each in others)
    assert roc_auc_score(y, first[:, 1]) > 0.75
    assert first[frame.isna().all(axis=1), 1] == pytest.approx([y.mean()] * frame.isna().all(axis=1).sum())


def test_a_named_column_that_gives_the_outcome_away_is_left_out_and_an_arrays_is_cautioned(X, y):
    numbers = X.select_dtypes("number").assign(Flag=(y == "Yes") * 1)
    assert "Flag" not in ScorecardClassifier().fit(numbers, y).card_.columns
    assert "give the outcome away" in ScorecardClassifier().fit(numbers.to_numpy(), y).card_.cautions[0]


def test_a_predictor_may_have_the_name_of_the_outcome(X, y):
    renamed = X.rename(columns={"Age (years)": "Outcome"})
    assert "Outcome" in ScorecardClassifier().fit(renamed, y.to_numpy()).card_.columns


def test_folds_of_other_ages_are_scored_and_an_impossible_age_is_not_known(X, y):
    order = X["Age (years)"].argsort()
    scores = cross_val_score(ScorecardClassifier(), X.iloc[order], y.iloc[order], cv=KFold(3), scoring="roc_auc")
    assert scores.min() > 0.6
    model = ScorecardClassifier(require=["Age (years)"]).fit(X, y)
    coded, missing = (model.total(X.head(1).assign(**{"Age (years)": age})) for age in (999, np.nan))
    assert coded == missing != model.total(X.head(1).assign(**{"Age (years)": 95}))


def test_a_search_over_a_pipeline_finds_the_better_card(X, y):
    numbers = X.select_dtypes("number").assign(Shock=lambda each: each["Lactate (mmol/L)"] > 4)
    steps = make_pipeline(SimpleImputer(), StandardScaler(), ScorecardClassifier()).set_output(transform="pandas")
    search = GridSearchCV(steps, {"scorecardclassifier__max_items": [1, 4]}, cv=3, scoring="roc_auc").fit(numbers, y)
    assert search.best_params_ == {"scorecardclassifier__max_items": 4}
    assert set(search.best_estimator_[-1].card_.columns) < set(numbers.columns)


def test_choices_survive_cloning_and_pickling(X, y):
    choices = {"cuts": {"Age (years)": [65]}, "require": ["Age (years)"], "levels": "0 to 3", "risk_groups": [0.1, 0.3]}
    model = pickle.loads(pickle.dumps(clone(ScorecardClassifier(**choices)).fit(X, y)))
    assert replace(model.card_, outcome=None) == replace(build_card(X.assign(y=y), "y", **choices), outcome=None)


def test_a_sheets_table_is_text_to_scikit_learn_and_keeps_its_reading_when_pickled(X):
    again = pickle.loads(pickle.dumps(X))
    again.attrs = {}
    assert facts_of(again).columns["Age (years)"].unit == "years"
    assert list(SimpleImputer(strategy="most_frequent").fit(again).feature_names_in_) == list(X.columns)
