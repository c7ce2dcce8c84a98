"""Riley's criteria."""

import numpy as np
import pytest
import statsmodels.api as sm

from scorecard_app.cards.settings import Settings
from scorecard_app.evaluation.statistics.sample_size import candidate_parameters, r_squared_from_auc, riley_sample_size
from tests.sample_validations import built, ward


def test_the_worked_example():
    size = riley_sample_size(0.174, 24, 0.288)
    assert (size.for_overall_risk, size.for_shrinkage, size.needed) == (221, 623, 662)


def test_without_an_r_squared_the_customary_share_of_its_maximum_is_assumed():
    size = riley_sample_size(0.5, 10)
    assert size.assumed
    assert size.r_squared == pytest.approx(0.15 * 0.75)


def test_an_impossible_r_squared_is_refused():
    with pytest.raises(ValueError, match=r"between 0 and 0\.750"):
        riley_sample_size(0.5, 10, 0.8)


def test_r_squared_from_auc_agrees_with_a_fitted_model():
    random = np.random.default_rng(0)
    events = np.arange(100_000) < 20_000
    scores = random.normal(size=len(events)) + events * 2**0.5 * 0.8416212  # an AUC of 0.8
    fitted = sm.Logit(events, sm.add_constant(scores)).fit(disp=False)
    assert r_squared_from_auc(0.8, 0.2) == pytest.approx(1 - np.exp(-fitted.llr / len(events)), abs=0.004)


@pytest.mark.parametrize(
    ("settings", "parameters"),
    [
        ({}, 10),
        ({"max_cuts": 1}, 4),
        ({"method": "rounding"}, 4),
        ({"score_gaps": ("Urea",)}, 11),
        ({"max_items": 1}, 10),
    ],
)
def test_every_candidate_counts_and_not_only_the_chosen(settings, parameters):
    assert candidate_parameters(built(ward())[1], Settings(**settings)) == parameters
