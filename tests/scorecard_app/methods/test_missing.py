"""That a test was ordered must earn no points, even by way of the median's band, in which gaps are scored."""

import numpy as np
import pytest

from scorecard_app.cards.settings import Settings
from scorecard_app.methods.selection import fit_smooth
from tests.sample_patients import built, cohort_of


def lactate_cohort(seed, *, measured, rise):
    """`measured` is the share with a result among survivors and among deaths, whose lactate is higher by `rise`."""
    random = np.random.default_rng(seed)
    died = random.random(1000) < 0.25
    lactate = random.normal(2 + rise * died, 0.5).round(1)
    known = random.random(1000) < np.where(died, measured[1], measured[0])
    return cohort_of(died, Age=random.normal(60 + 12 * died, 12).round(), Lactate=np.where(known, lactate, np.nan))


@pytest.mark.parametrize("seed", range(3))
def test_a_useless_test_stays_off_the_card_whoever_gets_it(seed):
    card, _ = built(lactate_cohort(seed, measured=(0.2, 0.65), rise=0))
    assert card.columns == ("Age",)


@pytest.mark.parametrize("measured", [(0.2, 0.65), (0.85, 0.3)])
@pytest.mark.parametrize("seed", range(3))
def test_gaps_put_no_turn_into_a_rising_risk(measured, seed):
    card, _ = built(lactate_cohort(seed, measured=measured, rise=0.5))
    points = next(item.points for item in card.items if item.column == "Lactate")
    assert list(points) == sorted(points)


def test_the_smooth_model_scores_its_own_patients_as_it_does_others():
    cohort = lactate_cohort(0, measured=(0.5, 0.5), rise=0.5)
    smooth = fit_smooth(cohort, Settings())
    assert smooth.score(cohort) == pytest.approx(smooth.log_odds)
