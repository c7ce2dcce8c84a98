"""Round cut-offs, and the cells between them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from solvers.bands.basis import Feature
from solvers.bands.bins import bins_for
from solvers.bands.rounding import min_band_patients, round_cuts, roundest


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(63.2, 66.9, 65), (2.31, 2.74, 2.5), (137, 143, 140), (0, 1, 1), (-3, 2, 0), (65, 69, 68), (-7.3, -4.1, -5)],
)
def test_the_roundest_number(low, high, expected):
    assert roundest(low, high) == expected


@given(st.integers(-5000, 5000), st.integers(1, 900), st.sampled_from([10, 1000, 0.001]))
def test_the_roundest_number_has_the_precision_of_the_data_in_any_unit(start, length, unit):
    low, high = start / 100, (start + length) / 100
    cut = roundest(low, high)
    assert low < cut <= high
    assert round(cut, 2) == cut
    assert roundest(low * unit, high * unit) == pytest.approx(cut * unit, rel=1e-12)


@given(st.integers(0, 1000), st.integers(20, 600), st.floats(0, 0.9), st.integers(0, 3))
def test_every_cut_off_splits_differently_and_leaves_enough_on_both_sides(seed, patients, zeros, decimals):
    random = np.random.default_rng(seed)
    values = np.sort(np.where(random.random(patients) < zeros, 0, random.lognormal(size=patients).round(decimals)))
    min_patients = min_band_patients(patients)
    below = values.searchsorted(round_cuts(values, min_patients)[0])
    assert (np.diff(below) > 0).all()
    assert ((below >= min_patients) & (below <= patients - min_patients)).all()
    if min_patients <= (values == 0).sum() <= patients - min_patients and (values == 0).mean() > 0.25:
        assert (values == 0).sum() in below


def test_cut_offs_keep_within_limits():
    cuts = round_cuts(np.arange(1000.0), 10, (300, 700))[0]
    assert len(cuts) > 3
    assert 300 < cuts.min() < cuts.max() <= 700


def test_gaps_join_the_median_unless_they_score():
    values = np.array([*[1.0] * 20, *[2.0] * 20, *[3.0] * 20, *[np.nan] * 15])
    assert set(bins_for(Feature(values), 10).cells[60:]) == {1}
    assert set(bins_for(Feature(values, score_gaps=True), 10).cells[60:]) == {3}
    assert not bins_for(Feature(values[:65], score_gaps=True), 10).missing_cell


def test_a_rare_category_shares_the_cell_of_the_commonest():
    bins = bins_for(Feature(np.repeat([0.0, 1, 2], [2, 30, 50]), categories=3), 10)
    assert bins.places.tolist() == [1, 0, 1]
    assert bins.counts.tolist() == [30, 52]
