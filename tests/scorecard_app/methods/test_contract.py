"""What every method promises, whatever it does inside."""

import pickle
import re
import threading
from dataclasses import replace

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from scorecard_app.cards.build import build_card
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.cards.settings import Settings
from scorecard_app.errors import InputError
from scorecard_app.methods.choices import check_choices
from scorecard_app.methods.registry import METHODS, NORMS
from scorecard_app.reports.diagnostics.pages import findings_of
from scorecard_app.sheets.cohort import Predictor
from solvers.control import Control
from tests.sample_patients import GRADES, built, cohort_of, ward, ward_cohort

RECIPES = {name: {"method": name} for name in METHODS if name != "plane"} | {
    f"plane-{norm}": {"method": "plane", "norm": norm} for norm in NORMS
}
LEVELS = [(0, 1), (-1, 0, 3), (1, 2, 3), (-1, 1), (0, 0.5, 1, 1.5), (-3, -1, 0), (-2, -1), (0, 0.1, 0.2), (0, 10, 25)]


@pytest.fixture(params=RECIPES.values(), ids=RECIPES)
def recipe(request):
    return request.param


def item_of(card, column):
    return {item.column: item for item in card.items}[column]


def by_hand(item, value):
    """The points that a reader gets from the printed wording alone."""
    if value != value:
        return item.unknown
    if item.categories:
        found = [band.points for band in item.bands() if value in re.split(", | or ", band.wording)]
    else:
        found = [band.points for band in item.bands() if holds(band.wording.replace("−", "-"), value)]
    assert len(found) == 1
    return found[0]


def holds(wording, value):
    match wording.split():
        case ["under", high]:
            return value < float(high)
        case ["No" | "Yes" as word]:
            return value == (word == "Yes")
        case [only]:
            return value == float(only)
        case [high, "or", "less"]:
            return value <= float(high)
        case [low, "to", high]:
            return float(low) <= value <= float(high)
        case [low, "or", "more"]:
            return value >= float(low)
        case [low, "to", "under", high]:
            return float(low) <= value < float(high)
    return wording == "any value"


def assert_levels_hold(card):
    """A bedside card prints the levels themselves. The papers' methods give each step or category one of them."""
    levels = set(card.settings.allowed_points)
    for item in card.items:
        if card.settings.method == "bedside":
            assert {*item.band_points, item.unknown} <= levels
            continue
        points = np.array(item.band_points)
        graded = item.column in card.settings.orders
        if item.categories and not graded and not item.unknown_fitted:
            assert set(points) <= levels | {0}
            assert 0 in points
        elif not item.categories or graded:
            steps = set(np.diff(points).round(6)) - ({0} if graded else set())
            assert len(steps) <= 1
            assert steps <= levels or {-step for step in steps} <= levels
            assert item.unknown_fitted or 0 in points[[0, -1]]
        assert item.unknown_fitted or item.unknown in points


def test_printed_points_add_up_to_the_total(recipe):
    table, new = ward(), ward(150, seed=1)
    card = build_card(table, "Died", **recipe)
    expected = [sum(by_hand(item, row[item.column]) for item in card.items) for _, row in new.iterrows()]
    assert len(card.items) >= 3
    assert card.total(new).tolist() == expected


def test_card_and_comparator_tell_new_patients_apart(recipe):
    card, fit = built(**recipe)
    new = ward_cohort(4000, seed=1)
    on_card = roc_auc_score(new.events, card.total(new))
    assert on_card > roc_auc_score(new.events, fit.smooth.score(new)) - 0.03 > 0.7
    assert roc_auc_score(new.events, fit.continuous(Control()).score(new)) > on_card - 0.01
    assert {"Age", "Lactate"} <= set(card.columns)
    assert not {"Height", "Ward"} & set(card.columns)


@pytest.mark.parametrize("levels", LEVELS, ids=str)
def test_any_levels_are_respected_and_give_a_useful_card(recipe, levels):
    card, _ = built(levels=levels, **recipe)
    assert_levels_hold(card)
    new = ward_cohort(4000, seed=1)
    assert roc_auc_score(new.events, card.total(new)) > 0.7


def test_a_risk_factor_never_comes_out_protective(recipe):
    card, _ = built(levels=(-1, 0, 3), require=("Smoker",), **recipe)
    (smoker,) = (item for item in card.items if item.column == "Smoker")
    assert smoker.band_points[0] < smoker.band_points[1]


@pytest.mark.parametrize("most", [1, 2, 3])
def test_no_more_items_than_allowed(recipe, most):
    assert 1 <= len(built(max_items=most, **recipe)[0].items) <= most


@pytest.mark.parametrize("column", ["Height", "Ward"])
def test_a_required_item_earns_points_even_if_it_is_noise(recipe, column):
    card, _ = built(require=(column,), max_items=3, **recipe)
    assert len(set(item_of(card, column).band_points)) > 1
    assert len(card.items) <= 3


def test_an_excluded_item_stays_off(recipe):
    assert "Age" not in build_card(ward(), "Died", exclude=["Age"], **recipe).columns


