import numpy as np
import pytest
from msgspec.structs import replace

from scorecard_app import build_card
from scorecard_app.cards.origin import Origin
from scorecard_app.evaluation.overlap import shaped_by
from tests.sample_patients import ward


@pytest.fixture(scope="module")
def population():
    """A card that was built on the first 700 patients, and everyone's totals and outcomes."""
    table = ward(30_000)
    card = build_card(table[:700], "Died")
    return card, card.total(table), (table["Died"] == "yes").to_numpy()


@pytest.mark.parametrize("rows", [slice(700), slice(1, 700), slice(630), slice(800), slice(40, 740)], ids=str)
def test_the_training_patients_are_recognised_with_rows_added_or_removed(population, rows):
    card, totals, events = population
    assert shaped_by(card, totals[rows], events[rows])
    assert not shaped_by(replace(card, origin=Origin.ENTERED), totals[rows], events[rows])


@pytest.mark.parametrize("size", [3, 30, 200, 700, 3000])
def test_other_patients_of_the_same_population_are_not(population, size):
    card, totals, events = population
    samples = np.random.default_rng(0).integers(700, len(totals), (200, size))
    assert not any(shaped_by(card, totals[rows], events[rows]) for rows in samples)
