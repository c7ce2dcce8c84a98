"""Repeated patients with no identifier cannot make noise look useful."""

import numpy as np
import pandas as pd
import pytest

from scorecard_app import build_card, validate_card
from scorecard_app.evaluation.resamples.near_copies import with_near_copies
from scorecard_app.sheets.decisions import Outcome
from scorecard_app.sheets.preparing import prepare_cohort
from tests.sample_cards import ward_patients


@pytest.mark.parametrize("changes", [[2] * 8, [0] * 5 + [30] * 3], ids=["measured again", "some columns stay"])
def test_rows_that_nearly_repeat_stay_on_one_side_of_a_fold(changes):
    random = np.random.default_rng(0)
    patients = random.permutation(np.repeat(np.arange(80), 5))
    values = random.normal(100, 10, (80, 8))[patients] + random.normal(size=(400, 8)) * changes
    table = pd.DataFrame(values.round(1)).add_prefix("m").assign(Died=(random.random(80) < 0.4)[patients])
    validation = validate_card(build_card(table, "Died"), table, folds=5, repeats=1)[1]
    assert 50 < validation.cohort.n_patients < 100
    assert validation.auc.lower < 0.5


@pytest.mark.parametrize("size", [100, 400, 3000])
def test_different_patients_stay_apart(size):
    assert with_near_copies(prepare_cohort(ward_patients(size), Outcome(column="Died"))).patient_ids is None