@pytest.mark.parametrize("levels", [None, (-2, -1, 0)], ids=str)
def test_a_direction_holds_even_against_the_data(recipe, levels):
    directions = {"Age": "falling", "Pressure": "falling", "Smoker": "falling"}
    card, _ = built(directions=directions, require=("Age",), levels=levels, **recipe)
    for column in ("Age", "Pressure"):
        points = item_of(card, column).points
        assert list(points) == sorted(points, reverse=True)
        assert points[0] > points[-1]
    assert "Smoker" not in card.columns


def test_given_cut_offs_are_the_printed_ones(recipe):
    card, _ = built(cuts={"Age": (58, 71.5, 80)}, **recipe)
    assert item_of(card, "Age").cuts == (58, 71.5, 80)
    assert_levels_hold(card)


def test_points_follow_the_order_of_grades(recipe):
    muddled = ("mild", "severe", "moderate", "critical")
    card, _ = built(orders={"Grade": muddled}, directions={"Grade": "rising"}, require=("Grade",), **recipe)
    points = [item_of(card, "Grade").categories[grade] for grade in muddled]
    assert points == sorted(points)
    assert points[0] < points[-1]


def test_a_grade_that_nobody_had_scores_as_its_neighbour(recipe):
    card, _ = built(orders={"Grade": (*GRADES, "moribund")}, require=("Grade",), **recipe)
    item = item_of(card, "Grade")
    assert item.categories.get("moribund", item.unknown) == item.categories["critical"]


def test_gaps_earn_points_only_where_the_data_show_it_or_on_request(recipe):
    plain, _ = built(require=("Troponin", "Pressure"), max_items=6, **recipe)
    item = item_of(plain, "Pressure")
    assert item.unknown == by_hand(item, ward()["Pressure"].median())
    assert not item.unknown_fitted
    assert item_of(plain, "Troponin").unknown > max(item_of(plain, "Troponin").points)
    item = item_of(built(score_gaps=("Troponin",), max_items=6, **recipe)[0], "Troponin")
    assert item.unknown_fitted
    assert item.unknown > max(item.points)


def test_cut_offs_keep_within_laboratory_limits(recipe):
    cohort = ward_cohort()
    lactate = cohort.predictor("Lactate")
    limited = replace(lactate, values=np.clip(lactate.values, 0.75, 3.2), limits=(1.5, 3.2))
    card, _ = built(replace(cohort, predictors=(limited, cohort.predictor("Age"))), **recipe)
    assert all(1.5 < cut <= 3.2 for cut in item_of(card, "Lactate").cuts)


def test_a_column_of_zeros_and_ones_prints_as_no_and_yes(recipe):
    table = ward().assign(Smoker=lambda table: (table["Smoker"] == "yes").astype(float))
    item = item_of(build_card(table, "Died", require=["Smoker"], **recipe), "Smoker")
    assert item.yes_no
    assert item.points[1] > item.points[0]


def test_the_order_of_rows_and_columns_does_not_change_the_card(recipe):
    table = ward()
    first = build_card(table, "Died", **recipe)
    for seed in (1, 2):
        shuffled = table.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
        card = build_card(shuffled.reset_index(drop=True), "Died", **recipe)
        assert (card.items, card.risks, card.threshold) == (first.items, first.risks, first.threshold)


@pytest.mark.parametrize("reason", ["stop", "time"])
def test_a_build_that_is_over_at_once_still_gives_a_useful_card(recipe, reason):
    stop = threading.Event()
    stop.set()
    control = Control(stop=stop) if reason == "stop" else Control(time_limit=0)
    card, fit = built(control=control, require=("Height",), **recipe)
    cohort = ward_cohort()
    assert card.search.cut_short
    assert not card.search.proven
    assert "Height" in card.columns
    assert_levels_hold(card)
    assert roc_auc_score(cohort.events, card.total(cohort)) > 0.72
    assert np.isfinite(fit.continuous(control).score(cohort)).all()
    assert findings_of(fit.diagnostics(control)).sections


def test_stop_at_any_report_keeps_a_card(recipe):
    reports = []
    built(control=Control(on_progress=reports.append), **recipe)
    assert reports
    for stage in dict.fromkeys(each.stage for each in reports):
        stop = threading.Event()
        control = Control(stop=stop, on_progress=lambda now, stage=stage, stop=stop: now.stage == stage and stop.set())
        card, _ = built(control=control, **recipe)
        assert len(card.items) >= 3
        assert_levels_hold(card)


def test_noise_gives_an_empty_card_that_says_so(recipe):
    random = np.random.default_rng(0)
    cohort = cohort_of(random.random(400) < 0.3, **{name: random.normal(size=400) for name in "abcdef"})
    card, fit = built(cohort, **recipe)
    assert not card.items
    assert card.cautions
    assert not card.search.proven
    assert np.ptp(fit.continuous(Control()).score(cohort)) == 0
    assert findings_of(fit.diagnostics(Control())).tone == "warning"


