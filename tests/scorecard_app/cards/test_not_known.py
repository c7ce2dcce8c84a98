import numpy as np
import pytest

from scorecard_app.methods.registry import METHODS
from tests.sample_patients import built, cohort_of


def coma_cohort(seed, excess, patients=2000):
    """A tenth have no coma score, and log-odds higher by `excess` than a patient who is fully awake."""
    random = np.random.default_rng(seed)
    age, lacking = random.normal(65, 13, patients).round(), random.random(patients) < 0.1
    coma = random.choice([15, 14, 13, 10, 7], patients, p=[0.6, 0.15, 0.1, 0.1, 0.05])
    log_odds = -2.6 + 0.05 * (age - 65) + np.where(lacking, excess, 0.3 * (15 - coma))
    died = random.random(patients) < 1 / (1 + np.exp(-log_odds))
    return cohort_of(died, Age=age, Coma=np.where(lacking, np.nan, coma)), lacking


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("excess", [1.6, 3.4])
def test_patients_without_a_value_get_the_risk_that_they_showed(method, excess):
    card, _ = built(coma_cohort(0, excess)[0], method=method, require=("Coma",), quick=True, time_limit=5)
    new, lacking = coma_cohort(1, excess, 20_000)
    assert next(item for item in card.items if item.column == "Coma").unknown_fitted
    assert card.risk(new)[lacking].mean() == pytest.approx(new.events[lacking].mean(), abs=0.08)
    assert card.settings.score_gaps == ()


def test_values_that_are_missing_for_no_reason_keep_the_medians_points():
    cards = [built(coma_cohort(seed, 0.0, 800)[0])[0] for seed in range(10)]
    assert [item.column for card in cards for item in card.items if item.unknown_fitted] == []


def test_a_locked_item_keeps_its_points():
    (item,) = built(coma_cohort(0, 0.0)[0], require=("Coma",), max_items=1)[0].items
    assert item in built(coma_cohort(0, 3.0)[0], locked=(item,))[0].items
