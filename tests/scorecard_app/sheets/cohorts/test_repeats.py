import numpy as np
import pandas as pd
import pytest

from scorecard_app import build_card, validate_card
from scorecard_app.sheets.decisions import Outcome
from scorecard_app.sheets.preparing import prepare_cohort

DIED = Outcome(column="Died")
OWNERS = np.tile(np.arange(80), 4)


@pytest.fixture
def repeated():
    """Eighty patients of pure noise, four times each."""
    random = np.random.default_rng(2)
    table = pd.DataFrame(random.normal(50, 10, (80, 15)).round()).add_prefix("Marker ")
    return table.assign(Died=random.integers(0, 2, 80)).iloc[OWNERS].reset_index(drop=True)


def grouping_of(table):
    return pd.factorize(prepare_cohort(table, DIED, rows="each").patient_ids)[0].tolist()


def test_copied_rows_do_not_flatter_the_validation(repeated):
    card, validation = validate_card(build_card(repeated, "Died"), repeated, folds=5, repeats=1)
    assert not validation.useful
    assert validation.cohort.n_patients == 80
    assert (card.risks.n_patients, card.validation.n_patients) == (None, None)


def test_copies_are_one_patient_even_with_a_number_each(repeated):
    table = repeated.assign(**{"Patient ID": range(320)})
    assert grouping_of(table) == OWNERS.tolist()
    assert "240 rows repeat an earlier row" in prepare_cohort(table, DIED).notes[-1]


def test_copies_and_identifiers_are_joined(repeated):
    assert grouping_of(repeated.assign(**{"Patient ID": np.arange(320) % 160})) == OWNERS.tolist()


@pytest.mark.parametrize("codes", [[f"A{at}" for at in OWNERS], OWNERS + 100], ids=["text", "numbers"])
def test_a_code_with_any_name_is_known_by_its_unchanging_outcome(repeated, codes):
    table = repeated.assign(Kennung=codes, Pulse=np.random.default_rng(0).normal(80, 9, 320))
    assert grouping_of(table) == OWNERS.tolist()
    assert "identifier" in prepare_cohort(table, DIED).left_out["Kennung"]


@pytest.mark.parametrize(("columns", "values"), [(3, 4), (12, 2), (20, 2), (3, 60)])
def test_rows_that_are_equal_by_chance_and_diagnoses_stay_apart(columns, values):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(0, values, (2000, columns))).add_prefix("Sign ")
    table = table.assign(Died=random.random(2000) < 0.2, Diagnosis=[f"J{at}" for at in random.integers(0, 300, 2000)])
    assert prepare_cohort(table, DIED).patient_ids is None