def awkward_columns(random, risk):
    """Columns that each carry the patients' standardised `risk` in some unhelpful form."""
    size = len(risk)
    noisy = risk + random.normal(0, 0.3, size)
    return {
        "mostly zero": np.maximum(noisy - 0.5, 0).round(2) * 10,
        "skewed": np.exp(3 * noisy).round(2),
        "tiny": noisy.round(2) * 1e-9,
        "huge": noisy.round(2) * 1e14,
        "far from zero": 1e7 + noisy.round(1),
        "negative": -50 - 10 * noisy.round(1),
        "typing error": np.where(np.arange(size) == 3, 1e12, 37 + noisy.round(1)),
        "mostly gaps": np.where(random.random(size) < 0.6, np.nan, noisy),
        "coded 1 and 2": 1.0 + (noisy > 0),
        "rare categories": np.array([f"code {int(value)}" for value in 8 * noisy]),
        "category with gaps": np.where(random.random(size) < 0.3, None, np.where(noisy > 0, "high", "low")),
    }


@pytest.mark.parametrize("kind", list(awkward_columns(np.random.default_rng(), np.zeros(1))))
def test_an_awkward_column_is_used_beside_useless_ones(recipe, kind):
    random = np.random.default_rng(5)
    risk = random.normal(size=400)
    events = random.random(400) < 1 / (1 + np.exp(0.5 - 2.5 * risk))
    column = awkward_columns(random, risk)[kind]
    useless = {"constant": np.full(400, 3.0), "empty": np.full(400, np.nan), "one value": np.full(400, "a")}
    cohort = cohort_of(events, column=column, twin=column, **useless)
    card, fit = built(cohort, **recipe)
    assert set(card.columns) in ({"column"}, {"twin"})
    assert_levels_hold(card)
    assert roc_auc_score(events, card.total(cohort)) > 0.66
    assert roc_auc_score(events, fit.continuous(Control()).score(cohort)) > 0.66


def test_a_resample_in_which_a_required_column_is_all_gaps_still_gives_a_card(recipe):
    cohort = ward_cohort()
    empty = {"number": np.full(700, np.nan), "category": Predictor("category", np.full(700, np.nan), ("a", "b"))}
    resample = cohort_of(cohort.events, Age=cohort.predictor("Age"), **empty)
    assert built(resample, require=tuple(empty), cuts={"number": (1, 2)}, **recipe)[0].columns == ("Age",)


def test_perfect_separation(recipe):
    values = np.arange(200.0)
    cohort = cohort_of(values >= 100, value=values)
    card, _ = built(cohort, **recipe)
    assert roc_auc_score(cohort.events, card.total(cohort)) > 0.98
    assert 0 < card.risk(cohort).min() < card.risk(cohort).max() < 1


def test_more_columns_than_patients(recipe):
    random = np.random.default_rng(2)
    columns = {f"gene {at}": random.normal(size=70).round(2) for at in range(90)}
    card, _ = built(cohort_of(columns["gene 7"] + random.normal(0, 0.3, 70) > 0, **columns), **recipe)
    assert "gene 7" in card.columns


@settings(max_examples=120)
@given(st.data())
def test_any_small_cohort_and_choices_give_a_sound_card(data):
    random = np.random.default_rng(data.draw(st.integers(0, 999)))
    risk = random.normal(size=data.draw(st.sampled_from([4, 9, 25, 90])))
    events = risk + random.normal(size=len(risk)) > 0.3
    events[:2] = True, False
    columns = awkward_columns(random, risk)
    names = data.draw(st.lists(st.sampled_from(list(columns)), min_size=1, max_size=3, unique=True))
    cohort = cohort_of(events, **{name: columns[name] for name in names})
    some = st.lists(st.sampled_from(names), unique=True).map(tuple)
    categories = {each.name: each.categories for each in cohort.predictors if each.categories}
    orders = {name: categories[name] for name in data.draw(some) if name in categories}
    ordered = [name for name in data.draw(some) if name in orders or name not in categories]
    choices = {
        "levels": data.draw(st.sampled_from([None, *LEVELS])),
        "require": data.draw(some),
        "score_gaps": data.draw(some),
        "orders": orders,
        "directions": {name: data.draw(st.sampled_from(["rising", "falling"])) for name in ordered},
        "as_published": data.draw(st.booleans()),
        "miss_cost": data.draw(st.sampled_from([None, 0.2, 9])),
    } | data.draw(st.sampled_from(list(RECIPES.values())))

    # A resample is built without the check of the choices, so the build must cope even where they cannot be met.
    card, fit = built(cohort, **choices)
    assert_levels_hold(card)
    assert card.items or card.cautions
    assert msgspec.json.decode(card.to_json(), type=Scorecard) == card
    assert np.isfinite(fit.continuous(Control()).score(cohort)).all()
    assert findings_of(pickle.loads(pickle.dumps(fit.diagnostics(Control())))).verdict
    for item in card.items:
        if item.column in choices["directions"]:
            way = 1 if choices["directions"][item.column] == "rising" else -1
            assert (way * np.diff(item.band_points) >= 0).all()
    try:
        check_choices(cohort, Settings(**choices))
    except InputError:
        return
    assert set(choices["require"]) <= set(card.columns)
